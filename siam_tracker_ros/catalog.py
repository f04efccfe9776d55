"""The shipped models and where their files are."""

from __future__ import annotations

import os
from pathlib import Path

from .errors import InputError

MODELS = {
    "cafsn-lite": "CAFSN on MobileNetV3: the fastest, for one CPU core",
    "cafsn": "CAFSN on ConvNeXt-T, from a short training run: for a CUDA GPU",
    "ctt": "CTT on ResNet-50, from a short training run: for a CUDA GPU",
}
DEFAULT_MODEL = "cafsn-lite"


def shared_file(relative: str) -> Path:
    """A file of `models/` or `config/`, in the checkout or where pip or colcon installed it."""
    package = Path(__file__).absolute().parent
    roots = [package.resolve().parent, *(above / "share" / package.name for above in package.parents)]
    for root in roots:
        if (root / relative).is_file():
            return root / relative
    raise InputError(f"{relative} is missing from this installation of {package.name}; install it again")


def weights_path(model: str) -> Path:
    if model not in MODELS:
        raise InputError(f"unknown model {model!r}; the models are {', '.join(MODELS)}")
    return shared_file(f"models/{model}.safetensors")


def cache_folder() -> Path:
    """For files that can be made again."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("SIAM_TRACKER_CACHE") or Path(home, "siam_tracker_ros"))
