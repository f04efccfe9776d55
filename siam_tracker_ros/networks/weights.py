"""Builds networks, and saves and loads them as safetensors."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from ..errors import InputError
from ..files import write_atomically
from .base import Network
from .cafsn import Cafsn
from .config import FORMAT_VERSION, NetworkConfig, read_header
from .ctt import Ctt
from .pretrained import fetch_backbone

ARCHITECTURES: dict[str, type[Network]] = {"cafsn": Cafsn, "ctt": Ctt}


def build_network(config: NetworkConfig) -> Network:
    """A network with random weights."""
    if config.architecture not in ARCHITECTURES:
        raise InputError(f"unknown architecture {config.architecture!r}; use {' or '.join(ARCHITECTURES)}")
    return ARCHITECTURES[config.architecture](config)


def pretrained_state(network: Network) -> dict[str, Tensor]:
    """The pretrained backbone's tensors, under their names in `network`."""
    path = fetch_backbone(network.config.backbone)
    try:
        state = network.backbone.adapt({name: value.float() for name, value in load_file(path).items()})
        return {f"backbone.{name}": state[name] for name in network.backbone.state_dict()}
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{path} is damaged or is not {network.config.backbone}: {error!r}") from error


def save_network(network: Network, path: Path, borrowed: Collection[str] = ()) -> None:
    """Writes half-precision weights, without the `borrowed` ones that the pretrained backbone holds."""
    state = {name: _compact(value) for name, value in network.state_dict().items() if name not in borrowed}
    config = json.dumps(asdict(network.config))
    metadata = {"format_version": str(FORMAT_VERSION), "config": config, "sha256": _digest(state, config)}
    if borrowed:
        metadata["needs_backbone"] = network.config.backbone
    write_atomically(path, save(state, metadata))


def load_network(path: Path) -> Network:
    """The network of a weights file, in evaluation mode. No tensor is left at its random start."""
    config, metadata = read_header(path)
    state = load_file(path)
    if _digest(state, metadata["config"]) != metadata.get("sha256"):
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    network = build_network(config)
    if "needs_backbone" in metadata:
        state = pretrained_state(network) | state
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{path} does not fit its own configuration: {error}") from error
    return network.eval()


def _compact(value: Tensor) -> Tensor:
    """Vectors stay in single precision: they are small, and variances can leave the range of half."""
    return value.detach().to("cpu", torch.float16 if value.ndim > 1 else value.dtype).contiguous()


def _digest(state: dict[str, Tensor], config: str) -> str:
    digest = hashlib.sha256(config.encode())
    for name in sorted(state):
        digest.update(name.encode() + state[name].numpy().tobytes())
    return digest.hexdigest()
