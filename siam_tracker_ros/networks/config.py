"""A network's configuration, as its weights file carries it. This module needs no torch."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..errors import InputError
from ..settings import Settings, setting

FORMAT_VERSION = 1


@dataclass(frozen=True)
class NetworkConfig(Settings):
    """The defaults are the CAFSN paper's network."""

    architecture: str = setting("cafsn", "cafsn or ctt")
    backbone: str = setting("convnext_tiny.fb_in1k", "The timm name of the pretrained backbone")
    backbone_depth: int = setting(4, "Stages of the backbone that are kept", 2, 4)
    stride: int = setting(8, "Crop pixels from one output cell to the next", 4, 16)
    template_size: int = setting(127, "Side of the template crop", 64, 512)
    search_size: int = setting(255, "Side of the search crop", 128, 1024)
    width: int = setting(256, "Channels after the backbone", 8, 1024)

    fusion: str = setting("depthwise", "CAFSN: depthwise (the paper's) or pixel correlation, or both: joint")
    cmax_kernel: int = setting(3, "CAFSN: side of the 3D C-Max pool; 1 turns it off", 1, 7)
    centre_branch: bool = setting(True, "CAFSN: multiply the score by the centre branch")
    separable_head: bool = setting(False, "CAFSN: separable convolutions in the towers")
    head_depth: int = setting(4, "CAFSN: layers in each tower", 1, 8)

    spatial_attention: bool = setting(True, "CTT: spatial attention on the template")
    channel_attention: bool = setting(True, "CTT: channel attention on the template")
    box_encoding: bool = setting(False, "CTT: tell each template token where the box's sides are")
    skip_connections: bool = setting(True, "CTT: skip connections around each layer")
    encoders: int = setting(6, "CTT: layers without a feed-forward part", 0, 24)
    decoders: int = setting(5, "CTT: layers with one", 0, 24)
    heads: int = setting(8, "CTT: attention heads", 1, 32)
    feed_forward: int = setting(2048, "CTT: hidden width of the feed-forward part", 8, 8192)
    attention_scale: int = setting(2048, "CTT: attention is divided by the root of this", 1, 8192)
    dropout: float = setting(0.1, "CTT: dropout in training", 0.0, 0.9)

    score_gain: float = setting(1.0, "Calibration: slope on the raw score's logit", 0.01, 100.0)
    score_bias: float = setting(0.0, "Calibration: offset of that logit", -100.0, 100.0)


def read_header(path: Path) -> tuple[NetworkConfig, dict[str, str]]:
    """The configuration and all other metadata of a weights file."""
    if not path.is_file():
        raise InputError(f"the weights file {path} does not exist")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        version = int(metadata["format_version"])
        if version <= FORMAT_VERSION:
            return NetworkConfig(**json.loads(metadata["config"])), metadata
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a weights file of this tracker: {error!r}") from error
    raise InputError(f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}")
