"""Times the tracker node over real DDS, beside a node that only receives each image and answers.

tools/with-env python tools/bench/node_speed.py [--large-profile] [--seconds 10] [--only TEXT]
"""

import argparse
import itertools
import time

import numpy as np
from node_rig import BARE_NODE, PREPARED_BARE_NODE, cpu_seconds, megabytes, play, rig

# isort: split
from ros_support import Probe, header
from tracker_rig import Rig, view

from siam_tracker_ros.catalog import DEFAULT_MODEL
from siam_tracker_ros.ros.isolation import isolate
from siam_tracker_ros.ros.messages import to_image

HD, FULL_HD, LITE = (1280, 720), (1920, 1080), "cafsn-lite"
CASES = [  # name, size, rate, model or a bare node, has a target, watched topic
    ("720p 30 Hz, bare node", HD, 30, BARE_NODE, False, None),
    ("720p 30 Hz, bare node, prepared", HD, 30, PREPARED_BARE_NODE, False, None),
    ("720p 30 Hz, idle", HD, 30, LITE, False, None),
    (f"720p 30 Hz, {LITE}", HD, 30, LITE, True, None),
    (f"720p 30 Hz, default ({DEFAULT_MODEL})", HD, 30, DEFAULT_MODEL, True, None),
    ("1080p 30 Hz, bare node", FULL_HD, 30, BARE_NODE, False, None),
    (f"1080p 30 Hz, {LITE}", FULL_HD, 30, LITE, True, None),
    ("1080p 30 Hz, raw debug image", FULL_HD, 30, LITE, True, ("Image", "debug_image")),
    ("1080p 30 Hz, JPEG debug image", FULL_HD, 30, LITE, True, ("CompressedImage", "debug_image/compressed")),
    ("1080p 60 Hz, bare node", FULL_HD, 60, BARE_NODE, False, None),
    (f"1080p 60 Hz, {LITE}", FULL_HD, 60, LITE, True, None),
]
VIEWER = """
import rclpy, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("viewer")
node.create_subscription(sensor_msgs.msg.{}, "tracker/{}", lambda message: None, 1)
rclpy.spin(node)
"""


def measure(args, size, rate, model, has_target, watched):
    clip = [to_image(view(index, *size).image, header(0)) for index in range(20)]
    there_and_back = itertools.cycle(clip + clip[-2:0:-1])
    node = {"parameters": {"model": model, "threads": 0}} if isinstance(model, str) else {"command": model}
    with rig(args.large_profile, **node) as bench:
        if watched:
            bench.probe.start(["-c", VIEWER.format(*watched)])
            bench.probe.until(lambda: bench.probe.node.count_subscribers(f"tracker/{watched[1]}"))
        bench.answer(view(0, *size).image)
        if has_target:
            bench.select(view(0, *size).box)  # discovery can hold a first message back for seconds
            bench.answer_until(lambda answer: answer.detections, view(0, *size).image)
        play(bench, itertools.islice(there_and_back, 2 * rate), rate)
        count, cpu = round(args.seconds * rate), cpu_seconds(bench)
        heard = play(bench, itertools.islice(there_and_back, count), rate)
        cpu = (cpu_seconds(bench) - cpu) * rate / count
        median, p99 = np.percentile([latency for _, latency in heard.values()] or [np.nan], [50, 99])
        tracked = sum(bool(answer.detections) for answer, _ in heard.values())
        return (
            f"{len(heard) / count:8.1%} {tracked / count:8.1%} {median:9.2f} {p99:7.2f} {cpu:6.1%} "
            f"{megabytes(bench, 'VmHWM'):7.0f}"
        )


def start_up(model):
    isolate()
    times = []
    for _ in range(4):  # the first fills the engine cache
        with Probe() as probe:
            began = time.perf_counter()
            bench = Rig(probe, parameters={"model": model, "threads": 0})
            bench.logged("ready")
            times.append(time.perf_counter() - began)
            resident = megabytes(bench)
    return f"start to ready, {model}: {np.median(times[1:]):.2f} s, {resident:.0f} MB resident"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of timed frames for each case")
    parser.add_argument(
        "--large-profile", action="store_true", help="the camera uses config/fastdds_large_images.xml"
    )
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    args = parser.parse_args()
    if args.only in "start to ready":
        for model in dict.fromkeys([LITE, DEFAULT_MODEL]):
            print(start_up(model), flush=True)
    print(f"{'':36} answered  tracked median ms  p99 ms    CPU peak MB")
    for name, *case in CASES:
        if args.only in name:
            print(f"{name:36} {measure(args, *case)}", flush=True)


if __name__ == "__main__":
    main()
