"""A field where a target walks among look-alikes and passes behind a wall."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..following.camera import Array, Camera, mounting
from ..frames import Image
from ..geometry import Box
from ..settings import Settings, setting
from . import textures
from .vehicle import Pose

TARGET_HEIGHT = 1.7
"""Metres."""

_LAP = 600.0  # seconds after which the walk starts again
_TEXELS = 20  # of the ground, for each metre
_WALL_SPEED = 1.5


@dataclass(frozen=True)
class SceneOptions(Settings):
    seed: int = setting(0, "Chooses the textures and the walk.", 0, 2**31 - 1)
    width: int = setting(640, "Pixels.", 64, 7680)
    height: int = setting(480, "Pixels.", 64, 4320)
    distance: float = setting(8.0, "Metres over the ground to the target at the start.", 2, 50)
    altitude: float = setting(2.5, "Metres from the ground to the camera.", 0.2, 50)
    camera_tilt: float = setting(10.0, "Degrees that the camera looks down.", -30, 60)
    speed: float = setting(1.5, "The target's pace in m/s.", 0, 10)
    look_alikes: int = setting(3, "Other walkers near the target.", 0, 20)
    hide_at: float = setting(8.0, "The second at which a wall hides the target.", 0, _LAP)
    hide_for: float = setting(2.0, "Seconds that it is wholly hidden; 0 for no wall.", 0, 10)


class View(NamedTuple):
    image: Image
    box: Box
    """The whole target, hidden or not; NaN when it is behind the camera."""
    visible: float
    """The share of the target that is in the image and not covered."""
    distance: float
    """Metres from the camera to the target's centre."""


