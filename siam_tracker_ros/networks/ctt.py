"""CTT: "CTT: CNN Meets Transformer for Tracking"."""

from __future__ import annotations

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..errors import InputError
from .base import Network, Prediction, Template
from .config import NetworkConfig


class TemplateAttention(nn.Module):
    """Spatial and channel attention, in parallel, added to the template's map (section 3.1)."""

    def __init__(self, config: NetworkConfig, channels: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(2, 1, 7, padding=3) if config.spatial_attention else None
        self.channel = _perceptron(channels, channels // 16, channels) if config.channel_attention else None

    def forward(self, x: Tensor) -> Tensor:
        gain = torch.ones_like(x[:, :1, :1, :1])
        if self.spatial is not None:
            gain = gain + self.spatial(torch.stack([x.mean(1), x.amax(1)], 1)).sigmoid()
        if self.channel is not None:
            gain = (
                gain
                + (self.channel(x.mean((2, 3))) + self.channel(x.amax((2, 3)))).sigmoid()[..., None, None]
            )
        return x * gain


class CrossedLayer(nn.Module):
    """An encoder (Eq. 1 and 2) or, with a feed-forward part, a decoder (Eq. 3 and 4).

    Both branches share the weights and travel as one sequence, the search tokens first.
    """

    def __init__(self, config: NetworkConfig, decoder: bool) -> None:
        super().__init__()
        width = config.width
        self.heads, self.scale = config.heads, config.attention_scale**-0.5
        self.query_key = nn.Linear(width, 2 * width)
        self.value, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(config.dropout)
        self.feed_forward = _perceptron(width, config.feed_forward, width) if decoder else None
        self.feed_norm = nn.LayerNorm(width) if decoder else nn.Identity()
        # Equal queries and keys make attention a similarity search from the first step.
        with torch.no_grad():
            self.query_key.weight.copy_(nn.init.orthogonal_(torch.empty(width, width), 0.8).repeat(2, 1))
            # What a token reads starts out as a faint copy of the tokens that it attends to.
            self.output.weight.copy_(nn.init.orthogonal_(self.value.weight).T * 0.2)

    def forward(self, x: Tensor, position: Tensor, searched: int) -> Tensor:
        """`x` is (B, N, C), of which `searched` tokens are the search branch's."""
        query, key = self._heads(self.query_key(x + position), 2 * self.heads).chunk(2, 1)
        value = self._heads(self.value(x), self.heads)
        search, template = slice(searched), slice(searched, None)
        read = [
            F.scaled_dot_product_attention(
                query[:, :, own], key[:, :, other], value[:, :, other], scale=self.scale
            )
            for own, other in ((search, template), (template, search))
        ]
        x = self.norm(x + self.dropout(self.output(torch.cat(read, 2).transpose(1, 2).flatten(2))))
        if self.feed_forward is not None:
            x = self.feed_norm(x + self.dropout(self.feed_forward(x)))
        return x

    @staticmethod
    def _heads(x: Tensor, count: int) -> Tensor:
        return x.unflatten(2, (count, int(x.shape[2]) // count)).transpose(1, 2)


def _perceptron(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def position_encoding(cells: int, width: int) -> Tensor:
    """(cells, cells, width) sines and cosines of the row and column, counted from the map's centre."""
    angles = (torch.arange(cells) - (cells - 1) / 2)[:, None] * 64 ** -torch.linspace(0, 1, width // 4)
    waves = torch.cat([angles.sin(), angles.cos()], 1)
    return torch.cat([waves.repeat_interleave(cells, 0), waves.repeat(cells, 1)], 1).view(cells, cells, width)


def box_code(extent: Tensor, cells: int) -> Tensor:
    """(B, cells * cells, 5): whether each cell is in the centred box and, if so, how far its sides are.

    A search token that attends to its own likeness in the template reads its box from this.
    """
    line = (torch.arange(cells, device=extent.device, dtype=extent.dtype) + 0.5) / cells - 0.5
    at = torch.stack([line.repeat(cells), line.repeat_interleave(cells)], 1)
    sides = extent.repeat(1, 2)[:, None] / 2 + torch.cat([at, -at], 1)
    inside = (sides.amin(2, keepdim=True) * cells + 0.5).clamp(0, 1)
    return torch.cat([2 * inside - 1, (4 * sides - 1) * inside], 2)


class Ctt(Network):
    search_position: Tensor
    template_position: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        if self.backbone.strides[-1] != config.stride:
            raise InputError(
                f"{config.backbone} ends at stride {self.backbone.strides[-1]}, not {config.stride}"
            )
        width, channels = config.width, self.backbone.channels[-1]
        self.attention = TemplateAttention(config, channels)
        self.project = nn.Sequential(nn.Linear(channels, width), nn.LayerNorm(width))
        self.box_encoding = nn.Linear(5, width, bias=False) if config.box_encoding else None
        kinds = [False] * config.encoders + [True] * config.decoders
        self.layers = nn.ModuleList(CrossedLayer(config, decoder) for decoder in kinds)
        self.classes, self.sides = _perceptron(width, width, width, 2), _perceptron(width, width, width, 4)
        sizes = config.search_size, config.template_size
        for name, size in zip(("search_position", "template_position"), sizes, strict=True):
            self.register_buffer(name, position_encoding(-(-size // config.stride), width), False)

    def readers(self) -> list[nn.Linear | nn.Conv2d]:
        return [layer for layer in self.project if isinstance(layer, nn.Linear)]

    def _tokens(self, features: Tensor) -> Tensor:
        tokens: Tensor = self.project(features.flatten(2).transpose(1, 2))
        return tokens

    def embed(self, image: Tensor, extent: Tensor) -> Template:
        features = self.backbone(self.normalise(image))[-1]
        tokens = self._tokens(self.attention(features))
        if self.box_encoding is not None:
            tokens = tokens + self.box_encoding(box_code(extent, int(features.shape[-1])))
        return [tokens]

    def locate(self, image: Tensor, template: Template) -> Prediction:
        features = self.backbone(self.normalise(image))[-1]
        side = int(features.shape[-1])
        searched, margin = side**2, (len(self.search_position) - side) // 2  # training may use smaller crops
        middle = self.search_position[margin : margin + side, margin : margin + side]
        position = torch.cat([middle.flatten(0, 1), self.template_position.flatten(0, 1)])
        tokens = self._tokens(features)
        x = total = torch.cat([tokens, *template], 1)
        for layer in self.layers:
            x = layer(x, position, searched)
            if self.config.skip_connections:
                total = total + x  # Eq. 5; normalised on the way out, or its growth saturates attention
                x = F.layer_norm(total, [self.config.width])
        x = x[:, :searched]
        classes = self.classes(x).float()
        sides = self.distances(self.sides(x).float())
        return Prediction(classes[..., 1] - classes[..., 0], sides, None, tokens.transpose(1, 2))
