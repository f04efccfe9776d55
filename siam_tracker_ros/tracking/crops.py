"""Square crops around a target, at a cost that depends on neither the frame nor the box."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..frames import Frame, Image

PADDING = (114, 114, 114)
"""The colour beyond the frame's edge."""


def context_side(w: float, h: float) -> float:
    """The side of the template's square: the box, with half its mean side as margin all round."""
    margin = (w + h) / 2
    return math.sqrt((w + margin) * (h + margin))


class View(NamedTuple):
    """A square of the frame: its centre and side."""

    cx: float
    cy: float
    side: float


def crop(frame: Frame, view: View, size: int) -> Image:
    """The view, scaled to `size` x `size`. Only its own region of the frame is read."""
    height, width = frame.shape[:2]
    step = view.side / size
    x, y = view.cx - view.side / 2, view.cy - view.side / 2
    left, top = max(math.floor(x) - 1, 0), max(math.floor(y) - 1, 0)
    right, bottom = min(math.ceil(x + view.side) + 1, width), min(math.ceil(y + view.side) + 1, height)
    if right <= left or bottom <= top:
        return np.full((size, size, 3), PADDING, np.uint8)
    # OpenCV counts from the centre of the first pixel, half a pixel in from our origin.
    matrix = np.array([[step, 0, x - left + (step - 1) / 2], [0, step, y - top + (step - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(
        frame[top:bottom, left:right], matrix, (size, size), flags=flags, borderValue=PADDING
    )
    return np.asarray(pixels, np.uint8)
