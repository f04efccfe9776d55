"""Weights files and pretrained backbones: whole, damaged, missing, or out of reach."""

import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from siam_tracker_ros import InputError, Tracker
from siam_tracker_ros.catalog import MODELS, weights_path
from siam_tracker_ros.cli.main import main
from siam_tracker_ros.networks.config import read_header
from siam_tracker_ros.networks.pretrained import FILE, FOLDER_VARIABLE, fetch_backbone
from siam_tracker_ros.networks.weights import load_network, save_network

LITE = weights_path("cafsn-lite")


@pytest.mark.parametrize("model", MODELS)
def test_a_shipped_file_is_small_enough_for_git(model):
    assert weights_path(model).stat().st_size < 40e6


def test_saving_and_loading_changes_nothing(tmp_path):
    save_network(load_network(LITE), tmp_path / "copy.safetensors")
    assert read_header(tmp_path / "copy.safetensors")[0] == read_header(LITE)[0]
    torch.testing.assert_close(load_file(tmp_path / "copy.safetensors"), load_file(LITE), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.touch(), "damaged"),
        (lambda path: path.write_bytes(LITE.read_bytes()[:-100]), "damaged"),
        (lambda path: path.write_bytes(LITE.read_bytes()[:-100] + b"x" * 100), "checksum"),
        (lambda path: torch.save(load_file(LITE), path), "not a weights file"),
        (lambda path: save_file(load_file(LITE), path), "not a weights file"),
        (lambda path: save_file(load_file(LITE), path, {"format_version": "99"}), "version 99"),
    ],
)
def test_a_bad_file_stops_the_start(tmp_path, write, reason):
    write(tmp_path / "bad.safetensors")
    with pytest.raises(InputError, match=reason):
        Tracker(weights=tmp_path / "bad.safetensors")


def test_offline_a_backbone_comes_from_a_folder_or_the_error_says_how_to_get_it(tmp_path):
    network, weights = load_network(LITE), tmp_path / "head.safetensors"
    save_network(network, weights, borrowed=["backbone.conv_stem.weight"])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), FOLDER_VARIABLE: str(tmp_path)}
    offline["SIAM_TRACKER_CACHE"] = str(tmp_path)

    def export():
        arguments = ["export", tmp_path / "onnx", "--weights", weights]
        command = [sys.executable, "-m", "siam_tracker_ros.cli.main", *arguments]
        return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

    refused = export()
    assert refused.returncode == 1 and "siam-tracker models --download" in refused.stderr
    (tmp_path / network.config.backbone).mkdir()
    (tmp_path / network.config.backbone / FILE).symlink_to(fetch_backbone(network.config.backbone))
    assert export().returncode == 0


def test_the_models_command_makes_every_model_ready(capsys):
    assert main(["models", "--download"]) == 0
    table = capsys.readouterr().out
    assert all(model in table for model in MODELS)
    assert table.count("ready") == len(MODELS)