class Scene:
    """Renders any moment from any pose; equal options give equal pictures."""

    def __init__(self, options: SceneOptions | None = None) -> None:
        self.options = options = options or SceneOptions()
        self.camera = Camera.from_field_of_view(options.width, options.height, 80)
        self.start = Pose(-options.distance, 0.0, options.altitude, 0.0)
        rng = np.random.default_rng(options.seed)
        self._ground, self._skyline = textures.ground(rng), textures.skyline(rng)
        self._wall = textures.wall(rng)

        # Straight stretches of 4 s, each followed by a turn of up to 90 degrees in 2 s.
        self._times = np.arange(0, _LAP, 0.1)
        turns = rng.uniform(-1, 1, (len(self._times) // 60, 1)) * math.pi / 2
        headings = np.cumsum(turns * np.repeat([0, 1 / 20], [40, 20]))
        pace = options.speed * np.minimum(self._times, 1)
        self._walk = np.cumsum(np.exp(1j * headings) * pace * 0.1)
        self._trail = np.convolve(np.pad(headings, (60, 0)), np.ones(61) / 61, "valid")

        hue = rng.uniform(100, 200)  # not the grass's
        self._target = textures.walker(rng, hue)
        self._others = [
            (textures.walker(rng, hue + rng.uniform(20, 160)), *rng.uniform(0, 1, 3))
            for _ in range(options.look_alikes)
        ]

    def target(self, time: float) -> complex:
        """Where the target stands, as east + north * 1j."""
        return complex(np.interp(time % _LAP, self._times, self._walk))

    def escort(self, time: float) -> Pose:
        """The pose of a camera that trails the target by itself, swaying as it goes."""
        heading = float(np.interp(time % _LAP, self._times, self._trail))
        behind = self.options.distance * (1 - 0.2 * math.sin(0.4 * time))
        place = self.target(time) - behind * np.exp(1j * heading)
        altitude = self.options.altitude * (1 + 0.15 * math.sin(0.9 * time))
        return Pose(place.real, place.imag, altitude, heading + 0.25 * math.sin(0.7 * time))

    def view(self, time: float, pose: Pose | None = None) -> View:
        """The picture at `time` seconds, from `pose` or else from the escort's."""
        pose = pose or self.escort(time)
        to_image = self.camera.matrix @ mounting(self.options.camera_tilt, math.degrees(pose.yaw)).T
        image = self._backdrop(pose, to_image)
        eye, target = complex(pose.x, pose.y), self.target(time)
        across = -1j * np.exp(1j * pose.yaw)

        box, showing = Box(*[math.nan] * 4), np.zeros(image.shape[:2], np.float32)
        area = math.inf
        for place, picture, width, height in sorted(
            self._figures(time, eye), key=lambda figure: -abs(figure[0] - eye)
        ):
            left, right = (place - eye + across * side * width / 2 for side in (-1, 1))
            corners = [(p.real, p.imag, z - pose.z) for z in (height, 0) for p in (left, right)]
            projected = np.array(corners) @ to_image.T
            if projected[:, 2].min() < 0.3:
                continue
            quad = projected[:, :2] / projected[:, 2:]
            region, alpha = _paste(image, picture, quad)
            showing[region] *= 1 - alpha
            if picture is self._target:
                x0, x1 = quad[::2, 0].mean(), quad[1::2, 0].mean()
                box = Box(*map(float, (x0, quad[0, 1], x1 - x0, quad[2, 1] - quad[0, 1])))
                showing[region], area = alpha, box.w * box.h * picture[..., 3].mean() / 255
        distance = math.hypot(abs(target - eye), pose.z - TARGET_HEIGHT / 2)
        return View(image, box, min(cv2.sumElems(showing)[0] / area, 1.0), distance)

    def _figures(self, time: float, eye: complex) -> list[tuple[complex, Image, float, float]]:
        """The place, picture, width and height of everything that stands on the ground."""
        target, width = self.target(time), 0.65
        figures = [(target, self._target, width, TARGET_HEIGHT)]
        for picture, phase, radius, pace in self._others:  # they circle the target
            angle = 2 * math.pi * phase + math.copysign(0.15, pace - 0.5) * (1 + pace) * time
            place = target + (2 + 2 * radius) * np.exp(1j * angle)
            if time < 2:  # none covers the target in the first picture
                place += 1j * math.copysign(2 - time, np.sin(2 * math.pi * phase))
            figures.append((place, picture, width, TARGET_HEIGHT))
        # The wall slides across the line of sight, so it hides the target wherever the camera is.
        hide_for = self.options.hide_for
        offset = (time % _LAP - self.options.hide_at - hide_for / 2) * _WALL_SPEED
        if hide_for and abs(offset) < 12:
            sight = np.exp(1j * np.angle(target - eye))
            place = target + sight * complex(-0.5, offset)
            figures.append((place, self._wall, width + hide_for * _WALL_SPEED, 2.4))
        return figures

    def _backdrop(self, pose: Pose, to_image: Array) -> Image:
        width, height = self.camera.width, self.camera.height
        ahead = to_image @ [math.cos(pose.yaw), math.sin(pose.yaw), 0]
        horizon = ahead[1] / ahead[2]
        split = int(np.clip(horizon + 0.015 * width, 0, height))  # the far ground would flicker
        image = np.empty((height, width, 3), np.uint8)
        flags, wrap = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_WRAP
        if split > 0:
            rows, columns = self._skyline.shape[:2]
            zoom = columns / (2 * math.pi) / self.camera.matrix[0, 0]
            turned = -pose.yaw / (2 * math.pi) % 1 * columns
            squeeze = min(zoom, (rows - 1) / split)
            sky = np.array([[zoom, 0, turned], [0, squeeze, rows - 1 - squeeze * split]])
            image[:split] = cv2.warpAffine(self._skyline, sky, (width, split), None, flags, wrap)
        if split < height:
            tile = len(self._ground) / _TEXELS
            plane = [[1 / _TEXELS, 0, -(pose.x % tile)], [0, 1 / _TEXELS, -(pose.y % tile)]]
            to_texel = np.linalg.inv(to_image @ [*plane, [0, 0, -pose.z]])
            lower = to_texel @ [[1, 0, 0.5], [0, 1, split + 0.5], [0, 0, 1]]
            size = (width, height - split)
            image[split:] = cv2.warpPerspective(self._ground, lower, size, None, flags, wrap)
        return image


def _paste(image: Image, picture: Image, quad: Array) -> tuple[tuple[slice, slice], Array]:
    """Draws a BGRA picture with its corners at `quad`; gives the region and its opacity there."""
    limit = image.shape[1::-1]
    x0, y0 = np.clip(np.floor(quad.min(axis=0)), 0, limit).astype(int).tolist()
    x1, y1 = np.clip(np.ceil(quad.max(axis=0)), 0, limit).astype(int).tolist()
    region = slice(y0, y1), slice(x0, x1)
    if x0 == x1 or y0 == y1:
        return region, np.zeros((y1 - y0, x1 - x0))
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * picture.shape[1::-1]
    source, goal = ((points - 0.5).astype(np.float32) for points in (corners, quad - (x0, y0)))
    warp = cv2.getPerspectiveTransform(source, goal)
    drawn = cv2.warpPerspective(picture, warp, (x1 - x0, y1 - y0))
    alpha = drawn[..., 3] / 255
    image[region] = np.minimum(image[region] * (1 - alpha[..., None]) + drawn[..., :3], 255)
    return region, alpha
