"""Finds the files of pretrained backbones. This module needs no torch."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import InputError

FOLDER_VARIABLE = "SIAM_TRACKER_BACKBONES"
FILE = "model.safetensors"


def local_backbone(name: str) -> Path | None:
    """The file in the user's folder or in Hugging Face's cache, without using the network."""
    from huggingface_hub import try_to_load_from_cache

    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and Path(folder, name, FILE).is_file():
        return Path(folder, name, FILE)
    cached = try_to_load_from_cache(f"timm/{name}", FILE)
    return Path(cached) if isinstance(cached, str) else None


def fetch_backbone(name: str) -> Path:
    """The backbone's file, downloaded if it is not here yet."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    if path := local_backbone(name):
        return path
    try:
        # A download retries for a long time when there is no network; this one request does not.
        get_hf_file_metadata(hf_hub_url(f"timm/{name}", FILE), timeout=5)
        return Path(hf_hub_download(f"timm/{name}", FILE))
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between releases
        raise InputError(
            f"the backbone {name} is not on this machine and cannot be downloaded ({error}). Run "
            f"`siam-tracker models --download` while online, or set {FOLDER_VARIABLE} to a folder "
            f"that holds {name}/{FILE}"
        ) from error
