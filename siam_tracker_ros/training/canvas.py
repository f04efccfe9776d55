"""Draws one training crop: a picture or a cut-out object under a pose, with an exact box."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..frames import Image
from ..geometry import Box
from ..tracking.crops import PADDING, context_side
from .clips import Clip, read_image

Array = NDArray[Any]

# Stands in for the outline of an object that has only a box: a square with rounded corners.
_ROUNDED = np.array([(x * a, y * b) for x in (-1, 1) for y in (-1, 1) for a, b in ((0.5, 0.25), (0.25, 0.5))])


class Pose(NamedTuple):
    """How an object is turned and bent. `bend` (4, 4, 2) moves a coarse grid, in shares of its size."""

    angle: float
    stretch: float
    shear: float
    mirrored: bool
    bend: Array

    @classmethod
    def random(cls, rng: Generator, amount: float, angle: float = 0.0, mirrored: bool = False) -> Pose:
        turn, stretch, shear = rng.normal(0, (0.13, 0.16, 0.08)) * amount
        return cls(angle + turn, stretch, shear, mirrored, rng.normal(0, 0.07 * amount, (4, 4, 2)))

    def matrix(self) -> Array:
        cos, sin, wide = math.cos(self.angle), math.sin(self.angle), math.exp(self.stretch / 2)
        shape = [[-wide if self.mirrored else wide, self.shear], [0, 1 / wide]]
        return np.array([[cos, -sin], [sin, cos]]) @ shape


class Spot(NamedTuple):
    """Where an object goes in a crop: its centre, and the `context_side` that its box gets."""

    cx: float
    cy: float
    side: float


def _fit(outline: Array, pose: Pose, spot: Spot) -> tuple[Array, Box]:
    """The 2 x 3 map, in OpenCV's coordinates, that puts `outline` on `spot`, and its box there."""
    linear = pose.matrix()
    points = outline @ linear.T
    low, high = points.min(0), points.max(0)
    scale = spot.side / context_side(*(high - low))
    linear = linear * scale
    shift = np.array(spot[:2]) - (low + high) / 2 * scale + linear.sum(1) / 2 - 0.5
    return np.column_stack([linear, shift]), Box.from_center(spot.cx, spot.cy, *(high - low) * scale)


def outline_of(box: Array) -> Array:
    outline: Array = box[:2] + (_ROUNDED + 0.5) * box[2:]
    return outline


