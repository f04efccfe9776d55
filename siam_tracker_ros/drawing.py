"""The overlay of the debug image and of annotated videos."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING

import cv2
import numpy as np

from .frames import Image
from .geometry import Box

if TYPE_CHECKING:
    from . import Result

TRAIL_LENGTH = 45
COLOURS = {"tracking": (80, 220, 60), "lost": (0, 170, 255), "gave up": (60, 60, 240)}
WHITE = (255, 255, 255)


def state_name(result: Result) -> str:
    """What to tell a person: "tracking", "lost" or "gave up"."""
    return "gave up" if result.given_up else "tracking" if result.state == "tracking" else "lost"


class Overlay:
    """Draws each target's box, id, state, score and trail. It remembers the trails between calls."""

    def __init__(self) -> None:
        self._trails: dict[str, deque[tuple[float, float]]] = {}

    def draw(
        self, image: Image, results: Mapping[str, Result], caption: str = "", truth: Box | None = None
    ) -> Image:
        """Draw on `image` itself, and return it. `results` is by id; `truth` shows as a thin white box."""
        scale = max(min(image.shape[:2]) / 720, 0.6)
        line = round(2 * scale)
        if truth is not None and np.isfinite(truth).all():
            _rectangle(image, truth, WHITE, 1)
        self._trails = {name: self._trails.get(name, deque(maxlen=TRAIL_LENGTH)) for name in results}
        for name, result in results.items():
            state, box, trail = state_name(result), result.box, self._trails[name]
            if state == "tracking":
                if trail and np.hypot(*np.subtract(box.center, trail[-1])) > 3 * box.size:
                    trail.clear()  # selected anew somewhere else
                trail.append(box.center)
                cv2.polylines(image, [np.array(trail, np.int32)], False, COLOURS[state], line, cv2.LINE_AA)
            else:
                trail.clear()
            _rectangle(image, box, COLOURS[state], line)
            label = f"{name[:24]} {state} {result.score:.2f}".strip()
            _label(image, label, box.x, box.y - line, COLOURS[state], scale)
        if caption:
            _label(image, caption, 0, 0, WHITE, scale)
        return image


def _rectangle(image: Image, box: Box, colour: tuple[int, int, int], line: int) -> None:
    cv2.rectangle(image, (round(box.x), round(box.y), round(box.w), round(box.h)), colour, line)


def _label(image: Image, text: str, x: float, y: float, colour: tuple[int, int, int], scale: float) -> None:
    """Black text on a coloured strip whose bottom left corner is as near (x, y) as the image allows."""
    font, size, stroke = cv2.FONT_HERSHEY_SIMPLEX, 0.65 * scale, max(int(scale), 1)
    (width, height), descent = cv2.getTextSize(text, font, size, stroke)
    width, height = width + 6, height + descent + 4
    left = round(max(min(x, image.shape[1] - width), 0))
    top = round(max(min(y, image.shape[0]) - height, 0))
    cv2.rectangle(image, (left, top, width, height), colour, cv2.FILLED)
    cv2.putText(
        image, text, (left + 3, top + height - descent - 2), font, size, (0, 0, 0), stroke, cv2.LINE_AA
    )
