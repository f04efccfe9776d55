"""One target's state from frame to frame: following it, losing it and finding it again."""

from __future__ import annotations

from ..frames import Frame
from ..geometry import Box
from .appearance import Appearance, Sighting
from .cells import Matcher
from .crops import View
from .motion import Clock, Motion
from .options import TrackingOptions
from .search import Search

SMALLEST_SIDE = 4.0
WIDE_ZOOM, SEARCH_ZOOM = 1.5, 1.3
FAINT_WINDOW = 0.07
"""The window's weight where the target's place is in doubt."""


class Track:
    """A frame costs at most two runs of the network, lost or not."""

    def __init__(self, matcher: Matcher, frame: Frame, box: Box, stamp: float | None) -> None:
        self._view = matcher.view
        self.height, self.width = frame.shape[:2]
        self.box, self.score = self._bounded(box), 1.0
        self.lost = self.given_up = False
        self._appearance = Appearance(matcher, frame, self.box)
        self._clock, self._motion = Clock(stamp), Motion()
        self._misses, self._unseen = 0, 0.0
        self._search: Search | None = None
        self._lead: Box | None = None

    def update(self, frame: Frame, stamp: float | None, options: TrackingOptions) -> None:
        self._fit_resolution(*frame.shape[:2])
        self._unseen += self._clock.advance(stamp)
        if not options.long_term:
            self._accept(*self._appearance.match(frame, self._view(self.box), self.box, options), options)
        elif not self.lost:
            self._follow(frame, options)
        elif self.given_up or 0 < options.give_up_after < self._unseen:
            self.given_up, self.score = True, 0.0
        else:
            self._find(frame, options)

    def _look(self, frame: Frame, view: View, window: float, options: TrackingOptions) -> Sighting:
        return self._appearance.look(frame, view, self.box, window, options)

    def _follow(self, frame: Frame, options: TrackingOptions) -> None:
        expected = self._bounded(self._motion.predict(self.box, self._unseen, options.momentum))
        seen = self._look(frame, self._view(expected), options.window, options)
        if seen.score < options.lose_below:
            wide = self._look(frame, self._view(expected, WIDE_ZOOM), FAINT_WINDOW, options)
            if wide.score < options.find_above:
                self._misses += 1
                self.score, self.lost = seen.score, self._misses > options.patience
                return
            seen = wide
        self._motion.observe(self.box, seen.box, self._unseen)
        self._accept(seen.box, seen.score, options)
        self._appearance.learn(seen, options)

    def _find(self, frame: Frame, options: TrackingOptions) -> None:
        """What the search sees is only a lead. It counts when the next frame, centred on it, agrees."""
        lead, self._lead = self._lead, None
        home = self._view(self.box)
        seen = self._look(frame, self._view(lead) if lead else home, FAINT_WINDOW, options)
        cx, cy = seen.box.center
        near = max(abs(cx - home.cx), abs(cy - home.cy)) < home.side / 2
        if seen.score >= (options.find_above if near else options.find_far_above):
            self._motion = Motion()
            self._accept(seen.box, seen.score, options)
            return
        self.score = min(seen.score, options.lose_below)
        self._search = self._search or Search(self.box, home.side * SEARCH_ZOOM, self.width, self.height)
        seen = self._look(frame, self._search.next_view(frame, self._appearance.colours), 0.0, options)
        if seen.score >= options.find_above:
            self._lead = self._towards(seen.box, 0.5)

    def _accept(self, box: Box, score: float, options: TrackingOptions) -> None:
        self.box, self.score = self._towards(box, options.size_rate * score), score
        self.lost = self.given_up = False
        self._misses, self._unseen, self._search, self._lead = 0, 0.0, None, None

    def _towards(self, seen: Box, share: float) -> Box:
        """At the place of `seen`, with a share of its change in size."""
        w, h = (old * (new / old) ** share for old, new in zip(self.box[2:], seen[2:], strict=True))
        return self._bounded(Box.from_center(*seen.center, w, h))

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
            self._motion, self._search, self._lead = Motion(), None, None
