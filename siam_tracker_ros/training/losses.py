"""Labels and losses, in pixels of the search crop."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from ..networks.base import Prediction
from ..networks.config import NetworkConfig
from ..tracking.cells import cell_centres

ALPHA = 0.6
Terms = dict[str, Tensor]


class Labels:
    """The truth as each of N cells sees it. `boxes` (B, 4) are x, y, w, h, and NaN without the target."""

    def __init__(self, boxes: Tensor, points: Tensor) -> None:
        self.present = ~boxes[:, :1].isnan()
        corner, size = boxes.nan_to_num(1.0)[:, None].split(2, -1)
        self.size = size.clamp(min=1)
        self.sides = torch.cat([points - corner, corner + self.size - points], -1)  # CAFSN Eq. 4
        """(B, N, 4)"""
        self.offset = (self.sides[..., :2] - self.sides[..., 2:]) / self.size
        """(B, N, 2): from the box's centre; -1 and 1 are its edges."""

    @classmethod
    def on_grid(cls, boxes: Tensor, cells: int, stride: int, size: int) -> Labels:
        points = torch.from_numpy(cell_centres(cells, stride, size)).to(boxes.device, non_blocking=True)
        return cls(boxes, points)

    def within(self, alpha: float) -> Tensor:
        """(B, N): cells more than `alpha` half-sides from every edge (CAFSN Eq. 5 and 6).

        The nearest cell always counts, or a thin target between two columns would have none.
        """
        distance = self.offset.abs().amax(-1)
        return ((distance < 1 - alpha) | (distance == distance.amin(1, keepdim=True))) & self.present

    def centredness(self) -> Tensor:
        """CAFSN Eq. 9, before its mask."""
        closeness: Tensor = 1 - (self.offset * self.size).norm(dim=-1) / self.size.norm(dim=-1)
        return closeness.clamp(min=0)


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """IoU, generalised IoU and complete IoU of boxes given by their sides' distances from one point."""
    size_a, size_b = a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]
    inner, outer = torch.minimum(a, b), torch.maximum(a, b)
    shared = _area((inner[..., :2] + inner[..., 2:]).clamp(min=0))
    hull = outer[..., :2] + outer[..., 2:]
    union = _area(size_a) + _area(size_b) - shared
    iou = shared / union
    apart = ((a - b)[..., 2:] - (a - b)[..., :2]).square().sum(-1) / 4
    shape = (2 / math.pi * (torch.atan2(*size_a.unbind(-1)) - torch.atan2(*size_b.unbind(-1)))).square()
    complete = iou - apart / hull.square().sum(-1) - shape * (shape / (1 - iou + shape + 1e-7)).detach()
    return iou, iou - 1 + union / _area(hull), complete


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


def _cross_entropy(logit: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logit, target.float(), reduction="none")


def cafsn_loss(found: Prediction, labels: Labels, config: NetworkConfig) -> Terms:
    """L_clc + 3 L_cen + L_reg."""
    positive = labels.within(ALPHA)
    entropy = _cross_entropy(found.logit, positive)
    terms = {
        "class": (_mean(entropy, positive) + _mean(entropy, ~positive)) / 2,  # Eq. 7
        "box": _mean(-overlaps(found.sides, labels.sides)[0].clamp(min=1e-4).log(), positive),  # Eq. 8
    }
    if found.quality is not None:
        terms["centre"] = 3 * _mean(_cross_entropy(found.quality, labels.centredness()), positive)  # Eq. 10
    return terms


def ctt_loss(found: Prediction, labels: Labels, config: NetworkConfig) -> Terms:
    """8 CE + 2 CIoU + 5 L1 (Eq. 8 to 10). L1 is over the four sides, in shares of the crop."""
    positive = labels.within(0)
    return {
        "class": 8 * _cross_entropy(found.logit, positive).mean(),
        "box": 2 * _mean(1 - overlaps(found.sides, labels.sides)[2], positive),
        "l1": 5 * _mean((found.sides - labels.sides).abs().sum(-1) / config.search_size, positive),
    }


def focal_loss(found: Prediction, labels: Labels, config: NetworkConfig) -> Terms:
    """CAFSN's labels under a focal loss and GIoU; the centre branch predicts the box's overlap."""
    positive, near = labels.within(ALPHA), labels.within(0.2)
    closeness = (-1.5 * labels.offset.square().sum(-1)).exp() * labels.present
    error = (found.logit.sigmoid() - positive.float()).square()
    weight = torch.where(positive, 1 / positive.sum(1, keepdim=True).clamp(min=1), (1 - closeness) ** 4 / 4)
    iou, generalised, _ = overlaps(found.sides, labels.sides)
    share = closeness * near
    share = share / share.sum(1, keepdim=True).clamp(min=1e-6)
    terms = {
        "class": 2 * (_cross_entropy(found.logit, positive) * error * weight).sum(1).mean(),
        "box": 4 * _mean(1 - generalised, share),
    }
    if found.quality is not None:
        terms["centre"] = _mean(_cross_entropy(found.quality, iou.detach()), share)
    return terms


def ranking_loss(found: Prediction, labels: Labels) -> Tensor:
    """The best cell must be on the target, and no cell may beat zero where the target is absent."""
    logits = F.pad(found.logit, (0, 1))
    right = torch.cat([labels.within(0.4), ~labels.present], 1)
    return (logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1)).mean()


LOSSES: dict[str, Callable[[Prediction, Labels, NetworkConfig], Terms]] = {
    "cafsn": cafsn_loss,
    "ctt": ctt_loss,
    "focal": focal_loss,
}
