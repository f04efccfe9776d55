"""Turn a video, a folder of images or a sequence into a bag, with its ground truth and its first box."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..errors import InputError
from ..geometry import Box
from ..sources.bag_detections import Detection
from ..sources.bag_writer import BagWriter
from ..sources.footage import Shot
from ..sources.sequences import Sequence
from .inputs import add_input_arguments, given_start, input_files, open_input, truth_start
from .options import add_overwrite_argument, add_storage_argument, check_outputs

FIRST_STAMP_NS = 10**9
"""Added to the stamps of footage that starts at 0, which in ROS means no time at all."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("output", type=Path, metavar="BAG", help="a new folder, or a .mcap or .db3 file")
    parser.add_argument(
        "--compression", choices=("jpeg", "png"), help="store compressed images (default: raw bgr8)"
    )
    add_storage_argument(parser)
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> None:
    footage, sequence = open_input(args)
    check_outputs(args.output, overwrite=args.overwrite, inputs=input_files(args, footage, sequence))
    start = given_start(args, footage) or (sequence and truth_start(footage, sequence))
    topic = "/camera/image_raw" + "/compressed" * bool(args.compression)
    with BagWriter(args.output, args.storage, args.overwrite) as bag:
        stamps: list[float] = []
        offset = 0
        for shot in tqdm(footage, total=footage.count, unit="frame", disable=None):
            if not stamps and not shot.stamp_ns:
                offset = FIRST_STAMP_NS
            stamps.append(shot.stamp)
            stamp, received, frame_id = shot.stamp_ns + offset, shot.received_ns + offset, shot.frame_id
            if start and shot.index == start[0]:
                bag.detection("/tracker/init_box", Detection("", start[1]), stamp, received, frame_id)
            bag.image(topic, shot.frame[:, :], stamp, frame_id, args.compression, received)
            if sequence and (truth := _truth(sequence, shot)) is not None:
                bag.detections("/ground_truth", truth, stamp, received, frame_id)
        if start and start[0] >= len(stamps):
            raise InputError(f"{footage.name} ends before frame {start[0]}")
        if sequence and not sequence.hidden:
            sequence.match(np.array(stamps))  # Refuses truth that is not this footage's.
    print(f"Wrote {len(stamps)} frames to {args.output}")


def _truth(sequence: Sequence, shot: Shot) -> list[Detection] | None:
    """Empty where the target is absent, and None where the frame has no label."""
    row = sequence.matcher.match(np.array([shot.index]), np.array([shot.stamp]))[0]
    if row < 0:
        return None
    box = sequence.rows.boxes[row]
    return [] if np.isnan(box[0]) else [Detection("", Box(*box.tolist()))]
