"""Time from the frames' stamps, and the target's velocity in the image."""

from __future__ import annotations

import math

from ..geometry import Box


class Clock:
    """Seconds from frame to frame. A stamp that is missing, repeated or earlier counts as a usual step."""

    def __init__(self, stamp: float | None) -> None:
        self._stamp = stamp
        self.usual = 1 / 30
        self._measured = False

    def advance(self, stamp: float | None) -> float:
        elapsed = stamp - self._stamp if stamp and self._stamp is not None else 0.0
        self._stamp = stamp
        if not 0 < elapsed < math.inf:
            return self.usual
        elapsed = min(elapsed, 1.0)  # a clock that is set forward must not end a search
        self.usual += (elapsed - self.usual) * (0.1 if self._measured else 1)
        self._measured = True
        return elapsed


class Motion:
    """A smoothed velocity, in pixels a second."""

    HORIZON = 0.5
    """Seconds. Beyond it, a straight line says nothing about a walker or a camera."""

    def __init__(self) -> None:
        self._vx = self._vy = 0.0

    def predict(self, box: Box, seconds: float, momentum: float) -> Box:
        seconds = min(seconds, self.HORIZON) * momentum
        return box._replace(x=box.x + self._vx * seconds, y=box.y + self._vy * seconds)

    def observe(self, before: Box, after: Box, seconds: float) -> None:
        (x0, y0), (x1, y1) = before.center, after.center
        self._vx += ((x1 - x0) / seconds - self._vx) * 0.6
        self._vy += ((y1 - y0) / seconds - self._vy) * 0.6
