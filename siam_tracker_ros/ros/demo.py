"""Runs a camera and the tracker as ROS 2 nodes, prints how it went, and saves an annotated video."""

from __future__ import annotations

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import rclpy
import yaml
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from tqdm import tqdm
from vision_msgs.msg import Detection2D

from ..catalog import DEFAULT_MODEL, MODELS
from ..errors import InputError
from ..geometry import Box
from ..simulation import SceneOptions
from ..simulation.scene import TARGET_HEIGHT
from ..sources.box_text import box_from_text
from ..sources.boxes import read_boxes
from ..sources.footage import open_footage, read_image
from ..sources.video import VideoWriter
from .camera_node import SourceSettings
from .demo_record import Record
from .isolation import isolate
from .messages import to_box, to_detection

_REMAPS = {"camera": "cmd_vel:=follower/cmd_vel", "follower": "detections:=tracker/detections"}


class Demo:
    """The operator: starts the nodes as processes, selects the target and watches."""

    def __init__(self, stack: ExitStack, parameters: dict[str, dict[str, Any]]) -> None:
        self._node = rclpy.create_node("demo")
        stack.callback(self._node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self.record = Record(self._node)
        self.pictures: list[Path] = []
        """The debug images. Making a video of them during the run would slow the nodes."""
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        file = self._folder / "parameters.yaml"
        file.write_text(yaml.safe_dump({name: {"ros__parameters": own} for name, own in parameters.items()}))
        self._processes = {}
        for name in parameters:
            command = [
                sys.executable,
                "-m",
                f"{__package__}.{name}_node",
                "--ros-args",
                "--params-file",
                str(file),
            ]
            remap = ["-r", _REMAPS[name]] if name in _REMAPS else []
            self._processes[name] = stack.enter_context(subprocess.Popen(command + remap))
            stack.callback(self._processes[name].terminate)

    def select(self, box: Box | None) -> None:
        """Give the tracker `box`, or else the true one, and wait until it tracks."""
        boxes, record = self._node.create_publisher(Detection2D, "tracker/init_box", 1), self.record
        self._until(lambda: record.truths and record.answers and boxes.get_subscription_count())
        boxes.publish(to_detection(box or to_box(record.truths[0]), Header()))
        asked = len(record.answers)
        self._until(lambda: record.answers[-1][0].detections or len(record.answers) > asked + 100)
        if not record.answers[-1][0].detections:
            raise InputError("the tracker did not take the box; its log above says why")

    def play(self, seconds: float) -> None:
        topic = "tracker/debug_image/compressed"
        self._node.create_subscription(CompressedImage, topic, self._keep, 30)
        self._until(lambda: self.pictures)
        if "follower" in self._processes:
            self._call(SetBool, "follower/enable", data=True)
        self.record.clear()
        self._call(
            SetParameters,
            "camera/set_parameters",
            parameters=[Parameter("playing", value=True).to_parameter_msg()],
        )
        began = time.monotonic()
        with tqdm(total=round(seconds), unit="s", leave=False, disable=None) as bar:
            while self._processes["camera"].poll() != 0:
                self._spin()
                bar.update(min(int(time.monotonic() - began), bar.total) - bar.n)
        heard = None
        while heard != (heard := len(self.record.truths) + len(self.record.answers)):
            for _ in range(6):  # a busy machine leaves messages in the queues
                self._spin()

    def _keep(self, image: CompressedImage) -> None:
        self.pictures.append(self._folder / f"{len(self.pictures)}.jpg")
        self.pictures[-1].write_bytes(image.data)

    def _spin(self) -> None:
        for name, process in self._processes.items():
            if process.poll():
                raise InputError(f"the {name} node ended with status {process.returncode}; its log is above")
        self._executor.spin_once(0.05)

    def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._spin()

    def _call(self, kind: Any, service: str, **fields: Any) -> None:
        client = self._node.create_client(kind, service)
        self._until(client.service_is_ready)
        self._until(client.call_async(kind.Request(**fields)).done)


def demonstrate(args: argparse.Namespace) -> None:
    box = box_from_text(args.box) if args.box else None
    camera: dict[str, Any] = {"playing": False}
    parameters = {"camera": camera, "tracker": {"model": args.model}}
    if args.input:
        if args.follow:
            raise InputError("a video cannot be flown through: give INPUT or FOLLOW, not both")
        footage = open_footage(args.input)
        camera["input"], fps, seconds = str(args.input), footage.fps, footage.count / footage.fps
        truth = args.input.parent / "groundtruth_rect.txt"
        if truth.is_file() and len(read_boxes(truth).boxes) == footage.count:
            camera["truth"] = str(truth)
        elif box is None:
            raise InputError("say where the target is in the first frame: BOX=x,y,w,h")
    else:
        fps, seconds = SourceSettings.rate, args.seconds or (30.0 if args.follow else 15.0)
        mount = {"camera_tilt": SceneOptions.camera_tilt}
        camera |= {"duration": seconds, "seed": args.seed, "flown": args.follow}
        parameters["tracker"] |= {"target_height": TARGET_HEIGHT, **mount}
        if args.follow:
            parameters["follower"] = mount
    output = args.output or Path("runs", time.strftime("demo-%Y%m%d-%H%M%S.mp4"))
    if output.exists():
        raise InputError(f"{output} already exists")

    isolate()
    with ExitStack() as stack:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        demo = Demo(stack, parameters)
        demo.select(box)
        demo.play(seconds)
        with VideoWriter(output, fps) as video:
            for picture in tqdm(demo.pictures, "video", unit="frame", leave=False, disable=None):
                video.write(read_image(picture))
    for name, value in {"model": args.model, **demo.record.summary(args.follow), "video": output}.items():
        print(f"{name:<16}{value}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", type=Path, help="a video to play in place of the simulated scene")
    parser.add_argument("--box", help="x,y,w,h of the target in the first frame")
    parser.add_argument("--follow", action="store_true", help="fly the simulated camera by the follower")
    parser.add_argument("--model", default=DEFAULT_MODEL, choices=MODELS)
    parser.add_argument("--seconds", type=float, help="the length of the simulated scene")
    parser.add_argument("--seed", type=int, default=SceneOptions.seed, help="another simulated scene")
    parser.add_argument("--output", type=Path, help="the video to write; by default a new one under runs/")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        demonstrate(parser.parse_args())
    except (InputError, OSError) as error:
        sys.exit(f"demo: error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
