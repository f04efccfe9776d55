"""The training loop, on one device or, under torchrun, on several."""

from __future__ import annotations

import itertools
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
import torch.distributed as dist
from torch import Tensor, nn
from tqdm import tqdm

from ..engines import choose_device
from ..errors import InputError
from ..networks.weights import build_network, load_network, pretrained_state, save_network
from .batches import Batch, Batches, as_input
from .checkpoints import Position, load_checkpoint, save_checkpoint
from .library import Library
from .losses import LOSSES, Labels, Terms, ranking_loss
from .optimisers import build_optimiser
from .recipe import Recipe
from .stem import fit_stem
from .validation import validate
from .whitening import whiten

VALIDATION_STREAM = 2**20


class Trainer:
    """Writes `checkpoint.safetensors`, `weights.safetensors` and TensorBoard logs to `out`.

    A checkpoint that is already there is resumed. `start` is a weights file to fine-tune.
    """

    def __init__(self, recipe: Recipe, out: Path, device: str = "auto", start: Path | None = None) -> None:
        self.rank, self.processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.device = torch.device(choose_device(device))
        if self.device.type == "cuda":
            self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", self.device.index or 0)))
            torch.cuda.set_device(self.device)
            torch.backends.cudnn.benchmark = True
        if recipe.schedule.batch % self.processes:
            raise InputError(
                f"a batch of {recipe.schedule.batch} does not divide among {self.processes} processes"
            )
        self.precision = torch.autocast(self.device.type, torch.bfloat16, _has_bfloat16(self.device))
        torch.manual_seed(recipe.schedule.seed)
        self.network = load_network(start) if start else build_network(recipe.network)
        if not start:
            self.network.load_state_dict(pretrained_state(self.network), strict=False)
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe, self.out = replace(recipe, network=self.network.config), out
        self._pretrained_only = not start
        self.optimiser = build_optimiser(self.network, recipe.schedule, fused=self.device.type == "cuda")
        frozen, parameters = tuple(recipe.schedule.frozen.split()), self.network.backbone.named_parameters()
        self._backbone = [(value, not name.startswith(frozen)) for name, value in parameters]
        self.checkpoint = out / "checkpoint.safetensors"
        self.at = Position()
        if self.checkpoint.exists():
            self.at = load_checkpoint(self.checkpoint, self.network, self.optimiser, self.recipe)

    def run(
        self,
        data: Library,
        held_back: Library,
        workers: int = 0,
        minutes: float | None = None,
        save_every: float = 120,
    ) -> None:
        """With `minutes`, the schedule is hurried where needed, so that all its runs together end by then."""
        from torch.utils.tensorboard import SummaryWriter

        schedule, leads = self.recipe.schedule, self.rank == 0
        size = schedule.batch // self.processes
        source = Batches(data, self.recipe, size, self.rank)
        checks = Batches(held_back, self.recipe, size, VALIDATION_STREAM)
        count = math.ceil(schedule.validation_samples / size) * leads
        validation = [checks[index].to(self.device) for index in range(count)]
        log = SummaryWriter(self.out / "logs", purge_step=self.at.step + 1) if leads else None
        began, saved = time.monotonic() - self.at.seconds, time.monotonic()
        if self._pretrained_only and not self.at.step:
            self._prepare(source.from_step(0, workers, self.device))
        batches = source.from_step(self.at.step, workers, self.device)
        bar = tqdm(total=schedule.steps, initial=self.at.step, desc="train", mininterval=2, disable=not leads)
        with self._together(), bar:
            while self.at.progress < 1:
                terms = self.step(next(batches))
                self.at.seconds = time.monotonic() - began
                self.at.progress = self._agree(
                    max(self.at.progress, self.at.seconds / 60 / (minutes or math.inf))
                )
                bar.update()
                if log and self.at.step % 50 == 1:
                    values = {name: value.item() for name, value in terms.items()}
                    bar.set_postfix(values, refresh=False)
                    for name, value in values.items():
                        log.add_scalar(f"loss/{name}", value, self.at.step)
                if log and self.at.progress < 1 and time.monotonic() - saved > save_every:
                    log.add_scalar("validation/overlap", self._save(validation), self.at.step)
                    saved = time.monotonic()
        if log:
            log.add_scalar("validation/overlap", self._save(validation), self.at.step)
            log.close()

    def _prepare(self, batches: Iterator[Batch]) -> None:
        schedule = self.recipe.schedule
        if schedule.stem_steps:
            fit_stem(self.network, batches, schedule.stem_steps, self.precision)
        if schedule.whitening_steps:
            whiten(self.network, itertools.islice(batches, schedule.whitening_steps))

    def step(self, batch: Batch) -> Terms:
        """One optimiser step; returns the terms of its loss."""
        schedule, network = self.recipe.schedule, self.network
        torch.manual_seed(hash((schedule.seed, self.rank, self.at.step)))
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * schedule.rate_share(self.at.progress)
        if network.backbone.training or not network.training:
            network.train().backbone.eval()  # batch statistics would differ between template and search crops
        network.backbone.coarse = self.at.progress < schedule.coarse_until
        thawed = schedule.backbone_rate > 0 and self.at.progress >= schedule.unfreeze_at
        for value, may_learn in self._backbone:
            value.requires_grad_(thawed and may_learn)
        *inputs, boxes = as_input(batch, self.recipe.sampling.distortion)
        with self.precision:
            found = network(*inputs)
        labels = Labels.on_grid(boxes, found.logit.shape[1], network.config.stride, batch.search.shape[1])
        terms = LOSSES[schedule.loss](found, labels, network.config)
        if schedule.ranking:
            terms["ranking"] = schedule.ranking * ranking_loss(found, labels)
        self.optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        self._average([p.grad for p in network.parameters() if p.grad is not None])
        nn.utils.clip_grad_norm_(network.parameters(), schedule.clip)
        self.optimiser.step()
        self.at.step += 1
        self.at.progress = max(self.at.progress, self.at.step / schedule.steps)
        return terms

    def _save(self, validation: list[Batch]) -> float:
        network = self.network
        if not all(value.isfinite().all() for value in network.parameters()):
            raise InputError("training diverged; the last checkpoint is untouched. Lower schedule.rate")
        save_checkpoint(self.checkpoint, network, self.optimiser, self.recipe, self.at)
        peaks = validate(network, validation, self.recipe.sampling.distortion, self.precision)
        gain, bias = peaks.calibration()
        network.config = replace(network.config, score_gain=gain, score_bias=bias)
        save_network(network, self.out / "weights.safetensors", self._borrowed())
        tqdm.write(f"step {self.at.step}: overlap {peaks.mean_overlap():.3f} on held-back samples")
        return peaks.mean_overlap()

    def _borrowed(self) -> list[str]:
        """The tensors of a frozen backbone that are still the pretrained ones."""
        if self.recipe.schedule.backbone_rate:
            return []
        state = self.network.state_dict()
        return [
            name for name, value in pretrained_state(self.network).items() if value.equal(state[name].cpu())
        ]

    @contextmanager
    def _together(self) -> Iterator[None]:
        if self.processes == 1:
            yield
            return
        dist.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        try:
            self._average([value.data for value in self.network.parameters()])
            yield
        finally:
            dist.destroy_process_group()

    def _average(self, tensors: list[Tensor]) -> None:
        """Makes each tensor the mean over all processes. Unlike DistributedDataParallel, it lets the
        set of trained parameters change in mid-run."""
        if self.processes > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.processes
            dist.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def _agree(self, value: float) -> float:
        if self.processes > 1:
            shared = torch.tensor(value, dtype=torch.float64, device=self.device)
            dist.broadcast(shared, 0)
            value = shared.item()
        return value


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than single precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())
