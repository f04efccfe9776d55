"""What the node's benchmarks share: a camera that keeps time, and readings of a process.

Run as a program, it is the node to compare with, which only receives each image and answers.
"""

import os
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "test"))

import rclpy  # noqa: E402
from sensor_msgs.msg import Image  # noqa: E402
from vision_msgs.msg import Detection2DArray  # noqa: E402

BARE_NODE = [__file__]
PREPARED_BARE_NODE = [__file__, "--prepared"]
"""The same, with the tracker node's allocator and DDS settings: the harder one to stay close to."""


@contextmanager
def rig(large_profile=False, **options):
    """A connected `tracker_rig.Rig`. `large_profile` is for the camera, which can choose only once."""
    from ros_support import Probe
    from tracker_rig import Rig

    from siam_tracker_ros.ros import large_images
    from siam_tracker_ros.ros.isolation import isolate

    isolate()
    if large_profile:
        large_images.prepare()
    with Probe() as probe:
        yield Rig(probe, **options).connect().settle()


def play(rig, messages, rate):
    """Publish images at a steady rate. Returns each one's answer and latency in ms, by its index."""
    sent, heard = {}, {}

    def note(answer):
        index, began = sent.get((answer.header.stamp.sec, answer.header.stamp.nanosec), (None, 0))
        if index is not None:
            heard[index] = answer, 1000 * (time.perf_counter() - began)

    rig.answers_to.callback = note
    start = time.perf_counter()
    for index, message in enumerate(messages):
        rig.probe.spin(start + index / rate - time.perf_counter())
        message.header = rig.tick(1 / rate)
        sent[message.header.stamp.sec, message.header.stamp.nanosec] = index, time.perf_counter()
        rig.camera.publish(message)
    rig.probe.spin(0.5)
    rig.answers_to.callback = rig.answers.append
    return heard


def cpu_seconds(rig):
    fields = Path(f"/proc/{rig.node.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(rig, field="VmRSS"):
    status = Path(f"/proc/{rig.node.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6


if __name__ == "__main__":
    if "--prepared" in sys.argv:
        from siam_tracker_ros.ros import large_images

        large_images.prepare()
    rclpy.init()
    node = rclpy.create_node("tracker")
    out = node.create_publisher(Detection2DArray, "~/detections", 10)
    node.create_subscription(Image, "image", lambda m: out.publish(Detection2DArray(header=m.header)), 1)
    rclpy.spin(node)
