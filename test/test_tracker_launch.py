"""tracker.launch.py under the real `ros2 launch`, where that is installed."""

import shutil
import signal
import subprocess

import pytest
from ros_support import PATIENCE, Probe

pytest.importorskip("launch_ros", reason="needs launch_ros, which the ROS wheels lack")

from rcl_interfaces.srv import GetParameters

LAUNCH = [shutil.which("ros2"), "launch", "siam_tracker_ros", "tracker.launch.py"]


def test_arguments_win_over_the_file_and_name_the_topics(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("/**:\n  ros__parameters: {model: cafsn-lite, device: 'cuda:63', max_targets: 2}\n")
    with Probe() as probe, open(tmp_path / "log", "w") as log:
        arguments = [
            f"namespace:={probe.namespace}",
            f"params_file:={mine}",
            "device:=cpu",
            "use_sim_time:=true",
        ]
        launch = subprocess.Popen([*LAUNCH, *arguments, "image_topic:=/cam/raw/compressed"], stdout=log)
        try:
            assert probe.state("tracker") == "active"
            names = ["device", "max_targets", "use_sim_time"]
            device, limit, simulated = probe.call(GetParameters, "tracker/get_parameters", names=names).values
            assert (device.string_value, limit.integer_value, simulated.bool_value) == ("cpu", 2, True)
            probe.until(
                lambda: all(map(probe.node.count_subscribers, ["/cam/raw/compressed", "/cam/camera_info"]))
            )
        finally:
            launch.send_signal(signal.SIGINT)
            launch.wait(PATIENCE)
    assert "finished cleanly" in (tmp_path / "log").read_text()


def test_a_missing_params_file_stops_the_launch():
    run = subprocess.run(
        [*LAUNCH, "params_file:=nope.yaml"], capture_output=True, text=True, timeout=PATIENCE
    )
    assert run.returncode and "nope.yaml does not exist" in run.stdout + run.stderr
