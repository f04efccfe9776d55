"""What cameras, clocks, subscribers and engines do to the tracker node in the field."""

import os
import signal
import struct

import cv2
import numpy as np
import pytest
from ros_support import Probe, header
from tracker_rig import Rig, is_on, view

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from siam_tracker_ros.evaluation.metrics import curves
from siam_tracker_ros.geometry import Box
from siam_tracker_ros.ros import large_images
from siam_tracker_ros.ros.health import DropCounter
from siam_tracker_ros.ros.messages import to_box, to_compressed, to_image
from siam_tracker_ros.sources.footage import open_footage

FAILING_ENGINE = """
from siam_tracker_ros.engines.cpu import CpuEngine
from siam_tracker_ros.ros.tracker_node import main

def locate(self, crop, *rest, real=CpuEngine.locate):
    if "warm" not in vars(self):
        self.warm = print("first run of the network", flush=True)
    if crop[len(crop) // 2, len(crop) // 2].tolist() == [1, 2, 3]:
        raise RuntimeError("the device fell off the bus")
    return real(self, crop, *rest)

CpuEngine.locate = locate
main()
"""
VIEWER = """
import rclpy, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("viewer")
node.create_subscription(sensor_msgs.msg.Image, "tracker/debug_image", lambda _: print("seen"), 50)
rclpy.spin(node)
"""


@pytest.fixture(scope="module")
def shared():
    """Its engine fails on one colour, and is the real one otherwise."""
    with Probe() as probe:
        yield Rig(probe, ["-c", FAILING_ENGINE]).connect().settle()


@pytest.fixture
def rig(shared):
    return shared.lock_on()


def test_real_footage_frame_by_frame(shared, data_dir):
    folder = data_dir / "sequences/uav123-10fps_car10"
    truth, boxes = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=","), []
    shared.select(Box(*truth[0]), "car", stamp=shared.clock + 1)
    shared.status(lambda status: status.get("target 'car'") == "waiting")
    shared.clock += 1
    for shot in open_footage(folder / "video.mp4"):
        found = [to_box(d) for d in shared.answer(shot.frame[:, :]).detections if d.id == "car"]
        boxes.append(found[0] if found else Box(0, 0, 0, 0))
    assert curves(np.array(boxes), truth)[0].mean() >= 0.65


def test_the_network_has_run_before_the_node_is_ready(shared):
    assert shared.node.log.index("first run of the network") < shared.node.log.index("ready:")


def without_target(shown):
    """The same view, with the ground beside the target in its place."""
    (x, y, w, h), image = map(round, shown.box), shown.image.copy()
    image[y - 8 : y + h + 8, x - 8 : x + w + 8] = image[y - 8 : y + h + 8, x + 2 * w - 8 : x + 3 * w + 8]
    return image


def test_a_target_that_leaves_is_lost_and_is_found_across_the_frame(rig):
    empty, box = without_target(view(0)), view(0).box
    answers = [rig.answer(empty) for _ in range(30)]
    assert not any(answer.detections for answer in answers[5:])
    answers = [rig.answer(np.roll(view(0).image, -260, axis=1)) for _ in range(25)]
    assert is_on(answers[-1], box._replace(x=box.x - 260))


def test_another_object_is_not_taken_for_the_lost_target(rig):
    other = without_target(view(0))
    rig.answer_until(lambda answer: not answer.detections, other)
    for centre in (tuple(map(round, view(0).box.center)), (100, 350)):
        cv2.circle(other, centre, 24, (255, 255, 255), cv2.FILLED)
        cv2.circle(other, centre, 10, (200, 40, 0), cv2.FILLED)
    assert not any(rig.answer(other).detections for _ in range(40))


def test_a_node_that_falls_behind_takes_the_newest_frame_and_counts_the_rest(rig):
    small = view(0, 160, 120).image
    rig.answer(small)
    before = int(rig.status()["dropped_frames"])
    rig.answers.clear()
    rig.node.process.send_signal(signal.SIGSTOP)
    for _ in range(50):
        newest = rig.tick()
        rig.camera.publish(to_image(small, newest))
    rig.node.process.send_signal(signal.SIGCONT)
    rig.probe.until(lambda: rig.answers and rig.answers[-1].header == newest)
    assert len(rig.answers) < 25
    assert int(rig.status()["dropped_frames"]) - before == pytest.approx(50 - len(rig.answers), abs=1)


