"""A seeded world with known ground truth, for the demo, the tests and closed-loop flights."""

from .scene import Scene, SceneOptions, View
from .vehicle import Pose, Vehicle

__all__ = ["Pose", "Scene", "SceneOptions", "Vehicle", "View"]
