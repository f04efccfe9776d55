"""Reading and writing video files."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..frames import Image
from .footage import DEFAULT_FPS, Footage, Shot

log = logging.getLogger(__name__)


class Video(Footage):
    """Stamps are the frames' own times, so a varying rate is kept, unless `fps` sets a steady one."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.name, self.files, self._steady = path.stem, [path], fps is not None
        capture = self._open()
        self.count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.fps = fps or capture.get(cv2.CAP_PROP_FPS) or DEFAULT_FPS
        # FFmpeg takes a text file for a video of a terminal.
        if capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi") or not capture.grab():
            raise InputError(f"{path} is not a video that can be decoded, a folder of images or a bag")

    def _open(self) -> cv2.VideoCapture:
        return cv2.VideoCapture(str(self.files[0].absolute()), cv2.CAP_FFMPEG)

    def __iter__(self) -> Iterator[Shot]:
        capture, index, previous = self._open(), 0, -1 / self.fps
        while (image := capture.read()[1]) is not None:
            time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if self._steady or time <= previous:  # A raw stream has no times.
                time = previous + 1 / self.fps
            stamp = round(time * 1e9)
            yield Shot(index, stamp, stamp, partial(np.asarray, image))
            index, previous = index + 1, time
        if index < 0.98 * self.count - 1:  # Some containers only estimate their count.
            log.warning("%s announces %d frames, and ends after %d", self.files[0], self.count, index)


class VideoWriter:
    """Writes MPEG-4 video at the size of its first frame. Use it as a context manager."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, round(min(max(fps, 1.0), 240.0), 2)
        self._writer = cv2.VideoWriter()
        self._size = (0, 0)

    def write(self, image: Image) -> None:
        size = image.shape[1], image.shape[0]
        if not self._writer.isOpened():
            self._size = size
            self._path.parent.mkdir(parents=True, exist_ok=True)
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            if not self._writer.open(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._fps, size):
                raise InputError(f"cannot write {self._path}: name a writable .mp4, .mkv, .mov or .avi file")
        self._writer.write(image if size == self._size else cv2.resize(image, self._size))

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.release()
