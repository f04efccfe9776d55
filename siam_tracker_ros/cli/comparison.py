"""What `eval` and `report` share: choosing sequences and a protocol, and putting out the scores."""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import InputError
from ..evaluation import tables
from ..evaluation.imported import read_results
from ..evaluation.scoring import PROTOCOLS, Outcome, describe
from ..evaluation.splice import loss_test
from ..evaluation.tracks import Track
from ..sources.benchmarks import open_benchmark
from ..sources.footage import is_bag
from ..sources.sequences import Sequence
from .inputs import add_input_arguments
from .options import add_overwrite_argument, check_outputs, positive_int

REPORT_VERSION = 1

Tracks = dict[str, dict[str, Track]]
"""By tracker, then by sequence."""


def add_comparison_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument_group("evaluation").add_argument
    add("--split", help="train, val or test; 30 or 240 for NfS; UAV20L (default: the one to evaluate on)")
    add(
        "--only",
        nargs="+",
        default=["*"],
        metavar="PATTERN",
        help="sequences by name, such as 'uav*' otb_Car1",
    )
    add("--protocol", choices=PROTOCOLS, help="default: the benchmark's own")
    add(
        "--clips",
        type=positive_int,
        default=1,
        metavar="N",
        help="clips of each sequence in the loss protocol",
    )
    add("--json", type=Path, metavar="FILE", help="write every figure")
    add("--html", type=Path, metavar="FILE", help="write a page with plots and the frames where tracks broke")
    add_overwrite_argument(parser)


def choose(args: argparse.Namespace, *outputs: Path | None) -> tuple[list[Sequence], str]:
    """The sequences and the protocol. Refuses outputs that would replace something."""
    if isinstance(args.truth, str) and not is_bag(args.input):
        raise InputError(f"{args.truth} does not exist")
    benchmark = open_benchmark(args.input, args.split, args.truth)
    everything = [
        replace(item, topic=args.topic, target=args.id, fps=item.fps if args.fps is None else args.fps)
        for item in benchmark.sequences
    ]
    chosen = set()
    for pattern in args.only:
        names = {
            i.name for i in everything if i.name == pattern or fnmatchcase(i.name.lower(), pattern.lower())
        }
        if not names:
            examples = ", ".join(item.name for item in everything[:5])
            raise InputError(f"No sequence's name is like {pattern!r}. They begin with {examples}")
        chosen |= names
    sequences = [item for item in everything if item.name in chosen]

    outputs = (args.json, args.html, *outputs)
    inputs = [path for item in everything for path in (item.source, item.truth) if isinstance(path, Path)]
    check_outputs(*outputs, overwrite=args.overwrite, inputs=(*inputs, *args.compare) if any(outputs) else ())
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file")
        path.parent.mkdir(parents=True, exist_ok=True)

    protocol = args.protocol or (benchmark.kind if benchmark.kind in PROTOCOLS else "one-pass")
    if protocol in ("vot", "loss") and not all(
        item.matcher.per_frame and not item.hidden for item in sequences
    ):
        raise InputError(f"The {protocol} protocol needs ground truth with a row for each frame")
    return loss_test(sequences, everything, args.clips) if protocol == "loss" else sequences, protocol


def read_others(paths: list[Path], sequences: list[Sequence], protocol: str) -> Tracks:
    """Each is named after its folder or file, or by its whole path where two would share a name."""
    names = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return {
        name if names.count(name) == 1 else str(path): read_results(path, sequences, protocol == "vot")
        for name, path in zip(names, paths, strict=True)
    }


def publish(args: argparse.Namespace, sequences: list[Sequence], protocol: str, tracks: Tracks) -> None:
    """Print the tables and write the files. The JSON's top level has the first tracker's figures."""
    outcomes = {
        name: [Outcome(item, by_sequence[item.name], protocol) for item in sequences]
        for name, by_sequence in tracks.items()
    }
    figures = {name: describe(items) for name, items in outcomes.items()}
    if args.json:
        first = next(iter(figures))
        report = {"version": REPORT_VERSION, "input": str(args.input), "protocol": protocol, "tracker": first}
        args.json.write_text(json.dumps(report | figures[first] | {"trackers": figures}, indent=1) + "\n")
    grids = tables.grids(figures, protocol)
    for grid in reversed(grids):  # The summary comes last, where it stays in view.
        tables.show(grid)
    if args.html:
        from ..evaluation.page import render

        args.html.write_text(render(args.input.resolve().name, outcomes, figures, grids), encoding="utf-8")
