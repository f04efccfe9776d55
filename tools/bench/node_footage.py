"""Plays a labelled video to the tracker node at a real 30 Hz, and scores what comes back.

tools/with-env python tools/bench/node_footage.py SEQUENCE_FOLDER [--model NAME] [--large-profile]
"""

import argparse
from pathlib import Path

import numpy as np
from node_rig import play, rig

# isort: split
from ros_support import header

from siam_tracker_ros.catalog import DEFAULT_MODEL
from siam_tracker_ros.evaluation.metrics import curves
from siam_tracker_ros.geometry import Box
from siam_tracker_ros.ros.messages import to_box, to_image
from siam_tracker_ros.sources.footage import open_footage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sequence", type=Path, help="a folder with video.mp4 and groundtruth_rect.txt")
parser.add_argument("--model", default=DEFAULT_MODEL)
parser.add_argument(
    "--large-profile", action="store_true", help="the camera uses config/fastdds_large_images.xml"
)
args = parser.parse_args()

truth = np.loadtxt(args.sequence / "groundtruth_rect.txt", delimiter=",")
messages = [to_image(shot.frame[:, :], header(0)) for shot in open_footage(args.sequence / "video.mp4")]
with rig(args.large_profile, parameters={"model": args.model, "threads": 0}) as bench:
    bench.select(Box(*truth[0]), stamp=bench.clock + 1 / 30)
    bench.status(lambda status: status["state"] == "waiting")
    heard = play(bench, messages, 30)

boxes = np.zeros_like(truth)  # a frame without a detection scores nothing
for index, (answer, _) in heard.items():
    boxes[index] = to_box(answer.detections[0]) if answer.detections else 0
median, p99 = np.percentile([latency for _, latency in heard.values()], [50, 99])
print("model        frames answered  success AUC  median ms  p99 ms")
print(
    f"{args.model:12} {len(truth):6} {len(heard) / len(truth):8.1%} "
    f"{curves(boxes, truth)[0].mean():12.3f} {median:10.1f} {p99:7.1f}"
)
