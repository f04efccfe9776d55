"""What every test shares: a private ROS domain, real footage and seeded property tests."""

import importlib
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from siam_tracker_ros.ros.isolation import isolate

DATA = os.environ.get("SIAM_TRACKER_TEST_DATA")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    isolate()
    if DATA and not Path(DATA, "sequences").is_dir():
        raise pytest.UsageError(f"SIAM_TRACKER_TEST_DATA={DATA} has no sequences/ folder")
    if os.environ.get("CI") == "true":  # Here what needs ROS, the toolkits or footage may not skip.
        needed = ["rclpy", "vision_msgs.msg"]
        if "ROS_DISTRO" not in os.environ and sys.version_info >= (3, 11):  # As in tools/env/toolkits.txt.
            needed += ["got10k.experiments", "vot.analysis.supervised"]
        for name in needed:
            importlib.import_module(name)
        if not DATA:
            raise pytest.UsageError("CI needs real footage: set SIAM_TRACKER_TEST_DATA")


@pytest.fixture(scope="session")
def data_dir():
    """The folder with sequences/, train/ and annotation_formats/."""
    if not DATA:
        pytest.skip("needs real footage: set SIAM_TRACKER_TEST_DATA")
    return Path(DATA).resolve()