@pytest.mark.parametrize("numbered", [True, False])
def test_dropped_frames_are_counted_by_number_or_by_stamp(numbered):
    counter = DropCounter()
    for index in [1, 2, 3, 4, 7, 8, 10, 1, 2, 3]:  # the camera starts again at the end
        counter.add(index if numbered else None, 50 + index / 30)
    assert counter.count == 3


@pytest.mark.parametrize("qos", [qos_profile_sensor_data, 10], ids=["best effort", "reliable again"])
def test_a_camera_restarts_with_another_qos(rig, qos):
    rig.connect(qos=qos)
    rig.settle(lambda head: to_image(view(0, 320, 240).image, head))
    assert is_on(rig.answers[-1], view(0, 320, 240).box)
    rig.connect().settle()


def test_a_camera_changes_resolution(rig):
    assert is_on(rig.answer(view(1, 1280, 960).image), view(1, 1280, 960).box)
    assert rig.still_tracks()


@pytest.mark.parametrize(
    "stamps",
    [[0] * 8, [7] * 8, [50, 50.03, 50.06, 3, 3.03, 3.06, 0, 3.1]],
    ids=["zero", "repeated", "bag loops"],
)
def test_odd_stamps_are_answered(rig, stamps):
    for index, stamp in enumerate(stamps):
        assert is_on(rig.answer(view(index).image, stamp), view(index).box)


def test_a_subscriber_that_stalls_holds_nothing_up(rig):
    viewer = rig.probe.start(["-u", "-c", VIEWER])
    rig.answer_until(lambda _: "seen" in viewer.log, view(0).image)
    viewer.process.send_signal(signal.SIGSTOP)
    assert all(is_on(rig.answer(view(0).image), view(0).box) for _ in range(100))
    viewer.process.send_signal(signal.SIGCONT)
    viewer.stop()


def test_an_engine_error_costs_one_frame(rig):
    assert not rig.answer(np.full_like(view(0).image, (1, 2, 3))).detections
    status = rig.status(lambda status: "fell off the bus" in status["last_error"])
    assert status["level"] == DiagnosticStatus.ERROR
    assert rig.logged("tracking failed: RuntimeError") and rig.still_tracks()


def test_a_late_compressed_camera_on_a_remapped_topic():
    with Probe() as probe:
        rig = Rig(probe, parameters={"image_transport": "compressed"}, remap={"image": "cam/image_raw"})
        probe.publisher(Image, "other/image_raw", wait=False)
        rig.select(view(0).box)
        rig.logged(f"no image on {probe.namespace}/cam/image_raw/compressed")
        assert rig.status(lambda status: f"{probe.namespace}/other/image_raw (Image)" in status["message"])

        rig.connect("cam/image_raw/compressed", compressed=True)
        rig.settle(lambda head: to_compressed(view(0).image, head))
        assert is_on(rig.answers[-1], view(0).box)

        enormous, cut = (to_compressed(view(0).image, header(1)) for _ in range(2))
        struct.pack_into(">HH", enormous.data, bytes(enormous.data).index(b"\xff\xc0") + 5, 60000, 60000)
        cut.data = cut.data[: len(cut.data) // 2]
        for message, reason in ((enormous, "past the limit"), (cut, "cut short")):
            rig.camera.publish(message)
            rig.logged(reason)
        assert is_on(rig.answer(to_compressed(view(1).image, rig.tick())), view(1).box)


def test_large_debug_images_reach_a_best_effort_viewer(rig):
    pictures, large = [], view(0, 1280, 960).image
    viewer = rig.probe.node.create_subscription(
        Image, "tracker/debug_image", pictures.append, qos_profile_sensor_data
    )
    rig.answer_until(lambda _: pictures and pictures[-1].width == 1280, large)
    for _ in range(10):
        answer = rig.answer(large)
        rig.probe.until(lambda: pictures[-1].header == answer.header)  # noqa: B023
    rig.probe.node.destroy_subscription(viewer)
    assert len(pictures) > 10


@pytest.mark.parametrize("name", [*large_images.PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"])
def test_a_users_own_dds_settings_are_kept(name, monkeypatch):
    monkeypatch.setattr(os, "environ", {name: "mine"})
    large_images.prepare()
    assert os.environ == {name: "mine"}
