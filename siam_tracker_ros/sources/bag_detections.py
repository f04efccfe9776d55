"""Boxes that were recorded as vision_msgs."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..geometry import Box
from .bag import Bag, stamp_ns

DETECTION = "vision_msgs/msg/Detection2D"
DETECTION_ARRAY = "vision_msgs/msg/Detection2DArray"
DETECTION_TYPES = (DETECTION, DETECTION_ARRAY)


class Detection(NamedTuple):
    id: str
    box: Box
    score: float | None = None


class Recorded(NamedTuple):
    """One message: its header's stamp and the recorder's time, both in seconds, and its boxes."""

    stamp: float
    received: float
    detections: list[Detection]


def read_detections(bag: Bag, topic: str) -> list[Recorded]:
    """Every message of a Detection2D or Detection2DArray topic."""
    recorded = []
    for _, time, message in bag.messages(bag.find("detection", DETECTION_TYPES, topic)):
        items = getattr(message, "detections", [message])
        # Some publishers stamp an array's items and leave its own header empty.
        stamp = stamp_ns(message) or max(map(stamp_ns, items), default=0)
        recorded.append(Recorded(stamp / 10**9, time / 10**9, [to_plain(item) for item in items]))
    return recorded


def to_plain(message: Any) -> Detection:
    """Before version 4, as in ROS 1, the centre and the score lie one level up and there is no id."""
    bbox = message.bbox
    center = getattr(bbox.center, "position", bbox.center)
    score = max((getattr(result, "hypothesis", result).score for result in message.results), default=None)
    box = Box.from_center(center.x, center.y, bbox.size_x, bbox.size_y)
    return Detection(getattr(message, "id", ""), box, score)
