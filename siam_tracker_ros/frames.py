"""What the tracker needs of an image."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""H x W x 3, BGR."""


class Frame(Protocol):
    """An `Image`, or an object that converts only the region that is asked for to BGR."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Height, width, 3."""

    def __getitem__(self, region: tuple[slice, slice], /) -> Image:
        """The BGR pixels of `[top:bottom, left:right]`; either slice may have a step."""
