"""The tracker node's topics and services, over real DDS. The tests share one process."""

import math

import numpy as np
import pytest
from cameras import NAMES, encoded, raw
from ros_support import Probe, header
from tracker_rig import Rig, is_on, view

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from siam_tracker_ros import Box, Tracker, TrackingOptions
from siam_tracker_ros.drawing import COLOURS
from siam_tracker_ros.following.position import UNKNOWN
from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.ros.messages import to_box
from siam_tracker_ros.sources.encodings import decode

BLACK = np.zeros_like(view(0).image)


@pytest.fixture(scope="module")
def shared():
    with Probe() as probe:
        yield Rig(probe, parameters={"max_targets": 3, "target_hieght": 1.7}).connect().settle()


@pytest.fixture
def rig(shared):
    return shared.lock_on()


def names(answer):
    return {detection.id for detection in answer.detections}


def share_of(colour, message):
    return (np.abs(decode(message)[:, :].astype(int) - colour).max(axis=2) < 12).mean()


def test_each_frame_gives_one_result_with_its_header(rig):
    rig.probe.spin(0.2)
    rig.answers.clear()
    rig.singles.clear()
    answers = [rig.answer(view(index).image) for index in range(1, 20)]
    rig.probe.until(lambda: len(rig.singles) >= 19)
    assert rig.answers == answers
    assert rig.singles == [answer.detections[0] for answer in answers]
    assert all(answer.detections[0].header == answer.header for answer in answers)
    assert is_on(answers[-1], view(19).box)
    assert 0 < rig.singles[-1].results[0].hypothesis.score <= 1


@pytest.mark.parametrize("model", ["cafsn", "ctt"])
def test_the_papers_models_track_in_the_node(model):
    Tracker(model, "cpu")  # the first export can outlast the probe's patience
    with Probe() as probe:
        rig = Rig(probe, parameters={"model": model}).connect().settle().lock_on()
        assert all(is_on(rig.answer(view(index).image), view(index).box) for index in range(2, 12, 2))
        assert rig.status()["model"] == model


def test_the_track_goes_on_through_every_encoding(rig):
    for name in NAMES:
        fields = vars(encoded(view(0).image, name, padding=6, big_endian=True))
        assert is_on(rig.answer(Image(header=rig.tick(), **fields)), view(0).box), name


def test_targets_are_added_restarted_limited_and_dropped_by_id(rig):
    elsewhere = view(0).box._replace(x=60)
    rig.select(view(0).box, "a", label="person")
    rig.select(view(0).box, "b")
    answer = rig.answer_until(lambda answer: names(answer) == {"", "a", "b"}, view(0).image)
    assert [d.results[0].hypothesis.class_id for d in answer.detections] == ["", "person", ""]

    rig.select(view(0).box, "c")
    rig.status(lambda status: "max_targets is 3" in status["last_refusal"])
    rig.select(elsewhere, "b")
    rig.answer_until(lambda a: all(to_box(d).x < 150 for d in a.detections if d.id == "b"), view(0).image)
    rig.probe.publisher(String, "tracker/drop_target").publish(String(data="b"))
    assert rig.answer_until(lambda answer: names(answer) == {"", "a"}, view(0).image)
    assert rig.probe.call(Trigger, "tracker/reset").success
    assert not rig.answer(view(0).image).detections


def test_a_late_box_starts_on_its_own_frame_and_catches_up(rig):
    rig.probe.call(Trigger, "tracker/reset")
    panned = [np.roll(view(0).image, 8 * step, axis=1) for step in range(16)]
    rig.answer(panned[0])
    stamp = rig.clock
    for image in panned[1:]:
        rig.answer(image)
    rig.select(view(0).box, stamp=stamp)
    answer = rig.answer_until(lambda answer: answer.detections, panned[-1])
    assert is_on(answer, view(0).box._replace(x=view(0).box.x + 120))


@pytest.mark.parametrize("topic", ["tracker/debug_image", "tracker/debug_image/compressed", "image"])
def test_two_clicks_select_a_target(rig, topic):
    rig.probe.call(Trigger, "tracker/reset")
    box, clicks = view(0).box, rig.probe.publisher(Point, f"{topic}_mouse_left")
    clicks.publish(Point(x=float(box.x + box.w), y=float(box.y)))
    clicks.publish(Point(x=float(box.x), y=float(box.y + box.h)))
    assert is_on(rig.answer_until(lambda answer: answer.detections, view(0).image), box)


def test_a_covered_lens_is_lost_then_given_up_and_says_so(rig):
    pictures = []
    viewer = rig.probe.node.create_subscription(Image, "tracker/debug_image", pictures.append, 1)

    def shows(state):
        rig.answer_until(lambda _: pictures and share_of(COLOURS[state], pictures[-1]) > 0.002, BLACK)
        return rig.status(lambda status: status["state"] == state)["level"] == DiagnosticStatus.WARN

    assert shows("lost")
    rig.singles.clear()
    assert not any(rig.answer(BLACK).detections for _ in range(30))
    assert not rig.singles
    found = rig.answer_until(lambda answer: answer.detections, view(0).image)
    assert is_on(found, view(0).box)  # so the box did not grow meanwhile

    assert rig.probe.set_parameter("tracker", "give_up_after", 1).successful
    assert shows("gave up")
    assert not rig.answer(view(0).image).detections
    assert rig.probe.set_parameter("tracker", "give_up_after", TrackingOptions().give_up_after).successful
    rig.probe.node.destroy_subscription(viewer)


