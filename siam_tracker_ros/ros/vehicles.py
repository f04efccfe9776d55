"""The follower's command as each kind of vehicle takes it. docs/following.md gives the reasons."""

from __future__ import annotations

import cmath
import math
import time
from dataclasses import dataclass
from typing import Any, ClassVar

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rcl_interfaces.srv import GetParameters
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Header

from ..errors import InputError
from ..following.control import Command
from ..settings import Settings, setting
from .managed import ManagedNode


class Output:
    """A TwistStamped in the body frame."""

    kind: ClassVar[type] = TwistStamped

    def __init__(self, node: ManagedNode, topic: str, frame_id: str) -> None:
        self._node, self._frame_id = node, frame_id
        self._publisher = node.create_publisher(self.kind, topic, 1)

    @property
    def veto(self) -> str:
        """Why the vehicle would misread any command but zero; empty if it would not."""
        return ""

    def send(self, command: Command) -> None:
        self._publisher.publish(self._message(command))

    def destroy(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def _message(self, command: Command) -> Any:
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._frame_id)
        return TwistStamped(header=header, twist=_twist(command))


class PlainOutput(Output):
    kind = Twist

    def _message(self, command: Command) -> Twist:
        return _twist(command)


class MavrosOutput(Output):
    """MAVROS reads x and y as east and north unless its `mav_frame` says otherwise, so ask it."""

    def __init__(self, node: ManagedNode, topic: str, frame_id: str) -> None:
        super().__init__(node, topic, frame_id)
        self._plugin = node.resolve_topic_name(topic).rpartition("/")[0]
        self._client = node.create_client(GetParameters, f"{self._plugin}/get_parameters")
        self._timer = node.every(0.5, self._ask)
        self._request: Any = None
        self._in_body_frame = False

    @property
    def veto(self) -> str:
        return "" if self._in_body_frame else f"waiting for mav_frame of {self._plugin} to be BODY_NED"

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_client(self._client)
        super().destroy()

    def _ask(self) -> None:
        if self._request is not None and not self._request.done():
            self._client.remove_pending_request(self._request)
            self._in_body_frame = False
        self._request = self._client.call_async(GetParameters.Request(names=["mav_frame"]))
        self._request.add_done_callback(self._answered)

    def _answered(self, request: Any) -> None:
        self._in_body_frame = [value.string_value for value in request.result().values] == ["BODY_NED"]


class ArduPilotOutput(Output):
    """East, north and up, by the heading that ArduPilot publishes beside its cmd_vel.

    Its `base_link` commands are turned by the whole attitude, so a copter that leans forward sinks.
    """

    def __init__(self, node: ManagedNode, topic: str, frame_id: str) -> None:
        super().__init__(node, topic, "map")
        self._topic = node.resolve_topic_name(topic).rpartition("/")[0] + "/pose/filtered"
        self._poses = node.create_subscription(PoseStamped, self._topic, self._turn, qos_profile_sensor_data)
        self._heading, self._arrival = 0.0, -math.inf

    @property
    def veto(self) -> str:
        return "" if time.monotonic() - self._arrival < 0.25 else f"no heading from {self._topic}"

    def destroy(self) -> None:
        self._node.destroy_subscription(self._poses)
        super().destroy()

    def _turn(self, message: PoseStamped) -> None:
        q = message.pose.orientation
        if math.isclose(math.hypot(q.w, q.x, q.y, q.z), 1, abs_tol=0.01):
            self._heading = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
            self._arrival = time.monotonic()

    def _message(self, command: Command) -> Any:
        level = complex(command.forward, command.left) * cmath.exp(1j * self._heading)
        return super()._message(Command(level.real, level.imag, command.up, command.yaw_rate))


def _twist(command: Command) -> Twist:
    twist = Twist()
    twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z = command
    return twist


VEHICLES = {
    "twist": PlainOutput,
    "twist_stamped": Output,
    "mavros": MavrosOutput,
    "ardupilot_dds": ArduPilotOutput,
}


@dataclass(frozen=True)
class VehicleSettings(Settings):
    vehicle: str = setting("none", f"Who gets the command besides ~/cmd_vel: none, {', '.join(VEHICLES)}.")
    vehicle_topic: str = setting("cmd_vel", "The topic that the vehicle listens to.")
    frame_id: str = setting("base_link", "The name of the body frame.")

    def __post_init__(self) -> None:
        if self.vehicle not in ("none", *VEHICLES):
            raise InputError(f"vehicle must be one of none, {', '.join(VEHICLES)}, not {self.vehicle!r}")
        try:
            validate_topic_name(self.vehicle_topic)
        except InvalidTopicNameException as error:
            raise InputError(f"vehicle_topic: {error}") from None

    def outputs(self, node: ManagedNode) -> list[Output]:
        outputs = [Output(node, "~/cmd_vel", self.frame_id)]
        if self.vehicle in VEHICLES:
            outputs.append(VEHICLES[self.vehicle](node, self.vehicle_topic, self.frame_id))
        return outputs
