"""A vehicle that takes body-frame velocities and answers them with a lag."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Pose(NamedTuple):
    """Metres east, north and up, and radians counter-clockwise from east."""

    x: float
    y: float
    z: float
    yaw: float


class Vehicle:
    def __init__(self, pose: Pose, lag: float = 0.3) -> None:
        self.pose = pose
        self._lag = lag
        self._velocity = np.zeros(4)

    def step(self, command: Sequence[float], seconds: float) -> Pose:
        """Flies for a short time at `command`: forward, left, up and yaw rate."""
        forward, left, up, turn = command
        cos, sin = math.cos(self.pose.yaw), math.sin(self.pose.yaw)
        wanted = np.array([forward * cos - left * sin, forward * sin + left * cos, up, turn])
        self._velocity += (wanted - self._velocity) * -math.expm1(-seconds / self._lag)
        self.pose = Pose(*(np.array(self.pose) + self._velocity * seconds).tolist())
        return self.pose
