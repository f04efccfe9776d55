"""Several targets by id on one engine, and the recent frames that a late box can start from."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import Result, Tracker, TrackingOptions
from ..errors import InputError
from ..frames import Frame
from ..geometry import Box
from ..settings import Settings, setting

HISTORY_FRAMES = 150
_SLACK = 0.05  # seconds by which a box may be older than the oldest frame
_OTHER_CLOCK = 60.0  # a box that is more seconds than this ahead of the frames does not name one of them


@dataclass(frozen=True)
class TargetOptions(Settings):
    max_targets: int = setting(8, "A box with a new id is refused past this many targets.", 1, 64)
    history_megabytes: int = setting(
        100, "Memory for the recent frames that a box with an older stamp can start from.", 0, 4096
    )
    catch_up_frames: int = setting(
        20,
        "The most frames, evenly spread, on which a late box is tracked to the present.",
        1,
        HISTORY_FRAMES,
    )


class _Past(NamedTuple):
    frame: Frame
    stamp: float
    size: int


class Targets:
    """Tracks every target on each frame. One target's error goes to `report`, and spares the others."""

    def __init__(self, tracker: Tracker, options: TargetOptions, report: Callable[[Exception], None]) -> None:
        self.options = options
        self.results: dict[str, Result] = {}
        """Each running target's latest result."""
        self.waiting: dict[str, tuple[Box, float]] = {}
        """Boxes, with their stamps, whose frame has yet to come."""
        self._parent, self._report = tracker, report
        self._trackers: dict[str, Tracker] = {}
        self._history: deque[_Past] = deque()
        self._history_size = 0

    def __contains__(self, name: str) -> bool:
        return name in self.results or name in self.waiting

    def retune(self, options: TrackingOptions) -> None:
        for tracker in (self._parent, *self._trackers.values()):
            tracker.options = options

    def select(self, name: str, box: Box, stamp: float = 0.0) -> None:
        """Start or restart a target on the frame nearest to `stamp`; 0 is the newest, or the first to come.

        A box that is refused with `InputError` leaves every running target as it was.
        """
        if not (np.isfinite(box).all() and min(box.w, box.h) > 0):
            raise InputError(f"a box needs finite numbers and a positive size, not {tuple(box)}")
        full = name not in self and len({*self.results, *self.waiting}) >= self.options.max_targets
        spare = [other for other, result in self.results.items() if result.given_up]
        if full and not spare:
            raise InputError(f"max_targets is {self.options.max_targets}: drop a target, or raise it")
        frames = self._frames_from(stamp)
        if frames:
            self._start(name, box, frames)
            self.waiting.pop(name, None)
        else:
            self.waiting[name] = box, stamp
        if full:
            self.drop(spare[0])

    def drop(self, name: str) -> None:
        if name not in self:
            raise InputError(f"there is no target {name[:40]!r}")
        for table in (self._trackers, self.results, self.waiting):
            table.pop(name, None)

    def clear(self) -> None:
        for table in (self._trackers, self.results, self.waiting):
            table.clear()

    def update(self, frame: Frame, stamp: float, size: int = 0) -> dict[str, Result]:
        """The results on a new frame, which keeps `size` bytes alive. With no target it reads no pixel."""
        if self.waiting or not all(result.given_up for result in self.results.values()):
            frame[:1, :1]  # a damaged frame is refused here, before it reaches a tracker
        past = _Past(frame, stamp, max(size, 3 * frame.shape[0] * frame.shape[1]))
        self._remember(past)
        for name, tracker in self._trackers.items():
            try:
                self.results[name] = tracker.update(frame, stamp)
            except Exception as error:
                self.results[name] = Result(self.results[name].box, 0.0, "lost", False)
                self._report(error)
        for name, (box, wanted) in list(self.waiting.items()):
            if not _is_ahead(wanted, stamp):
                del self.waiting[name]
                try:
                    self._start(name, box, [past])
                except Exception as error:
                    self._report(error)
        return dict(self.results)

    def _remember(self, past: _Past) -> None:
        if self._history and past.stamp < self._history[-1].stamp:
            self._history.clear()  # time jumped back, so older stamps no longer name these frames
            self._history_size = 0
        self._history.append(past)
        self._history_size += past.size
        room = max(self.options.history_megabytes * 10**6, past.size)
        while self._history_size > room or len(self._history) > HISTORY_FRAMES:
            self._history_size -= self._history.popleft().size

    def _frames_from(self, stamp: float) -> list[_Past]:
        """The frame that `stamp` names, and those to catch up on. None if it has yet to come."""
        if not self._history or _is_ahead(stamp, self._history[-1].stamp):
            return []
        first = last = len(self._history) - 1
        if stamp:
            if (gap := self._history[0].stamp - stamp) > _SLACK:
                raise InputError(
                    f"the box is {gap:.2f} s older than the oldest frame that is kept: "
                    "raise history_megabytes, or send a zero stamp for the newest frame"
                )
            first = min(range(last, -1, -1), key=lambda index: abs(self._history[index].stamp - stamp))
        indices = np.linspace(first, last, min(last - first, self.options.catch_up_frames) + 1)
        return [past for index in indices if _is_readable((past := self._history[round(index)]).frame)]

    def _start(self, name: str, box: Box, frames: list[_Past]) -> None:
        tracker = self._parent.spawn()
        tracker.init(frames[0].frame, box, frames[0].stamp)
        result = Result(box, 1.0, "tracking", False)
        for past in frames[1:]:
            result = tracker.update(past.frame, past.stamp)
        self._trackers[name], self.results[name] = tracker, result


def _is_ahead(box_stamp: float, frame_stamp: float) -> bool:
    return 1e-3 < box_stamp - frame_stamp < _OTHER_CLOCK


def _is_readable(frame: Frame) -> bool:
    try:
        frame[:1, :1]
    except InputError:
        return False
    return True
