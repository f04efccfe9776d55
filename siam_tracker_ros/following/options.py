"""The follower's settings."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import InputError
from ..settings import setting
from .position import STEEP, CameraOptions


@dataclass(frozen=True)
class FollowerOptions(CameraOptions):
    camera_pan: float = setting(0.0, "Degrees that the camera looks left of the vehicle's nose.", -180, 180)
    target_id: str = setting("", "The id to follow. Empty: the target without an id, or the only one.")
    distance: float = setting(
        0.0, "Metres to keep, which needs a range from the tracker. 0 keeps the first apparent size.", 0, 500
    )
    assumed_distance: float = setting(
        6.0, "Without a range, the metres at which the target is taken to be when first seen.", 0.1, 500
    )
    min_distance: float = setting(2.0, "Metres; the vehicle never closes in past this.", 0.05, 500)
    hold_altitude: bool = setting(True, "Never command a climb or a descent.")

    max_speed: float = setting(3.0, "Horizontal limit in m/s.", 0, 30)
    max_reverse_speed: float = setting(1.0, "Limit in m/s for backing away, which is blind.", 0, 30)
    max_climb_speed: float = setting(0.5, "Limit in m/s, up and down.", 0, 10)
    max_yaw_rate: float = setting(1.0, "Limit in rad/s.", 0, 6)
    max_acceleration: float = setting(2.0, "Limit in m/s^2. A safety stop ignores it.", 0.05, 20)
    max_yaw_acceleration: float = setting(3.0, "Limit in rad/s^2. A safety stop ignores it.", 0.05, 30)

    gain: float = setting(1.1, "m/s for each metre of error.", 0, 5)
    yaw_gain: float = setting(2.0, "rad/s for each radian of error.", 0, 10)
    feed_forward: float = setting(0.9, "The share of the target's estimated speed that is matched.", 0, 0.95)
    smoothing: float = setting(0.5, "Seconds over which the target's motion is estimated.", 0.05, 5)
    vehicle_lag: float = setting(0.3, "Seconds the vehicle takes to reach 63% of a new speed.", 0.01, 3)

    max_age: float = setting(
        0.25, "Seconds of ROS time that a detection may be late, and then serve.", 0.02, 2
    )
    timeout: float = setting(0.22, "Stop after this many real seconds without a fresh detection.", 0.02, 60)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.distance < self.min_distance:
            raise InputError(f"distance ({self.distance}) is less than min_distance ({self.min_distance})")

    @property
    def overhead(self) -> bool:
        """The camera looks so steeply that the vehicle centres the target by sliding, not by turning."""
        return abs(self.camera_tilt) > STEEP
