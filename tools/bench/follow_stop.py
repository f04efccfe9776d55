"""Kills the tracker in flight, and times how long the follower's first zero command takes to arrive."""

import argparse
import time
from types import SimpleNamespace

import numpy as np
from node_rig import cpu_seconds

# isort: split
from geometry_msgs.msg import Twist, TwistStamped
from ros_support import Probe, header
from std_srvs.srv import SetBool
from tracker_rig import SMALL, view
from vision_msgs.msg import Detection2D

from siam_tracker_ros.cli.options import positive_int
from siam_tracker_ros.ros.isolation import isolate
from siam_tracker_ros.ros.messages import to_detection


def stop_time(delay):
    """Seconds from the kill to zero, and the follower's share of a core while it flew."""
    with Probe() as probe:
        tracker = probe.start("tracker_node", parameters=SMALL | {"target_height": 1.7})
        follower = probe.start(
            "follower_node", parameters={"distance": 5}, remap={"detections": "tracker/detections"}
        )
        probe.start("camera_node", parameters={"playing": False, "flown": True, "delay": delay})
        commands = probe.listen(TwistStamped, "follower/cmd_vel")
        probe.publisher(Detection2D, "tracker/init_box").publish(to_detection(view(0).box, header(0)))
        probe.call(SetBool, "follower/enable", data=True)
        timed = SimpleNamespace(node=follower)
        probe.until(lambda: commands and commands[-1].twist.linear.x > 0.3)
        used = cpu_seconds(timed)
        probe.spin(2)
        share = (cpu_seconds(timed) - used) / 2
        probe.until(lambda: commands[-1].twist != Twist())
        killed = time.monotonic()
        tracker.process.kill()
        probe.until(lambda: commands[-1].twist == Twist())
        return time.monotonic() - killed, share


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=positive_int, default=5, help="for each delay")
    kills = parser.parse_args().kills
    isolate()
    print("camera delay   median    worst   follower CPU")
    for delay in (0.0, 0.1):
        times, shares = np.transpose([stop_time(delay) for _ in range(kills)])
        print(
            f"{delay:10.1f} s {np.median(times):6.3f} s {times.max():6.3f} s {shares.mean():14.1%}",
            flush=True,
        )
