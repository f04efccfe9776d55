"""Stamped frames, whatever they are stored in."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..frames import Frame, Image
from ..geometry import Box
from .encodings import decode

DEFAULT_FPS = 30.0
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
BAG_FILE = re.compile(r"\.(?:(mcap|db3)(\.zstd)?|(bag)(?:\.active)?)$", re.IGNORECASE)


@dataclass
class Shot:
    """One frame of some footage. In a bag, the stamp and the frame id are those of the image's header."""

    index: int
    stamp_ns: int
    received_ns: int
    load: Callable[[], Frame]
    frame_id: str = "camera"

    @property
    def stamp(self) -> float:
        return self.stamp_ns / 10**9

    @property
    def received(self) -> float:
        """When a bag's recorder got the frame, in seconds. Elsewhere it equals the stamp."""
        return self.received_ns / 10**9

    @cached_property
    def frame(self) -> Frame:
        """Decoded on first use; `InputError` if it is malformed."""
        try:
            return self.load()
        except InputError as error:
            raise InputError(f"frame {self.index}: {error}") from None


class Footage(ABC):
    """Shots in order. Each iteration reads from the start, and holds one frame at a time."""

    name: str
    files: Sequence[Path]
    count: int
    """The frames that the files announce. A video or a damaged bag may hold another number."""

    @abstractmethod
    def __iter__(self) -> Iterator[Shot]: ...

    def recorded_start(self, topic: str | None = None) -> tuple[int, Box] | None:
        """The frame and the box with which a user started the tracker. Only a bag can tell."""
        if topic is not None:
            raise InputError(f"{self.name} is not a bag, so it has no topic {topic}")
        return None

    def stamps(self) -> NDArray[np.float64]:
        """Every frame's stamp, in seconds. The first call reads through the footage."""
        return self._stamps

    @cached_property
    def _stamps(self) -> NDArray[np.float64]:
        return np.array([shot.stamp for shot in self], np.float64)

    @cached_property
    def fps(self) -> float:
        """The usual rate of the first frames."""
        steps = np.diff([shot.stamp_ns for shot in islice(self, 16)])
        return float(1e9 / np.median(steps[steps > 0])) if (steps > 0).any() else DEFAULT_FPS


class Images(Footage):
    """One image file for each frame."""

    def __init__(self, name: str, paths: Sequence[Path], fps: float | None) -> None:
        self.name, self.files, self.count, self.fps = name, paths, len(paths), fps or DEFAULT_FPS

    def __iter__(self) -> Iterator[Shot]:
        for index, path in enumerate(self.files):
            stamp = round(index * 1e9 / self.fps)
            yield Shot(index, stamp, stamp, partial(read_image, path))


def read_image(path: Path) -> Image:
    """A 16-bit file, as from a thermal camera, is scaled as the node scales such an image."""
    image = None
    with suppress(cv2.error):
        image = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path} cannot be read as an 8- or 16-bit image")
    message = SimpleNamespace(
        encoding=f"bgr{8 * image.itemsize}", is_bigendian=False, data=image.data.cast("B")
    )
    message.height, message.width, message.step = image.shape[0], image.shape[1], image.strides[0]
    return decode(message)[:, :]


def open_footage(
    source: Path | str | Sequence[Path], topic: str | None = None, fps: float | None = None
) -> Footage:
    """Open a bag, a video, a folder of images or a list of image files.

    `topic` picks one of a bag's image topics. `fps` gives images their rate, or replaces a video's.
    """
    if fps is not None and not 0.001 <= fps <= 10_000:
        raise InputError(f"the frame rate must be between 0.001 and 10000, not {fps}")
    if not isinstance(source, (str, Path)):
        return Images(source[0].parent.name if source else "", source, fps)
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if is_bag(path):
        if fps is not None:
            raise InputError(f"{path} is a bag, whose frames have their own stamps: give no frame rate")
        from .bag_footage import BagFootage

        return BagFootage(path, topic)
    if topic is not None:
        raise InputError(f"{path} is not a bag, so it has no topic {topic}")
    if not path.is_dir():
        from .video import Video

        return Video(path, fps)
    if not (images := list_images(path)):
        raise InputError(f"{path} holds no images and no bag")
    return Images(path.resolve().name, images, fps)


def is_bag(path: Path) -> bool:
    """Whether this is a bag file, or a folder of them."""
    return any(BAG_FILE.search(file.name) for file in (visible_files(path) if path.is_dir() else [path]))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def list_images(folder: Path) -> list[Path]:
    return in_natural_order(path for path in visible_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES)


def visible_files(folder: Path) -> Iterator[Path]:
    """Leaves out hidden files, such as the `._` twins that macOS puts on a memory card."""
    return (path for path in folder.iterdir() if not path.name.startswith("."))


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted with 2 before 10."""

    def key(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path.name

    return sorted(paths, key=key)
