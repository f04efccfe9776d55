"""What `eval` and `bench` share: naming the models and peers to run."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..catalog import MODELS
from ..errors import InputError
from ..evaluation.peers import PEERS, Entrant, peer_files
from .options import add_tracker_arguments, tracker_arguments


def add_entrant_arguments(parser: argparse.ArgumentParser) -> None:
    add_tracker_arguments(parser)
    names = [*MODELS, *PEERS]
    parser.add_argument(
        "--trackers",
        nargs="+",
        choices=names,
        metavar="NAME",
        help=f"several models and OpenCV peers, in place of --model: {', '.join(names)}",
    )
    parser.add_argument(
        "--peer-models", type=Path, metavar="FOLDER", help="holds the ONNX files of nano and vit"
    )


def entrants(args: argparse.Namespace, threads: int | None) -> list[Entrant]:
    """`threads` holds unless --threads is given."""
    names = list(dict.fromkeys(args.trackers or [args.model]))
    if args.weights and sum(name in MODELS for name in names) != 1:
        raise InputError("--weights belongs to one model: name exactly one in --trackers")
    for name in PEERS.keys() & names:
        peer_files(name, args.peer_models)
    arguments = tracker_arguments(args) | {"threads": args.threads or threads}
    return [Entrant(name, arguments | {"model": name}, args.peer_models) for name in names]
