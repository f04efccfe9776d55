"""CAFSN's ways to match the search maps against the template. Each also returns the cells' features."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .backbones import Backbone
from .config import NetworkConfig
from .layers import ChannelNorm, convolution, unit

GRID, REACH = 6, 1.25
"""Points along a side of the template's box, and the share of that side which they span."""


class CMaxFusion(nn.Module):
    """The paper's 3D C-Max: crop, pool, correlate each channel, concatenate, reduce (Eq. 2 and 3)."""

    KERNEL = 7
    VALID = slice(KERNEL // 2, -(KERNEL // 2))

    def __init__(self, config: NetworkConfig, backbone: Backbone) -> None:
        super().__init__()
        self.pool = config.cmax_kernel
        self.levels = nn.ModuleList(
            nn.Sequential(ChannelNorm(channels), nn.Conv2d(channels, config.width, 1))
            for channels in backbone.channels
        )
        joined = len(self.levels) * config.width
        self.reduce = nn.Sequential(nn.BatchNorm2d(joined), convolution(joined, config.width))

    def _projected(self, maps: list[Tensor]) -> list[Tensor]:
        return [level(x) for level, x in zip(self.levels, maps, strict=True)]

    def _pooled(self, levels: list[Tensor]) -> Tensor:
        return torch.cat([max_pool_3d(level, self.pool) for level in levels], 1)  # Eq. 2

    def _kernels(self, maps: list[Tensor]) -> Tensor:
        start = (maps[0].shape[-1] - self.KERNEL) // 2
        centre = slice(start, start + self.KERNEL)
        return self._pooled(self._projected([x[..., centre, centre] for x in maps])) / self.KERNEL**2

    def _matched(self, levels: list[Tensor], kernels: Tensor) -> tuple[Tensor, Tensor]:
        matches = correlate(self._pooled(levels), kernels).contiguous(memory_format=torch.channels_last)
        return self.reduce(matches), sum(levels[1:], levels[0])[..., self.VALID, self.VALID]  # Eq. 3

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        return [self._kernels(maps)]

    def forward(self, maps: list[Tensor], template: list[Tensor]) -> tuple[Tensor, Tensor]:
        return self._matched(self._projected(maps), template[0])


def max_pool_3d(maps: Tensor, size: int) -> Tensor:
    """Over channels, rows and columns; the shape is kept. Two pools take a fraction of the time of one."""
    cells = F.max_pool2d(maps, size, 1, size // 2).permute(0, 2, 3, 1)
    return F.max_pool2d(cells, (1, size), 1, (0, size // 2)).permute(0, 3, 1, 2)


def correlate(maps: Tensor, kernels: Tensor) -> Tensor:
    """Slides each channel of `kernels` (B, C, k, k) over the same channel of `maps` (B, C, H, W)."""
    batch, channels = int(maps.shape[0]), int(maps.shape[1])
    flat = F.conv2d(maps.flatten(0, 1)[None], kernels.flatten(0, 1)[:, None], groups=batch * channels)
    return flat[0].unflatten(0, (batch, channels))


class JointFusion(CMaxFusion):
    """3D C-Max, and beside it the pixel-wise correlation of each level.

    A pool and a 7 x 7 kernel blur the target's edges. From them alone, a briefly trained head repeats
    the size that it was given, and the box drifts.
    """

    def __init__(self, config: NetworkConfig, backbone: Backbone) -> None:
        super().__init__(config, backbone)
        self.shape = nn.Linear(2, config.width)
        self.detail = convolution(config.width + len(self.levels) * GRID**2, config.width)

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        points = [_box_points(level, extent) for level in self._projected(maps)]
        return [self._kernels(maps), (2 * extent).log(), *points]

    def forward(self, maps: list[Tensor], template: list[Tensor]) -> tuple[Tensor, Tensor]:
        levels, (kernels, extent, *points) = self._projected(maps), template
        fused, features = self._matched(levels, kernels)
        cosines = map(_cosines, points, [level[..., self.VALID, self.VALID] for level in levels])
        shaped = features / len(points) + self.shape(extent)[..., None, None]
        joined = torch.cat([shaped, *cosines], 1).contiguous(memory_format=torch.channels_last)
        return fused + self.detail(joined), features


class PixelFusion(nn.Module):
    """The cosine of every search cell with each point of a grid laid over the template's box."""

    def __init__(self, config: NetworkConfig, backbone: Backbone) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            _projection(channels, config.width, stride / config.stride)
            for channels, stride in zip(backbone.channels, backbone.strides, strict=True)
        )
        self.shape = nn.Linear(2, config.width)
        self.reduce = convolution(config.width + GRID**2, config.width)

    def _features(self, maps: list[Tensor]) -> Tensor:
        first, *rest = (level(x) for level, x in zip(self.levels, maps, strict=True))
        features: Tensor = sum(rest, first)
        return features

    def embed(self, maps: list[Tensor], extent: Tensor) -> list[Tensor]:
        return [_box_points(self._features(maps), extent), (2 * extent).log()]

    def forward(self, maps: list[Tensor], template: list[Tensor]) -> tuple[Tensor, Tensor]:
        features, (points, extent) = self._features(maps), template
        shaped = features + self.shape(extent)[..., None, None]
        return self.reduce(torch.cat([shaped, _cosines(points, features)], 1)), features


def _box_points(features: Tensor, extent: Tensor) -> Tensor:
    """(B, points, C). The grid follows the box, so each point is one part of a target of any shape."""
    cells = int(features.shape[-1])
    steps = torch.arange(max(cells, GRID), device=extent.device, dtype=extent.dtype)
    grid = ((steps[:GRID] + 0.5) / GRID - 0.5) * REACH
    at = ((extent[..., None] * grid + 0.5) * cells - 0.5).clamp(0, cells - 1)
    bilinear = (1 - (at[..., None] - steps[:cells]).abs()).clamp(min=0)
    points = bilinear[:, 1:] @ features @ bilinear[:, :1].transpose(2, 3)
    return 4 * unit(points).flatten(2).transpose(1, 2)


def _cosines(points: Tensor, features: Tensor) -> Tensor:
    side = int(features.shape[-1])
    cosines: Tensor = (points @ unit(features).flatten(2)).unflatten(2, (side, side))
    return cosines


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
