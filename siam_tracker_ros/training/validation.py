"""Scores a network on held-back samples, and calibrates its score on them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..networks.base import Network
from .batches import Batch, as_input
from .losses import Labels, overlaps


class Peaks(NamedTuple):
    """For each sample, the best cell's raw score and overlap, and whether the target was there."""

    score: Tensor
    overlap: Tensor
    present: Tensor

    def mean_overlap(self) -> float:
        return float(self.overlap.sum() / self.present.sum().clamp(min=1))

    def calibration(self) -> tuple[float, float]:
        """Gain and bias on the score's logit that give the chance that the box is on the target."""
        inputs = F.pad(self.score.double().logit(1e-4)[:, None], (0, 1), value=1.0)
        right = (self.overlap > 0.3).double()
        prior = torch.tensor([1.0, 0.0], dtype=torch.float64)
        weights = torch.zeros_like(prior)
        for _ in range(50):  # damped Newton steps on a logistic regression with a weak prior
            chance = (inputs @ weights).sigmoid()
            curvature = inputs.T * (chance * (1 - chance)) @ inputs + torch.eye(2)
            weights -= torch.linalg.solve(curvature, inputs.T @ (chance - right) + weights - prior) / 2
        return round(max(float(weights[0]), 0.1), 4), round(float(weights[1]), 4)


@torch.no_grad()
def validate(
    network: Network, batches: Iterable[Batch], distortion: float, precision: torch.autocast
) -> Peaks:
    network.eval()
    torch.manual_seed(0)
    rows = []
    for batch in batches:
        *inputs, boxes = as_input(batch, distortion)
        with precision:
            found = network(*inputs)
        labels = Labels.on_grid(boxes, found.logit.shape[1], network.config.stride, batch.search.shape[1])
        score, best = found.score.max(1, keepdim=True)
        overlap = overlaps(found.sides, labels.sides)[0].gather(1, best) * labels.present
        rows.append(torch.cat([score, overlap, labels.present], 1).cpu())
    return Peaks(*torch.cat(rows).T)
