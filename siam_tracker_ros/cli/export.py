"""Write a model as two ONNX graphs, embed.onnx and locate.onnx, and its configuration as config.json."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ..catalog import DEFAULT_MODEL, MODELS, weights_path
from ..engines.cache import GRAPHS, onnx_graphs
from ..files import write_atomically
from ..networks.config import FORMAT_VERSION, read_header
from .options import add_overwrite_argument, check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where the three files go")
    parser.add_argument("--model", default=DEFAULT_MODEL, choices=MODELS, help="default: %(default)s")
    parser.add_argument("--weights", type=Path, metavar="FILE", help="weights in place of the shipped ones")
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> None:
    weights = args.weights or weights_path(args.model)
    paths = [args.folder / name for name in (*(f"{graph}.onnx" for graph in GRAPHS), "config.json")]
    check_outputs(*paths, overwrite=args.overwrite, inputs=(weights,))
    config = json.dumps({"format_version": FORMAT_VERSION, **asdict(read_header(weights)[0])}, indent=2)
    for path, data in zip(paths, (*onnx_graphs(weights).values(), config.encode()), strict=True):
        write_atomically(path, data)
        print(path)
