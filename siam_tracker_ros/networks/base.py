"""What every architecture offers to the trainer and the engines."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .backbones import build_backbone
from .config import NetworkConfig

Template = list[Tensor]
"""Everything that depends on the template alone. Each tensor's first axis is the batch."""


class Prediction(NamedTuple):
    """One row for each of the N cells of a square grid that is centred on the search crop."""

    logit: Tensor
    """(B, N): the cell is on the target."""
    sides: Tensor
    """(B, N, 4): crop pixels from the cell to the box's left, top, right and bottom."""
    quality: Tensor | None
    """(B, N): logit of the centre branch."""
    features: Tensor
    """(B, C, N): what each cell looks like, whatever the template."""

    @property
    def score(self) -> Tensor:
        score = self.logit.sigmoid()
        return score if self.quality is None else score * self.quality.sigmoid()


class Network(nn.Module):
    """Images are (B, 3, H, W), BGR, 0 to 255."""

    mean: Tensor
    scale: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.backbone = build_backbone(config)
        self.register_buffer("mean", torch.tensor([103.53, 116.28, 123.675]).view(3, 1, 1), False)
        self.register_buffer("scale", 1 / torch.tensor([57.375, 57.12, 58.395]).view(3, 1, 1), False)

    def normalise(self, image: Tensor) -> Tensor:
        return (image - self.mean) * self.scale

    def distances(self, raw: Tensor) -> Tensor:
        """Positive distances in crop pixels; an output of zero is a target of the expected size."""
        return raw.clamp(max=3).exp() * (self.config.template_size / 4)

    def readers(self) -> list[nn.Linear | nn.Conv2d]:
        """The layers that project each cell of the backbone's maps."""
        raise NotImplementedError

    def embed(self, image: Tensor, extent: Tensor) -> Template:
        """`extent` (B, 2) is the centred target's width and height, as shares of the crop's side."""
        raise NotImplementedError

    def locate(self, image: Tensor, template: Template) -> Prediction:
        raise NotImplementedError

    def forward(self, template: Tensor, extent: Tensor, search: Tensor) -> Prediction:
        return self.locate(search, self.embed(template, extent))
