"""What a backbone offers to an architecture."""

from __future__ import annotations

from torch import Tensor, nn


class Backbone(nn.Module):
    """`forward` turns a normalised image into maps with the given `channels` and `strides`."""

    channels: list[int]
    strides: list[int]
    input_weight: str
    """The parameter that reads the image. It is pretrained on RGB, and we feed BGR."""
    coarse = False
    """In training: it may compute a part of the cells, and interpolate the others."""

    def adapt(self, pretrained: dict[str, Tensor]) -> dict[str, Tensor]:
        """The tensors of a timm file, made to fit this module."""
        return {**pretrained, self.input_weight: pretrained[self.input_weight].flip(1)}
