"""CAFSN's two ways to match the search maps against the template. Each also returns the cells' features."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .backbones import Backbone
from .config import NetworkConfig
from .layers import ChannelNorm, convolution, unit


class CMaxFusion(nn.Module):
    """The paper's 3D C-Max: crop, pool, correlate each channel, concatenate, reduce (Eq. 2 and 3)."""

    KERNEL = 7

    def __init__(self, config: NetworkConfig, backbone: Backbone) -> None:
        super().__init__()
        self.pool = config.cmax_kernel
        self.levels = nn.ModuleList(
            nn.Sequential(ChannelNorm(channels), nn.Conv2d(channels, config.width, 1))
            for channels in backbone.channels
        )
        joined = len(self.levels) * config.width
        self.reduce = nn.Sequential(nn.BatchNorm2d(joined), convolution(joined, config.width))

    def _projected(self, maps: list[Tensor]) -> Tensor:
        return torch.stack([level(x) for level, x in zip(self.levels, maps, strict=True)], 1)

    def _pooled(self, levels: Tensor) -> Tensor:
        return F.max_pool3d(levels, self.pool, 1, self.pool // 2).flatten(1, 2)  # Eq. 2

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        start = (maps[0].shape[-1] - self.KERNEL) // 2
        centre = slice(start, start + self.KERNEL)
        return [self._pooled(self._projected([x[..., centre, centre] for x in maps])) / self.KERNEL**2]

    def forward(self, maps: list[Tensor], template: list[Tensor]) -> tuple[Tensor, Tensor]:
        levels, valid = self._projected(maps), slice(self.KERNEL // 2, -(self.KERNEL // 2))
        fused = self.reduce(correlate(self._pooled(levels), template[0]))  # Eq. 3
        return fused, levels[..., valid, valid].sum(1)


def correlate(maps: Tensor, kernels: Tensor) -> Tensor:
    """Slides each channel of `kernels` (B, C, k, k) over the same channel of `maps` (B, C, H, W)."""
    batch, channels = int(maps.shape[0]), int(maps.shape[1])
    flat = F.conv2d(maps.flatten(0, 1)[None], kernels.flatten(0, 1)[:, None], groups=batch * channels)
    return flat[0].unflatten(0, (batch, channels))


class PixelFusion(nn.Module):
    """The cosine of every search cell with each point of a grid laid over the template's box.

    The grid follows the box, so each channel stands for one part of the target, whatever its shape.
    """

    GRID, REACH = 6, 1.25

    def __init__(self, config: NetworkConfig, backbone: Backbone) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            _projection(channels, config.width, stride / config.stride)
            for channels, stride in zip(backbone.channels, backbone.strides, strict=True)
        )
        self.shape = nn.Linear(2, config.width)
        self.reduce = convolution(config.width + self.GRID**2, config.width)

    def _features(self, maps: list[Tensor]) -> Tensor:
        first, *rest = (level(x) for level, x in zip(self.levels, maps, strict=True))
        features: Tensor = sum(rest, first)
        return features

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        features = self._features(maps)
        cells = int(features.shape[-1])
        steps = torch.arange(max(cells, self.GRID), device=extent.device, dtype=extent.dtype)
        grid = ((steps[: self.GRID] + 0.5) / self.GRID - 0.5) * self.REACH
        at = ((extent[..., None] * grid + 0.5) * cells - 0.5).clamp(0, cells - 1)
        bilinear = (1 - (at[..., None] - steps[:cells]).abs()).clamp(min=0)
        points = bilinear[:, 1:] @ features @ bilinear[:, :1].transpose(2, 3)
        return [4 * unit(points).flatten(2).transpose(1, 2), (2 * extent).log()]

    def forward(self, maps: list[Tensor], template: list[Tensor]) -> tuple[Tensor, Tensor]:
        features, (points, extent) = self._features(maps), template
        side = int(features.shape[-1])
        cosines = (points @ unit(features).flatten(2)).unflatten(2, (side, side))
        return self.reduce(torch.cat([features + self.shape(extent)[..., None, None], cosines], 1)), features


def _projection(inputs: int, outputs: int, zoom: float) -> nn.Module:
    """A convolution that makes `zoom` x `zoom` cells of each.

    Several start out equal, or the cosines between them would be noise.
    """
    if zoom <= 1:
        return nn.Conv2d(inputs, outputs, round(1 / zoom), round(1 / zoom))
    layer = nn.ConvTranspose2d(inputs, outputs, round(zoom), round(zoom))
    with torch.no_grad():
        layer.weight.copy_(layer.weight[..., :1, :1].clone())
    return layer
