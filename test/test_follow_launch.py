"""follow.launch.py under the real `ros2 launch`, where that is installed."""

import shutil
import signal
import subprocess

import pytest
from ros_support import PATIENCE, ROOT, Probe, header

pytest.importorskip("launch_ros", reason="needs launch_ros, which the ROS wheels lack")

from geometry_msgs.msg import Twist
from rcl_interfaces.srv import GetParameters
from std_srvs.srv import SetBool
from tracker_rig import view
from vision_msgs.msg import Detection2D

from siam_tracker_ros.ros.messages import to_detection


def test_a_camera_drives_a_ground_robot_until_ctrl_c(tmp_path):
    with Probe() as probe, open(tmp_path / "log", "w") as log:
        arguments = {
            "namespace": probe.namespace,
            "image_topic": "front/image",
            "model": "cafsn-lite",
            "vehicle": "ground_robot",
            "params_file": ROOT / "config/follower.yaml",
            "distance": 5,
        }
        command = [shutil.which("ros2"), "launch", "siam_tracker_ros", "follow.launch.py"]
        launch = subprocess.Popen(command + [f"{k}:={v}" for k, v in arguments.items()], stdout=log)
        try:
            front = {"image": "front/image", "camera_info": "front/camera_info"}
            probe.start(
                "camera_node", parameters={"playing": False, "rate": 10, "look_alikes": 0}, remap=front
            )
            twists = probe.listen(Twist, "cmd_vel")
            probe.publisher(Detection2D, "tracker/init_box").publish(to_detection(view(0).box, header(0)))
            names = ["distance", "min_distance", "max_speed", "camera_tilt"]
            values = probe.call(GetParameters, "follower/get_parameters", names=names).values
            assert [value.double_value for value in values] == [5, 4, 0.8, 10]
            assert probe.set_parameter("follower", "max_age", 2.0).successful
            assert probe.call(SetBool, "follower/enable", data=True).success
            probe.until(lambda: twists and twists[-1].linear.x > 0.1)
        finally:
            launch.send_signal(signal.SIGINT)
            launch.wait(PATIENCE)
        probe.spin(0.5)
        assert twists[-1] == Twist()
    text = (tmp_path / "log").read_text()
    assert text.count("finished cleanly") == 2
    assert "unknown parameter" not in text
