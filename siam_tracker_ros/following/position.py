"""Where a box's target is, in the camera's optical frame, and how well that is known."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..geometry import Box
from ..settings import Settings, setting
from .camera import Array, Camera, mounting

UNKNOWN = 1e6
"""The variance of something that was not measured."""
STEEP = 60.0
"""Degrees above or below the horizon past which a box no longer shows its target's height."""

_CENTER_ERROR = 0.15  # standard deviation of a box's centre, as a share of its side
_HEIGHT_ERROR = 0.3  # the same for its height
_DEPTH_ERROR = 0.03  # a depth camera's own error, as a share of the depth


@dataclass(frozen=True)
class CameraOptions(Settings):
    """What camera_info does not say."""

    camera_tilt: float = setting(0.0, "Degrees that the camera looks below the horizon.", -90, 90)
    camera_roll: float = setting(
        0.0, "Degrees that the camera is turned clockwise; 180 is upside down.", -180, 180
    )
    rectified: bool = setting(False, "The images are already undistorted, as image_rect is.")
    field_of_view: float = setting(
        0.0, "Horizontal degrees, used only for an uncalibrated camera; 0 is unknown.", 0, 170
    )

    def camera(self, info: Any) -> Camera:
        """The camera that a sensor_msgs/CameraInfo describes."""
        return Camera.from_info(info, self.rectified, self.field_of_view)


@dataclass(frozen=True)
class PositionOptions(CameraOptions):
    target_height: float = setting(
        0.0, "Metres; gives the range where there is no depth. 0 is unknown.", 0, 1000
    )


class Position(NamedTuple):
    """Without a range, `point` is a unit vector with a variance of `UNKNOWN` along itself."""

    point: Array
    covariance: Array

    @classmethod
    def from_pose(cls, point: ArrayLike, pose_covariance: ArrayLike) -> Position:
        return cls(np.asarray(point, np.float64), np.reshape(pose_covariance, (6, 6))[:3, :3])

    @property
    def bearing(self) -> Array | None:
        """A unit vector to the target, if that is known."""
        length = math.hypot(*self.point)
        return self.point / length if 1e-6 < length < math.inf else None

    @property
    def range(self) -> float | None:
        """Metres to the target, if that is known."""
        known = self.bearing is not None and np.trace(self.covariance) < UNKNOWN / 2
        return math.hypot(*self.point) if known else None

    @property
    def pose_covariance(self) -> Array:
        """The 36 values of a PoseWithCovariance. The orientation is never measured."""
        pose = np.eye(6) * UNKNOWN
        pose[:3, :3] = self.covariance
        return pose.ravel()


NOWHERE = Position(np.zeros(3), np.eye(3) * UNKNOWN)
"""Not even the bearing is known."""


def locate(box: Box, camera: Camera, options: PositionOptions, depth: NDArray[Any] | None = None) -> Position:
    """The position of the box's centre. `depth` is an aligned image of any scale: H x W, in
    millimetres if of integers and in metres if of floats."""
    (x, y), step = box.center, 0.5
    ray, right, below = camera.rays([(x, y), (x + step, y), (x, y + step)])
    spread = np.array([(right - ray) * box.w, (below - ray) * box.h]) * _CENTER_ERROR / step
    if not np.isfinite(spread).all():
        return NOWHERE
    found = _range_by_depth(box, camera, ray, depth) or _range_by_height(box, camera, ray, options)
    distance, error = found or (1.0, math.sqrt(UNKNOWN))
    return Position(ray * distance, spread.T @ spread * distance**2 + np.outer(ray, ray) * error**2)


def range_in_heights(box: Box, camera: Camera, level: Array) -> float:
    """The range to an upright target, in units of its own height; NaN if the box cannot tell.

    `level` turns the optical frame to forward, left, up.
    """
    x, y = box.center
    upright = abs(level[2, 1]) >= abs(level[2, 0])  # else the camera lies on its side
    ends = [(x, box.y), (x, box.y + box.h)] if upright else [(box.x, y), (box.x + box.w, y)]
    rays = camera.rays(ends) @ level.T
    with np.errstate(all="ignore"):
        slopes = rays[:, 2] / np.hypot(rays[:, 0], rays[:, 1])
        return float(np.hypot(1, slopes.mean()) / abs(slopes[0] - slopes[1]))


def is_cut(box: Box, camera: Camera, level: Array) -> bool:
    """Whether the target's top or foot is at the image's edge, so that it may be larger than its
    box and nearer than it looks."""
    if abs(level[2, 1]) >= abs(level[2, 0]):
        return box.y < 1 or box.y + box.h > camera.height - 1
    return box.x < 1 or box.x + box.w > camera.width - 1


def _range_by_depth(
    box: Box, camera: Camera, ray: Array, depth: NDArray[Any] | None
) -> tuple[float, float] | None:
    """The median over the middle of the box, where there is the least background."""
    if depth is None or ray[2] <= 0:
        return None
    rows, columns = (
        np.floor((middle + side * np.linspace(-0.25, 0.25, 16)) * pixels / extent).astype(int)
        for middle, side, pixels, extent in (
            (box.center[1], box.h, depth.shape[0], camera.height),
            (box.center[0], box.w, depth.shape[1], camera.width),
        )
    )
    rows = rows[(rows >= 0) & (rows < depth.shape[0])]
    columns = columns[(columns >= 0) & (columns < depth.shape[1])]
    samples = depth[np.ix_(rows, columns)]
    if depth.dtype.kind == "f":
        metres = samples[np.isfinite(samples) & (samples > 0)].astype(np.float64)
    else:  # some cameras mark a hole with the largest value
        metres = samples[(samples > 0) & (samples < 65535)] / 1000
    if metres.size < 25:  # under a tenth: what is left is as likely the background
        return None
    near, median, far = np.percentile(metres, [16, 50, 84]) / ray[2]
    return float(median), math.hypot(max(far - median, median - near), _DEPTH_ERROR * median)


def _range_by_height(
    box: Box, camera: Camera, ray: Array, options: PositionOptions
) -> tuple[float, float] | None:
    if not options.target_height:
        return None
    level = mounting(options.camera_tilt, roll=options.camera_roll)
    rise = abs(level[2] @ ray)
    if rise > math.sin(math.radians(STEEP)) or is_cut(box, camera, level):
        return None
    distance = options.target_height * range_in_heights(box, camera, level)
    # From above, the target's thickness adds to its box, so the error grows with the angle.
    error = distance * _HEIGHT_ERROR / (1 - rise**2)
    return (distance, error) if math.isfinite(distance) else None
