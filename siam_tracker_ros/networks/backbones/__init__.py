"""Backbones whose parameters are named as in timm's files, so that those load as they are.

timm itself is not imported: it needs torchvision, and installing that replaces a robot's own torch.
"""

from __future__ import annotations

from collections.abc import Callable

from ...errors import InputError
from ..config import NetworkConfig
from .base import Backbone
from .convnext import ConvNext
from .mobilenet import MobileNet
from .resnet import ResNet

BACKBONES: dict[str, Callable[[NetworkConfig], Backbone]] = {
    "convnext_tiny.fb_in1k": ConvNext,
    "resnet50.a1_in1k": ResNet,
    "mobilenetv3_large_100.ra_in1k": MobileNet,
}


def build_backbone(config: NetworkConfig) -> Backbone:
    if config.backbone not in BACKBONES:
        raise InputError(f"unknown backbone {config.backbone!r}; the backbones are {', '.join(BACKBONES)}")
    return BACKBONES[config.backbone](config)
