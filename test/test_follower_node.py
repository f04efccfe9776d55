"""The follower as a process, over real DDS."""

import math
import signal
import time

import pytest
import yaml

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from ros_support import ROOT, Probe, header
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray

from siam_tracker_ros.geometry import Box
from siam_tracker_ros.ros.messages import to_detection

LEFT, RIGHT = Box(180, 200, 40, 80), Box(420, 200, 40, 80)
INFO = CameraInfo(width=640, height=480, k=[320.0, 0.0, 319.5, 0.0, 320.0, 239.5, 0.0, 0.0, 1.0])
PATIENT = {"max_age": 2, "timeout": 30}  # so that a busy machine does not stop the follower


class Rig:
    """Plays the tracker: publishes `boxes` at 20 Hz, or nothing while that is None."""

    def __init__(self, probe, config=None, **parameters):
        self.probe, self.boxes, self.clock = probe, {"": LEFT}, time.time
        arguments = ["--params-file", str(ROOT / "config" / config)] if config else []
        self.follower = probe.start(
            "follower_node", parameters=PATIENT | parameters, arguments=arguments, remap={"/clock": "clock"}
        )
        self.commands = probe.listen(TwistStamped, "follower/cmd_vel")
        self.detections = probe.publisher(Detection2DArray, "detections")
        self.info = probe.publisher(CameraInfo, "camera_info")
        probe.node.create_timer(0.05, self.publish)

    def publish(self):
        if self.boxes is not None:
            stamp = header(self.clock())
            found = [to_detection(box, stamp, name) for name, box in self.boxes.items()]
            self.info.publish(INFO)
            self.detections.publish(Detection2DArray(header=stamp, detections=found))

    def enable(self, on=True):
        return self.probe.call(SetBool, "follower/enable", data=on).success

    def until(self, condition):
        self.commands.clear()
        self.probe.until(lambda: self.commands and condition(self.commands[-1].twist))

    def turning(self):
        self.until(lambda twist: twist.angular.z > 0.3)

    def stays_still(self):
        self.until(lambda twist: twist == Twist())
        self.commands.clear()
        self.probe.until(lambda: len(self.commands) > 20)
        assert all(command.twist == Twist() for command in self.commands)

    def says(self, words):
        reports = self.probe.listen(DiagnosticArray, "/diagnostics")
        self.probe.until(lambda: any(words in report.status[0].message for report in reports))


@pytest.fixture
def probe():
    with Probe() as probe:
        yield probe


def test_it_is_silent_until_enabled_and_ends_on_zero_when_disabled_or_deactivated(probe):
    rig = Rig(probe)
    assert rig.enable(False)
    probe.spin(0.5)
    assert not rig.commands

    for switch_off in (lambda: rig.enable(False), lambda: probe.transition("follower", "deactivate")):
        assert rig.enable()
        rig.turning()
        assert rig.commands[-1].header.frame_id == "base_link"
        assert switch_off()
        probe.until(lambda: rig.commands[-1].twist == Twist())
        probe.spin(0.6)
        assert rig.commands[-1].twist == Twist()
        rig.commands.clear()
        probe.spin(0.3)
        assert not rig.commands

    assert not rig.enable()
    assert probe.transition("follower", "activate")
    probe.spin(0.5)
    assert not rig.commands


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_its_last_word_is_zero(probe, number):
    rig = Rig(probe)
    rig.enable()
    rig.turning()
    assert rig.follower.stop(number) == 0
    probe.spin(0.3)
    assert rig.commands[-1].twist == Twist()


def test_it_stops_for_a_lost_target_a_stale_stamp_and_a_new_tracker(probe):
    rig = Rig(probe)
    rig.enable()
    for name, value in (("boxes", {}), ("boxes", {"other": LEFT}), ("clock", lambda: time.time() - 5)):
        rig.turning()
        setattr(rig, name, value)
        rig.stays_still()
        rig.boxes, rig.clock = {"": LEFT}, time.time
    rig.turning()

    probe.node.destroy_publisher(rig.detections)
    rig.detections = probe.node.create_publisher(Detection2DArray, "detections", 10)
    rig.says("restarted")
    rig.stays_still()
    rig.enable()
    rig.turning()


