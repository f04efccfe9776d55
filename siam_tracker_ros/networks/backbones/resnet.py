"""ResNet-50, dilated wherever it would pass the configured stride."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor, nn

from ..config import NetworkConfig
from .base import Backbone

DEPTHS = (3, 4, 6, 3)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, stride, dilation, dilation, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)
        self.downsample = nn.Sequential()
        if inputs != 4 * width:
            self.downsample.extend(
                [nn.Conv2d(inputs, 4 * width, 1, stride, bias=False), nn.BatchNorm2d(4 * width)]
            )

    def forward(self, x: Tensor) -> Tensor:
        change = F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))))
        return F.relu(self.bn3(self.conv3(change)) + self.downsample(x))


class ResNet(Backbone):
    input_weight = "conv1.weight"

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.channels, self.strides = [], []
        inputs, reached, dilation = 64, 4, 1
        for index, depth in enumerate(DEPTHS[: config.backbone_depth]):
            width = 64 << index
            stride = 2 if index and reached < config.stride else 1
            blocks = [Bottleneck(inputs, width, stride, dilation)]
            inputs, reached = 4 * width, reached * stride
            dilation *= 2 if index and stride == 1 else 1
            blocks += [Bottleneck(inputs, width, 1, dilation) for _ in range(depth - 1)]
            self.add_module(f"layer{index + 1}", nn.Sequential(*blocks))
            if index:
                self.channels.append(inputs)
                self.strides.append(reached)

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = [F.max_pool2d(F.relu(self.bn1(self.conv1(image))), 3, 2, 1)]
        for index in range(len(self.channels) + 1):
            maps.append(self.get_submodule(f"layer{index + 1}")(maps[-1]))
        return maps[2:]
