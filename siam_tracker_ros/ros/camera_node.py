"""A camera without hardware: it films the simulated scene, or plays a video."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import cv2
from geometry_msgs.msg import TwistStamped
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from ..following.camera import Camera
from ..following.control import Command
from ..geometry import Box
from ..settings import Settings, setting
from ..simulation import Flight, Scene, SceneOptions, View
from ..sources.boxes import read_boxes
from ..sources.footage import Footage, open_footage
from . import large_images
from .managed import ManagedNode, run
from .messages import to_detection, to_image


@dataclass(frozen=True)
class SourceSettings(Settings):
    input: str = setting("", "A video, a folder of images or a bag; empty for the simulated scene.")
    truth: str = setting("", "A box file with a row for each frame of `input`.")
    rate: float = setting(30.0, "Frames a second of the scene; `input` plays at its own.", 1, 240)
    duration: float = setting(0.0, "Seconds of the scene after which the node exits; 0 is never.", 0, 1e6)
    flown: bool = setting(False, "The scene's camera moves by cmd_vel, and not by itself.")
    delay: float = setting(0.1, "Seconds by which a flown camera's pictures are late.", 0, 2)


@dataclass(frozen=True)
class PlaySettings(Settings):
    playing: bool = setting(True, "While false at the start, the first picture repeats: time to select.")


class CameraNode(ManagedNode):
    """`~/truth` has the target's box for each picture, with its visible share as the score and its
    distance as the pose's z. What is not known is NaN."""

    def __init__(self, **options: Any) -> None:
        super().__init__("camera", **options)
        self._source = self.parameters.declare(SourceSettings, fixed=True)
        self._scene = self.parameters.declare(SceneOptions, fixed=True)
        self._play = self.parameters.declare(PlaySettings)
        self._command = Command()
        self._images = self.create_publisher(Image, "image", 2)
        self._infos = self.create_publisher(CameraInfo, "camera_info", 2)
        self._truths = self.create_publisher(Detection2D, "~/truth", 100)
        self.create_subscription(TwistStamped, "cmd_vel", self._on_command, 1)

    def configure(self) -> None:
        source = self._source.value
        if source.input:
            footage = open_footage(source.input)
            self._rate, self._views, self._info = footage.fps, self._replay(footage), None
        else:
            scene = Scene(self._scene.value)
            self._rate, self._views, self._info = source.rate, self._film(scene), to_info(scene.camera)
        self._view, self._started = next(self._views), False

    def activate(self) -> None:
        self._timer = self.every(1 / self._rate, self._shoot)

    def deactivate(self) -> None:
        self.destroy_timer(self._timer)

    def _replay(self, footage: Footage) -> Iterator[View]:
        truth = self._source.value.truth
        rows = chain(read_boxes(Path(truth)).boxes.tolist() if truth else [], repeat([math.nan] * 4))
        for shot, row in zip(footage, rows, strict=False):
            yield View(shot.frame[:, :], Box(*row), math.nan, math.nan)

    def _film(self, scene: Scene) -> Iterator[View]:
        source = self._source.value
        flight = Flight(scene, source.delay)
        yield scene.view(0, scene.start)
        began = time.monotonic()
        while (now := time.monotonic() - began) < (source.duration or math.inf):
            yield flight.advance(now, self._command)[1] if source.flown else scene.view(now)

    def _on_command(self, message: TwistStamped) -> None:
        linear = message.twist.linear
        self._command = Command(linear.x, linear.y, linear.z, message.twist.angular.z)

    def _shoot(self) -> None:
        source = self._source.value
        taken = self.get_clock().now() - Duration(seconds=source.delay * source.flown)
        self._started |= self._play.value.playing
        if self._started:
            self._view = next(self._views, None) or self._finish()
        header = Header(stamp=taken.to_msg(), frame_id="camera")
        truth = to_detection(self._view.box, header, score=self._view.visible)
        truth.results[0].pose.pose.position.z = self._view.distance
        self._truths.publish(truth)
        if self._info is not None:
            self._info.header = header
            self._infos.publish(self._info)
        self._images.publish(to_image(self._view.image, header))

    def _finish(self) -> View:
        for publisher in (self._images, self._truths):
            publisher.wait_for_all_acked(Duration(seconds=3))
        sys.exit(0)


def to_info(camera: Camera) -> CameraInfo:
    """The calibration of an ideal pinhole."""
    matrix = camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    return CameraInfo(
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=matrix.ravel(),
        r=camera.rotation.ravel(),
        p=[value for row in matrix.tolist() for value in (*row, 0.0)],
    )


def main() -> None:
    cv2.setNumThreads(1)  # the other cores are the tracker's
    large_images.prepare()
    run(CameraNode)


if __name__ == "__main__":
    main()
