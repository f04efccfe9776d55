"""The optimiser that a recipe asks for."""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch import Tensor

from ..networks.base import Network
from .recipe import Schedule


class Muon(torch.optim.AdamW):
    """Muon (Jordan et al., 2024) for the matrices, scaled to take AdamW's rates, and AdamW for the rest.

    torch's own Muon is only in its newest releases, and takes no convolutions.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for value in group["params"]:
                if value.grad is None or value.ndim < 2 or min(value.shape[:2]) < 16:
                    continue
                state = self.state[value]
                if not state:  # AdamW expects a step in every state that it loads
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(value))
                direction = value.grad.lerp(state["momentum"].lerp_(value.grad, 0.05), 0.95).flatten(1)
                rate = group["lr"] * 0.2 * max(direction.shape) ** 0.5
                value.mul_(1 - group["lr"] * group["weight_decay"])
                value.sub_(orthogonalised(direction).reshape(value.shape), alpha=rate)
                value.grad = None
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values near 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def build_optimiser(network: Network, schedule: Schedule, fused: bool) -> torch.optim.Optimizer:
    """Each group has the `peak` of its rate."""
    groups = []
    for in_backbone, decays in itertools.product((True, False), repeat=2):
        members = [
            value
            for name, value in network.named_parameters()
            if name.startswith("backbone.") == in_backbone and (value.ndim > 1) == decays
        ]
        peak = schedule.backbone_rate if in_backbone else schedule.rate
        groups.append({"params": members, "peak": peak, "weight_decay": schedule.weight_decay * decays})
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=0.9)
    kind = Muon if schedule.optimiser == "muon" else torch.optim.AdamW
    return kind(groups, betas=(0.9, 0.98), fused=fused)
