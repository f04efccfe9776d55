"""The package as users install it, and the messages that `make setup` generates."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bag_support import write_video

from siam_tracker_ros.sources.bag import ros2_types

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
HASHES = {  # Of vision_msgs 4.1.1.
    "Detection2D": "RIHS01_0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea",
    "Detection2DArray": "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
}


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", HASHES)
def test_bags_carry_the_real_vision_msgs(name):
    assert ros2_types().hash_rihs01(f"vision_msgs/msg/{name}") == HASHES[name]


@pytest.mark.skipif("ROS_DISTRO" in os.environ, reason="a sourced ROS 2 has its own vision_msgs")
@pytest.mark.parametrize("name", HASHES)
def test_generated_messages_are_the_real_vision_msgs(name):
    pytest.importorskip("vision_msgs")
    description = json.loads(Path(sys.prefix, f"share/vision_msgs/msg/{name}.json").read_text())
    assert {"type_name": f"vision_msgs/msg/{name}", "hash_string": HASHES[name]} in description["type_hashes"]


def from_wheel(source, prefix):
    call(*PIP, "wheel", *OFFLINE, "--wheel-dir", prefix.parent, source)
    call(*PIP, "install", *OFFLINE, "--ignore-installed", "--prefix", prefix, *prefix.parent.glob("*.whl"))


def from_git(source, prefix):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    git += ["-c", "core.compression=0", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Add all"]):
        call(*git, *step)
    call(*PIP, "install", *OFFLINE, "--ignore-installed", "--prefix", prefix, f"git+{source.as_uri()}")


def with_colcon(source, prefix):
    pytest.importorskip("colcon_ros")
    colcon = [sys.executable, "-m", "colcon", "build", "--merge-install"]
    call(*colcon, "--base-paths", source, "--install-base", prefix, cwd=prefix.parent)


@pytest.mark.parametrize("install", [from_wheel, from_git, with_colcon])
def test_installed_package_tracks_without_the_checkout(tmp_path, install):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    for folder in ("siam_tracker_ros", "launch", "config", "models", "resource"):
        shutil.copytree(ROOT / folder, source / folder, True, shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, source)
    files = [file.relative_to(source) for file in source.glob("*/**/*.*")]
    install(source, prefix)
    shutil.rmtree(source)

    (package,) = prefix.glob("lib/*/*-packages/siam_tracker_ros")
    for file in files:
        place = package.parent if file.parts[0] == package.name else prefix / "share" / package.name
        assert (place / file).is_file()
    assert (prefix / "share/ament_index/resource_index/packages/siam_tracker_ros").is_file()
    for node in ("tracker_node", "follower_node", "bag_player"):
        assert all(os.access(prefix / place / node, os.X_OK) for place in ("bin", "lib/siam_tracker_ros"))

    path = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": path, "HF_HUB_OFFLINE": "1"}}
    script = "from siam_tracker_ros.catalog import weights_path; print(weights_path('cafsn-lite'))"
    assert call(sys.executable, "-c", script, **outside).startswith(str(prefix))
    program, video = prefix / "lib/siam_tracker_ros/siam-tracker", write_video(tmp_path / "clip.mp4")
    rows = call(program, "track", video, "--box=10,30,32,32", "--model=cafsn-lite", **outside).splitlines()
    assert len(rows) == 13


def test_setup_names_a_missing_tool(tmp_path):
    for tool in ("bash", "dirname", "uname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    env = {"PATH": str(tmp_path), "PYTHON": sys.executable}
    done = subprocess.run([ROOT / "tools/env/setup.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "sudo apt install cmake" in done.stderr or os.uname().machine != "x86_64"
