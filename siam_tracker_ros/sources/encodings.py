"""ROS image messages as frames, without ROS.

A message is any object with the fields of sensor_msgs/Image or CompressedImage, so rclpy's and
rosbags' both do. A frame shares the message's memory, and converts a region when it is asked for one.
"""

from __future__ import annotations

import io
import warnings
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..frames import Frame, Image
from ..tracking.tracker import LONGEST_SIDE

MAX_PIXELS = 2**26
"""The largest image that is taken: 67 million pixels, twice an 8K frame."""
_LIMIT = f"the limit of {MAX_PIXELS} pixels and {LONGEST_SIDE} a side"


class Encoding(NamedTuple):
    sample: str  # NumPy's code for one sample
    channels: int
    conversion: int | None  # OpenCV's code for the way to BGR
    layout: str = "pixels"  # or "bayer", "422" or "420", where a pixel's colour needs its neighbours


_COLOURS: dict[str, Any] = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a Bayer pattern by the second and third pixels of its second row.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR, "bayer"),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR, "bayer"),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR, "bayer"),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR, "bayer"),
}
ENCODINGS = {
    **{f"{name}{8 * n}": Encoding(f"u{n}", *rest) for name, rest in _COLOURS.items() for n in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY, "422")),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2, "422")),
    "nv12": Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, "420"),
    "nv21": Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, "420"),
}
_UNNAMED = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8", "16uc1": "mono16", "16uc3": "bgr16"}
_DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}


def decode(message: Any) -> Frame:
    """The frame in a raw or compressed image message. `frame[:, :]` is all of it, in BGR."""
    if hasattr(message, "format"):
        return _CompressedFrame(message)
    name = message.encoding.lower()
    encoding = ENCODINGS.get(_UNNAMED.get(name, name))
    if encoding is None:
        raise InputError(f"unknown image encoding {message.encoding[:40]!r}")
    width, height, step = message.width, message.height, message.step
    if (encoding.layout in ("422", "420") and width % 2) or (encoding.layout == "420" and height % 2):
        raise InputError(f"a {name} image cannot have the odd size {width}x{height}")
    if encoding.layout == "420":
        if len(message.data) == step * height and 2 * step >= 3 * width:
            step = step * 2 // 3  # some drivers count the chroma plane into `step`
        height = height * 3 // 2
    return _frame(_samples(message, encoding.sample, encoding.channels, height, step), encoding)


def decode_depth(message: Any) -> NDArray[Any]:
    """An H x W view of a depth image, with its holes: whole millimetres, or metres as floats."""
    if message.encoding.lower() not in _DEPTHS:
        raise InputError(f"a depth image must be 16UC1 or 32FC1, not {message.encoding[:40]!r}")
    return _samples(message, _DEPTHS[message.encoding.lower()], 1, message.height, message.step)[..., 0]


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise InputError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > LONGEST_SIDE:
        raise InputError(f"the image claims a size of {width}x{height}, past {_LIMIT}")


def _samples(message: Any, sample: str, channels: int, rows: int, step: int) -> NDArray[Any]:
    """A rows x width x channels view of the message's data."""
    _check_size(message.width, message.height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + sample)
    pixel = dtype.itemsize * channels
    row, what = pixel * message.width, f"a {message.width}x{message.height} {message.encoding} image"
    if step < row:
        raise InputError(f"step is {step}, but a row of {what} takes {row} bytes")
    if len(message.data) < rows * step:
        raise InputError(f"too few bytes: {what} takes {rows * step}, and it has {len(message.data)}")
    return np.ndarray((rows, message.width, channels), dtype, message.data, 0, (step, pixel, dtype.itemsize))


def _frame(samples: NDArray[Any], encoding: Encoding) -> Frame:
    if encoding.layout == "bayer" and min(samples.shape[:2]) < 4:
        raise InputError("a Bayer image must be at least 4x4")
    return samples if encoding == ENCODINGS["bgr8"] else _RawFrame(samples, encoding)


def _rows(array: NDArray[Any], rising: NDArray[Any]) -> NDArray[Any]:
    """A run of rows without a gap is not copied."""
    first, last = rising[0], rising[-1]
    return array[first : last + 1] if last - first + 1 == len(rising) else array[rising]


