"""The first blocks of DINOv2's ViT-S/14, in which the search crop also attends to the templates.

A template attends to itself alone, so its keys and values are computed once.
"""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import NetworkConfig
from ..layers import Mlp, merge_heads
from .base import Backbone

WIDTH, HEADS, PATCH = 384, 6, 14


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(WIDTH, 3 * WIDTH), "proj": nn.Linear(WIDTH, WIDTH)})
        self.mlp = Mlp(WIDTH)
        self.ls1 = nn.ParameterDict({"gamma": torch.ones(WIDTH)})
        self.ls2 = nn.ParameterDict({"gamma": torch.ones(WIDTH)})

    def forward(self, x: Tensor, keys: list[Tensor], values: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """`x` (B, N, C) attends to itself and to `keys` and `values` (B, heads, M, C / heads)."""
        mixed = self.attn["qkv"](self.norm1(x)).unflatten(2, (3, HEADS, WIDTH // HEADS))
        query, key, value = mixed.permute(2, 0, 3, 1, 4).unbind()
        read = F.scaled_dot_product_attention(
            query, torch.cat([key, *keys], 2), torch.cat([value, *values], 2)
        )
        x = x + self.attn["proj"](merge_heads(read)) * self.ls1["gamma"]
        return x + self.mlp(self.norm2(x)) * self.ls2["gamma"], key, value


class Vit(Backbone):
    input_weight = "patch_embed.proj.weight"

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.template_cells, self.search_cells = config.template_size // PATCH, config.search_size // PATCH
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, WIDTH, PATCH, PATCH)})
        self.template_position = nn.Parameter(torch.zeros(self.template_cells**2, WIDTH))
        self.search_position = nn.Parameter(torch.zeros(self.search_cells**2, WIDTH))
        self.target_mark = nn.Parameter(torch.zeros(WIDTH))
        self.blocks = nn.ModuleList(Block() for _ in range(config.backbone_depth))
        self.norm = nn.LayerNorm(WIDTH, 1e-6)
        self.channels, self.strides = [WIDTH], [PATCH]

    def _tokens(self, image: Tensor) -> Tensor:
        tokens: Tensor = self.patch_embed["proj"](image).flatten(2).transpose(1, 2)
        return tokens

    def _maps(self, x: Tensor, cells: int) -> list[Tensor]:
        return [self.norm(x).unflatten(1, (cells, cells)).permute(0, 3, 1, 2)]

    def template(self, image: Tensor, extent: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        cells = self.template_cells
        offset = (torch.arange(cells, device=image.device, dtype=extent.dtype) + 0.5 - cells / 2).abs()
        covered = (extent[..., None] * (cells / 2) - offset + 0.5).clamp(0, 1)
        inside = (covered[:, 1, :, None] * covered[:, 0, None]).flatten(1)
        x = self._tokens(image) + self.template_position + inside[..., None] * self.target_mark
        context = []
        for block in self.blocks:
            x, key, value = block(x, [], [])
            context += [key, value]
        return self._maps(x, cells), context

    def search(self, image: Tensor, contexts: list[list[Tensor]]) -> list[Tensor]:
        x = self._tokens(image) + self.search_position
        for index, block in enumerate(self.blocks):
            x = block(x, [c[2 * index] for c in contexts], [c[2 * index + 1] for c in contexts])[0]
        return self._maps(x, self.search_cells)

    def adapt(self, pretrained: dict[str, Tensor]) -> dict[str, Tensor]:
        state = super().adapt(pretrained)
        grid = state["pos_embed"][:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2)
        for name, cells in ("template_position", self.template_cells), ("search_position", self.search_cells):
            state[name] = F.interpolate(grid, cells, mode="bicubic", antialias=True)[0].flatten(1).T
        state["target_mark"] = torch.zeros(WIDTH)
        return state
