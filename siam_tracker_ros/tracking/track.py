"""One target's state from frame to frame: memory, motion, losing it and finding it again."""

from __future__ import annotations

from collections.abc import Iterator

from ..frames import Frame
from ..geometry import Box
from .cells import Matcher, Sighting
from .crops import View
from .motion import Clock, Motion
from .options import TrackingOptions
from .search import sweep

SMALLEST_SIDE = 4.0
SEARCH_ZOOM = 1.5


class Track:
    """A frame costs at most two runs of the network, lost or not."""

    def __init__(self, matcher: Matcher, frame: Frame, box: Box, stamp: float | None) -> None:
        self.matcher = matcher
        self.height, self.width = frame.shape[:2]
        self.box, self.score = self._bounded(box), 1.0
        self.lost = self.given_up = False
        self._first = self._recent = matcher.embed(frame, self.box)
        self._clock, self._motion = Clock(stamp), Motion()
        self._memory_age = self._misses = 0
        self._unseen = 0.0
        self._sweep: Iterator[View] | None = None
        self._lead: Box | None = None

    def update(self, frame: Frame, stamp: float | None, options: TrackingOptions) -> None:
        self._fit_resolution(*frame.shape[:2])
        self._unseen += self._clock.advance(stamp)
        if not options.long_term:
            self._plain(frame, options)
        elif not self.lost:
            self._follow(frame, options)
        elif self.given_up or 0 < options.give_up_after < self._unseen:
            self.given_up, self.score = True, 0.0
        else:
            self._search(frame, options)

    def _plain(self, frame: Frame, options: TrackingOptions) -> None:
        """The papers' inference: the first template, around the last box."""
        view, templates = self.matcher.view(self.box), (self._first, self._first)
        seen = self.matcher.look(
            frame, view, self.box, templates, options.window, options.penalty, blend=False
        )
        self._accept(seen, options)

    def _look(self, frame: Frame, view: View, window: float, options: TrackingOptions) -> Sighting:
        return self.matcher.look(frame, view, self.box, (self._first, self._recent), window, options.penalty)

    def _follow(self, frame: Frame, options: TrackingOptions) -> None:
        expected = self._bounded(self._motion.predict(self.box, self._unseen, options.momentum))
        seen = self._look(frame, self.matcher.view(expected), options.window, options)
        if seen.score < options.lose_below:
            wide = self._look(frame, self.matcher.view(expected, SEARCH_ZOOM), 0.05, options)
            if wide.score < options.find_above:
                self._misses += 1
                self.score, self.lost = seen.score, self._misses > options.patience
                return
            seen = wide
        else:
            self._motion.observe(self.box, seen.box, self._unseen)
        self._accept(seen, options)
        self._memory_age += 1
        if 0 < options.memory_every <= self._memory_age and seen.score >= options.memory_above:
            self._recent, self._memory_age = self.matcher.embed(frame, self.box), 0

    def _search(self, frame: Frame, options: TrackingOptions) -> None:
        lead, self._lead = self._lead, None
        home = self.matcher.view(self.box)
        seen = self._look(frame, self.matcher.view(lead) if lead else home, 0.1, options)
        cx, cy = seen.box.center
        near = max(abs(cx - home.cx), abs(cy - home.cy)) < home.side / 2
        self.score = min(seen.score, options.lose_below)
        if seen.score >= (options.find_above if near else options.find_far_above):
            templates = self._first, self._first
            check = self.matcher.look(
                frame, self.matcher.view(seen.box), seen.box, templates, 0.5, options.penalty
            )
            if check.score >= options.verify_above:
                self._motion = Motion()
                self._accept(seen, options)
            return
        self._sweep = self._sweep or sweep(self.matcher.view(self.box, SEARCH_ZOOM), self.width, self.height)
        seen = self._look(frame, next(self._sweep), 0.0, options)
        if seen.score >= options.find_above:
            self._lead = self._bounded(seen.box)

    def _accept(self, seen: Sighting, options: TrackingOptions) -> None:
        rate = options.size_rate * seen.score
        w, h = (old + (new - old) * rate for old, new in zip(self.box[2:], seen.box[2:], strict=True))
        self.box, self.score = self._bounded(Box.from_center(*seen.box.center, w, h)), seen.score
        self.lost = self.given_up = False
        self._misses, self._unseen, self._sweep, self._lead = 0, 0.0, None, None

    def _bounded(self, box: Box) -> Box:
        """With its centre in the frame, and a size between a few pixels and the frame's."""
        cx, cy = box.center
        w, h = max(min(box.w, self.width), SMALLEST_SIDE), max(min(box.h, self.height), SMALLEST_SIDE)
        return Box.from_center(min(max(cx, 0), self.width), min(max(cy, 0), self.height), w, h)

    def _fit_resolution(self, height: int, width: int) -> None:
        if (height, width) != (self.height, self.width):
            sx, sy = width / self.width, height / self.height
            self.height, self.width = height, width
            self.box = self._bounded(Box(self.box.x * sx, self.box.y * sy, self.box.w * sx, self.box.h * sy))
            self._motion, self._sweep, self._lead = Motion(), None, None
