"""What a camera of each encoding would send for a BGR picture: the fields of sensor_msgs/Image."""

import array
from types import SimpleNamespace

import cv2
import numpy as np

NAMES = [
    *(f"{name}{bits}" for name in ("bgr", "rgb", "bgra", "rgba", "mono") for bits in (8, 16)),
    *(f"bayer_{name}{bits}" for name in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)),
    *("yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "8UC1", "8UC3", "16UC1"),
]


def raw(samples, name, padding=0, big_endian=False, height=None):
    ordered = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(ordered.reshape(len(samples), -1).view(np.uint8), ((0, 0), (0, padding)))
    return SimpleNamespace(
        height=height or len(samples),
        width=samples.shape[1],
        encoding=name,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=array.array("B", rows.tobytes()),
    )


def encoded(picture, name, padding=0, big_endian=False):
    height, width = picture.shape[:2]
    plain = {"8UC1": "mono8", "8UC3": "bgr8", "16UC1": "mono16", "yuv422": "uyvy", "yuv422_yuy2": "yuyv"}
    kind = plain.get(name, name)
    if kind in ("uyvy", "yuyv", "nv12", "nv21"):
        planar = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        luma, (u, v) = planar[:height], planar[height:].reshape(2, height // 2, width // 2)
        chroma = np.dstack([v, u] if kind == "nv21" else [u, v]).reshape(height // 2, width)
        if kind.startswith("nv"):
            samples = np.vstack([luma, chroma])
        else:
            samples = np.dstack([luma, chroma.repeat(2, axis=0)][:: 1 if kind == "yuyv" else -1])
        return raw(samples, name, padding, big_endian, height)

    order = kind.rstrip("168")
    planes = dict(zip("bgra", cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)), strict=True))
    if order == "mono":
        samples = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    elif order.startswith("bayer_"):
        samples = np.empty((height, width), np.uint8)
        for cell, colour in enumerate(order[-4:]):
            samples[cell // 2 :: 2, cell % 2 :: 2] = planes[colour][cell // 2 :: 2, cell % 2 :: 2]
    else:
        samples = np.dstack([planes[colour] for colour in order])
    if kind.endswith("16"):
        samples = samples.astype(np.uint16) << 8  # the two bytes differ, so their order matters
    return raw(samples, name, padding, big_endian)
