"""From pixels to directions, by a camera's calibration."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError

Array = NDArray[np.float64]

_FISHEYE = ("equidistant", "fisheye")
_PINHOLE = ("plumb_bob", "rational_polynomial", "")
# OpenCV 5 folded the variant that takes a stopping rule into the plain function.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-9)
_ANGLES = np.linspace(0, math.pi, 2048)


@dataclass(frozen=True, eq=False)
class Camera:
    """A lens and the image it gives. The optical frame has x right, y down and z ahead."""

    width: int
    height: int
    matrix: Array
    """3 x 3, for the image as published, in the pixel coordinates of `geometry`."""
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    fisheye: bool = False
    rotation: Array = field(default_factory=lambda: np.eye(3))
    """From the optical frame to that of a rectified image."""

    @classmethod
    def from_field_of_view(cls, width: int, height: int, degrees: float) -> Camera:
        """An ideal pinhole with this horizontal field of view."""
        focal = width / 2 / math.tan(math.radians(degrees) / 2)
        matrix = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        return cls(width, height, matrix)

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False, field_of_view: float = 0.0) -> Camera:
        """Reads a sensor_msgs/CameraInfo, for the raw or the rectified image.

        An uncalibrated camera is refused, unless `field_of_view` stands in for its calibration.
        """
        roi, bin_x, bin_y = info.roi, info.binning_x or 1, info.binning_y or 1
        width, height = (roi.width or info.width) // bin_x, (roi.height or info.height) // bin_y
        if not (width and height):
            raise InputError("camera_info gives no image size: the camera is not calibrated")
        if info.k[0] == 0:
            if not field_of_view:
                raise InputError("camera_info has no focal length: the camera is not calibrated")
            return cls.from_field_of_view(width, height, field_of_view)

        # CameraInfo describes the whole sensor, with the first pixel's centre at (0, 0).
        sensor = np.reshape(info.p, (3, 4))[:, :3] if rectified else np.reshape(info.k, (3, 3))
        shift = np.array([[1, 0, 0.5 - roi.x_offset], [0, 1, 0.5 - roi.y_offset], [0, 0, 1]])
        numbers = np.concatenate([sensor.ravel(), info.d, info.r])
        if not np.isfinite(numbers).all() or min(sensor[0, 0], sensor[1, 1]) <= 0:
            raise InputError("camera_info needs finite numbers and positive focal lengths")
        camera = cls(width, height, np.diag([1 / bin_x, 1 / bin_y, 1]) @ shift @ sensor)
        if rectified:
            return replace(camera, rotation=np.reshape(info.r, (3, 3))) if any(info.r) else camera

        model = info.distortion_model.lower()
        count = 4 if model in _FISHEYE else 14
        if model not in _FISHEYE + _PINHOLE or any(info.d[count:]):
            raise InputError(
                f"camera_info has the distortion model {model!r} with {len(info.d)} coefficients; "
                "known are plumb_bob (5), rational_polynomial (8) and equidistant (4)"
            )
        distortion = np.concatenate([info.d, np.zeros(count)])[:count]
        return replace(camera, distortion=distortion, fisheye=model in _FISHEYE)

    def resized(self, width: int, height: int) -> Camera:
        """The camera of a scaled copy of the image. Another shape means an unknown crop."""
        if (width, height) == (self.width, self.height):
            return self
        scale_x, scale_y = width / self.width, height / self.height
        if not math.isclose(scale_x, scale_y, rel_tol=0.01):
            raise InputError(
                f"camera_info is for {self.width}x{self.height}, but the image is {width}x{height}"
            )
        matrix = np.diag([scale_x, scale_y, 1]) @ self.matrix
        return replace(self, width=width, height=height, matrix=matrix)

    def rays(self, pixels: ArrayLike) -> Array:
        """Unit vectors (N, 3) through pixels (N, 2); NaN where the lens model has no answer."""
        focal, center = self.matrix.diagonal()[:2], self.matrix[:2, 2]
        points = (np.asarray(pixels, np.float64) - center) / focal
        rays = self._fisheye_rays(points) if self.fisheye else self._pinhole_rays(points)
        unit: Array = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ self.rotation
        return unit

    def _pinhole_rays(self, points: Array) -> Array:
        rays = np.column_stack([points, np.ones(len(points))])
        if self.distortion.any():
            lens, zero = (np.eye(3), self.distortion), np.zeros(3)
            ideal = _undistort(points[:, None], *lens, R=None, P=None, criteria=_UNTIL_CONVERGED)
            rays[:, :2] = ideal.reshape(-1, 2)
            # Far outside the calibrated field the iteration ends on a wrong point, silently.
            again = cv2.projectPoints(rays, zero, zero, *lens)[0].reshape(-1, 2)
            rays[np.abs(again - points).max(axis=1) > 1e-3] = np.nan
        return rays

    def _fisheye_rays(self, points: Array) -> Array:
        """Inverts the radius by a table, since OpenCV's inverse stops at 90 degrees off axis."""
        radii = _ANGLES * np.polyval([*self.distortion[::-1], 1], _ANGLES**2)
        rising = np.logical_and.accumulate(np.diff(radii, prepend=-1) > 0)
        radius = np.maximum(np.hypot(points[:, 0], points[:, 1]), 1e-12)
        angle = np.interp(radius, radii[rising], _ANGLES[rising], right=np.nan)
        return np.column_stack([points * (np.sin(angle) / radius)[:, None], np.cos(angle)])


def mounting(tilt: float, pan: float = 0.0, roll: float = 0.0) -> Array:
    """The rotation from the optical frame to forward, left, up.

    Degrees: `tilt` is down, `pan` to the left, and `roll` clockwise as seen from behind.
    """
    about_x, about_y, about_z = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([roll, tilt, pan])))
    level = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    return np.asarray(about_z @ about_y @ about_x @ level, np.float64)
