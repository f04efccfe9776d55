"""A bag's image topic as footage."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..frames import Frame
from ..geometry import Box
from .bag import Bag, stamp_ns
from .bag_detections import DETECTION, read_detections
from .encodings import decode
from .footage import BAG_FILE, Footage, Shot

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (IMAGE, COMPRESSED_IMAGE)


class BagFootage(Footage):
    def __init__(self, path: Path, topic: str | None = None) -> None:
        self.bag = Bag(path)
        self.topic = self.bag.find("image", IMAGE_TYPES, topic)
        self.name = BAG_FILE.sub("", path.resolve().name)
        self.files, self.count = self.bag.files, self.bag.counts[self.topic]

    def __iter__(self) -> Iterator[Shot]:
        for index, (topic, time, data) in enumerate(self.bag.records(self.topic)):
            try:
                message = self.bag.deserialize(topic, data)
            except InputError as error:  # It keeps its place, so that later frames keep their numbers.
                yield Shot(index, time, time, partial(_refuse, error))
            else:
                yield Shot(index, stamp_ns(message), time, partial(_decode, message), message.header.frame_id)

    def init_topic(self, topic: str | None = None) -> str | None:
        """The full name of `topic`, or of the topic named init_box, if there is one."""
        if topic is not None:
            return self.bag.find("Detection2D", (DETECTION,), topic)
        found = [name for name in self.bag.topics_of(DETECTION) if name.split("/")[-1] == "init_box"]
        if len(found) > 1:
            raise InputError(f"{self.bag.path} has several init boxes. Name one of: {', '.join(found)}")
        return found[0] if found else None

    def recorded_start(self, topic: str | None = None) -> tuple[int, Box] | None:
        """As in the node, a stamp picks its frame, and none picks the newest frame or the first to come."""
        if not (topic := self.init_topic(topic)):
            return None
        for stamp, received, detections in read_detections(self.bag, topic):
            if detections and detections[0].box.w > 0 and detections[0].box.h > 0:
                return self._frame_at(stamp, received), detections[0].box
        raise InputError(f"{topic} in {self.bag.path} holds no usable box")

    def _frame_at(self, stamp: float, received: float) -> int:
        best, best_gap = 0, float("inf")
        for shot in self:
            if shot.received > received and (not stamp or shot.stamp > stamp):
                return shot.index if stamp and shot.stamp - stamp < best_gap else best
            if not stamp or abs(shot.stamp - stamp) <= best_gap:
                best, best_gap = shot.index, abs(shot.stamp - stamp)
        return best


def _decode(message: Any) -> Frame:
    frame = decode(message)
    if hasattr(message, "format"):
        frame[:1, :1]  # A damaged JPEG or PNG shows only when its pixels are read.
    return frame


def _refuse(error: InputError) -> Frame:
    raise error
