"""A sequence: footage and its ground truth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..geometry import Box
from .boxes import BoxRows, Flags, Floats, read_boxes
from .footage import Footage, Shot, is_bag, list_images, open_footage
from .matching import Matcher, topic_rows


@dataclass(frozen=True)
class Sequence:
    """Nothing is read until it is asked for, and it can be sent to another process."""

    name: str
    source: Path
    """A video, a folder of images or a bag."""
    truth: Path | str
    """A box file, or a topic of the bag."""
    span: tuple[int, int] | None = None
    """The first and the last of the folder's images, counted from 1, where it holds more."""
    fps: float | None = None
    attributes: tuple[str, ...] = ()
    hidden: bool = False
    """Only the first frame's box is public."""
    topic: str | None = None
    """The bag's image topic."""
    target: str | None = None
    """Which id of a detection topic."""
    start: tuple[int, Box] | None = None
    """The frame and the box to start with, in place of the truth's first."""

    def read(self) -> BoxRows:
        if isinstance(self.truth, Path):
            return read_boxes(self.truth)
        return topic_rows(self.source, self.truth, self.target)[0]

    @cached_property
    def rows(self) -> BoxRows:
        return self.read()

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.rows, str(self.truth))

    def boxes(self) -> Floats:
        """(N, 4), one for each row of the truth; NaN where the target is absent. Read on each call."""
        return self.read().boxes

    def frame_paths(self) -> list[Path]:
        """The images of a sequence whose source is a folder."""
        if not self.source.is_dir():
            raise InputError(f"{self.name}: there is no folder of images at {self.source}")
        paths = list_images(self.source)
        if self.span is None or len(paths) == self.span[1] - self.span[0] + 1:  # a copy that is cut already
            return paths
        return paths[self.span[0] - 1 : self.span[1]]

    def tags(self) -> dict[str, Flags]:
        """Attributes that hold for single frames."""
        return {}

    def footage(self) -> Footage:
        is_images = self.source.is_dir() and not is_bag(self.source)
        return open_footage(self.frame_paths() if is_images else self.source, self.topic, self.fps)

    def shots(self) -> Iterable[Shot]:
        return self.footage()

    @cached_property
    def has_images(self) -> bool:
        """False for a bag that holds only detections."""
        if not is_bag(self.source):
            return True
        from .bag import Bag
        from .bag_footage import IMAGE_TYPES

        return bool(Bag(self.source).topics_of(*IMAGE_TYPES))

    @cached_property
    def times(self) -> Floats:
        """(N, 2): each frame's stamp, and when a bag received it. Without images, the truth's stamps."""
        if self.rows.stamps is not None and not self.has_images:
            return np.unique(self.rows.stamps)[:, None].repeat(2, 1)
        return np.array([(shot.stamp, shot.received) for shot in self.shots()]).reshape(-1, 2)

    @property
    def stamps(self) -> Floats:
        return self.times[:, 0]

    @cached_property
    def size(self) -> tuple[int, int]:
        """The first frame's width and height."""
        height, width = next(iter(self.shots())).frame.shape[:2]
        return width, height

    def check(self) -> int:
        """Refuse, before any tracking, truth that cannot belong to the footage. Returns the frame count."""
        if np.isnan(self.rows.boxes).all():
            raise InputError(f"{self.truth} has no box with a width and a height above zero")
        count = self.footage().count
        if self.matcher.per_frame and not self.hidden and count != len(self.rows.boxes):
            return len(self.match(self.stamps))  # A video's header may be wrong.
        return count

    def match(self, stamps: Floats) -> NDArray[np.intp]:
        """The truth's row for each frame; -1 where it has none."""
        return self.matcher.match_all(stamps, str(self.source))

    def start_box(self, index: int, stamp: float) -> Box | None:
        """The box to start with, if tracking can start on this frame."""
        if self.start is not None:
            return self.start[1] if index >= self.start[0] else None
        row = self.matcher.match(np.array([index]), np.array([stamp]))[0]
        box = self.rows.boxes[row]
        return None if row < 0 or np.isnan(box[0]) else Box(*box.tolist())
