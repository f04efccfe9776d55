"""Plays a bag's camera to the tracker, with the bag's time on /clock.

It publishes the tracker's inputs and nothing else, so recorded commands never reach a vehicle.
"""

from __future__ import annotations

import posixpath
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray

from ..errors import InputError
from ..settings import Settings, setting
from ..sources.bag_detections import to_plain
from ..sources.bag_footage import IMAGE, BagFootage
from ..sources.box_text import box_from_text
from ..sources.encodings import decode
from .managed import ManagedNode, run
from .messages import to_detection, to_image

PATIENCE = 10.0
"""Seconds to wait for the answer to a frame."""


@dataclass(frozen=True)
class PlayerSettings(Settings):
    bag: str = setting("", "The bag's folder or file.")
    image_topic: str = setting("", "The bag's image topic, if it has several.")
    depth_topic: str = setting("", "The bag's depth images, aligned with image_topic.")
    init_topic: str = setting("", "The bag's Detection2D topic of first boxes; by default its init_box.")
    box: str = setting("", "x,y,w,h on the first frame, in place of the recorded boxes.")
    rate: float = setting(
        1.0, "The speed, as a multiple of real time; 0 is as fast as possible.", 0.0, 1000.0
    )
    every_frame: bool = setting(True, "Wait for each frame's answer, so that the tracker drops none.")


class BagPlayer(ManagedNode):
    def __init__(self) -> None:
        super().__init__("bag_player")
        self._settings = settings = self.parameters.declare(PlayerSettings, fixed=True).value
        if not settings.bag:
            raise InputError("name a bag with the parameter `bag`")
        footage = BagFootage(Path(settings.bag).expanduser(), settings.image_topic or None)
        self._bag, self._box = footage.bag, box_from_text(settings.box) if settings.box else None
        self._clock_out = self.create_publisher(Clock, "/clock", 1)
        self._images = self.create_publisher(Image, "replay/image", 2)
        self._boxes = self.create_publisher(Detection2D, "tracker/init_box", 64)
        self._players: dict[str, Callable[[str, bytes], None]] = {footage.topic: self._play_image}

        beside = posixpath.dirname(footage.topic.removesuffix("/compressed"))
        self._forward(posixpath.join(beside, "camera_info"), CameraInfo, "replay/camera_info")
        if settings.depth_topic:
            self._forward(self._bag.find("depth", (IMAGE,), settings.depth_topic), Image, "replay/depth")
        if not self._box and (boxes := footage.init_topic(settings.init_topic or None)):
            self._players[boxes] = self._play_box
            self._forward(
                posixpath.join(posixpath.dirname(boxes), "drop_target"), String, "tracker/drop_target"
            )
        elif not self._box:
            self.get_logger().warning("the bag has no first box: give box:=x,y,w,h, or click on the target")

        self._sent = self._answered = self._tracked = 0
        self.create_subscription(Detection2DArray, "tracker/detections", self._on_answer, 100)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)

    def _forward(self, topic: str, kind: type, name: str) -> None:
        if self._bag.topics.get(topic, "").endswith(f"/{kind.__name__}"):
            publisher = self.create_publisher(kind, name, 10)
            self._players[topic] = lambda topic, data: publisher.publish(self._bag.to_cdr(topic, data))

    def start(self) -> bool:
        """Play the whole bag, and exit."""
        super().start()
        self.get_logger().info("waiting for the tracker")
        previous = None
        for topic, now, data in self._bag.records(*self._players):
            if previous is None:
                self._await_tracker(now)
            elif self._settings.rate:
                self._pass_time(previous, now)
            self._tell_time(previous := now)
            try:
                self._players[topic](topic, data)
            except InputError as error:
                self.get_logger().warning(f"left out a message on {topic}: {error}")
        self._spin_until(lambda: self._answered >= self._sent, 1.0)
        self.get_logger().info(
            f"played {self._sent} frames: {self._answered} answered, {self._tracked} with a target"
        )
        sys.exit(0)

    def _await_tracker(self, now: int) -> None:
        """Meanwhile the clock stands at the bag's start, for the nodes that wait for a time."""
        while not self._tracker_listens():
            self._tell_time(now)
            self._spin_until(self._tracker_listens, 0.1)
        self._spin_until(lambda: False, 0.5)  # The tracker may see our endpoints later than we see its own.
        self._due = time.monotonic()

    def _tracker_listens(self) -> bool:
        listeners = self._images.get_subscription_count() and self._boxes.get_subscription_count()
        return bool(listeners and self.count_publishers(self.resolve_topic_name("tracker/detections")))

    def _pass_time(self, previous: int, now: int) -> None:
        """Let the time between two messages go by, at the chosen rate. A slow tracker holds it back."""
        rate = self._settings.rate
        self._due += max(now - previous, 0) / 1e9 / rate
        while (left := self._due - time.monotonic()) > 0:
            self._tell_time(max(now - round(left * rate * 1e9), previous))
            self._spin_until(lambda: False, min(left, 0.01))
        self._due = max(self._due, time.monotonic() - 0.1)

    def _tell_time(self, nanoseconds: int) -> None:
        self._clock_out.publish(Clock(clock=Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)))

    def _spin_until(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(min(left, 0.05))

    def _play_image(self, topic: str, data: bytes) -> None:
        message = self._bag.deserialize(topic, data)
        frame = decode(message)  # The tracker would not answer a malformed frame.
        raw = self._bag.topics[topic] == IMAGE
        image = self._bag.to_cdr(topic, data) if raw else to_image(frame[:, :], _header(message))
        if self._box:
            self._select(to_detection(self._box, _header(message)))
            self._box = None
        answered = self._answered
        self._images.publish(image)
        self._sent += 1
        if self._settings.every_frame:
            self._spin_until(lambda: self._answered > answered, PATIENCE)
        self._executor.spin_once(0)

    def _play_box(self, topic: str, data: bytes) -> None:
        message = self._bag.deserialize(topic, data)
        name, box, _ = to_plain(message)
        self._select(to_detection(box, _header(message), name))

    def _select(self, detection: Detection2D) -> None:
        self._boxes.publish(detection)
        self._boxes.wait_for_all_acked(Duration(seconds=1))  # So that the next frame cannot overtake it.

    def _on_answer(self, message: Detection2DArray) -> None:
        self._answered += 1
        self._tracked += bool(message.detections)


def _header(message: Any) -> Header:
    stamp = message.header.stamp
    return Header(stamp=Time(sec=stamp.sec, nanosec=stamp.nanosec), frame_id=message.header.frame_id)


def main() -> None:
    run(BagPlayer)


if __name__ == "__main__":
    main()
