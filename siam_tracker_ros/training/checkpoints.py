"""Checkpoints: one safetensors file, replaced atomically, with all that an exact resume needs."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import Optimizer

from ..errors import InputError
from ..files import write_atomically
from .recipe import Recipe, build_recipe

FORMAT_VERSION = 1


@dataclass
class Position:
    """How far a run has come."""

    step: int = 0
    progress: float = 0.0
    seconds: float = 0.0


def save_checkpoint(
    path: Path, network: nn.Module, optimiser: Optimizer, recipe: Recipe, at: Position
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    metadata = {"format_version": FORMAT_VERSION, "recipe": asdict(recipe), "position": asdict(at)}
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    write_atomically(path, save(tensors, {name: json.dumps(value) for name, value in metadata.items()}))


def _metadata(path: Path) -> tuple[dict[str, Any], Position]:
    try:
        with safe_open(path, "pt") as file:
            metadata = {name: json.loads(value) for name, value in (file.metadata() or {}).items()}
        version = metadata["format_version"]
        if version <= FORMAT_VERSION:
            return metadata["recipe"], Position(**metadata["position"])
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a checkpoint: {error!r}") from error
    raise InputError(f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}")


def stored_recipe(path: Path, changes: Iterable[str] = ()) -> Recipe:
    """The recipe that a checkpoint was made with, whatever has become of its file."""
    return build_recipe(_metadata(path)[0], changes, path)


def load_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer, recipe: Recipe) -> Position:
    stored, position = _metadata(path)
    now = json.loads(json.dumps(asdict(recipe)))
    changed = ["data"] if stored.pop("data") != now["data"] else []
    changed += [
        f"{part}.{key}" for part in stored for key in stored[part] if stored[part][key] != now[part][key]
    ]
    if changed:
        raise InputError(
            f"{path} was made with another {', '.join(changed)}; undo that, give this file as the recipe,"
            " or choose a new --out"
        )
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load_file(path).items():
        group, name = key.split("/")
        groups[group][name] = value
    network.load_state_dict(groups.pop("network"))
    parameters = [value for group in optimiser.param_groups for value in group["params"]]
    state = {  # fused optimisers need their moments in the memory layout of the parameters
        int(index): {
            k: torch.empty_like(parameters[int(index)]).copy_(v) if v.ndim else v for k, v in values.items()
        }
        for index, values in groups.items()
    }
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return position
