"""The CPU engine: OpenVINO, which picks the fastest precision that the processor has."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..frames import Image
from ..networks.config import read_header
from .base import Template
from .cache import onnx_graphs

MOST_THREADS = 4
"""More gain little on one small image, and take cores from the rest of the robot."""


def import_openvino() -> Any:
    """Importing OpenVINO's model converter reports to Intel. Without the reporting package it cannot."""
    blocked = sys.modules.setdefault("openvino_telemetry", None) is None  # type: ignore[arg-type]
    try:
        return importlib.import_module("openvino")
    finally:
        if blocked:
            del sys.modules["openvino_telemetry"]


class CpuEngine:
    device = "cpu"

    def __init__(self, weights: Path, threads: int | None = None, precision: str | None = None) -> None:
        """`precision` overrides the processor's own choice, as in "f32"."""
        self.config = read_header(weights)[0]
        graphs = onnx_graphs(weights)
        self._ov = import_openvino()
        core = self._ov.Core()
        options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads or min(os.cpu_count() or 1, MOST_THREADS),
            "ENABLE_CPU_PINNING": False,
        } | ({"INFERENCE_PRECISION_HINT": precision} if precision else {})
        embed, locate = (
            core.compile_model(core.read_model(graphs.pop(name)), "CPU", options) for name in list(graphs)
        )
        self.name = f"openvino {locate.get_property('INFERENCE_PRECISION_HINT').get_type_name()}"
        self._embed, self._locate = embed.create_infer_request(), locate.create_infer_request()
        self._embed_inputs = [tensor.data for tensor in self._embed.input_tensors]
        self._crop, self._cells = self._locate.get_input_tensor(0).data, self._locate.get_output_tensor().data
        self._bound: Template = None

    def embed(self, crop: Image, extent: tuple[float, float]) -> Template:
        # A network that does not use the extent has no input for it.
        for buffer, value in zip(self._embed_inputs, (crop, extent), strict=False):
            buffer[0] = value
        self._embed.infer(share_outputs=True)
        return [self._ov.Tensor(tensor.data) for tensor in self._embed.output_tensors]  # copies

    def locate(self, crop: Image, template: Template) -> NDArray[np.float32]:
        if template is not self._bound:
            self._bound = template
            for index, tensor in enumerate(template, 1):
                self._locate.set_input_tensor(index, tensor)
        self._crop[0] = crop
        self._locate.infer(share_outputs=True)
        return np.array(self._cells)
