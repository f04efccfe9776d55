"""Each engine against plain torch, the engine cache, and the ONNX export."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from siam_tracker_ros.catalog import MODELS, weights_path
from siam_tracker_ros.cli.main import main
from siam_tracker_ros.engines.cache import cache_path, onnx_graphs
from siam_tracker_ros.engines.cpu import CpuEngine
from siam_tracker_ros.engines.cuda import CudaEngine
from siam_tracker_ros.engines.eager import EagerEngine
from siam_tracker_ros.networks.weights import load_network
from siam_tracker_ros.simulation import Scene
from siam_tracker_ros.tracking.crops import View, context_side, crop

LITE = weights_path("cafsn-lite")


def cells_of(engine):
    """Two templates and a search crop, of three moments of the simulated scene."""
    scene, config, crops = Scene(), engine.config, []
    for time, size in (0, config.template_size), (0.6, config.template_size), (1, config.search_size):
        image, box, *_ = scene.view(time)
        side = context_side(box.w, box.h)
        pixels = crop(image, View(*box.center, side * size / config.template_size), size)
        crops.append((pixels, (box.w / side, box.h / side)))
    first, second = engine.embed(*crops[0]), engine.embed(*crops[1])
    engine.locate(crops[2][0], second)  # an engine that keeps a template must notice the change
    return engine.locate(crops[2][0], first)


def assert_close(cells, expected, score, pixels):
    on_target = expected[0] > expected[0].max() / 2
    assert np.abs(cells - expected)[0].max() < score
    assert np.abs(cells - expected)[1:5, on_target].max() < pixels
    assert np.abs(cells - expected)[5:].mean() < score / 10


@pytest.fixture(scope="module", params=MODELS)
def reference(request):
    path = weights_path(request.param)
    return path, cells_of(EagerEngine(load_network(path)))


def test_the_cpu_engine_agrees_with_torch(reference):
    path, expected = reference
    assert_close(cells_of(CpuEngine(path)), expected, 0.1, 2)


def test_the_cpu_engine_agrees_on_a_processor_without_bfloat16(reference):
    path, expected = reference
    assert_close(cells_of(CpuEngine(path, precision="f32")), expected, 1e-3, 0.02)


def test_the_cuda_engine_agrees_with_torch(reference):
    """Without a GPU this runs all of it but the capture."""
    path, expected = reference
    engine = CudaEngine(load_network(path), "cuda" if torch.cuda.is_available() else "cpu")
    assert_close(cells_of(engine), expected, 0.03, 0.5)


class ExportedEngine:
    """Runs the files as the deployment page describes them, on ONNX's own reference implementation."""

    def __init__(self, folder):
        self.config = type("Config", (), json.loads((folder / "config.json").read_text()))
        self.graphs = [ReferenceEvaluator(str(folder / name)) for name in ("embed.onnx", "locate.onnx")]

    def embed(self, pixels, extent):
        return self.graphs[0].run(None, {"crop": pixels[None], "extent": np.float32([extent])})

    def locate(self, pixels, template):
        inputs = {f"template_{i}": part for i, part in enumerate(template)}
        return self.graphs[1].run(["cells"], {"crop": pixels[None], **inputs})[0]


def test_the_export_agrees_with_torch_and_replaces_nothing_unasked(tmp_path, capsys):
    command = ["export", str(tmp_path / "onnx"), "--model", "cafsn-lite"]
    assert main(command) == 0
    expected = cells_of(EagerEngine(load_network(LITE)))
    assert_close(cells_of(ExportedEngine(tmp_path / "onnx")), expected, 1e-3, 0.02)
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIAM_TRACKER_CACHE", str(tmp_path / "cache"))
    return cache_path(LITE)


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: data[:9000] + data[:8999:-1]])
def test_a_damaged_cache_is_made_again(cache, damage):
    graphs = onnx_graphs(LITE)
    cache.write_bytes(damage(cache.read_bytes()))
    assert onnx_graphs(LITE) == graphs
    with zipfile.ZipFile(cache) as archive:
        assert archive.read("locate.onnx") == graphs["locate"]


def test_a_cache_that_cannot_be_written_only_warns(cache, caplog):
    cache.parents[1].touch()  # a file in the folder's place stops root too
    assert cells_of(CpuEngine(LITE))[0].max() > 0.3
    assert "cannot write the engine cache" in caplog.text


def test_two_starts_share_a_cache_and_the_next_loads_neither_torch_nor_telemetry(cache, tmp_path):
    program = "import sys, siam_tracker_ros as s; s.Tracker('cafsn-lite', 'cpu'); print(*sys.modules)"
    command = [sys.executable, "-c", program]
    environment = {name: value for name, value in os.environ.items() if name != "CI"}  # CI mutes telemetry
    environment["HOME"] = str(tmp_path)
    racers = [subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert list(cache.parent.iterdir()) == [cache]
    modules = subprocess.check_output(command, text=True, env=environment).split()
    assert "openvino" in modules
    assert not {"torch", "openvino_telemetry"} & set(modules)
    assert not (tmp_path / "intel").exists()
