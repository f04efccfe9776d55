"""Score trackers on a benchmark, a sequence or a bag."""

from __future__ import annotations

import argparse
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..evaluation.imported import read_recorded
from ..evaluation.store import collect
from ..evaluation.submission import write_submission
from ..sources.footage import is_bag
from .comparison import Tracks, add_comparison_arguments, choose, publish, read_others
from .entrants import add_entrant_arguments, entrants
from .inputs import given_start
from .options import positive_int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparison_arguments(parser)
    add = parser.add_argument_group("runs").add_argument
    add(
        "--detections",
        metavar="TOPIC",
        help="score a bag's recorded detections; run only what --trackers names",
    )
    add(
        "--compare",
        nargs="+",
        default=[],
        type=Path,
        metavar="RESULTS",
        help="add other trackers' result files",
    )
    add("--results", type=Path, metavar="FOLDER", help="keep each track here, for `report` and later runs")
    add(
        "--submission",
        type=Path,
        metavar="ZIP",
        help="write an archive for GOT-10k's or TrackingNet's server",
    )
    workers = min(os.cpu_count() or 1, 4)
    add("--workers", type=positive_int, default=workers, metavar="N", help="processes (default: %(default)s)")
    add_entrant_arguments(parser)


def run(args: argparse.Namespace) -> None:
    sequences, protocol = choose(args, args.submission)
    workers = min(args.workers, len(sequences))
    field = entrants(args, 1 if workers > 1 else None) if args.trackers or not args.detections else []
    hidden = any(item.hidden for item in sequences)
    if hidden and (not args.submission or args.json or args.html or args.compare):
        raise InputError(
            "Only its server can score this split. Ask for --submission FILE.zip, and for no report"
        )
    if args.submission and (len(field) != 1 or protocol in ("vot", "loss")):
        raise InputError("--submission takes one tracker, and a protocol without restarts or splices")
    selected = args.box or args.start or args.init_topic
    if protocol in ("vot", "loss"):
        if selected or args.detections:
            raise InputError(f"The {protocol} protocol takes no first box and no --detections")
    elif field:
        if args.box and len(sequences) > 1:
            raise InputError(f"--box is for one sequence, and there are {len(sequences)}")
        sequences = [
            replace(item, start=given_start(args, item.footage()))
            if selected or is_bag(item.source)
            else item
            for item in sequences
        ]

    tracks: Tracks = {}
    if args.detections:
        tracks[args.detections] = {item.name: read_recorded(item, args.detections) for item in sequences}
    others = read_others(args.compare, sequences, protocol)
    with ExitStack() as cleanup:
        for entrant in field:
            kept = collect(entrant, sequences, protocol == "vot", workers, args.results, args.overwrite)
            tracks[entrant.name] = cleanup.enter_context(kept)
        if args.submission:
            write_submission(args.submission, tracks[field[0].name], got10k=protocol == "got10k")
            print(f"Wrote {args.submission}")
        if not hidden:
            tracks |= {
                f"{name} (stored)" if name in tracks else name: other for name, other in others.items()
            }
            publish(args, sequences, protocol, tracks)
