"""Single-object tracking for robots, with CAFSN and CTT."""

from .errors import InputError
from .geometry import Box
from .tracking.options import TrackingOptions
from .tracking.tracker import Result, Tracker

__all__ = ["Box", "InputError", "Result", "Tracker", "TrackingOptions"]
