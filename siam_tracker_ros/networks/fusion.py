"""CAFSN's two ways to match the search maps against the templates."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .backbones import Backbone
from .config import NetworkConfig
from .layers import ChannelNorm, convolution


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
        self.parts = 1

    def _pooled(self, maps: list[Tensor]) -> Tensor:
        levels = torch.stack([level(x) for level, x in zip(self.levels, maps, strict=True)], 1)
        return F.max_pool3d(levels, self.pool, 1, self.pool // 2).flatten(1, 2)  # Eq. 2

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        start = (maps[0].shape[-1] - self.KERNEL) // 2
        centre = slice(start, start + self.KERNEL)
        return [self._pooled([x[..., centre, centre] for x in maps])]

    def forward(self, maps: list[Tensor], first: list[Tensor], recent: list[Tensor]) -> Tensor:
        kernels = (first[0] + recent[0]) / (2 * self.KERNEL**2)
        x: Tensor = self.reduce(correlate(self._pooled(maps), kernels))  # Eq. 3
        return x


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
            _projection(channels, config.width, stride // config.stride)
            for channels, stride in zip(backbone.channels, backbone.strides, strict=True)
        )
        self.shape = nn.Linear(4, config.width)
        self.reduce = convolution(config.width + 2 * self.GRID**2, config.width)
        self.parts = 2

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
        return [4 * _unit(points).flatten(2).transpose(1, 2), (2 * extent).log()]

    def forward(self, maps: list[Tensor], first: list[Tensor], recent: list[Tensor]) -> Tensor:
        features = self._features(maps)
        cosines = torch.cat([first[0], recent[0]], 1) @ _unit(features).flatten(2)
        features = features + self.shape(torch.cat([first[1], recent[1]], 1))[..., None, None]
        side = int(features.shape[-1])
        x: Tensor = self.reduce(torch.cat([features, cosines.unflatten(2, (side, side))], 1))
        return x


def _projection(inputs: int, outputs: int, zoom: int) -> nn.Module:
    """A 1 x 1 convolution that makes `zoom` x `zoom` cells of each.

    They start out equal, or the cosines between them would be noise.
    """
    if zoom <= 1:
        return nn.Conv2d(inputs, outputs, 1)
    layer = nn.ConvTranspose2d(inputs, outputs, zoom, zoom)
    with torch.no_grad():
        layer.weight.copy_(layer.weight[..., :1, :1].clone())
    return layer


def _unit(maps: Tensor) -> Tensor:
    return F.normalize(maps, dim=1, eps=1e-4)
