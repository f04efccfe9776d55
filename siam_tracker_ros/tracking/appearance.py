"""All that a track knows of its target's looks, and the search for them in one view."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..frames import Frame
from ..geometry import Box
from .cells import Floats, Matcher, Scan
from .colours import colours_of, likeness
from .crops import View
from .memory import Memory
from .options import TrackingOptions
from .recall import Recall
from .scene import Change, Scene

FIRST_VIEWS = (0.1, 1.2), (-0.1, 1 / 1.2)
"""Shifts, in target sizes, and zooms: the network must measure the first box, not find it as expected."""
LARGEST_CORRECTION = 1.4
LEARN_EVERY = 3
FIRST_USUAL_ODDS, USUAL_RATE = 4.0, 0.1

# A logistic regression of "on the target" on the network's odds and the colours' likeness.
NETWORK_WEIGHT, COLOUR_SLOPE, EVEN_LIKENESS = 0.75, 13.0, 0.79
LARGEST_DOUBT = 4.0
"""What colours can take from the odds: enough to refuse a passer-by, but a change of light alone must not
end a track."""
FAMILIAR, RIVAL_LEAD = 0.8, 3.0
"""Below that likeness to the first colours, an object with this lead in odds takes the track."""

# The same for a lost target's candidates, on those odds and their likeness to the recalled view.
ODDS_WEIGHT, RECALL_SLOPE, EVEN_RECALL = 0.6, 10.0, 0.36
RENEW_ABOVE = 0.9
"""The score at which a view is worth recalling. One with strange colours may be of an occluder."""


class Sighting(NamedTuple):
    box: Box
    odds: float
    """The logit of the chance that the box is on the target."""
    first_odds: float
    """The same by the first frame alone."""
    familiar: bool
    """It has the first frame's colours."""
    cut: bool
    """The scene has changed at a stroke since the look before."""
    recalled: bool
    """The recalled template made it, not the first."""
    scan: Scan
    colours: Floats

    @property
    def score(self) -> float:
        return _chance(self.odds)


class Appearance:
    """The first frame's template, which never changes, and the memories that follow the target."""

    def __init__(self, matcher: Matcher, frame: Frame, box: Box) -> None:
        self._matcher, self._template = matcher, matcher.embed(frame, box)
        scans, sizes = [], []
        for shift, zoom in FIRST_VIEWS:
            moved = box._replace(x=box.x + shift * box.size, y=box.y + shift * box.size)
            scans.append(scan := matcher.scan(frame, matcher.view(moved, zoom), self._template))
            sizes.append(scan.box(scan.agreeing(scan.best(scan.scores, box, 0.5, 0.05)))[2:])
        # Where the network draws this target wider or taller than its user did, it goes on doing so.
        self._correction = (box[2:] / np.mean(sizes, 0)).clip(1 / LARGEST_CORRECTION, LARGEST_CORRECTION)
        self._memory = Memory(scans, box)
        self._recall = Recall(matcher, scans[-1], box)
        self._first_colours = self.colours = colours_of(scans[-1], box)
        self._scene, self._unlearnt = Scene(frame), 0
        self.usual_odds = FIRST_USUAL_ODDS
        """The running mean of the sightings' odds."""

    def match(self, frame: Frame, view: View, like: Box, options: TrackingOptions) -> tuple[Box, float]:
        """The papers' inference: the best cell's box and score, by the template alone."""
        scan = self._matcher.scan(frame, view, self._template)
        best = scan.best(scan.scores, like, options.window, options.penalty)
        return scan.box([best]), _chance(self._matcher.odds(scan.scores[best]))

    def look(
        self, frame: Frame, view: View, like: Box, window: float, options: TrackingOptions, recalled: bool
    ) -> Sighting:
        """The memory helps to choose the place, but not to score it: it cannot vouch for its own mistakes."""
        scan = self._matcher.scan(frame, view, self._recall.template if recalled else self._template)
        scores = scan.scores + (self._memory.response(scan) - scan.scores) * options.memory
        best = scan.best(scores, like, window, options.penalty)
        change = self._scene.see(frame)
        seen = self._sighting(scan, best, change, recalled, options)
        if not seen.familiar:
            # A stranger who crosses slowly takes the memory and the colours along, but not the first frame.
            others = scan.scores * ~scan.agreeing(best, 1.5)
            rival = self._sighting(scan, int(others.argmax()), change, recalled, options)
            if rival.first_odds > max(seen.first_odds, 0) + RIVAL_LEAD:
                return rival
        return seen

    def _sighting(
        self, scan: Scan, cell: int, change: Change, recalled: bool, options: TrackingOptions
    ) -> Sighting:
        cells = scan.agreeing(cell)
        box = scan.box(cells)
        if options.correct_size:
            box = Box.from_center(*box.center, *(box[2:] * self._correction).tolist())
        colours, shape = colours_of(scan, box), NETWORK_WEIGHT * self._matcher.odds(scan.scores[cells].max())
        alike = [likeness(colours, known) for known in (self._first_colours, self.colours)]
        first, recent = (
            shape
            + options.colours * max(COLOUR_SLOPE * (each - EVEN_LIKENESS) - change.doubt, -LARGEST_DOUBT)
            for each in alike
        )
        return Sighting(
            box, max(first, recent), first, alike[0] >= FAMILIAR, change.cut, recalled, scan, colours
        )

    def recognised(self, seen: Sighting) -> Sighting:
        """With the odds that suit a lost target, whose place says little about which object it is."""
        alike = self._recall.likeness(seen.scan, seen.box)
        return seen._replace(odds=ODDS_WEIGHT * seen.odds + RECALL_SLOPE * (alike - EVEN_RECALL))

    def learn(self, seen: Sighting, frames: int, options: TrackingOptions) -> None:
        """`frames` have passed since the sighting before."""
        share = min(options.learning_rate * frames * seen.score, 1)
        self.colours = self.colours + (seen.colours - self.colours) * share
        self._scene.confirm()
        if seen.score >= RENEW_ABOVE and seen.familiar and not seen.recalled:
            self._recall = Recall(self._matcher, seen.scan, seen.box)
        self.usual_odds += (seen.odds - self.usual_odds) * USUAL_RATE
        self._unlearnt += frames
        if self._unlearnt >= LEARN_EVERY and seen.score >= options.learn_above:
            self._memory.learn(seen.scan, seen.box, min(options.learning_rate * max(frames, LEARN_EVERY), 1))
            self._unlearnt = 0


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
