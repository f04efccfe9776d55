"""The follower node: detections in, velocity commands out."""

from __future__ import annotations

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2D, Detection2DArray

from ..errors import InputError
from ..following.camera import Camera
from ..following.control import Command
from ..following.follower import FOLLOWING, Follower, Target
from ..following.options import FollowerOptions
from ..following.position import Position
from .managed import ManagedNode, run
from .messages import seconds, to_box
from .subscriptions import MatchedSubscription
from .vehicles import VehicleSettings

PERIOD = 0.04
"""The most real seconds between commands. A stop comes at most this long after `max_age` or `timeout`."""
_FAREWELL = 0.2  # seconds of zeros after a disable: autopilots listen best effort, and may miss one


class FollowerNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("follower", **options)
        self._options = self.parameters.declare(FollowerOptions, self._retune)
        self._vehicle = self.parameters.declare(VehicleSettings, fixed=True)
        self._follower: Follower | None = None
        self._info: CameraInfo | None = None
        self._trackers: set[bytes] = set()
        self._zeros_until = -math.inf
        self._logged = ""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_service(SetBool, "~/enable", self._on_enable)
        self.every(1.0, self._report)
        self._timer = self.every(PERIOD, self._send)

    def configure(self) -> None:
        self._outputs = self._vehicle.value.outputs(self)

    def activate(self) -> None:
        self._detections = MatchedSubscription(self, Detection2DArray, "detections", self._on_detections)
        self._infos = MatchedSubscription(self, CameraInfo, "camera_info", self._on_info, latched=True)
        self.get_logger().info(f"ready, and off until {self.get_fully_qualified_name()}/enable is called")

    def deactivate(self) -> None:
        self._disable()
        while time.monotonic() < self._zeros_until:  # the executor may never run again
            self._send()
            time.sleep(PERIOD)
        self._detections.destroy()
        self._infos.destroy()

    def cleanup(self) -> None:
        for output in self._outputs:
            output.destroy()

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success = self.active or not request.data
        if not request.data:
            self._disable()
        elif self.active:
            self._engage()
        response.message = self._status
        return response

    def _engage(self) -> None:
        self._follower, self._trackers = Follower(self._options.value), set()
        self._timer.reset()

    def _disable(self) -> None:
        if self._follower is not None:
            self._follower, self._zeros_until = None, time.monotonic() + _FAREWELL
            self._send()

    def _retune(self, options: FollowerOptions) -> None:
        if self._follower is not None:
            if options.target_id == self._follower.options.target_id:
                self._follower.options = options
            else:
                self._engage()

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    def _camera(self) -> Camera:
        if self._info is None:
            raise InputError(f"no camera_info on {self._infos.topic}")
        return self._options.value.camera(self._info)

    def _on_detections(self, message: Detection2DArray) -> None:
        if self._follower is None:
            return
        # A new tracker may give an old id to another object.
        trackers = {bytes(i.endpoint_gid) for i in self.get_publishers_info_by_topic(self._detections.topic)}
        self._trackers = self._trackers or trackers
        if trackers - self._trackers:
            self._follower.halt("the tracker has restarted, or a second one has joined")
        targets = [_to_target(detection) for detection in message.detections]
        try:
            self._follower.see(seconds(message.header.stamp), targets, self._camera(), *self._clocks())
        except InputError as error:
            self._follower.stop(str(error))
        self._send()
        self._timer.reset()

    def _clocks(self) -> tuple[float, float]:
        return self.get_clock().now().nanoseconds * 1e-9, time.monotonic()

    def _send(self) -> None:
        if self._follower is not None:
            veto = "; ".join(output.veto for output in self._outputs if output.veto)
            command = self._follower.command(*self._clocks(), veto)
        elif time.monotonic() < self._zeros_until:
            command = Command()
        else:
            return self._timer.cancel()
        for output in self._outputs:
            output.send(command)

    @property
    def _status(self) -> str:
        return self._follower.status if self._follower else "disabled" if self.active else "inactive"

    def _report(self) -> None:
        text = self._status
        if text != self._logged:
            self._logged = text
            self.get_logger().info(text)
        target = self._follower and self._follower.target_id
        values = {
            "enabled": str(self._follower is not None).lower(),
            "target": "none" if target is None else repr(target),
            "unknown_parameters": " ".join(self.parameters.misspelt()),
        }
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if self._follower and text != FOLLOWING else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=text,
            hardware_id=self._vehicle.value.vehicle,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)


def _to_target(detection: Detection2D) -> Target:
    target = Target(detection.id, to_box(detection))
    if not detection.results:
        return target
    pose = detection.results[0].pose
    point = pose.pose.position
    return target._replace(position=Position.from_pose((point.x, point.y, point.z), pose.covariance))


def main() -> None:
    run(FollowerNode)


if __name__ == "__main__":
    main()