@pytest.mark.parametrize(("kind", "topic"), [(Image, ""), (CompressedImage, "/compressed")])
def test_the_debug_image_is_the_frame_with_the_overlay(rig, kind, topic):
    pictures = []
    viewer = rig.probe.node.create_subscription(kind, f"tracker/debug_image{topic}", pictures.append, 1)
    rig.answer_until(lambda _: pictures, view(0).image)
    rig.probe.node.destroy_subscription(viewer)
    assert pictures[0].header in [answer.header for answer in rig.answers]
    assert np.median(np.abs(decode(pictures[0])[:, :].astype(int) - view(0).image)) < 6
    assert share_of(COLOURS["tracking"], pictures[0]) > 0.001


def test_the_pose_comes_from_camera_info_then_height_then_depth(rig):
    def pose_once(condition, before=lambda: None):
        def check(answer):
            before()
            return condition(answer.detections[0].results[0].pose)

        detection = rig.answer_until(check, view(0).image).detections[0]
        return detection.results[0].pose.pose.position, to_box(detection)

    pose = rig.answer(view(0).image).detections[0].results[0].pose
    assert (pose.pose.position.z, pose.covariance[0], pose.pose.orientation.w) == (0, UNKNOWN, 1)

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    calibration = CameraInfo(width=640, height=480, k=[500.0, 0.0, 99.5, 0.0, 500.0, 239.5, 0.0, 0.0, 1.0])
    rig.probe.publisher(CameraInfo, "camera_info", latched, wait=False).publish(calibration)
    point, box = pose_once(lambda pose: pose.pose.position.z)
    assert math.hypot(point.x, point.y, point.z) == pytest.approx(1)
    assert point.x / point.z == pytest.approx((box.center[0] - 100) / 500)

    assert rig.probe.set_parameter("tracker", "target_height", 2).successful
    point, box = pose_once(lambda pose: pose.covariance[14] < 100)
    assert point.z == pytest.approx(2 * 500 / box.h, rel=0.01)

    depths, millimetres = rig.probe.publisher(Image, "depth"), np.full((240, 320), 3210, np.uint16)
    millimetres[::3] = 0
    fields = vars(raw(millimetres, "16UC1"))
    pose_once(
        lambda pose: pose.pose.position.z == pytest.approx(3.21),
        lambda: depths.publish(Image(header=header(rig.clock), **fields)),
    )
    for _ in range(6):
        answer = rig.answer(view(0).image)
    assert answer.detections[0].results[0].pose.pose.position.z > 5  # the depth is stale


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        (Box(10, 10, 0, 0), "positive size"),
        (Box(math.nan, 10, 20, 20), "finite"),
        (Box(5000, 10, 20, 20), "off the 640 x 480 image"),
    ],
)
def test_a_bad_box_is_refused_and_the_track_goes_on(rig, box, reason):
    rig.select(box)
    status = rig.status(lambda status: reason in status["last_refusal"])
    assert status["level"] == DiagnosticStatus.WARN
    assert rig.logged(reason) and rig.still_tracks()


@pytest.mark.parametrize("box", [Box(300, 0, 1, 480), Box(-30, -30, 60, 60), Box(0, 0, 640, 480)])
def test_a_thin_cut_or_whole_frame_box_is_tracked(rig, box):
    rig.select(box, "odd")
    rig.answer_until(lambda answer: "odd" in names(answer), view(0).image)
    for index in range(1, 6):
        answer = rig.answer(view(index).image)
    assert all(np.isfinite(to_box(detection)).all() for detection in answer.detections)
    assert overlap(to_box(answer.detections[0]), view(5).box) > 0.4


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"width": 0}, "empty"),
        ({"height": 481}, "too few bytes"),
        ({"encoding": "h264"}, "unknown image encoding"),
    ],
)
def test_a_bad_image_is_refused_and_the_track_goes_on(rig, change, reason):
    rig.camera.publish(Image(header=rig.tick(), **{**vars(encoded(view(0).image, "bgr8")), **change}))
    assert rig.logged(reason)
    assert rig.status(lambda status: reason in status["last_refusal"]) and rig.still_tracks()


def test_diagnostics_tell_rate_latency_device_and_misspelt_parameters(rig):
    def now():
        return rig.probe.node.get_clock().now().nanoseconds * 1e-9

    def fresh(status):
        rig.answer(view(0).image, now() - 0.5)
        return status["latency_ms"] != "unknown"

    status = rig.status(fresh)
    assert float(status["latency_ms"]) > 500 and float(status["processing_ms"]) > 0
    assert (status["state"], status["device"], status["model"]) == ("tracking", "cpu", "cafsn-lite")
    assert float(status["rate_hz"]) > 0 and status["engine"]
    assert "did you mean 'target_height'" in status["unknown_parameters"]
    assert rig.logged("unknown parameter 'target_hieght'")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("lose_below", 1.5, "range"),
        ("lose_below", math.nan, "range"),
        ("lose_below", 1.0, "must not be above"),
        ("lose_below", "low", "must be a number"),
        ("max_targets", 2.5, "must be a whole number"),
        ("device", "cuda", "unconfigured"),
        ("loose_below", 0.1, "undeclared"),
    ],
)
def test_a_bad_parameter_is_refused(shared, name, value, reason):
    result = shared.probe.set_parameter("tracker", name, value)
    assert not result.successful and reason in result.reason


def test_parameters_have_descriptions_and_ranges(shared):
    asked = ["lose_below", "max_targets"]
    real, whole = shared.probe.call(
        DescribeParameters, "tracker/describe_parameters", names=asked
    ).descriptors
    assert real.description and whole.description
    assert (real.floating_point_range[0].to_value, whole.integer_range[0].to_value) == (1.0, 64)
