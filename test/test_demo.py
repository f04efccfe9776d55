"""The demo, as `make demo` runs it."""

import re
import subprocess
import sys

import pytest
from ros_support import ROOT

from siam_tracker_ros.simulation import Scene, SceneOptions
from siam_tracker_ros.sources.footage import open_footage
from siam_tracker_ros.sources.video import VideoWriter


def demo(*arguments):
    command = [
        sys.executable,
        "-m",
        "siam_tracker_ros.ros.demo",
        "--model",
        "cafsn-lite",
        *map(str, arguments),
    ]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=180)


def success_auc(run):
    assert run.returncode == 0, run.stderr
    return float(re.search(r"success AUC ([\d.]+)", run.stdout)[1])


@pytest.fixture
def clip(tmp_path):
    scene, path = Scene(SceneOptions(look_alikes=0)), tmp_path / "a: clip.mp4"
    views = [scene.view(index / 15) for index in range(30)]
    with VideoWriter(path, 15) as video:
        for view in views:
            video.write(view.image)
    (tmp_path / "groundtruth_rect.txt").write_text("\n".join(",".join(map(str, v.box)) for v in views))
    return path


def test_it_flies_the_simulated_scene_and_saves_a_video(tmp_path):
    run = demo("--follow", "--seconds", 3, "--output", tmp_path / "out.mp4")
    assert success_auc(run) > 0.4
    assert "target in view 100%" in run.stdout
    assert open_footage(tmp_path / "out.mp4").count > 5


def test_it_plays_a_video_and_scores_it(clip, tmp_path):
    assert (
        success_auc(demo("--input", clip, "--box", "304,205,33,83", "--output", tmp_path / "out.mp4")) > 0.4
    )


def test_bad_input_ends_it_with_the_reason(clip, tmp_path):
    (tmp_path / "groundtruth_rect.txt").unlink()
    for arguments, reason in (
        (["--input", tmp_path / "none.mp4"], "does not exist"),
        (["--input", clip], "BOX=x,y,w,h"),
        (["--box", "5000,5000,10,10"], "did not take the box"),
        (["--output", clip], "already exists"),
    ):
        run = demo(*arguments)
        assert run.returncode == 1
        assert reason in run.stderr
        assert "Traceback" not in run.stderr
