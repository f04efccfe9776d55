"""CAFSN: "A ConvNext-Based and Feature Enhancement Anchor-Free Siamese Network for Visual Tracking"."""

from __future__ import annotations

from torch import Tensor, nn

from ..errors import InputError
from .base import Network, Prediction, Template
from .config import NetworkConfig
from .fusion import CMaxFusion, JointFusion, PixelFusion
from .layers import convolution

FUSIONS: dict[str, type[CMaxFusion | PixelFusion]] = {
    "depthwise": CMaxFusion,
    "pixel": PixelFusion,
    "joint": JointFusion,
}


class Separable(nn.Module):
    """A residual 5 x 5 separable convolution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(width, width, 5, padding=2, groups=width, bias=False)
        self.mix = convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.mix(self.spatial(x))
        return x


def _tower(config: NetworkConfig) -> nn.Sequential:
    width, separable = config.width, config.separable_head
    layers = (
        Separable(width) if separable else convolution(width, width, 3) for _ in range(config.head_depth)
    )
    return nn.Sequential(*layers)


class Cafsn(Network):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        if config.fusion not in FUSIONS:
            raise InputError(f"unknown fusion {config.fusion!r}; the fusions are {', '.join(FUSIONS)}")
        if config.fusion != "pixel" and set(self.backbone.strides) != {config.stride}:
            raise InputError(
                f"{config.fusion} fusion needs maps of stride {config.stride}, which {config.backbone} lacks"
            )
        self.fusion = FUSIONS[config.fusion](config, self.backbone)
        self.class_tower, self.box_tower = _tower(config), _tower(config)
        # Background, foreground and, where there is one, the centre branch.
        self.classes = nn.Conv2d(config.width, 2 + config.centre_branch, 1)
        self.sides = nn.Conv2d(config.width, 4, 1)
        for output in self.classes, self.sides:
            nn.init.normal_(output.weight, std=0.01)
        assert self.classes.bias is not None
        nn.init.constant_(self.classes.bias[:1], 4.0)

    def readers(self) -> list[nn.Linear | nn.Conv2d]:
        layers = self.fusion.levels.modules()
        return [layer for layer in layers if isinstance(layer, nn.Conv2d) and layer.stride == (1, 1)]

    def embed(self, image: Tensor, extent: Tensor) -> Template:
        return self.fusion.embed(self.backbone(self.normalise(image)), extent)

    def locate(self, image: Tensor, template: Template) -> Prediction:
        fused, features = self.fusion(self.backbone(self.normalise(image)), template)
        classes = self.classes(self.class_tower(fused)).flatten(2).float()
        sides = self.distances(self.sides(self.box_tower(fused)).flatten(2).float()).transpose(1, 2)
        quality = classes[:, 2] if self.config.centre_branch else None
        logit = classes[:, 1] - classes[:, 0]  # a two-way softmax, as one logit
        return Prediction(logit, sides, quality, features.flatten(2))
