"""Compare results that already exist, in a table, a JSON file and an HTML page."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import InputError
from .comparison import add_comparison_arguments, choose, publish, read_others


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparison_arguments(parser)
    parser.add_argument(
        "compare", nargs="+", type=Path, metavar="RESULTS", help="a folder or a file for each tracker"
    )


def run(args: argparse.Namespace) -> None:
    if args.box or args.start or args.init_topic:
        raise InputError("report runs no tracker, so it takes no first box")
    sequences, protocol = choose(args)
    publish(args, sequences, protocol, read_others(args.compare, sequences, protocol))
