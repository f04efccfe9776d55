"""Feeds the tracker node frame after frame, with new targets, losses and 1% malformed messages.

tools/with-env python tools/bench/node_soak.py [--frames 100000]
It fails if the node dies, reports an error of its own, or grows by 20 MB after warm-up.
"""

import argparse
import math
import random
import sys

import numpy as np
from node_rig import megabytes, rig
from tqdm import trange

# isort: split
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String
from tracker_rig import view

from siam_tracker_ros.geometry import Box
from siam_tracker_ros.ros.messages import to_image

SIZE, WARM_UP = (320, 240), 2000
BAD_IMAGES = [("width", 0), ("height", 2**30), ("step", 7), ("height", 241), ("encoding", "h264")]
BAD_BOXES = [Box(0, 0, 0, 0), Box(math.nan, 0, 9, 9), Box(1e6, 0, 9, 9), Box(0, 0, math.inf, 9)]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--frames", type=int, default=100_000, help=f"after {WARM_UP} of warm-up")
parser.add_argument("--model", default="cafsn-lite")
args = parser.parse_args()

chance, memory = random.Random(0), []
with rig(parameters={"model": args.model, "target_height": 1.7}) as bench:
    drops = bench.probe.publisher(String, "tracker/drop_target")
    calibration = CameraInfo(width=320, height=240, k=[300.0, 0.0, 160.0, 0.0, 300.0, 120.0, 0.0, 0.0, 1.0])
    bench.probe.publisher(CameraInfo, "camera_info").publish(calibration)
    bench.probe.node.create_subscription(CompressedImage, "tracker/debug_image/compressed", lambda _: None, 1)
    for index in trange(-WARM_UP, args.frames, disable=None):
        seen = view(abs(index % 200 - 100), *SIZE)
        bench.answer(np.zeros_like(seen.image) if index % 1000 > 950 else seen.image)
        bench.answers.clear()
        bench.singles.clear()
        if index % 100 == 0:  # every id is new, and the one before goes after a while
            bench.select(seen.box, str(index), stamp=bench.clock - chance.choice([0, 0.2]))
        elif index % 100 == 20:
            drops.publish(String(data=str(index - 120)))
        if chance.random() < 0.005:
            bench.select(chance.choice(BAD_BOXES), f"bad {index}")
        if chance.random() < 0.005:
            message = to_image(seen.image, bench.tick())
            setattr(message, *chance.choice(BAD_IMAGES))
            bench.camera.publish(message)
            bench.probe.spin(0.02)  # or the next frame would take its place
        if index >= 0 and index % 100 == 0:
            memory.append(megabytes(bench))
    status = bench.status()

growth = max(memory) - memory[0]
print("frames  refusals  errors  MB after warm-up  MB at the end  largest growth")
print(
    f"{args.frames:6} {status['refusals']:>9} {status['errors']:>7} {memory[0]:17.1f} {memory[-1]:14.1f} "
    f"{growth:15.1f}"
)
sys.exit(growth >= 20 or status["errors"] != "0")
