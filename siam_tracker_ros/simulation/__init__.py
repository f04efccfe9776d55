"""A seeded world with known ground truth, for the demo, the tests and closed-loop flights."""

from .flight import Flight, FlightScore
from .scene import Scene, SceneOptions, View
from .vehicle import Pose, Vehicle

__all__ = ["Flight", "FlightScore", "Pose", "Scene", "SceneOptions", "Vehicle", "View"]
