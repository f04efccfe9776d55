"""Carries a box to a later frame by optical flow, which costs far less than a network."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..frames import Frame, Image
from ..geometry import Box
from .cells import cell_centres
from .crops import View, context_side, crop

SIZE, ZOOM = 80, 1.4
"""A patch's pixels, and its side in template sides."""
GRID, CORE = 5, 0.75
"""Points along a side of the box, and the share of that side which they span."""
WINDOW, LEVELS = 8, 2
SLIP = 1.0
"""Pixels of the patch by which a point may differ from the motion of the others."""
MISMATCH = 0.5
"""How much a point's surroundings may change, in standard deviations of the first patch."""
LARGEST_GROWTH = 1.2

_POINTS = cell_centres(GRID**2, 1, 0) * (CORE / GRID)


class Carried(NamedTuple):
    box: Box
    trust: float
    """The share of the points that kept their looks and moved as one."""


class Anchor:
    """A box as the network last saw it. Later frames are held against this one, so no drift adds up."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.box, self._side = box, ZOOM * context_side(box.w, box.h)
        self._patch = self._grey(frame, box)
        self._contrast = cv2.meanStdDev(self._patch)[1].item()
        self._offsets = _POINTS * np.array(box[2:], np.float32) * (SIZE / self._side)

    def _grey(self, frame: Frame, box: Box) -> Image:
        return np.asarray(cv2.cvtColor(crop(frame, View(*box.center, self._side), SIZE), cv2.COLOR_BGR2GRAY))

    def carry(self, frame: Frame, expected: Box) -> Carried:
        middle = (SIZE - 1) / 2
        moved, found, change = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            self._patch,
            self._grey(frame, expected),
            self._offsets + middle,
            None,
            winSize=(WINDOW, WINDOW),
            maxLevel=LEVELS,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05),
        )
        good = np.flatnonzero(np.logical_and(found, change < MISMATCH * self._contrast))
        if len(good) < GRID:
            return Carried(expected, 0.0)
        motion, agree = cv2.estimateAffinePartial2D(
            self._offsets[good], moved[good], ransacReprojThreshold=SLIP, maxIters=20, refineIters=1
        )
        if motion is None:
            return Carried(expected, 0.0)
        (cos, _, x), (sin, _, y) = motion.tolist()
        growth, step, (cx, cy) = math.hypot(cos, sin), self._side / SIZE, expected.center
        if not 1 / LARGEST_GROWTH < growth < LARGEST_GROWTH:
            return Carried(expected, 0.0)
        centre = cx + (x - middle) * step, cy + (y - middle) * step
        box = Box.from_center(*centre, self.box.w * growth, self.box.h * growth)
        return Carried(box, np.count_nonzero(agree) / GRID**2)
