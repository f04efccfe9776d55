"""MobileNetV3-Large, to stride 16."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor, nn

from ..config import NetworkConfig
from .base import Backbone

# For each block: kernel, hidden width, output width, stride, width of the squeeze-and-excitation.
STAGES = (
    ((3, 64, 24, 2, 0), (3, 72, 24, 1, 0)),
    ((5, 72, 40, 2, 24), (5, 120, 40, 1, 32), (5, 120, 40, 1, 32)),
    ((3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0)),
    ((3, 480, 112, 1, 120), (3, 672, 112, 1, 168)),
)


class Excitation(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = nn.Conv2d(width, squeezed, 1), nn.Conv2d(squeezed, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.conv_expand(F.relu(self.conv_reduce(F.adaptive_avg_pool2d(x, 1)))))


class FirstBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = nn.Conv2d(16, 16, 3, 1, 1, groups=16, bias=False), nn.BatchNorm2d(16)
        self.conv_pw, self.bn2 = nn.Conv2d(16, 16, 1, bias=False), nn.BatchNorm2d(16)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.bn2(self.conv_pw(F.relu(self.bn1(self.conv_dw(x)))))
        return x


class Block(nn.Module):
    def __init__(self, inputs: int, shape: tuple[int, int, int, int, int]) -> None:
        super().__init__()
        kernel, hidden, outputs, stride, squeezed = shape
        self.activation = F.hardswish if outputs >= 80 else F.relu
        self.residual = inputs == outputs
        self.conv_pw, self.bn1 = nn.Conv2d(inputs, hidden, 1, bias=False), nn.BatchNorm2d(hidden)
        self.conv_dw = nn.Conv2d(hidden, hidden, kernel, stride, kernel // 2, groups=hidden, bias=False)
        self.bn2 = nn.BatchNorm2d(hidden)
        self.se = Excitation(hidden, squeezed) if squeezed else nn.Identity()
        self.conv_pwl, self.bn3 = nn.Conv2d(hidden, outputs, 1, bias=False), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.activation(self.bn2(self.conv_dw(self.activation(self.bn1(self.conv_pw(x))))))
        y = self.bn3(self.conv_pwl(self.se(y)))
        return x + y if self.residual else y


class MobileNet(Backbone):
    input_weight = "conv_stem.weight"

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, 16, 3, 2, 1, bias=False), nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList([nn.Sequential(FirstBlock())])
        width = 16
        for shapes in STAGES[: max(config.backbone_depth, 3)]:
            stage = nn.Sequential()
            for shape in shapes:
                stage.append(Block(width, shape))
                width = shape[2]
            self.blocks.append(stage)
        self.channels, self.strides = [24, 40, width], [4, 8, 16]

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = [F.hardswish(self.bn1(self.conv_stem(image)))]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return [maps[2], maps[3], maps[-1]]
