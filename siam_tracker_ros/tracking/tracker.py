"""The public tracker."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..catalog import DEFAULT_MODEL, weights_path
from ..engines import open_engine
from ..engines.base import Engine
from ..errors import InputError
from ..frames import Frame
from ..geometry import Box
from .cells import Matcher
from .options import TrackingOptions
from .track import Track

LONGEST_SIDE = 16_384


class Result(NamedTuple):
    box: Box
    """x, y, w, h in pixels; the last estimate while lost."""
    score: float
    """0 to 1: the chance that the box is on the target."""
    state: Literal["tracking", "lost"]
    given_up: bool = False
    """Lost for longer than `give_up_after`. Only `init` starts the track again."""


class Tracker:
    """Follows one object through BGR frames.

    `weights` names a file to use in place of the shipped `model`, and `engine` one that is open
    already. `device` is "auto", "cpu", "cuda" or "cuda:N". The first frame is as quick as any other.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        device: str = "auto",
        threads: int | None = None,
        weights: str | os.PathLike[str] | None = None,
        options: TrackingOptions | None = None,
        engine: Engine | None = None,
    ) -> None:
        path = Path(weights).expanduser() if weights else weights_path(model)
        self.model = path.stem
        self.options = options or TrackingOptions()
        self.engine = engine or open_engine(path, device, threads)
        self._matcher = Matcher(self.engine)
        self._track: Track | None = None

    def spawn(self) -> Tracker:
        """A tracker for one more target, on the same engine. Use both from one thread."""
        other = copy.copy(self)
        other._track = None
        return other

    def init(self, frame: Frame, box: Iterable[float], stamp: float | None = None) -> None:
        """Starts on the part of `box` that is in the frame. A refusal leaves a running track as it was."""
        _check(frame)
        self._track = Track(self._matcher, frame, _visible(box, frame), stamp)

    def update(self, frame: Frame, stamp: float | None = None) -> Result:
        """`stamp` is the frame's time in seconds. Without it, frames count as 1/30 s apart."""
        track = self._track
        if track is None:
            raise InputError("there is no target yet: call init(frame, box) before update(frame)")
        _check(frame)
        track.update(frame, stamp, self.options)
        return Result(track.box, track.score, "lost" if track.lost else "tracking", track.given_up)


def _check(frame: Frame) -> None:
    shape: tuple[int, ...] = getattr(frame, "shape", ())
    dtype = getattr(frame, "dtype", np.uint8)
    if len(shape) != 3 or shape[2] != 3 or dtype != np.uint8:
        found = f"shape {shape} and type {np.dtype(dtype)}" if shape else type(frame).__name__
        raise InputError(f"a frame must be an H x W x 3 array of uint8 in BGR order, not {found}")
    if not (min(shape) > 0 and max(shape) <= LONGEST_SIDE):
        raise InputError(f"a frame's sides must be 1 to {LONGEST_SIDE} pixels, not {shape[1]} x {shape[0]}")


def _visible(box: Iterable[float], frame: Frame) -> Box:
    try:
        x, y, w, h = map(float, box)
    except (TypeError, ValueError):
        raise InputError(f"a box must be four numbers x, y, w, h, not {box!r}") from None
    text, (height, width) = f"the box x={x:g} y={y:g} w={w:g} h={h:g}", frame.shape[:2]
    if not math.isfinite(x + y + w + h):
        raise InputError(f"{text} has a value that is NaN or infinite")
    if w <= 0 or h <= 0:
        raise InputError(f"{text} is empty: its width and height must be above zero")
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right <= left or bottom <= top:
        raise InputError(f"{text} is off the {width} x {height} image")
    if max(right - left, bottom - top) < 2:
        raise InputError(f"{text} covers less than 2 pixels of the image; boxes are in pixels, not fractions")
    return Box(left, top, right - left, bottom - top)
