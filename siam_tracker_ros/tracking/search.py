"""Where to look for a lost target: outward from where it was, then over the whole frame, again and again."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .crops import View

OVERLAP = 0.2
MOST_TILES = 32
"""Along one side, whatever the sizes of frame and target."""


def sweep(around: View, width: int, height: int) -> Iterator[View]:
    """Endless views of the size of `around`. Every other pass is shifted, so no place stays on a seam."""
    side = around.side

    def centres(length: int, shifted: bool) -> list[float]:
        count = min(max(math.ceil((length - side * OVERLAP) / (side * (1 - OVERLAP))), 1), MOST_TILES)
        return list((np.arange(count) + (0.3 if shifted else 0.5)) * length / (count - 0.4 * shifted))

    while True:
        for shifted in False, True:
            tiles = [
                View(float(x), float(y), side)
                for x in centres(width, shifted)
                for y in centres(height, shifted)
            ]
            yield from sorted(tiles, key=lambda tile: math.hypot(tile.cx - around.cx, tile.cy - around.cy))
