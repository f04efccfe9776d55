"""The options that name footage, its ground truth and the first box."""

from __future__ import annotations

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..geometry import Box
from ..sources.benchmarks import open_benchmark
from ..sources.footage import Footage, is_bag, open_footage
from ..sources.sequences import Sequence
from .options import parse_box


def truth_source(text: str) -> Path | str:
    """A file where one of that name exists or the name has a suffix, else a topic."""
    return Path(text) if Path(text).exists() or "." in text else text


def add_input_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    count = None if required else "?"
    parser.add_argument("input", type=Path, nargs=count, metavar="INPUT", help="a video, a bag, or a folder")
    group = parser.add_argument_group("input")
    group.add_argument("--topic", help="the bag's image topic, if it has several")
    group.add_argument("--fps", type=float, help="the rate of images (default: 30), or a video's true rate")
    first = group.add_mutually_exclusive_group()
    first.add_argument("--box", type=parse_box, metavar="X,Y,W,H", help="the first box, in pixels")
    first.add_argument("--init-topic", metavar="TOPIC", help="the topic of the first box (default: init_box)")
    group.add_argument("--start", type=int, default=0, metavar="N", help="the frame of --box, counted from 0")
    group.add_argument("--truth", type=truth_source, metavar="FILE|TOPIC", help="the ground truth")
    group.add_argument("--id", help="which target, if the topic has several")


def open_input(args: argparse.Namespace) -> tuple[Footage, Sequence | None]:
    """The footage, and its sequence if --truth names one or INPUT is a sequence's folder."""
    found: list[Sequence] = []
    if args.truth is not None:
        if isinstance(args.truth, str) and not is_bag(args.input):
            raise InputError(f"{args.truth} does not exist")
        found = open_benchmark(args.input, truth=args.truth).sequences
    elif args.input.is_dir() and not is_bag(args.input):
        with suppress(InputError):
            found = open_benchmark(args.input).sequences
    if not found:
        return open_footage(args.input, args.topic, args.fps), None
    if len(found) > 1:
        raise InputError(f"{args.input} holds {len(found)} sequences or targets. Name one, or its --truth")
    fps = found[0].fps if args.fps is None else args.fps
    sequence = replace(found[0], topic=args.topic, fps=fps, target=args.id)
    return sequence.footage(), sequence


def given_start(args: argparse.Namespace, footage: Footage) -> tuple[int, Box] | None:
    """The frame and the box of --box, or else of the selection that a bag has recorded."""
    if args.start < 0 or (args.start and not args.box):
        raise InputError("--start takes the number of the frame that --box belongs to, counted from 0")
    return (args.start, args.box) if args.box else footage.recorded_start(args.init_topic)


def truth_start(footage: Footage, sequence: Sequence) -> tuple[int, Box]:
    """The first frame on which the truth has a box, and that box."""
    sequence.check()
    for shot in footage:
        if box := sequence.start_box(shot.index, shot.stamp):
            return shot.index, box
    raise InputError(f"no box of {sequence.truth} belongs to a frame of {sequence.source}")


def input_files(args: argparse.Namespace, footage: Footage, sequence: Sequence | None) -> tuple[Path, ...]:
    truth = [sequence.truth] if sequence and isinstance(sequence.truth, Path) else []
    return (args.input, *footage.files, *truth)