def draw_picture(canvas: Image, picture: Image, outline: Array, pose: Pose, spot: Spot) -> Box:
    """Draws a whole picture, so that the object with that outline lands on `spot`."""
    matrix, box = _fit(outline, pose, spot)
    cv2.warpAffine(picture, matrix, canvas.shape[:2], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return box


def backdrop(picture: Image | None, size: int, cx: float, cy: float, zoom: float) -> Image:
    """A crop around the point (`cx`, `cy`), in shares of a picture that is mirrored at its edges."""
    if picture is None:
        return np.full((size, size, 3), PADDING[0], np.uint8)
    height, width = picture.shape[:2]
    matrix = np.array([[zoom, 0, size / 2 - cx * width * zoom], [0, zoom, size / 2 - cy * height * zoom]])
    return np.asarray(cv2.warpAffine(picture, matrix, (size, size), borderMode=cv2.BORDER_REFLECT), np.uint8)


class Cutout(NamedTuple):
    """An object without its background."""

    pixels: Image
    """H x W x 4: BGR and opacity."""
    outline: Array

    @classmethod
    def of(cls, clip: Clip) -> Cutout:
        picture, points = read_image(clip.frames[0]), np.concatenate(clip.polygons)
        left, top = np.maximum(points.min(0).astype(int) - 1, 0)
        right, bottom = points.max(0).astype(int) + 2
        pixels = np.asarray(cv2.cvtColor(picture[top:bottom, left:right], cv2.COLOR_BGR2BGRA), np.uint8)
        mask = np.zeros(pixels.shape[:2], np.uint8)
        parts = [((part - (left + 0.5, top + 0.5)) * 16).astype(np.int32) for part in clip.polygons]
        pixels[..., 3] = cv2.fillPoly(mask, parts, (255,), shift=4)
        return cls(pixels, points - (left, top))

    def recoloured(self, rng: Generator) -> Cutout:
        """The same shape in other colours, as a look-alike that differs in its upper or lower part or all."""
        pixels, height = self.pixels.copy(), len(self.pixels)
        rows = (slice(height // 2), slice(height // 2, None), slice(None))[rng.integers(3)]
        matrix = np.eye(4, 5)
        matrix[:3, :3] = np.eye(3)[rng.permutation(3)] * rng.uniform(0.4, 1.0)
        matrix[:3, 4] = rng.normal(0, 30, 3) + rng.choice((-50, 90))
        pixels[rows] = cv2.transform(pixels[rows], matrix)
        return Cutout(pixels, self.outline)

    def dressed_as(self, other: Cutout) -> Cutout:
        """This shape in the colours of `other`, which stands in for `other` in a new posture."""
        change = np.zeros((6, 1, 4), np.float32)
        change[..., :3] = other._bands() - 0.6 * self._bands()
        full = cv2.resize(change, self.pixels.shape[1::-1])
        pixels = np.clip(self.pixels * np.array([0.6, 0.6, 0.6, 1], np.float32) + full, 0, 255)
        return Cutout(pixels.astype(np.uint8), self.outline)

    def _bands(self) -> Array:
        """The mean colour of six horizontal bands."""
        weighted = cv2.cvtColor(self.pixels, cv2.COLOR_RGBA2mRGBA).astype(np.float32)
        bands = cv2.resize(weighted, (1, 6), interpolation=cv2.INTER_AREA)
        means: Array = 255 * bands[..., :3] / np.maximum(bands[..., 3:], 1)
        return means


def draw_cutout(
    canvas: Image, cutout: Cutout, pose: Pose, spot: Spot, shadow: Array | None = None
) -> tuple[Box, Array]:
    """Pastes a bent object, with a shadow that leans by `shadow` (2,). Returns its tight box and its mask."""
    matrix, box = _fit(cutout.outline, pose, spot)
    w, h = int(box.w * 1.4) + 4, int(box.h * 1.4) + 4
    left, top = round(spot.cx - w / 2), round(spot.cy - h / 2)
    matrix[:, 2] -= left, top
    bend = (pose.bend * (box.w, box.h)).astype(np.float32)
    grid: Array = cv2.resize(bend, (w, h), interpolation=cv2.INTER_CUBIC)
    grid[..., 0] += np.arange(w, dtype=np.float32)
    grid[..., 1] += np.arange(h, dtype=np.float32)[:, None]
    patch = cv2.remap(
        cutout.pixels, cv2.transform(grid, cv2.invertAffineTransform(matrix)), None, cv2.INTER_LINEAR
    )  # type: ignore[call-overload]
    opacity = cv2.GaussianBlur(patch[..., 3], (3, 3), 0.5)
    if opacity.max() > 127:  # bending has moved the box; bring it back to the spot
        (x, right), (y, bottom) = _span(opacity.max(0)), _span(opacity.max(1))
        left, top = round(spot.cx - (x + right) / 2), round(spot.cy - (y + bottom) / 2)
        box = Box(left + x, top + y, right - x, bottom - y)
    place = np.array([[1.0, 0, left], [0, 1, top]])
    mask = cv2.warpAffine(opacity, place, canvas.shape[:2], flags=cv2.INTER_NEAREST)
    if shadow is not None:
        feet = box.y + box.h
        lean = np.array([[1, -shadow[0], shadow[0] * feet], [0, -shadow[1], feet * (1 + shadow[1])]])
        dark = cv2.warpAffine(mask, lean, canvas.shape[:2])
        cv2.subtract(canvas, cv2.multiply(canvas, cv2.merge([dark] * 3), scale=0.6 / 255), canvas)
    x0, y0, x1, y1 = max(left, 0), max(top, 0), min(left + w, len(canvas)), min(top + h, len(canvas))
    if x1 > x0 and y1 > y0:
        front = cv2.cvtColor(patch[y0 - top : y1 - top, x0 - left : x1 - left], cv2.COLOR_BGRA2BGR)
        weight = mask[y0:y1, x0:x1] * np.float32(1 / 255)
        canvas[y0:y1, x0:x1] = cv2.blendLinear(front, canvas[y0:y1, x0:x1], weight, 1 - weight)
    return box, mask


def _span(profile: Array) -> tuple[float, float]:
    """Where an opacity profile begins and ends, to a fraction of a pixel."""
    solid = np.flatnonzero(profile > 127)
    first, last = solid[0], solid[-1] + 1
    before = profile[max(first - 1, 0) : first + 1].sum() / 255
    after = profile[last - 1 : last + 1].sum() / 255
    return min(first + 1 - before, first + 0.4), max(last - 1 + after, last - 0.4)


def degrade(canvas: Image, rng: Generator, coarseness: float) -> Image:
    """What a small or moving target suffers: few pixels, motion blur and compression."""
    size = len(canvas)
    image: Array = canvas
    if rng.random() < 0.15:
        kernel = np.zeros((9, 9), np.float32)
        dx, dy = (int(v) for v in rng.integers(-4, 5, 2))
        cv2.line(kernel, (4 - dx, 4 - dy), (4 + dx, 4 + dy), (1.0,))
        image = cv2.filter2D(image, -1, kernel / kernel.sum())
    if coarseness > 1.15:
        small = round(size / coarseness)
        image = cv2.resize(cv2.blur(image, (3, 3)) if coarseness > 2 else image, (small, small))
        if rng.random() < 0.5:
            packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 85))])[1]
            image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
        image = cv2.resize(image, (size, size))
    return image
