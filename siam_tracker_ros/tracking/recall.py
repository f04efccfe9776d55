"""The target as the first template last saw it for sure. It may look very different by then."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ..engines.base import Template
from ..geometry import Box
from .cells import Floats, Matcher, Scan, column

GRID = 5
"""Points along a side of the box."""


class Recall:
    """It costs nothing until it is asked. Only the first template renews it, so its errors do not add up."""

    def __init__(self, matcher: Matcher, scan: Scan, box: Box) -> None:
        self._matcher, self._scan, self._box = matcher, scan, box

    @cached_property
    def template(self) -> Template:
        box, middle = self._scan.local(self._box), len(self._scan.pixels) / 2
        return self._matcher.embed(self._scan.pixels, box._replace(x=box.x + middle, y=box.y + middle))

    def likeness(self, scan: Scan, box: Box) -> float:
        """The cosine of the two boxes' features, part by part. Unlike a network, it forgives no change."""
        return float(self._portrait @ _portrait(scan, box))

    @cached_property
    def _portrait(self) -> Floats:
        return _portrait(self._scan, self._box)


def _portrait(scan: Scan, box: Box) -> Floats:
    """The features on a grid over the box, as one vector of length 1."""
    box, side = scan.local(box), math.isqrt(len(scan.scores))
    line = scan.centres[0, :side]
    points = column(box.center) + column(box[2:]) * ((np.arange(GRID, dtype=np.float32) + 0.5) / GRID - 0.5)
    apart = np.abs(points.clip(line[0], line[-1])[..., None] - line)
    across, down = np.maximum(1 - apart / (line[1] - line[0]), 0)
    parts = (down @ scan.features.reshape(-1, side, side) @ across.T).ravel()
    portrait: Floats = parts / (np.linalg.norm(parts) + 1e-6)
    return portrait
