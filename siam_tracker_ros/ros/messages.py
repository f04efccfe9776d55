"""Our types to and from ROS messages."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from ..frames import Image
from ..geometry import Box


def seconds(stamp: Any) -> float:
    """A builtin_interfaces/Time in seconds."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def to_box(detection: Detection2D) -> Box:
    bbox = detection.bbox
    return Box.from_center(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)


def to_detection(
    box: Box, header: Header, name: str = "", score: float = 1.0, label: str = ""
) -> Detection2D:
    """A detection of the target `name`, with one result that holds the score and the class `label`."""
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = label, float(score)
    detection = Detection2D(header=header, id=name, results=[result])
    bbox = detection.bbox
    bbox.center.position.x, bbox.center.position.y = map(float, box.center)
    bbox.size_x, bbox.size_y = float(box.w), float(box.h)
    return detection


def to_image(image: Image, header: Header) -> ImageMessage:
    """A bgr8 message with a copy of the pixels."""
    height, width = image.shape[:2]
    message = ImageMessage(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    message.data.frombytes(np.ascontiguousarray(image).data.cast("B"))  # assigning checks each byte
    return message


def to_compressed(image: Image, header: Header, quality: int = 80) -> CompressedImage:
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes())
    return message
