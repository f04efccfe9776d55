"""Turns a network's grid of scores and distances into a box in the frame."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engines.base import Engine, Template
from ..frames import Frame
from ..geometry import Box
from .crops import View, context_side, crop

Floats = NDArray[np.float32]


def cell_centres(cells: int, stride: int, size: int) -> Floats:
    """(cells, 2): x and y in a search crop of side `size`, row by row."""
    side = math.isqrt(cells)
    line = (np.arange(side) - (side - 1) / 2) * stride + size / 2
    return np.stack(np.meshgrid(line, line), -1).reshape(-1, 2).astype(np.float32)


class Sighting(NamedTuple):
    box: Box
    score: float
    """The calibrated chance that the box is on the target."""
    rival: float
    """The same for the best other object in the view."""


class Matcher:
    """An engine, seen in the frame's coordinates."""

    def __init__(self, engine: Engine) -> None:
        self.engine, config = engine, engine.config
        self.reach = config.search_size / config.template_size
        # One call of each kind warms the engine up, and tells the size of its grid.
        blank = np.zeros((config.search_size, config.search_size, 3), np.uint8)
        template = self.embed(blank, Box(0, 0, 32, 32))
        cells = engine.locate(blank, template, template).shape[1]
        self._x, self._y = np.ascontiguousarray(cell_centres(cells, config.stride, 0).T)
        line = np.hanning(math.isqrt(cells)).astype(np.float32)
        self._window = np.outer(line, line).ravel()

    def embed(self, frame: Frame, box: Box) -> Template:
        side = context_side(box.w, box.h)
        pixels = crop(frame, View(*box.center, side), self.engine.config.template_size)
        return self.engine.embed(pixels, (box.w / side, box.h / side))

    def view(self, box: Box, zoom: float = 1.0) -> View:
        return View(*box.center, context_side(box.w, box.h) * self.reach * zoom)

    def look(
        self,
        frame: Frame,
        view: View,
        like: Box,
        templates: tuple[Template, Template],
        window: float,
        penalty: float,
        blend: bool = True,
    ) -> Sighting:
        """The best box in `view`, favouring its centre by `window` and the shape of `like` by `penalty`."""
        config = self.engine.config
        cells = self.engine.locate(crop(frame, view, config.search_size), *templates)
        if not np.isfinite(cells.sum()):
            raise FloatingPointError("the network gave a value that is not finite")
        step = view.side / config.search_size
        score, left, top, right, bottom = cells
        w, h = (
            np.log((left + right) * (step / like.w) + 1e-6),
            np.log((top + bottom) * (step / like.h) + 1e-6),
        )
        change = np.exp(np.abs(w - h) + np.abs(w + h) / 2)  # of the aspect, times that of the size
        merit = (1 - window) * score * np.exp(-penalty * (change - 1)) + window * self._window  # CAFSN Eq. 11
        best = int(merit.argmax())
        edges = np.stack([self._x - left, self._y - top, self._x + right, self._y + bottom])
        chosen = edges[:, best]
        apart = np.abs(edges - chosen[:, None])
        gap = (apart[0] + apart[2]) / (chosen[2] - chosen[0]) + (apart[1] + apart[3]) / (
            chosen[3] - chosen[1]
        )
        same = gap < 0.6
        weights = (score * same) ** 2 + 1e-20 * same
        x0, y0, x1, y1 = ((edges @ weights / weights.sum() if blend else chosen) * step).tolist()
        box = Box(view.cx + x0, view.cy + y0, x1 - x0, y1 - y0)
        return Sighting(box, self._chance((score * same).max()), self._chance((score * (gap > 1.5)).max()))

    def _chance(self, raw: float) -> float:
        config, raw = self.engine.config, min(max(float(raw), 1e-4), 1 - 1e-4)
        logit = config.score_gain * math.log(raw / (1 - raw)) + config.score_bias
        return (1 + math.tanh(logit / 2)) / 2
