"""Notices that the camera shows another scene, where a likely match is less likely to be the target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..frames import Frame
from .colours import likeness, scenery

SAME, CUT = 0.92, 0.87
"""The likeness of two frames' colours below which doubt begins, and that of a cut."""
SLOPE, MOST_DOUBT = 22.0, 5.0
FADING = 60, 150
"""Between so many looks without the target the doubt ends, since the robot may have moved on."""


class Change(NamedTuple):
    doubt: float
    """What it takes from a sighting's odds."""
    cut: bool
    """The scene has changed at a stroke since the look before."""


class Scene:
    def __init__(self, frame: Frame) -> None:
        self._known = self._latest = scenery(frame)
        self._looks, self._least = 0, 1.0

    def see(self, frame: Frame) -> Change:
        before, self._latest, self._looks = self._latest, scenery(frame), self._looks + 1
        alike = likeness(self._latest, self._known)
        self._least = min(self._least, alike)
        # A scene that comes back is seldom quite as it was, so the way back counts twice.
        doubt = min(SLOPE * max(SAME - alike - (alike - self._least), 0), MOST_DOUBT)
        left = float(np.interp(self._looks, FADING, (1, 0)))
        return Change(doubt * left, likeness(self._latest, before) < CUT)

    def confirm(self) -> None:
        """The target is in the latest frame."""
        self._known, self._looks, self._least = self._latest, 0, 1.0
