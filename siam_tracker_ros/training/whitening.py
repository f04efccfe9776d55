"""Starts the layers that read the backbone at its features' principal components.

Pretrained features share a large mean and a few loud directions. Without those, a correlation or an
attention tells objects apart from the first step.
"""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ..networks.base import Network
from .batches import Batch, as_input


@torch.no_grad()
def whiten(network: Network, batches: Iterable[Batch]) -> None:
    inputs: dict[nn.Linear | nn.Conv2d, list[Tensor]] = {layer: [] for layer in network.readers()}

    def keep(layer: nn.Linear | nn.Conv2d, arguments: tuple[Tensor, ...]) -> None:
        x = arguments[0].movedim(1, -1) if isinstance(layer, nn.Conv2d) else arguments[0]
        inputs[layer].append(x.flatten(0, -2))

    hooks = [layer.register_forward_pre_hook(keep) for layer in inputs]
    for batch in batches:
        network.eval()(*as_input(batch, 0.0)[:3])
    for hook, (layer, parts) in zip(hooks, inputs.items(), strict=True):
        hook.remove()
        assert layer.bias is not None
        rows, outputs = torch.cat(parts), len(layer.bias)
        variances, axes = (part[..., -outputs:] for part in torch.linalg.eigh(rows.T.cov()))
        axes = axes / (variances + variances.mean()).sqrt()  # the weakest components are mostly noise
        weight = nn.init.orthogonal_(rows.new_empty(outputs, len(variances))) @ axes.T
        weight /= ((rows - rows.mean(0)) @ weight.T).std()
        layer.weight.copy_(weight.view(layer.weight.shape))
        layer.bias.copy_(-weight @ rows.mean(0))
