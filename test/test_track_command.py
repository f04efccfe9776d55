"""`siam-tracker track` and `convert`, as a user runs them."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from bag_support import on_square, record, record_ros1, square, write_video

from siam_tracker_ros import TrackingOptions
from siam_tracker_ros.cli.main import COMMANDS, main
from siam_tracker_ros.cli.options import tracking_options
from siam_tracker_ros.errors import InputError
from siam_tracker_ros.sources.bag import Bag
from siam_tracker_ros.sources.bag_detections import read_detections
from siam_tracker_ros.sources.boxes import read_boxes
from siam_tracker_ros.sources.footage import open_footage

BOX = "--box=10,30,32,32"
LITE = ["--model=cafsn-lite", "--threads=1", "--set=long_term=false"]


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    """clip/ in the working folder is a sequence whose target is not labelled on the first two frames."""
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip" / "video.mp4")
    rows = ["NaN,NaN,NaN,NaN"] * 2 + [",".join(map(str, square(index))) for index in range(2, 12)]
    (tmp_path / "clip" / "groundtruth_rect.txt").write_text("\n".join(rows))


def track(capsys, *arguments):
    """The frames that have a row. Each row's box must be on the target."""
    capsys.readouterr()
    assert main(["track", *map(str, arguments), *LITE]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    for row in rows:
        assert on_square([float(row[name]) for name in "xywh"], int(row["frame"]))
    return [int(row["frame"]) for row in rows]


def test_each_source_of_the_first_box(tmp_path, capsys):
    assert track(capsys, "clip/video.mp4", BOX) == list(range(12))
    assert track(capsys, "clip/video.mp4", "--box=18,34,32,32", "--start=4") == list(range(4, 12))
    assert track(capsys, "clip/video.mp4", "--truth=clip/groundtruth_rect.txt") == list(range(2, 12))
    assert track(capsys, "clip") == list(range(2, 12))
    assert track(capsys, record_ros1(tmp_path / "flight.bag")) == list(range(2, 12))


def test_malformed_frame_costs_only_itself(tmp_path, capsys, caplog):
    bag = record(tmp_path / "bag", edit=lambda index, data: data[:100] if index == 3 else data)
    assert track(capsys, bag, BOX) == [0, 1, 2, *range(4, 12)]
    assert "frame 3" in caplog.text


def test_outputs_agree_and_repeat(tmp_path):
    command = ["track", str(record(tmp_path / "flight")), BOX, *LITE]
    command += ["--csv=flight.csv", "--video=out/seen.mp4", "--bag=out/bag"]
    assert main(command) == 0
    first = (tmp_path / "flight.csv").read_text()
    rows, bag = read_boxes(tmp_path / "flight.csv"), Bag(tmp_path / "out/bag")
    np.testing.assert_allclose(rows.stamps, open_footage("flight").stamps(), rtol=0, atol=1e-6)
    for topic in ("/tracker/detection", "/tracker/detections"):
        recorded = read_detections(bag, topic)
        np.testing.assert_allclose([each.detections[0].box for each in recorded], rows.boxes, atol=0.006)
        assert [each.stamp for each in recorded] == list(open_footage("flight").stamps())
    assert open_footage("out/bag").count == len(open_footage("out/seen.mp4").stamps()) == 12
    assert main([*command, "--overwrite"]) == 0
    assert (tmp_path / "flight.csv").read_text() == first


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["track", "clip/video.mp4"], "no first box"),
        (["track", "clip", "--csv=kept.txt"], "already exists"),
        (["track", "clip", "--video=kept.txt"], "already exists"),
        (["track", "clip", "--bag=kept.txt"], "already exists"),
        (["track", "clip", "--csv=a.mp4", "--video=a.mp4"], "another output"),
        (["track", "clip", "--video=clip/video.mp4", "--overwrite"], "an input"),
        (["track", "clip", "--csv=clip/groundtruth_rect.txt", "--overwrite"], "an input"),
        (["track", "clip", "--box=900,900,9,9", "--csv=kept.txt", "--overwrite", *LITE], "box"),
        (["track", "clip", "--video=a.txt", "--csv=kept.txt", "--overwrite", *LITE], "cannot write"),
        (["track", "clip", BOX, "--start=12", *LITE], "ends before frame 12"),
        (["track", "clip/video.mp4", "--truth=kept.txt"], "1 rows"),
        (["track", "clip/video.mp4", "--truth=absent"], "absent does not exist"),
        (["convert", "clip", "kept.txt"], "already exists"),
        (["convert", "clip", ".", "--overwrite"], "an input"),
        (["convert", "clip", "new.bag"], "not a name for a rosbag2"),
        (["convert", "clip/video.mp4", "new", BOX, "--truth=kept.txt"], "1 rows"),
    ],
)
def test_refusal_names_its_cause_and_changes_nothing(tmp_path, capsys, arguments, reason):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "kept.txt").write_text("1,2,30,40")
    before = files()
    assert main(arguments) == 1
    assert reason in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize("options", [[], ["--storage=sqlite3", "--compression=png"]])
def test_convert_keeps_pixels_truth_and_first_box(tmp_path, capsys, options):
    assert main(["convert", "clip", "bag", *options]) == 0
    bag = open_footage("bag")
    for ours, original in zip(bag, open_footage("clip/video.mp4"), strict=True):
        np.testing.assert_array_equal(ours.frame[:, :], original.frame)
        assert ours.stamp == pytest.approx(original.stamp + 1)
    truth = read_detections(bag.bag, "/ground_truth")
    assert [[each.box for each in row.detections] for row in truth] == [[], []] + [
        [square(index)] for index in range(2, 12)
    ]
    assert bag.recorded_start() == (2, square(2))
    assert track(capsys, "bag", "--truth=/ground_truth") == list(range(2, 12))


def test_set_option():
    assert tracking_options(["long_term = False"]) == TrackingOptions(long_term=False)
    for text, reason in (("longterm=0", "long_term"), ("long_term=maybe", "true or false")):
        with pytest.raises(InputError, match=reason):
            tracking_options([text])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"siam-tracker {command}" in capsys.readouterr().out


def test_tracking_a_video_needs_no_ros_and_no_torch(capsys):
    track(capsys, "clip")  # Fills the engine cache.
    script = (
        f"import sys; from siam_tracker_ros.cli.main import main; main(['track', 'clip', *{LITE}]);"
        "sys.exit(', '.join({'rclpy', 'rosbags', 'torch'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            script,
        ],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
