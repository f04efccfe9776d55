"""Fits CAFSN's new stem to the pretrained ConvNeXt, in place of pretraining on ImageNet again."""

from __future__ import annotations

import copy
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from tqdm import trange

from ..errors import InputError
from ..networks.backbones.convnext import ConvNext
from ..networks.base import Network
from .batches import Batch, as_input

FITTED = ("backbone.stem.", "backbone.stages.0.")


def fit_stem(network: Network, batches: Iterator[Batch], steps: int, precision: torch.autocast) -> Tensor:
    """Trains the stem and first stage until the second stage sees what it saw behind the old stem.

    A pool loses what the old stem's signed filters kept, so the first stage has to adapt with it.
    Returns each step's share of unexplained variance.
    """
    backbone = network.backbone
    if not isinstance(backbone, ConvNext):
        raise InputError("stem_steps is for the ConvNeXt backbone; set schedule.stem_steps=0")
    student = nn.Sequential(backbone.stem, *backbone.stages[:2])
    teacher = copy.deepcopy(student).requires_grad_(False)
    old = teacher.get_submodule("0.0")
    old.stride, old.padding = (4, 4), (1, 1)  # type: ignore[assignment]
    teacher.get_submodule("0").add_module("1", nn.ZeroPad2d(0))
    parameters = [
        value.requires_grad_() for name, value in network.named_parameters() if name.startswith(FITTED)
    ]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps + 1, pct_start=0.1)
    errors = []
    for step in (bar := trange(steps, desc="stem", mininterval=2)):
        images = network.normalise(as_input(next(batches), 1.0).templates)
        with precision:
            got, wanted = student(images).float(), teacher(images).float()
        side = min(got.shape[-1], wanted.shape[-1])
        error = (got[..., :side, :side] - wanted[..., :side, :side]).square().mean((0, 2, 3))
        loss = (error / (wanted.var((0, 2, 3)) + 1e-3)).mean()
        network.zero_grad()
        loss.backward()
        optimiser.step()
        rates.step()
        errors.append(loss.detach())
        if step % 50 == 0:
            bar.set_postfix(unexplained=loss.item(), refresh=False)
    return torch.stack(errors)
