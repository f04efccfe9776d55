"""One target's state from frame to frame: following it, losing it and finding it again."""

from __future__ import annotations

import math

from ..frames import Frame
from ..geometry import Box
from .appearance import Appearance
from .cells import Matcher
from .flow import Anchor, Carried
from .motion import Clock, Motion
from .options import TrackingOptions
from .recovery import Recovery

SMALLEST_SIDE = 4.0
WIDE_ZOOM = 1.5
USUAL_RESHAPING, ZOOM_RATE = 0.2, 0.7
"""The change in the logarithm of the aspect past which the view widens, and how fast it does."""
USABLE, TRUSTED = 0.4, 0.55
"""The flow's trust that predicts the box, and that which stands in for the network."""
SURE = 0.5
"""Before it may, the network must have had this score."""
GRIP = 0.4
"""How much more the window weighs where the flow says where the target went."""
SIZE_SHARE = 1 / 3
"""What is left of `size_rate` for each frame on which the flow has measured the change of size."""
RECALLS, RECALL_ABOVE = 4, 0.3
"""For how many runs the recalled template stands in when the first fails, and the score that it needs."""


def zoom_for(box: Box, first_aspect: float) -> float:
    """A target that has changed its shape gets a wider view. In a close one, a network boxes the part
    that still has the template's shape."""
    reshaping = abs(math.log(box.w / box.h / first_aspect))
    return min(1 + ZOOM_RATE * max(reshaping - USUAL_RESHAPING, 0), WIDE_ZOOM)


class Track:
    """A frame costs at most one crop to search and one template to make, lost or not."""

    def __init__(self, matcher: Matcher, frame: Frame, box: Box, stamp: float | None) -> None:
        self._matcher = matcher
        self.height, self.width = frame.shape[:2]
        self.box, self.score = self._bounded(box), 1.0
        self.lost = self.given_up = False
        self._first_aspect = self.box.w / self.box.h
        self._appearance = Appearance(matcher, frame, self.box)
        self._clock, self._motion = Clock(stamp), Motion()
        self._anchor: Anchor | None = Anchor(frame, self.box)
        self._steady = False  # the last measurement was sure, and the flow had led to it
        self._cut = False  # the scene has changed at a stroke since the last sighting
        self._misses, self._coasted, self._unseen = 0, 0, 0.0
        self._recalls = 0  # runs that are left to the recalled template
        self._recovery: Recovery | None = None

    def update(self, frame: Frame, stamp: float | None, options: TrackingOptions) -> None:
        self._fit_resolution(*frame.shape[:2])
        self._unseen += self._clock.advance(stamp)
        if not options.long_term:
            view = self._matcher.view(self.box)
            self._accept(*self._appearance.match(frame, view, self.box, options), options.size_rate)
        elif not self.lost:
            self._follow(frame, options)
        elif self.given_up or 0 < options.give_up_after < self._unseen:
            self.given_up, self.score = True, 0.0
        else:
            self._find(frame, options)

    def _follow(self, frame: Frame, options: TrackingOptions) -> None:
        expected = self._bounded(self._motion.predict(self.box, self._unseen, options.momentum))
        box, trust = self._anchor.carry(frame, expected) if self._anchor else (expected, 0.0)
        carried = Carried(self._bounded(box), trust) if trust >= USABLE else Carried(expected, 0.0)
        if trust >= TRUSTED and self._steady and self._coasted < options.coast:
            self._motion.observe(self.box, carried.box, self._unseen)
            self.box, self._unseen, self._coasted = carried.box, 0.0, self._coasted + 1
        else:
            self._measure(frame, carried, options)

    def _measure(self, frame: Frame, carried: Carried, options: TrackingOptions) -> None:
        expected, trust = carried
        view = self._matcher.view(expected, zoom_for(expected, self._first_aspect))
        window = options.window + (1 - options.window) * GRIP * trust
        recalled = options.recall and self._recalls > 0 and not self._cut
        seen = self._appearance.look(frame, view, expected, window, options, recalled)
        self._cut |= seen.cut
        enough = options.find_above if self._cut else RECALL_ABOVE if recalled else 0
        if seen.score < max(enough, options.lose_below):
            self._steady, self._misses, self._recalls = False, self._misses + 1, 0 if recalled else RECALLS
            self.score, self.lost = min(seen.score, options.lose_below), self._misses > options.patience
            return
        frames, self._recalls = self._coasted + 1, self._recalls - 1 if recalled else 0
        self._appearance.learn(seen, frames, options)
        self._motion.observe(self.box, seen.box, self._unseen)
        self.box = expected
        self._accept(seen.box, seen.score, min(options.size_rate * (frames * SIZE_SHARE if trust else 1), 1))
        self._anchor, self._steady = Anchor(frame, self.box), trust > 0 and seen.score >= SURE

    def _find(self, frame: Frame, options: TrackingOptions) -> None:
        if not self._recovery:
            self._recovery = Recovery(self._matcher, self._appearance, self.box, self.width, self.height)
        seen, found = self._recovery.look(frame, options)
        if found:
            self._motion, self._recalls = Motion(), 0
            self._accept(seen.box, seen.score, options.size_rate)
        else:
            self.score = min(seen.score, options.lose_below)

    def _accept(self, box: Box, score: float, size_rate: float) -> None:
        self.box, self.score = self._bounded(self.box.towards(box, size_rate * score)), score
        self.lost = self.given_up = self._steady = self._cut = False
        self._misses, self._coasted, self._unseen = 0, 0, 0.0
        self._anchor = self._recovery = None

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
            self._motion, self._anchor, self._recovery = Motion(), None, None
