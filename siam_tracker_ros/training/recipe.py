"""A recipe: the network, the data, the samples and the schedule of one training run."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import yaml

from ..errors import InputError
from ..networks.config import NetworkConfig
from ..settings import Settings, setting
from .pairs import Sampling

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Schedule(Settings):
    """Times are shares of the run."""

    loss: str = setting("focal", "cafsn, ctt or focal")
    ranking: float = setting(0.5, "Weight of the ranking loss, which neither paper has", 0.0, 10.0)
    optimiser: str = setting("adamw", "adamw, muon or sgd")
    steps: int = setting(10_000, "Optimiser steps", 1, 10**9)
    batch: int = setting(64, "Samples in a step, over all processes", 1, 65_536)
    reuse: int = setting(1, "Steps that one batch serves, each in new colours", 1, 16)
    rate: float = setting(1e-3, "Peak learning rate", 0.0, 1.0)
    backbone_rate: float = setting(1e-4, "The same for the backbone; 0 keeps it frozen", 0.0, 1.0)
    unfreeze_at: float = setting(0.0, "When the backbone starts to learn", 0.0, 1.0)
    frozen: str = setting(
        "", "Backbone parameters that never learn: the starts of their names, with spaces between"
    )
    warm_up: float = setting(0.03, "When the rate reaches its peak", 0.0, 0.9)
    start: float = setting(0.01, "The first rate, as a share of the peak", 0.0, 1.0)
    end: float = setting(0.01, "The last rate, as a share of the peak", 0.0, 1.0)
    decay: str = setting("cosine", "cosine, exponential, or step (down to the last rate at half time)")
    weight_decay: float = setting(0.05, "On matrices and kernels", 0.0, 1.0)
    clip: float = setting(5.0, "Largest norm of a gradient", 0.01, 1e6)
    stem_steps: int = setting(0, "Steps that first fit ConvNeXt's new stem to the old one", 0, 10**6)
    whitening_steps: int = setting(0, "Batches that first whiten the backbone's features", 0, 100)
    coarse_until: float = setting(0.0, "Until when ConvNeXt's dilated stages skip cells", 0.0, 1.0)
    held_back: float = setting(0.02, "Share of the data that is kept for validation", 0.0, 0.5)
    validation_samples: int = setting(1024, "Samples in one validation", 1, 10**6)
    seed: int = setting(0, "Seed of all random numbers", 0, 2**31)

    def __post_init__(self) -> None:
        super().__post_init__()
        choices = {
            "loss": "cafsn ctt focal",
            "optimiser": "adamw muon sgd",
            "decay": "cosine exponential step",
        }
        for name, known in choices.items():
            if getattr(self, name) not in known.split():
                raise InputError(
                    f"{name} must be one of {', '.join(known.split())}, not {getattr(self, name)!r}"
                )

    def rate_share(self, progress: float) -> float:
        if progress < self.warm_up:
            return self.start + (1 - self.start) * progress / self.warm_up
        done = (progress - self.warm_up) / (1 - self.warm_up)
        if self.decay == "step":
            return 1.0 if progress < 0.5 else self.end
        if self.decay == "exponential":
            return float(self.end**done)
        return self.end + (1 - self.end) * (1 + math.cos(math.pi * done)) / 2


@dataclass(frozen=True)
class Source(Settings):
    path: str = setting("", "A data set, a video or a bag; relative to --data")
    truth: str = setting("", "A box file or a bag's topic, for footage without a box file beside it")
    split: str = setting("", "The split of a benchmark that has several, such as train")
    weight: float = setting(1.0, "How often it is drawn from, against the other sources", 0.0, 1e6)
    category: str = setting("", "The class of all its objects, for choosing look-alikes")


@dataclass(frozen=True)
class Recipe:
    network: NetworkConfig
    sampling: Sampling
    schedule: Schedule
    data: tuple[Source, ...] = ()


def load_recipe(path: Path, changes: Iterable[str] = ()) -> Recipe:
    """Reads a recipe file, whose `data` may name another file beside it."""
    try:
        document = yaml.safe_load(path.read_bytes())
        if isinstance(document, dict) and isinstance(document.get("data"), str):
            document["data"] = yaml.safe_load((path.parent / document["data"]).read_bytes())
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"recipe {path}: {error}") from error
    return build_recipe(document, changes, path)


def build_recipe(document: Any, changes: Iterable[str], origin: Path) -> Recipe:
    """Each change is `section.name=value`."""
    try:
        if not isinstance(document, dict) or not document.keys() <= {item.name for item in fields(Recipe)}:
            raise InputError("the sections of a recipe are network, sampling, schedule and data")
        sections = {name: dict(document.get(name) or {}) for name in ("network", "sampling", "schedule")}
        for change in changes:
            section, _, rest = change.partition(".")
            name, equals, value = rest.partition("=")
            if section not in sections or not equals:
                raise InputError(f"write a change like schedule.steps=100, not {change!r}")
            sections[section][name] = yaml.safe_load(value)
        return Recipe(
            _build(NetworkConfig, sections["network"]),
            _build(Sampling, sections["sampling"]),
            _build(Schedule, sections["schedule"]),
            tuple(_build(Source, dict(source)) for source in document.get("data") or ()),
        )
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"recipe {origin}: {error}") from error


def _build(kind: type[S], values: dict[str, Any]) -> S:
    types = {item.name: type(item.default) for item in fields(kind)}
    for name, value in values.items():
        if name not in types:
            raise InputError(f"unknown setting {name!r}; that section has {', '.join(types)}")
        if types[name] is float:
            values[name] = float(value)  # YAML reads 1e-3 as text
        elif type(value) is not types[name]:
            raise InputError(f"{name} must be of type {types[name].__name__}, not {value!r}")
    return kind(**values)
