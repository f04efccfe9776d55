"""Writes images and detections as a rosbag2 bag."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from ..errors import InputError
from ..frames import Image
from .bag import ros2_types
from .bag_detections import DETECTION, DETECTION_ARRAY, Detection
from .bag_footage import COMPRESSED_IMAGE, IMAGE
from .footage import BAG_FILE

STORAGES = {".mcap": "mcap", ".db3": "sqlite3"}


def _message(msgtype: str, *fields: Any) -> Any:
    return ros2_types().types[msgtype](*fields)


def _header(stamp_ns: int, frame_id: str) -> Any:
    stamp = _message("builtin_interfaces/msg/Time", *divmod(stamp_ns, 10**9))
    return _message("std_msgs/msg/Header", stamp, frame_id)


def _detection(detection: Detection, header: Any) -> Any:
    box, results = detection.box, []
    center = _message("vision_msgs/msg/Pose2D", _message("vision_msgs/msg/Point2D", *box.center), 0.0)
    if detection.score is not None:
        origin = _message("geometry_msgs/msg/Point", 0.0, 0.0, 0.0)
        upright = _message("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0)
        pose = _message("geometry_msgs/msg/Pose", origin, upright)
        unknown = _message("geometry_msgs/msg/PoseWithCovariance", pose, np.zeros(36))
        hypothesis = _message("vision_msgs/msg/ObjectHypothesis", detection.id, detection.score)
        results.append(_message("vision_msgs/msg/ObjectHypothesisWithPose", hypothesis, unknown))
    bbox = _message("vision_msgs/msg/BoundingBox2D", center, box.w, box.h)
    return _message(DETECTION, header, results, bbox, detection.id)


class BagWriter:
    """A context manager that writes a bag's folder, or one file if `path` ends in .mcap or .db3.

    The bag takes its name when it is closed, which Ctrl-C does too. After an error nothing has changed.
    """

    def __init__(self, path: Path, storage: str | None = None, overwrite: bool = False) -> None:
        self._path, self._single = path.absolute(), STORAGES.get(path.suffix.lower())
        self._storage, self._overwrite = storage or self._single or "mcap", overwrite
        if (self._single or BAG_FILE.search(path.name)) and self._single != self._storage:
            raise InputError(f"{path} is not a name for a rosbag2 bag in {self._storage} storage")
        if self._storage == "sqlite3" and set("?#%") & set(str(self._path)):
            raise InputError(f"the path of an SQLite bag cannot hold ?, # or %: {self._path}")
        self._check_target()
        self._connections: dict[str, Any] = {}

    def _check_target(self) -> None:
        if self._path.exists() and not self._overwrite:
            raise InputError(f"{self._path} already exists")
        for file in self._path.iterdir() if self._path.is_dir() else ():
            if file.is_dir() or not (BAG_FILE.search(file.name) or file.name == "metadata.yaml"):
                raise InputError(f"{self._path} holds more than a bag ({file.name}), so it is not replaced")

    def __enter__(self) -> BagWriter:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._staging = TemporaryDirectory(prefix="partial-bag-", dir=self._path.parent)
        self._writer = Writer(
            Path(self._staging.name, self._path.name),
            version=8,  # Humble cannot read version 9.
            storage_plugin=StoragePlugin[self._storage.upper()],
        )
        self._writer.open()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        with self._staging:
            if isinstance(error, Exception):
                self._writer.abort()
                return
            self._writer.close()
            self._check_target()
            if self._path.exists():
                shutil.move(self._path, Path(self._staging.name, f"old-{self._path.name}"))
            folder = self._writer.path
            (next(filter(_is_storage, folder.iterdir())) if self._single else folder).rename(self._path)

    def write(self, topic: str, message: Any, received_ns: int) -> None:
        """Write a message of one of the types of `ros2_types`."""
        types, msgtype = ros2_types(), message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, msgtype, typestore=types)
        self._writer.write(self._connections[topic], received_ns, types.serialize_cdr(message, msgtype))

    def image(
        self,
        topic: str,
        image: Image,
        stamp_ns: int,
        frame_id: str = "camera",
        compression: str | None = None,
        received_ns: int | None = None,
    ) -> None:
        """Write a bgr8 Image, or a CompressedImage if `compression` is "jpeg" or "png"."""
        header, (height, width) = _header(stamp_ns, frame_id), image.shape[:2]
        if compression:
            data = cv2.imencode(f".{compression}", image)[1].ravel()
            message = _message(COMPRESSED_IMAGE, header, f"bgr8; {compression} compressed bgr8", data)
        else:
            message = _message(IMAGE, header, height, width, "bgr8", 0, 3 * width, image.ravel())
        self.write(topic, message, received_ns or stamp_ns)

    def detection(
        self,
        topic: str,
        detection: Detection,
        stamp_ns: int,
        received_ns: int | None = None,
        frame_id: str = "camera",
    ) -> None:
        self.write(topic, _detection(detection, _header(stamp_ns, frame_id)), received_ns or stamp_ns)

    def detections(
        self,
        topic: str,
        detections: Iterable[Detection],
        stamp_ns: int,
        received_ns: int | None = None,
        frame_id: str = "camera",
    ) -> None:
        header = _header(stamp_ns, frame_id)
        message = _message(DETECTION_ARRAY, header, [_detection(each, header) for each in detections])
        self.write(topic, message, received_ns or stamp_ns)


def _is_storage(file: Path) -> bool:
    return file.suffix in STORAGES
