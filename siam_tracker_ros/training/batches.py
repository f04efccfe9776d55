"""A stream of batches that depends on the seed and the step alone, so that a run resumes exactly."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from .library import Library
from .pairs import SampleMaker
from .recipe import Recipe

GROUP = 16
"""Batches that are reused together, so that a repeat comes this many steps later."""


class Batch(NamedTuple):
    """Stacked `pairs.Sample`s."""

    templates: Tensor
    extents: Tensor
    search: Tensor
    boxes: Tensor

    def to(self, device: torch.device) -> Batch:
        return Batch(*(part.to(device, non_blocking=True) for part in self))


class Batches(Dataset[Batch]):
    def __init__(self, library: Library, recipe: Recipe, size: int, stream: int) -> None:
        self.library, self.recipe, self.size, self.stream = library, recipe, size, stream

    def __getitem__(self, index: int) -> Batch:
        cv2.setNumThreads(0)
        rng = np.random.default_rng([self.recipe.schedule.seed, self.stream, index])
        make = SampleMaker(self.library, self.recipe.sampling, self.recipe.network, rng)
        samples = [make() for _ in range(self.size)]
        return Batch(*(torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True)))

    def from_step(self, step: int, workers: int, device: torch.device) -> Iterator[Batch]:
        reuse = self.recipe.schedule.reuse
        size = GROUP if reuse > 1 else 1
        groups_done, skip = divmod(step, size * reuse)
        indices = itertools.count(groups_done * size)
        ahead = size // workers + 2 if workers else None  # workers make the next group during the repeats
        pin = device.type == "cuda"
        loader = DataLoader(
            self, None, sampler=indices, num_workers=workers, pin_memory=pin, prefetch_factor=ahead
        )
        fresh = (batch.to(device) for batch in loader)

        def repeated() -> Iterator[Batch]:
            while True:
                for copy in itertools.tee(itertools.islice(fresh, size), reuse):
                    yield from copy

        return itertools.islice(repeated(), skip, None)


def as_input(batch: Batch, distortion: float) -> Batch:
    """Float images, channels first, mirrored and recoloured with torch's random numbers."""
    templates, search, boxes = batch.templates.float(), batch.search.float(), batch.boxes
    if distortion:
        count, device = len(boxes), boxes.device
        flip = torch.rand(count, device=device) < 0.5
        mirrored = torch.cat([search.shape[2] - boxes[:, :1] - boxes[:, 2:3], boxes[:, 1:]], 1)
        boxes = torch.where(flip[:, None], mirrored, boxes)
        # One palette for a whole sample: at times other colours, less of them, or grey.
        identity, dice = torch.eye(3, device=device), torch.rand(3, count, 1, 1, device=device)
        shuffled = identity[torch.rand(count, 3, device=device).argsort(1)]
        saturation = torch.where(dice[0] < 0.1, 0.0, 0.6 + 0.7 * dice[1])
        palette = torch.where(dice[2] < 0.3, shuffled, identity) * saturation + (1 - saturation) / 3
        palette = palette * (0.2 * torch.randn(count, 1, 1, device=device)).exp()
        templates, search = (_relight(x, flip, palette, saturation, distortion) for x in (templates, search))
    return Batch(templates.permute(0, 3, 1, 2), batch.extents, search.permute(0, 3, 1, 2), boxes)


def _relight(images: Tensor, flip: Tensor, palette: Tensor, saturation: Tensor, amount: float) -> Tensor:
    """`images` is (B, H, W, 3); each gets its own gain, cast, offset and noise."""
    images = torch.where(flip.view(-1, 1, 1, 1), images.flip(2), images)
    gain, offset, noise, *cast = torch.randn(6, len(images), 1, 1, device=images.device) * amount
    matrix = palette * (0.17 * gain + 0.04 * torch.cat(cast, -1) * saturation).exp()
    pixels = images.flatten(1, 2) @ matrix + 10 * offset
    return (pixels + 2.5 * noise * torch.randn_like(pixels[..., :1])).clamp_(0, 255).view(images.shape)
