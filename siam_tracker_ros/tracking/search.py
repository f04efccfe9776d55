"""Where to look for a lost target."""

from __future__ import annotations

import math

import numpy as np

from ..frames import Frame
from ..geometry import Box
from .cells import Floats
from .colours import CORE, resemblance
from .crops import View

MAP_PIXELS = 40_000
"""The frame is read at no more than this, whatever its size."""
COVERED = 0.6
"""The share of a view's side in which a target would have been seen."""
SHARPNESS = 14
"""Visits go with this power of the likeness in colour."""
FLOOR = 0.005
"""How often a place without the target's colours is visited, against the best one."""
NEAR = 2.0
"""How much more often the last place is visited than a far one."""


class Search:
    """Prefers places near the last box and with the target's colours, but in time visits every one."""

    def __init__(self, box: Box, side: float, width: int, height: int) -> None:
        self._side = side
        self._step = step = math.ceil(max(box.size / 6, (width * height / MAP_PIXELS) ** 0.5))
        self._size = max(round(CORE * box.w / step), 1), max(round(CORE * box.h / step), 1)
        x, y = (np.arange(0, length, step, dtype=np.float32) for length in (width, height))
        cx, cy = box.center
        self._nearness = 1 + NEAR / (1 + np.hypot(x - cx, y[:, None] - cy) / side) ** 2
        self._due = np.zeros_like(self._nearness)

    def restart(self) -> None:
        """Forgets which places have been visited."""
        self._due[:] = 0

    def next_view(self, frame: Frame, colours: Floats) -> View:
        step = self._step
        match = resemblance(np.ascontiguousarray(frame[::step, ::step]), colours, self._size) ** SHARPNESS
        self._due += self._nearness
        urgency = self._due * (match + FLOOR * match.max() + 1e-20)
        row, column = divmod(int(urgency.argmax()), match.shape[1])
        reach = round(self._side * COVERED / 2 / step)
        self._due[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1] = 0
        return View(column * step, row * step, self._side)
