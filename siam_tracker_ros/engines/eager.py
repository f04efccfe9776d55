"""Plain single-precision torch: the reference that the fast engines are held against."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray

from ..frames import Image
from ..networks.base import Network
from .base import Template
from .graphs import Embed, Locate


class EagerEngine:
    name = "torch f32"

    def __init__(self, network: Network, device: str = "cpu") -> None:
        self.config, self.device = network.config, device
        self._embed, self._locate = Embed(network.to(device).eval()), Locate(network)

    @torch.inference_mode()
    def embed(self, crop: Image, extent: tuple[float, float]) -> Template:
        return self._embed(
            torch.tensor(crop[None], device=self.device), torch.tensor([extent], device=self.device)
        )

    @torch.inference_mode()
    def locate(self, crop: Image, template: Template) -> NDArray[np.float32]:
        return np.asarray(self._locate(torch.tensor(crop[None], device=self.device), *template).cpu())
