"""Track a target through a video, a folder of images or a bag, and write a row of CSV for each frame."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from .. import Result, Tracker
from ..drawing import Overlay
from ..errors import InputError
from ..frames import Image
from ..geometry import Box
from ..sources.footage import Footage, Shot
from ..sources.video import VideoWriter
from .inputs import add_input_arguments, given_start, input_files, open_input, truth_start
from .options import (
    add_overwrite_argument,
    add_storage_argument,
    add_tracker_arguments,
    check_outputs,
    tracker_arguments,
)

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add_tracker_arguments(parser)
    parser.add_argument("-o", "--csv", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--video", type=Path, metavar="FILE", help="write an annotated video")
    parser.add_argument("--bag", type=Path, metavar="BAG", help="write detections and debug images")
    add_storage_argument(parser)
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> None:
    footage, sequence = open_input(args)
    inputs = (*input_files(args, footage, sequence), args.weights)
    check_outputs(args.csv, args.video, args.bag, overwrite=args.overwrite, inputs=inputs)
    start = given_start(args, footage) or (sequence and truth_start(footage, sequence))
    if not start:
        raise InputError("there is no first box. Give --box x,y,w,h, or --truth")
    steps = _track(Tracker(**tracker_arguments(args)), footage, *start)
    first = next(steps)  # A bad box is refused before any output is touched.

    with ExitStack() as stack:
        record = _bag_recorder(args, stack) if args.bag else None
        video = stack.enter_context(VideoWriter(args.video, footage.fps)) if args.video else None
        overlay = Overlay()

        def draw(shot: Shot, result: Result) -> None:
            if video or record:
                image = overlay.draw(shot.frame[:, :].copy(), {"": result}, f"frame {shot.index}")
                if video:
                    video.write(image)
                if record:
                    record(shot, result, image)

        draw(*first)  # And a video that cannot be written, before the table is.
        table = _open_table(args.csv, stack)
        print("frame,stamp,x,y,w,h,score,state", _row(*first), sep="\n", file=table)
        total, quiet = max(footage.count - start[0], 0), True if table.isatty() else None
        for step in tqdm(steps, initial=1, total=total, unit="frame", disable=quiet):
            print(_row(*step), file=table)
            draw(*step)


def _track(tracker: Tracker, footage: Footage, start: int, box: Box) -> Iterator[tuple[Shot, Result]]:
    """As in the node, a malformed frame is reported and costs no more than that frame."""
    shots = islice(footage, start, None)
    if (first := next(shots, None)) is None:
        raise InputError(f"{footage.name} ends before frame {start}")
    tracker.init(first.frame, box, first.stamp)
    yield first, Result(box, 1.0, "tracking", False)
    for shot in shots:
        try:
            result = tracker.update(shot.frame, shot.stamp)
        except InputError as error:
            log.warning("left out %s", error)
        else:
            yield shot, result


def _open_table(path: Path | None, stack: ExitStack) -> TextIO:
    if path is None:
        return sys.stdout
    path.parent.mkdir(parents=True, exist_ok=True)
    return stack.enter_context(path.open("w"))


def _row(shot: Shot, result: Result) -> str:
    seconds, nanoseconds = divmod(shot.stamp_ns, 10**9)
    box = ",".join(f"{value:.2f}" for value in result.box)
    return f"{shot.index},{seconds}.{nanoseconds:09},{box},{result.score:.4f},{result.state}"


def _bag_recorder(args: argparse.Namespace, stack: ExitStack) -> Callable[[Shot, Result, Image], None]:
    """Writes what the node would have published."""
    from ..sources.bag_detections import Detection
    from ..sources.bag_writer import BagWriter

    bag = stack.enter_context(BagWriter(args.bag, args.storage, args.overwrite))

    def record(shot: Shot, result: Result, image: Image) -> None:
        stamp, received, frame_id = shot.stamp_ns, shot.received_ns, shot.frame_id
        found = [Detection(args.id or "", result.box, result.score)] if result.state == "tracking" else []
        for detection in found:
            bag.detection("/tracker/detection", detection, stamp, received, frame_id)
        bag.detections("/tracker/detections", found, stamp, received, frame_id)
        bag.image("/tracker/debug_image/compressed", image, stamp, frame_id, "jpeg", received)

    return record
