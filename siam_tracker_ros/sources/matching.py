"""Which row of a box file, or which message of a detection topic, belongs to which frame."""

from __future__ import annotations

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .boxes import BoxRows, Floats, absent_as_nan

STAMP_TOLERANCE = 0.0051
"""Seconds between a row and its frame: enough for stamps that were rounded to two decimals."""


class Matcher:
    """Matches by stamp where the rows have stamps, else by frame number, else one row to each frame."""

    def __init__(self, rows: BoxRows, origin: str, from_zero: bool = False) -> None:
        """`from_zero`: frame numbers are known to count from 0, so a first row of 1 is the second frame."""
        self.origin = origin
        count = len(rows.boxes)
        self._by_stamp = rows.stamps is not None
        keys = rows.stamps if rows.stamps is not None else rows.frames
        numbered = keys is not None and keys[0] in (0, 1 - from_zero) and (np.diff(keys) == 1).all()
        self.per_frame = keys is None or (not self._by_stamp and bool(numbered))
        if keys is None or self.per_frame:
            keys = np.arange(count, dtype=float)
        elif not self._by_stamp and not from_zero and keys.min() == 1:
            raise InputError(
                f"{origin}: is frame 1 the first frame or the second? Count from 0, and include a row"
                " for frame 0, with an empty box if need be"
            )
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        boxes = np.nan_to_num(rows.boxes[self._order])
        clashes = (np.diff(self._keys) == 0) & np.diff(boxes, axis=0).any(1)
        if clashes.any():
            what = "stamp" if self._by_stamp else "frame"
            raise InputError(
                f"{origin} has different boxes for the {what} {self._keys[clashes.argmax()]:.15g}"
            )

    def match(self, indices: NDArray[np.intp], stamps: Floats) -> NDArray[np.intp]:
        """The row of each of these frames; -1 where there is none."""
        wanted = stamps if self._by_stamp else indices
        after = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        before = (after - 1).clip(min=0)
        nearest = np.where(abs(self._keys[before] - wanted) < abs(self._keys[after] - wanted), before, after)
        return np.where(abs(self._keys[nearest] - wanted) <= STAMP_TOLERANCE, self._order[nearest], -1)

    def match_all(self, stamps: Floats, footage: str) -> NDArray[np.intp]:
        """`match` for every frame of the footage. Rows that do not fit it are an error."""
        keys = self._keys
        if not len(stamps):
            raise InputError(f"{footage} has no frames")
        if self.per_frame and len(keys) != len(stamps):
            raise InputError(f"{self.origin} has {len(keys)} rows, but {footage} has {len(stamps)} frames")
        if not self._by_stamp and keys[-1] >= len(stamps):
            raise InputError(
                f"{self.origin} has a row for frame {keys[-1]:.0f}, counted from 0,"
                f" but {footage} has {len(stamps)} frames"
            )
        if self._by_stamp and (np.diff(stamps) == 0).sum() > len(stamps) / 2:
            raise InputError(
                f"The frames of {footage} repeat their stamps. Give a file with a row for each frame"
            )
        rows = self.match(np.arange(len(stamps)), stamps)
        matched = int((rows >= 0).sum())
        if matched < min(len(keys), len(stamps)) / 2:  # Another clock or unit, where a few meet by chance.
            raise InputError(
                f"Only {matched} of the {len(keys)} rows of {self.origin} are within 5 ms of a frame."
                f" Its stamps run from {keys[0]:.3f} to {keys[-1]:.3f} s, those of {footage}"
                f" from {stamps.min():.3f} to {stamps.max():.3f} s"
            )
        if matched < 0.9 * min(len(keys), len(stamps)):
            logging.getLogger(__name__).warning(
                "Only %d of the %d rows of %s match a frame of %s", matched, len(keys), self.origin, footage
            )
        return rows


def topic_rows(bag: Path, topic: str, target: str | None) -> tuple[BoxRows, Floats]:
    """A row for each message of a detection topic, and when the bag received it.

    An array without the target says that it is absent. `target` may be None if the topic has one id.
    """
    from .bag import Bag
    from .bag_detections import read_detections

    messages = read_detections(Bag(bag), topic)
    ids = sorted({detection.id for message in messages for detection in message.detections})
    if not ids:
        raise InputError(f"{topic} in {bag} holds no detection")
    if len(ids) > 1 and target not in ids:
        raise InputError(
            f"{topic} has several targets: {', '.join(map(repr, ids[:20]))}. Choose one with --id"
        )
    rows: list[tuple[float, ...]] = [
        (stamp, received, *box, 1.0 if score is None else score)
        for stamp, received, detections in messages
        for name, box, score in detections
        if name == target or len(ids) == 1
    ]
    answered = {row[0] for row in rows}
    rows += [(stamp, received, *[0.0] * 5) for stamp, received, _ in messages if stamp not in answered]
    table = np.array(sorted(rows))
    return BoxRows(absent_as_nan(table[:, 2:6]), table[:, 0], scores=table[:, 6]), table[:, 1]
