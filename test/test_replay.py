"""Bags through the live node, and that a sequence scores the same in every form."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from bag_support import (
    EPOCH,
    LATENCY,
    STEP,
    header,
    image_message,
    on_square,
    record,
    record_ros1,
    square,
    write_video,
)
from ros_support import PATIENCE, Probe

from siam_tracker_ros.cli.main import main
from siam_tracker_ros.geometry import Box, overlap
from siam_tracker_ros.ros.messages import seconds, to_box
from siam_tracker_ros.sources.bag import ros2_types, stamp_ns
from siam_tracker_ros.sources.bag_detections import Detection
from siam_tracker_ros.sources.bag_writer import BagWriter
from siam_tracker_ros.sources.boxes import read_boxes

Clock = pytest.importorskip("rosgraph_msgs.msg").Clock
Detection2DArray = pytest.importorskip("vision_msgs.msg").Detection2DArray


def replay(bag, frames, long_term=False, **parameters):
    """The tracker's answers to the bag, and the times on /clock."""
    with Probe() as probe:
        tracker = {"model": "cafsn-lite", "threads": 1, "use_sim_time": True, "long_term": long_term}
        remap = {name: f"replay/{name}" for name in ("image", "camera_info", "depth")}
        probe.start("tracker_node", parameters=tracker, remap=remap)
        answers = probe.listen(Detection2DArray, "tracker/detections", qos=1000)
        clock = probe.listen(Clock, "/clock", qos=1000, wait=False)
        # A short bag can be over before discovery is, so the tracker rests until the clock is heard.
        assert probe.transition("tracker", "deactivate")
        player = probe.start("bag_player", parameters={"bag": bag, **parameters})
        probe.until(lambda: clock)
        assert probe.transition("tracker", "activate")
        probe.until(lambda: player.process.poll() is not None, 3 * PATIENCE)
        assert player.process.returncode == 0
        probe.until(lambda: len(answers) >= frames)
    return answers, [seconds(message.clock) for message in clock]


def test_same_score_as_video_mcap_sqlite_and_live(tmp_path, data_dir):
    def evaluate(*arguments):
        report = tmp_path / "report.json"
        options = ["--json", report, "--overwrite", "--model=cafsn-lite", "--threads=1"]
        assert main(["eval", *map(str, (*arguments, *options))]) == 0
        return json.loads(report.read_text())["success_auc"]

    sequence = data_dir / "sequences" / "dtb70_MountainBike6"
    truth = sequence / "groundtruth_rect.txt"
    scores = [evaluate(sequence / "video.mp4", "--truth", truth)]
    for storage in ("mcap", "sqlite3"):
        assert main(["convert", str(sequence), str(tmp_path / storage), "--storage", storage]) == 0
        scores.append(evaluate(tmp_path / storage, "--truth=/ground_truth"))

    boxes = read_boxes(truth).boxes
    answers, _ = replay(tmp_path / "mcap", len(boxes), long_term=True, rate=0.0)
    live = [np.array(to_box(each.detections[0])) if each.detections else np.zeros(4) for each in answers]
    scores.append((overlap(live, boxes)[:, None] > np.linspace(0, 1, 21)).mean())
    for storage in ("mcap", "sqlite3"):
        shutil.rmtree(tmp_path / storage)
    assert min(scores) > 0.2
    assert max(scores) - min(scores) <= 0.01, scores


def assert_on_target(answers, frames, first=0):
    assert [stamp_ns(answer) for answer in answers] == [EPOCH + index * STEP for index in frames]
    for index, answer in zip(frames, answers, strict=True):
        assert answer.header.frame_id == "optical"
        assert len(answer.detections) == (index >= first)
        assert index < first or on_square(to_box(answer.detections[0]), index)


def test_ros1_bag_plays_on_its_own_time(tmp_path):
    answers, clock = replay(record_ros1(tmp_path / "flight.bag"), 12, rate=4.0)
    assert_on_target(answers, range(12), first=2)
    assert clock == sorted(clock)
    assert EPOCH / 1e9 <= clock[0] < clock[-1] <= (EPOCH + 12 * STEP + LATENCY) / 1e9


def test_given_box_and_a_malformed_frame(tmp_path):
    bag = record(tmp_path / "bag", edit=lambda index, data: data[:100] if index == 3 else data)
    answers, _ = replay(bag, 11, rate=0.0, box="10,30,32,32")
    assert_on_target(answers, [0, 1, 2, *range(4, 12)])


def test_calibration_and_depth_reach_the_tracker(tmp_path):
    types, box = ros2_types().types, Box(*square(0))
    k, none = np.array([100.0, 0, 80, 0, 100, 60, 0, 0, 1]), np.zeros(0)
    whole = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    metres = np.full((120, 160), 4, np.float32).view(np.uint8).ravel()
    with BagWriter(tmp_path / "bag") as bag:
        bag.detection("/tracker/init_box", Detection("car", box), EPOCH)
        for index in range(6):
            stamp, time = header(types, index), EPOCH + index * STEP
            info = stamp, 120, 160, "plumb_bob", none, k, np.eye(3).ravel(), np.zeros(12), 0, 0, whole
            bag.write("/cam/camera_info", types["sensor_msgs/msg/CameraInfo"](*info), time)
            bag.write(
                "/depth", types["sensor_msgs/msg/Image"](stamp, 120, 160, "32FC1", 0, 640, metres), time
            )
            bag.write("/cam/image", image_message(types, index), time + LATENCY)
    answers, _ = replay(tmp_path / "bag", 6, image_topic="/cam/image", depth_topic="/depth")
    (last,) = answers[-1].detections
    assert last.id == "car"
    assert last.results[0].pose.pose.position.z == pytest.approx(4)


def test_player_refuses_an_ambiguous_bag(tmp_path):
    with Probe() as probe:
        player = probe.start("bag_player", parameters={"bag": record(tmp_path / "a", topics=("/l", "/r"))})
        assert player.process.wait(PATIENCE) == 1
        assert "/l, /r" in player.log


def test_replay_launch_plays_compressed_images_and_ends(tmp_path):
    pytest.importorskip("ros2launch", reason="the ROS wheels have no `ros2 launch`")
    video, bag = write_video(tmp_path / "clip.mp4"), tmp_path / "my bag"
    assert main(["convert", str(video), str(bag), "--box=10,30,32,32", "--compression=jpeg"]) == 0
    command = ["ros2", "launch", "siam_tracker_ros", "replay.launch.py", f"bag:={bag}"]
    command += ["rate:=2", "model:=cafsn-lite", "namespace:=drone"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert "played 12 frames: 12 answered" in done.stdout, done.stdout + done.stderr
    assert ", 0 with a target" not in done.stdout
    assert "process has died" not in done.stdout
