"""Takes a lost target back: which view each frame gets, and which sighting is the target."""

from __future__ import annotations

from typing import NamedTuple

from ..frames import Frame
from ..geometry import Box
from .appearance import Appearance, Sighting
from .cells import Matcher
from .crops import View
from .options import TrackingOptions
from .search import Search

SEARCH_ZOOM = 1.3
FAINT_WINDOW = 0.07
"""The window's weight where the target's place is in doubt."""
RETURN_EVERY = 4
"""One frame in so many returns to the last place or, by turns, to the lead."""
LEAD_ABOVE = 0.3
MARGIN, EASING = 2.0, 0.2
"""How far a find's odds may be below the target's usual ones: at once, and more for each frame with a
lead. A mediocre match thus waits while the search looks for a better one."""
LEAP, LEAP_FRAMES = 3.0, 20
"""What a far find needs on top, less with each frame lost. A target is more often hidden than gone."""


class Lead(NamedTuple):
    box: Box
    score: float


class Recovery:
    """What the search sees is only a lead. It counts when a later view, centred on it, agrees.

    Both look for the target as it is recalled. The first template then has the last word.
    """

    def __init__(self, matcher: Matcher, appearance: Appearance, box: Box, width: int, height: int) -> None:
        self._view, self._appearance, self._box = matcher.view, appearance, box
        self._home = matcher.view(box)
        self._search = Search(box, self._home.side * SEARCH_ZOOM, width, height)
        self._lead: Lead | None = None
        self._unchecked = self._convinced = False
        self._frames = self._waited = 0

    def look(self, frame: Frame, options: TrackingOptions) -> tuple[Sighting, bool]:
        """This frame's sighting, and whether it is the target."""
        if self._lead and self._convinced:
            seen = self._see(frame, self._view(self._lead.box), options.window, options, recalled=False)
            self._lead, self._convinced = None, False
            return seen, seen.score >= options.lose_below
        seen = self._explore(frame, options)
        return seen, self._convinced and not options.recall

    def _explore(self, frame: Frame, options: TrackingOptions) -> Sighting:
        rounds, turn = divmod(self._frames, RETURN_EVERY)
        self._frames, self._waited = self._frames + 1, self._waited + 1 if self._lead else 0
        checked = self._lead if self._unchecked or (not turn and rounds % 2) else None
        searching = bool(turn) and not checked
        if searching:
            view, window = self._search.next_view(frame, self._appearance.colours), 0.0
        else:
            view, window = self._view(checked.box) if checked else self._home, FAINT_WINDOW
        seen = self._see(frame, view, window, options, options.recall)
        if seen.cut:
            self._search.restart()

        best = bool(checked or not self._lead or seen.score >= self._lead.score)
        self._convinced = best and not searching and self._convinces(seen, options)
        if best:
            box = self._box.towards(seen.box, 0.5)
            self._lead = Lead(box, seen.score) if self._convinced or seen.score >= LEAD_ABOVE else None
        self._unchecked = best and searching
        return seen

    def _see(
        self, frame: Frame, view: View, window: float, options: TrackingOptions, recalled: bool
    ) -> Sighting:
        seen = self._appearance.look(frame, view, self._box, window, options, recalled)
        return self._appearance.recognised(seen) if options.recall else seen

    def _convinces(self, seen: Sighting, options: TrackingOptions) -> bool:
        (cx, cy), home = seen.box.center, self._home
        near = max(abs(cx - home.cx), abs(cy - home.cy)) < home.side / 2
        hoped = self._appearance.usual_odds - MARGIN - EASING * self._waited
        if not near:
            hoped += LEAP * max(1 - self._frames / LEAP_FRAMES, 0)
        return seen.score >= (options.find_above if near else options.find_far_above) and seen.odds >= hoped
