"""What the tracker asks of an engine."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..frames import Image
from ..networks.config import NetworkConfig

Template = Any
"""An engine's own form of a template. It never changes once made."""


class Engine(Protocol):
    """Runs one network. It holds no state of a track, and serves one thread at a time."""

    name: str
    device: str
    config: NetworkConfig

    def embed(self, crop: Image, extent: tuple[float, float]) -> Template:
        """`extent` is the centred target's width and height, as shares of the crop's side."""

    def locate(self, crop: Image, template: Template) -> NDArray[np.float32]:
        """(rows, cells): the raw score; the distances to the left, top, right and bottom; then features."""
