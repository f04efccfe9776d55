"""List the models. With --download, get them ready for a flight without a network."""

from __future__ import annotations

import argparse

from rich.console import Console
from rich.table import Table

from ..catalog import DEFAULT_MODEL, MODELS, weights_path
from ..engines.cache import onnx_graphs
from ..networks.config import read_header
from ..networks.pretrained import fetch_backbone, local_backbone


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--download",
        nargs="*",
        choices=MODELS,
        metavar="MODEL",
        help="fetch the backbones of these models, or of all, and fill the CPU engine's cache",
    )


def run(args: argparse.Namespace) -> None:
    table = Table("Model", "MB", "Offline", "What it is", box=None)
    for model, description in MODELS.items():
        path = weights_path(model)
        backbone = read_header(path)[1].get("needs_backbone")
        if args.download is not None and model in (args.download or MODELS):
            if backbone:
                fetch_backbone(backbone)
            onnx_graphs(path)
        state = f"needs --download ({backbone})" if backbone and not local_backbone(backbone) else "ready"
        name = model + " (default)" * (model == DEFAULT_MODEL)
        table.add_row(name, f"{path.stat().st_size / 1e6:.0f}", state, description)
    Console().print(table)
