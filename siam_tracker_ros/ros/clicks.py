"""A box from two clicks in rqt_image_view."""

from __future__ import annotations

import time

from ..geometry import Box

PATIENCE = 10.0
"""Seconds after which a lone click is forgotten."""


class Clicks:
    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._first_at = 0.0

    @property
    def half_done(self) -> bool:
        return self._first is not None and time.monotonic() - self._first_at < PATIENCE

    def add(self, x: float, y: float) -> Box | None:
        """The box between this click and the one before, if this is the second of a pair."""
        if self._first is None or not self.half_done:
            self._first, self._first_at = (x, y), time.monotonic()
            return None
        (first_x, first_y), self._first = self._first, None
        return Box(min(x, first_x), min(y, first_y), abs(x - first_x), abs(y - first_y))
