#!/usr/bin/env python3
"""Install the run-time dependencies into this Python, and keep its torch, OpenCV and NumPy working.

pip does not see apt's OpenCV, so it would add a second one, and with it a NumPy that apt's modules cannot
load. Arguments are passed on to `pip install`.
"""

import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path


def requirements() -> list[str]:
    lines = (Path(__file__).parents[1] / "requirements.txt").read_text().splitlines()
    wanted = [line for line in lines if not line.startswith("#")]
    if find_spec("cv2"):
        wanted = [line for line in wanted if not line.startswith("opencv")]
    if find_spec("torch"):
        # With the version held, a torch that is too old is an error from pip and stays in place.
        wanted.append(f"torch=={version('torch')}")
    if find_spec("numpy"):
        wanted.append(f"numpy=={version('numpy').split('.')[0]}.*")
    return wanted


if __name__ == "__main__":
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", *requirements(), *sys.argv[1:]]))
