"""Run a network fast on one kind of device."""

from __future__ import annotations

import ctypes
import re
from pathlib import Path

from ..errors import InputError
from .base import Engine


def choose_device(device: str) -> str:
    """Resolves "auto", and refuses a device that is absent."""
    asked = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", device.lower())
    if not asked:
        raise InputError(f"unknown device {device!r}; use auto, cpu, cuda or cuda:N")
    if asked[0] == "cpu":
        return "cpu"
    count = _cuda_devices()
    if asked[0] == "auto":
        return "cuda" if count else "cpu"
    if int(asked[1] or 0) >= count:
        raise InputError(
            f"device {device} is absent: torch finds {count} CUDA devices. Use device cpu or auto"
        )
    return asked[0]


def _cuda_devices() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")  # without a driver, spare the seconds that importing torch takes
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def open_engine(weights: Path, device: str, threads: int | None) -> Engine:
    if threads is not None and threads < 1:
        raise InputError(f"threads must be 1 or more, not {threads}")
    device = choose_device(device)
    if device == "cpu":
        from .cpu import CpuEngine

        return CpuEngine(weights, threads)
    from ..networks.weights import load_network
    from .cuda import CudaEngine

    return CudaEngine(load_network(weights), device)
