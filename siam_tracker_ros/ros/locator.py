"""Fills a detection's pose from the latest camera_info and the depth image of the same moment."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2D

from ..errors import InputError
from ..following.position import NOWHERE, PositionOptions, locate
from ..sources.encodings import decode_depth
from .messages import seconds, to_box

DEPTH_SLACK = 0.1
"""Seconds by which the stamps of a depth image and a frame may differ."""
_DEPTH_PATIENCE = 15  # frames for which a depth image may serve, whatever the stamps say


class Locator:
    def __init__(self) -> None:
        self.source = "no camera_info"
        """What the last position came from, or why there was none."""
        self._info: CameraInfo | None = None
        self._depths: deque[tuple[float, NDArray[Any]]] = deque(maxlen=4)
        self._frames_since_depth = 0

    def on_camera_info(self, message: CameraInfo) -> None:
        self._info = message

    def on_depth(self, message: Image) -> None:
        self._depths.appendleft((seconds(message.header.stamp), decode_depth(message)))
        self._frames_since_depth = 0

    def fill(self, detections: list[Detection2D], width: int, height: int, options: PositionOptions) -> None:
        """Call it once a frame, with that frame's detections and size."""
        self._frames_since_depth += 1
        if self._frames_since_depth > _DEPTH_PATIENCE:
            self._depths.clear()
        camera = depth = None
        if detections and self._info is not None:
            try:
                camera = options.camera(self._info).resized(width, height)
                depth = self._depth(seconds(detections[0].header.stamp), width, height)
                self.source = "camera_info" if depth is None else "camera_info and depth"
            except InputError as error:
                self.source = str(error)
        for detection in detections:
            position = NOWHERE if camera is None else locate(to_box(detection), camera, options, depth)
            pose = detection.results[0].pose
            pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = position.point.tolist()
            pose.covariance = position.pose_covariance

    def _depth(self, stamp: float, width: int, height: int) -> NDArray[Any] | None:
        near = [entry for entry in self._depths if abs(entry[0] - stamp) <= DEPTH_SLACK]
        if not near:
            return None
        depth = min(near, key=lambda entry: abs(entry[0] - stamp))[1]
        rows, columns = depth.shape
        if not math.isclose(columns / rows, width / height, rel_tol=0.02):
            raise InputError(f"a depth image of {columns}x{rows} is not aligned with one of {width}x{height}")
        return depth
