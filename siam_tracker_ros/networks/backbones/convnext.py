"""CAFSN's ConvNeXt-T at stride 8 (section 3.1 of the paper)."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import NetworkConfig
from ..layers import ChannelNorm
from .base import Backbone

WIDTHS, DEPTHS, DILATIONS = (96, 192, 384, 768), (3, 3, 9, 3), (1, 1, 2, 4)


class Mlp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        x = self.fc2(F.gelu(self.fc1(x)))
        return x


class Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(width, width, 7, padding=3 * dilation, dilation=dilation, groups=width)
        self.norm = nn.LayerNorm(width, 1e-6)
        self.mlp = Mlp(width)
        self.gamma = nn.Parameter(torch.full((width,), 1e-6))

    def forward(self, x: Tensor, coarse: bool) -> Tensor:
        wide = self.conv_dw
        mixed = F.conv2d(x, wide.weight, wide.bias, padding=3, groups=wide.groups) if coarse else wide(x)
        change = self.mlp(self.norm(mixed.permute(0, 2, 3, 1)))
        return (x.permute(0, 2, 3, 1) + change * self.gamma).permute(0, 3, 1, 2)


class Stage(nn.Module):
    """Only the second stage halves the map. Later ones dilate, which keeps pretrained features usable."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.gap = DILATIONS[index] // 2
        self.downsample = nn.Sequential()
        if index:
            stride = 1 if self.gap else 2
            self.downsample.append(ChannelNorm(WIDTHS[index - 1]))
            self.downsample.append(
                nn.Conv2d(WIDTHS[index - 1], WIDTHS[index], 2, stride, 0, max(self.gap, 1))
            )
        self.blocks = nn.ModuleList(Block(WIDTHS[index], DILATIONS[index]) for _ in range(DEPTHS[index]))

    def forward(self, x: Tensor, coarse: bool = False) -> Tensor:
        """With `coarse`, a dilated stage gives every other row and column of its input alone."""
        if self.gap:  # after the map in one stage and before it in the next, so that the shifts cancel
            x = F.pad(x, ((0, 1) if self.gap == 1 else (1 if coarse else 2, 0)) * 2, "replicate")
        if self.gap and coarse:
            norm, layer = self.downsample
            x = F.conv2d(norm(x), layer.weight, layer.bias, 2)  # type: ignore[arg-type]
        else:
            x = self.downsample(x)
        for block in self.blocks:
            x = block(x, coarse)
        return x


def _filled(x: Tensor, step: int, side: int) -> Tensor:
    """The map of `side` cells, of which `x` holds every `step`-th."""
    known = (x.shape[-1] - 1) * step + 1
    x = F.interpolate(x, known, mode="bilinear", align_corners=True)
    return F.pad(x, (0, side - known) * 2, "replicate")


class ConvNext(Backbone):
    input_weight = "stem.0.weight"

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, WIDTHS[0], 7, 2, 3), nn.MaxPool2d(3, 2), ChannelNorm(WIDTHS[0])
        )
        self.stages = nn.ModuleList(Stage(index) for index in range(config.backbone_depth))
        self.channels = list(WIDTHS[1 : len(self.stages)])
        self.strides = [8] * len(self.channels)

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = [self.stem(image)]
        for stage in self.stages:
            maps.append(stage(maps[-1], self.coarse))
        side = maps[2].shape[-1]
        return (
            [_filled(x, DILATIONS[i], side) for i, x in enumerate(maps[2:], 1)] if self.coarse else maps[2:]
        )

    def adapt(self, pretrained: dict[str, Tensor]) -> dict[str, Tensor]:
        """The old 4 x 4 stem, inside the 7 x 7 one, is only a start for `training.stem`."""
        state = super().adapt(pretrained)
        state["stem.0.weight"] = F.pad(state["stem.0.weight"], (1, 2, 1, 2))
        state["stem.2.weight"], state["stem.2.bias"] = state["stem.1.weight"], state["stem.1.bias"]
        return state
