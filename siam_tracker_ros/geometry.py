"""The box type and its arithmetic.

Coordinates are pixels from the image's top left corner: pixel (0, 0) covers 0 to 1 on both axes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Box(NamedTuple):
    """An upright box: left edge, top edge, width and height."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def from_center(cls, cx: float, cy: float, w: float, h: float) -> Box:
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return float((self.w * self.h) ** 0.5)

    def towards(self, other: Box, share: float) -> Box:
        """At the place of `other`, with a share of the change to its size."""
        w, h = (old * (new / old) ** share for old, new in zip(self[2:], other[2:], strict=True))
        return Box.from_center(*other.center, w, h)


def overlap(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union of (..., 4) boxes; 0 where either is empty or NaN."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    near = np.maximum(a[..., :2], b[..., :2])
    far = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.maximum(far - near, 0).prod(-1)
    union = a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared
    return np.minimum(np.divide(shared, union, out=np.zeros_like(union), where=union > 0), 1.0)