class _RawFrame:
    def __init__(self, samples: NDArray[Any], encoding: Encoding) -> None:
        self._samples, self._encoding = samples, encoding
        rows, width = samples.shape[:2]
        self.shape = (rows * 2 // 3 if encoding.layout == "420" else rows, width, 3)

    def __getitem__(self, region: tuple[slice, slice], /) -> Image:
        height, width = self.shape[:2]
        rows, columns = range(height)[region[0]], range(width)[region[1]]
        if not rows or not columns:
            return np.empty((len(rows), len(columns), 3), np.uint8)
        if self._encoding.layout == "pixels":
            return self._convert(self._samples[region])
        # Whole 2x2 cells, and a margin for the neighbours that demosaicing reads.
        wanted, needed = np.arange(rows.start, rows.stop, rows.step), np.zeros(height + 1, bool)
        needed[(wanted[:, None] + (-2, 0, 2)).clip(0, height - 1) & ~1] = True
        needed[1::2] = needed[:-1:2]
        lines = np.flatnonzero(needed[:height])
        left, right = max(columns[0] - 2, 0) & ~1, min((columns[-1] + 4) & ~1, width)
        chroma = height + lines[::2] // 2 if self._encoding.layout == "420" else lines[:0]
        block = self._convert(_rows(self._samples[:, left:right], np.concatenate([lines, chroma])))
        block = _rows(block, lines.searchsorted(wanted))
        return block[:, columns[0] - left : columns[-1] + 1 - left : columns.step]

    def _convert(self, block: NDArray[Any]) -> Image:
        wide = block.itemsize == 2
        if wide:
            block = block.astype(np.uint16)  # in this machine's byte order, and aligned
        if self._encoding.conversion is not None:
            block = cv2.cvtColor(block, self._encoding.conversion)
        if wide:
            low, span = self._window
            block = cv2.convertScaleAbs(np.maximum(block, low) - low, alpha=255 / span)
        return block

    @cached_property
    def _window(self) -> tuple[np.uint16, float]:
        """The start and length of the 16-bit values that become 0 to 255.

        That is all of them, as in cv_bridge, where the image fills half of the range. It narrows
        smoothly from there to the band that a thermal or 12-bit camera uses.
        """
        stride = max(self.shape[:2]) // 128 | 1  # odd, so that it meets every Bayer colour
        low, high = np.percentile(self._samples[::stride, ::stride, :3], (0.1, 99.9))
        span = float(np.clip((high - low) * (1 + 2 * (high - low) / 65535), 64, 65535))
        return np.uint16(np.clip((low + high - span) / 2, 0, 65535 - span)), span


class _CompressedFrame:
    """Reads the size at once and the pixels on first use, where damage raises `InputError`."""

    def __init__(self, message: Any) -> None:
        import PIL.Image  # OpenCV cannot tell a size without decoding, and allocates what a header claims

        self._data, self._source = bytes(message.data), message.format.partition(";")[0].strip()
        stream = io.BytesIO(self._data)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                header = PIL.Image.open(stream, formats=("JPEG", "PNG", "BMP", "TIFF", "WEBP"))
        except PIL.Image.DecompressionBombError:
            raise InputError(f"the image claims a size past {_LIMIT}") from None
        except (OSError, ValueError):
            raise InputError(
                f"the {len(self._data)} bytes of the compressed image (format {message.format[:40]!r}) "
                "are not JPEG, PNG, BMP, TIFF or WebP"
            ) from None
        _check_size(*header.size)
        if header.format == "JPEG" and self._data.rfind(b"\xff\xd9", stream.tell()) < 0:
            raise InputError("the compressed image is cut short")  # OpenCV 4 would fill in the rest with grey
        self.shape = (header.height, header.width, 3)

    def __getitem__(self, region: tuple[slice, slice], /) -> Image:
        return self._decoded[region]

    @cached_property
    def _decoded(self) -> Frame:
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
        try:
            pixels = cv2.imdecode(np.frombuffer(self._data, np.uint8), flags)
        except cv2.error:
            pixels = None
        if pixels is None or pixels.shape[:2] != self.shape[:2] or pixels.dtype not in (np.uint8, np.uint16):
            raise InputError("the compressed image is damaged or cut short")
        # image_transport compresses a Bayer mosaic as a grey image, and names the pattern in `format`.
        mosaic = self._source.rstrip("0123456789")
        grey = mosaic if mosaic.startswith("bayer") and mosaic in _COLOURS else "mono"
        name = f"{grey if pixels.ndim == 2 else 'bgr'}{8 * pixels.itemsize}"
        return _frame(np.atleast_3d(pixels), ENCODINGS[name])
