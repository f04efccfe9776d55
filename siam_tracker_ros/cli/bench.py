"""Time models and OpenCV's trackers in turn, on the same frames and threads (default: one thread)."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from tqdm import tqdm

from ..errors import InputError
from ..evaluation import tables
from ..evaluation.peers import PEERS, has_peer
from ..evaluation.timing import measure
from ..frames import Image
from ..geometry import Box
from .entrants import add_entrant_arguments, entrants
from .inputs import add_input_arguments, given_start, input_files, open_input, truth_start
from .options import add_overwrite_argument, check_outputs, positive_int

FORMAT_VERSION = 1
COLUMNS = {
    "mean_ms": "Mean, ms",
    "median_ms": "Median, ms",
    "p99_ms": "p99, ms",
    "init_ms": "Init, ms",
    "load_ms": "Load, ms",
    "peak_mb": "Peak memory, MB",
    "frames": "Frames",
    "lost_frames": "Lost",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=False)
    add_entrant_arguments(parser)
    parser.add_argument("--frames", type=positive_int, default=300, metavar="N", help="default: %(default)s")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures")
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> None:
    args.trackers = args.trackers or [
        args.model,
        *(name for name in PEERS if has_peer(name, args.peer_models)),
    ]
    field = entrants(args, threads=1)
    shots, box, inputs = _footage(args) if args.input else (*_simulated(), ())
    check_outputs(args.json, overwrite=args.overwrite, inputs=(*inputs, args.weights))
    with tqdm(islice(shots, args.frames), total=args.frames, unit="frame", disable=None, leave=False) as bar:
        figures = measure(field, iter(bar), box)
    rows = [[name, *(tables.cell(values, key) for key in COLUMNS)] for name, values in figures.items()]
    tables.show(tables.Grid("", ["Tracker", *COLUMNS.values()], rows))
    if args.json:
        args.json.parent.mkdir(parents=True, exist_ok=True)
        report = {"version": FORMAT_VERSION, "threads": field[0].arguments["threads"], "trackers": figures}
        args.json.write_text(json.dumps(report, indent=1) + "\n")


def _footage(args: argparse.Namespace) -> tuple[Iterator[tuple[Image, float]], Box, tuple[Path, ...]]:
    footage, sequence = open_input(args)
    start = given_start(args, footage) or (sequence and truth_start(footage, sequence))
    if not start:
        raise InputError("there is no first box. Give --box x,y,w,h, or --truth")
    shots = ((shot.frame[:, :], shot.stamp) for shot in islice(footage, start[0], None))
    return shots, start[1], input_files(args, footage, sequence)


def _simulated() -> tuple[Iterator[tuple[Image, float]], Box]:
    from ..simulation import Scene, SceneOptions

    scene = Scene(SceneOptions(width=1280, height=720, hide_for=0.0))
    return ((scene.view(index / 30).image, index / 30) for index in count()), scene.view(0.0).box
