"""The simulated camera flies by the commands, through the real tracker and follower nodes."""

import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from ros_support import Probe, header
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import SetBool
from tracker_rig import Rig, view

from siam_tracker_ros.ros.camera_node import to_info
from siam_tracker_ros.ros.messages import seconds, to_image
from siam_tracker_ros.simulation import Flight, FlightScore, Scene, SceneOptions

MOUNT = {"camera_tilt": SceneOptions.camera_tilt}


def start(probe, **parameters):
    remap = {"detections": "tracker/detections", "/clock": "clock"}
    probe.start("follower_node", parameters=MOUNT | parameters, remap=remap)
    tracker = Rig(probe, parameters=MOUNT | {"target_height": 1.7}).connect().settle()
    infos = probe.publisher(CameraInfo, "camera_info")
    probe.until(
        lambda: infos.get_subscription_count() == probe.node.count_subscribers("tracker/detections") == 2
    )
    info = to_info(Scene().camera)
    probe.node.create_timer(0.1, lambda: infos.publish(info))
    return tracker, probe.listen(TwistStamped, "follower/cmd_vel")


def test_a_flight_in_lock_step_keeps_the_distance_through_an_occlusion():
    """Simulated time moves only when both nodes have answered, so the machine's load does not matter."""
    scene = Scene(SceneOptions(look_alikes=0, hide_at=9))
    flight, first, epoch = Flight(scene, delay=0.1), scene.view(0, scene.start), 1000
    with Probe() as probe:
        tracker, commands = start(probe, use_sim_time=True, timeout=60, distance=first.distance)
        clock = probe.publisher(Clock, "clock")
        tracker.select(first.box)
        tracker.answer_until(
            lambda a: a.detections and a.detections[0].results[0].pose.pose.position.z, first.image
        )
        assert probe.call(SetBool, "follower/enable", data=True).success

        def at(now):
            clock.publish(Clock(clock=header(epoch + now).stamp))
            return commands and seconds(commands[-1].header.stamp) > epoch + now - 1e-6

        command, views, stopped = (0, 0, 0, 0), [], []
        for now in np.arange(0.1, 36, 0.1):
            taken, seen = flight.advance(now, command)
            probe.until(lambda now=now: at(now))
            answer = tracker.answer(seen.image, epoch + taken)
            count = len(commands)
            probe.until(lambda count=count: len(commands) > count)
            twist = commands[-1].twist
            command = (twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z)
            views.append(seen)
            if not answer.detections:
                stopped.append(twist == Twist())

    score = FlightScore.of([v.box for v in views], [v.distance for v in views], first.distance, scene.camera)
    assert score.in_view == 1
    assert score.distance_error < 0.2  # the halt weighs more here than in a flight of two minutes
    assert np.median([v.distance for v in views[-100:]]) == pytest.approx(first.distance, rel=0.15)
    assert sum(stopped) >= 10


def test_killing_the_tracker_in_flight_gives_zero_within_300_ms():
    """By the follower's own stamps: a busy machine may delay a command, but none after that is not zero."""
    with Probe() as probe:
        tracker, commands = start(probe)
        tracker.lock_on()
        assert probe.call(SetBool, "follower/enable", data=True).success
        aside = np.roll(view(0).image, 20, axis=1)

        def flying():
            tracker.answer(to_image(aside, header(time.time())))
            return commands and commands[-1].twist.angular.z < -0.05

        probe.until(flying)
        tracker.node.process.kill()
        deadline = time.time() + 0.3 - 0.04  # the next command is due within 0.04 s

        def late():
            return [command.twist for command in commands if seconds(command.header.stamp) > deadline]

        probe.until(lambda: len(late()) > 25)
        assert all(twist == Twist() for twist in late())