def test_it_stops_when_simulated_time_stands_still(probe):
    rig = Rig(probe, use_sim_time=True, timeout=0.25)
    clock, start = probe.publisher(Clock, "clock"), time.time()

    def tick():
        now = time.time() - start + 1
        clock.publish(Clock(clock=header(now).stamp))
        return now

    rig.clock = tick
    rig.enable()
    rig.turning()
    rig.boxes = None
    rig.stays_still()


def test_parameters_change_in_flight_and_bad_ones_are_refused(probe):
    rig = Rig(probe, target_id="a", max_sped=1)
    rig.boxes = {"a": LEFT, "b": RIGHT}
    rig.enable()
    rig.turning()
    for name, value in (("max_speed", -1.0), ("gain", math.nan), ("distance", 0.5), ("vehicle", "twist")):
        assert not probe.set_parameter("follower", name, value).successful
    assert probe.set_parameter("follower", "max_yaw_rate", 0.1).successful
    rig.until(lambda twist: twist.angular.z == pytest.approx(0.1))
    assert probe.set_parameter("follower", "target_id", "b").successful
    rig.until(lambda twist: twist.angular.z == pytest.approx(-0.1))
    assert "did you mean 'max_speed'" in rig.follower.log


def test_a_ground_robot_gets_a_plain_twist(probe):
    rig = Rig(probe, "follower_ground_robot.yaml")
    twists = probe.listen(Twist, "cmd_vel")
    rig.enable()
    rig.turning()
    rig.boxes = {"": Box(180, 100, 20, 40)}
    probe.until(lambda: twists and twists[-1].linear.x == pytest.approx(0.8) and twists[-1].angular.z > 0)
    assert all(twist.linear.y == twist.linear.z == 0 for twist in twists)
    assert "unknown parameter" not in rig.follower.log


@pytest.mark.parametrize("config", ["follower_mavros_px4.yaml", "follower_mavros_ardupilot.yaml"])
def test_mavros_gets_zero_until_it_reads_the_body_frame(probe, config):
    plugin = Node("setpoint_velocity", namespace="/mavros", context=probe.node.context)
    plugin.declare_parameter("mav_frame", "LOCAL_NED")
    probe.executor.add_node(plugin)
    rig = Rig(probe, config)
    rig.commands = probe.listen(TwistStamped, "/mavros/setpoint_velocity/cmd_vel", qos_profile_sensor_data)
    rig.enable()
    rig.says("BODY_NED")
    rig.stays_still()

    shipped = yaml.safe_load((ROOT / "config" / config).read_text())["/**/setpoint_velocity"]
    plugin.set_parameters([Parameter("mav_frame", value=shipped["ros__parameters"]["mav_frame"])])
    rig.turning()
    probe.executor.remove_node(plugin)
    plugin.destroy_node()
    rig.stays_still()


def test_ardupilot_gets_east_north_up_and_zero_without_a_heading(probe):
    rig = Rig(probe, "follower_ardupilot_dds.yaml")
    rig.commands = probe.listen(TwistStamped, "/ap/cmd_vel", qos_profile_sensor_data)
    rig.enable()
    rig.stays_still()

    pose, lean = PoseStamped(), math.radians(10)  # heading north, and leaning 20 degrees forward
    q = pose.pose.orientation
    q.w, q.x, q.y, q.z = (
        0.5**0.5 * v for v in (math.cos(lean), -math.sin(lean), math.sin(lean), math.cos(lean))
    )
    poses = probe.publisher(PoseStamped, "/ap/pose/filtered", qos_profile_sensor_data)
    timer = probe.node.create_timer(0.03, lambda: poses.publish(pose))
    rig.turning()
    rig.boxes = {"": Box(180, 200, 20, 40)}
    rig.until(lambda twist: twist.linear.y > 0.5)
    last = rig.commands[-1]
    assert (last.header.frame_id, last.twist.linear.x, last.twist.linear.z) == ("map", pytest.approx(0), 0)
    timer.cancel()
    rig.stays_still()
