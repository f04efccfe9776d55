"""How the tracker node starts, is managed and ends."""

import signal
import subprocess
import sys

import pytest
from ros_support import PATIENCE, ROOT, Probe
from tracker_rig import Rig, view

from siam_tracker_ros.catalog import weights_path

SHIPPED_CONFIG = ROOT / "config/tracker.yaml"


@pytest.fixture
def probe():
    with Probe() as probe:
        yield probe


@pytest.mark.parametrize(
    ("number", "arguments"),
    [(signal.SIGINT, []), (signal.SIGTERM, ["--params-file", SHIPPED_CONFIG])],
    ids=["SIGINT without parameters", "SIGTERM with the shipped file"],
)
def test_it_starts_by_itself_and_exits_cleanly(probe, number, arguments):
    node = probe.start("tracker_node", arguments=arguments)
    assert probe.state("tracker") == "active"
    node.process.send_signal(number)
    assert node.stop(number) == 0  # the second one, as under `ros2 launch`
    assert "ready" in node.log
    assert not any(word in node.log for word in ("Traceback", "ERROR", "unknown parameter"))


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"weights": "missing.safetensors"}, "missing.safetensors"),
        ({"weights": "{tmp}/cut.safetensors"}, "cut.safetensors"),
        ({"model": "cafsn-light"}, "unknown model"),
        ({"device": "cuda:63"}, "absent"),
        ({"lose_below": 7}, "lose_below must be between"),
        ({"image_transport": "theora"}, "raw or compressed"),
    ],
)
def test_a_bad_start_ends_with_its_reason(probe, tmp_path, parameters, reason):
    (tmp_path / "cut.safetensors").write_bytes(weights_path("cafsn-lite").read_bytes()[:-1000])
    node = probe.start(
        "tracker_node", parameters={k: str(v).format(tmp=tmp_path) for k, v in parameters.items()}
    )
    assert node.process.wait(PATIENCE) == 1
    assert reason in node.log and "Traceback" not in node.log and "ready" not in node.log


def test_a_malformed_parameter_file_ends_with_its_reason(probe, tmp_path):
    (tmp_path / "mine.yaml").write_text("tracker:\n  max_targets: 2\n")
    node = probe.start("tracker_node", arguments=["--params-file", tmp_path / "mine.yaml"])
    assert node.process.wait(PATIENCE) == 1
    assert "ros__parameters" in node.log and "Traceback" not in node.log


def test_a_manager_takes_it_through_its_states(probe):
    rig = Rig(probe, parameters={"autostart": False, "device": "cuda:63"})
    assert probe.state("tracker") == "unconfigured"
    assert not probe.transition("tracker", "activate")
    assert not probe.transition("tracker", "configure")
    assert probe.set_parameter("tracker", "device", "cpu").successful
    assert probe.transition("tracker", "configure") and probe.transition("tracker", "activate")
    assert rig.connect().settle().lock_on().still_tracks()

    assert probe.transition("tracker", "deactivate")
    probe.until(lambda: not rig.camera.get_subscription_count())
    rig.status(lambda status: status["state"] == "inactive")
    assert probe.transition("tracker", "activate")
    assert not rig.connect().settle().answer(view(0).image).detections
    assert probe.transition("tracker", "active_shutdown") and probe.state("tracker") == "finalized"
    assert rig.node.stop() == 0


def test_the_shipped_parameters_are_the_defaults():
    written = subprocess.check_output([sys.executable, "tools/write_tracker_config.py"], cwd=ROOT, text=True)
    assert SHIPPED_CONFIG.read_text() == written, "run tools/write_tracker_config.py > config/tracker.yaml"
