"""The frames where a track broke, and pictures of them."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError
from ..frames import Frame
from ..sources.boxes import Floats
from ..sources.sequences import Sequence
from .metrics import LOSS_GRACE, spans
from .scoring import Outcome

OFF_TARGET = 0.1
"""A track is broken while its overlap stays under this for more than `LOSS_GRACE` frames."""
PICTURE_SIZE = np.array([320, 200])


class Break(NamedTuple):
    frame: int
    length: int
    reason: str
    box: Floats
    truth: Floats


def find_breaks(outcome: Outcome) -> list[Break]:
    """The longest first."""
    frames, boxes, truth = outcome.frames, outcome.boxes, outcome.truth
    if outcome.track.restarts:
        rows = np.searchsorted(frames, outcome.track.failures)
        return [Break(int(frames[row]), 1, "restarted", boxes[row - 1], truth[row]) for row in rows]
    breaks = []
    for wrong in (outcome.seen & (outcome.overlaps < OFF_TARGET), ~outcome.seen & ~outcome.lost):
        for start, end in spans(wrong):
            length = int(frames[end] if end < len(frames) else frames[-1] + 1) - int(frames[start])
            if length > LOSS_GRACE:
                reason = "called lost" if outcome.lost[start:end].mean() > 0.5 else "on something else"
                reason = reason if outcome.seen[start] else "tracking an absent target"
                breaks.append(Break(int(frames[start]), length, reason, boxes[start], truth[start]))
    return sorted(breaks, key=lambda item: -item.length)


def pictures(sequence: Sequence, breaks: list[tuple[Break, str]]) -> list[bytes | None]:
    """A JPEG of each break, with the box in its `#rrggbb` colour, from one pass over the footage."""
    result: list[bytes | None] = [None] * len(breaks)
    if not breaks or not sequence.has_images:
        return result
    for shot in islice(sequence.shots(), max(item.frame for item, _ in breaks) + 1):
        for index, (item, colour) in enumerate(breaks):
            if item.frame == shot.index:
                try:
                    result[index] = _picture(shot.frame, item, colour)
                except InputError:  # The frame is malformed.
                    continue
    return result


def _picture(frame: Frame, item: Break, colour: str) -> bytes:
    """The part of the frame around both boxes."""
    size = np.array(frame.shape[1::-1])
    corners = np.array([[box[:2], box[:2] + box[2:]] for box in (item.truth, item.box)])
    low, high = np.nanmin(corners, (0, 1)).clip(0, size), np.nanmax(corners, (0, 1)).clip(0, size)
    zoom = max(min(*(PICTURE_SIZE / (1.6 * (high - low) + 1)), 1.5), min(PICTURE_SIZE / size))
    slack = PICTURE_SIZE - zoom * size
    centred = PICTURE_SIZE / 2 - zoom * (low + high) / 2
    offset = np.where(slack > 0, slack / 2, np.maximum(np.minimum(centred, 0), slack))
    matrix = np.hstack([zoom * np.eye(2), offset[:, None]])
    image = cv2.warpAffine(frame[:, :], matrix, PICTURE_SIZE.tolist())
    for points, rgb in zip(zoom * corners + offset, ("#ffffff", colour), strict=True):
        if np.isfinite(points).all():
            near, far = points.clip(-9, 999).round().astype(int).tolist()
            cv2.rectangle(image, near, far, (0, 0, 0), 3)
            cv2.rectangle(image, near, far, tuple(bytes.fromhex(rgb[1:])[::-1]), 2)
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
