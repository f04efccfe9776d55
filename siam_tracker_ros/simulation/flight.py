"""A camera that flies through the scene by commands, and whose pictures arrive late."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..following.camera import Camera
from ..geometry import Box
from .scene import Scene, View
from .vehicle import Pose, Vehicle


class Flight:
    def __init__(self, scene: Scene, delay: float = 0.1, lag: float = 0.3) -> None:
        self._scene, self._delay = scene, delay
        self._vehicle = Vehicle(scene.start, lag)
        self._poses = deque([(-delay, scene.start), (0.0, scene.start)])

    def advance(self, time: float, command: Sequence[float]) -> tuple[float, View]:
        """Fly at `command` up to `time`. Gives the picture that arrives then, and when it was taken."""
        self._poses.append((time, self._vehicle.step(command, time - self._poses[-1][0])))
        taken = time - self._delay
        while len(self._poses) > 2 and self._poses[1][0] <= taken:
            self._poses.popleft()
        times, poses = zip(*self._poses, strict=True)
        pose = Pose(*(float(np.interp(taken, times, axis)) for axis in np.transpose(poses)))
        return taken, self._scene.view(max(taken, 0.0), pose)


class FlightScore(NamedTuple):
    in_view: float
    """The share of frames with the target's centre inside the image, covered or not."""
    distance_error: float
    """The RMS error as a share of the wanted distance."""
    nearest: float

    @classmethod
    def of(
        cls, boxes: Sequence[Box], distances: Sequence[float], wanted: float, camera: Camera
    ) -> FlightScore:
        centers = np.array([box.center for box in boxes])
        inside = ((centers >= 0) & (centers <= (camera.width, camera.height))).all(axis=1)
        errors = np.array(distances) / wanted - 1
        return cls(float(inside.mean()), float(np.sqrt(np.mean(errors**2))), min(distances))
