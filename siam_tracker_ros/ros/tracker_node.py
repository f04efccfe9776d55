"""The tracker node: images and first boxes in, detections out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import Point
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from .. import Tracker, TrackingOptions
from ..catalog import DEFAULT_MODEL, MODELS
from ..drawing import state_name
from ..errors import InputError
from ..following.position import PositionOptions
from ..settings import Settings, setting
from ..sources.encodings import decode
from ..tracking.targets import TargetOptions, Targets
from . import large_images
from .clicks import Clicks
from .debug_view import DebugView
from .health import Health
from .locator import Locator
from .managed import ManagedNode, run
from .messages import seconds, to_box, to_detection
from .subscriptions import MatchedSubscription


@dataclass(frozen=True)
class NodeSettings(Settings):
    """What is read when the node is configured."""

    model: str = setting(DEFAULT_MODEL, f"One of {', '.join(MODELS)}.")
    weights: str = setting("", "A safetensors file to use in place of the model's own weights.")
    device: str = setting("auto", "cpu, cuda, cuda:N, or auto for CUDA where there is one.")
    threads: int = setting(0, "CPU threads for the network; 0 leaves the choice to the engine.", 0, 256)
    image_transport: str = setting("raw", "raw reads `image`, and compressed reads `image/compressed`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.image_transport not in ("raw", "compressed"):
            raise InputError(f"image_transport must be raw or compressed, not {self.image_transport!r}")


class TrackerNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("tracker", **options)
        self._settings = self.parameters.declare(NodeSettings, fixed=True)
        self._tracking = self.parameters.declare(TrackingOptions, self._retune)
        self._limits = self.parameters.declare(TargetOptions, self._retune)
        self._position = self.parameters.declare(PositionOptions)
        self._detection = self.create_publisher(Detection2D, "~/detection", 64)
        self._detections = self.create_publisher(Detection2DArray, "~/detections", 10)
        self._debug, self._health = DebugView(self), Health(self)
        self._inputs: list[MatchedSubscription] = []
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.every(1.0, self._publish_health)

    def configure(self) -> None:
        chosen = self._settings.value
        self._tracker = Tracker(chosen.model, chosen.device, chosen.threads or None, chosen.weights or None)

    def activate(self) -> None:
        self._targets = Targets(self._tracker, self._limits.value, self._on_target_error)
        self._targets.retune(self._tracking.value)
        self._locator, self._clicks = Locator(), Clicks()
        self._labels: dict[str, str] = {}
        self._states: dict[str, str] = {}

        kind, topic = Image, "image"
        if self._settings.value.image_transport == "compressed":
            kind, topic = CompressedImage, "image/compressed"
            if self.resolve_topic_name(topic) == self.resolve_topic_name(topic, only_expand=True):
                # As in image_transport, a remapping of `image` moves it too.
                topic = self.resolve_topic_name("image").removesuffix("/compressed") + "/compressed"
        self._listen("box", Detection2D, "~/init_box", self._on_box, depth=64)
        self._listen("drop_target", String, "~/drop_target", lambda m: self._targets.drop(m.data), depth=64)
        self._listen("camera_info", CameraInfo, "camera_info", self._locator.on_camera_info, latched=True)
        self._listen("depth image", Image, "depth", self._locator.on_depth)
        for shown in ("~/debug_image", "~/debug_image/compressed", topic):
            self._listen(
                "click", Point, self.resolve_topic_name(shown) + "_mouse_left", self._on_click, depth=2
            )
        self._images = self._listen("image", kind, topic, self._on_image)

        self._health.heard()
        engine = self._tracker.engine
        self.get_logger().info(
            f"ready: {self._tracker.model} on {engine.device} ({engine.name}), reading {self._images.topic}"
        )

    def deactivate(self) -> None:
        while self._inputs:
            self._inputs.pop().destroy()
        self._debug.finish()
        del self._targets

    def cleanup(self) -> None:
        del self._tracker

    def _listen(
        self, what: str, kind: type, topic: str, callback: Callable[[Any], None], **options: Any
    ) -> MatchedSubscription:
        """Subscribe so that an error is reported, and costs no more than that message."""

        def guarded(message: Any) -> None:
            try:
                callback(message)
            except Exception as error:
                self._health.report(what, error)

        self._inputs.append(MatchedSubscription(self, kind, topic, guarded, **options))
        return self._inputs[-1]

    def _on_image(self, message: Image | CompressedImage) -> None:
        began, header = self._health.heard(), message.header
        stamp = seconds(header.stamp)
        self._health.drops.add(self._images.sequence, stamp)
        frame = decode(message)
        results = self._targets.update(frame, stamp, len(message.data))
        detections = [
            to_detection(result.box, header, name, result.score, self._labels.get(name, ""))
            for name, result in results.items()
            if result.state == "tracking"
        ]
        self._locator.fill(detections, frame.shape[1], frame.shape[0], self._position.value)
        for detection in detections:
            self._detection.publish(detection)
        self._detections.publish(Detection2DArray(header=header, detections=detections))

        self._health.answered(began, stamp)
        if self._debug.watched:
            hint = "click the opposite corner" if self._clicks.half_done else "" if results else "no target"
            self._debug.show(frame, header, results, f"{self._health.rate:.0f} Hz  {hint}".strip())

    def _on_box(self, message: Detection2D) -> None:
        self._targets.select(message.id, to_box(message), seconds(message.header.stamp))
        self._labels = {name: label for name, label in self._labels.items() if name in self._targets}
        self._labels[message.id] = message.results[0].hypothesis.class_id if message.results else ""

    def _on_click(self, point: Point) -> None:
        if box := self._clicks.add(point.x, point.y):
            self._targets.select("", box)
            self._labels.pop("", None)

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.active:
            self._targets.clear()
        response.success, response.message = True, "all targets are forgotten"
        return response

    def _on_target_error(self, error: Exception) -> None:
        self._health.report("box" if isinstance(error, InputError) else "tracking", error)

    def _retune(self, _: Settings) -> None:
        if self.active:
            self._targets.options = self._limits.value
            self._targets.retune(self._tracking.value)

    def _publish_health(self) -> None:
        if not self.active:
            return self._health.publish("inactive", None, {})
        states = dict.fromkeys(self._targets.waiting, "waiting")
        states |= {name: state_name(result) for name, result in self._targets.results.items()}
        for name, state in states.items():
            if state != self._states.get(name):
                self.get_logger().info(f"target {name[:40]!r}: {state}")
        self._states = states
        worst = next((s for s in ("gave up", "lost", "tracking", "waiting") if s in states.values()), "idle")
        facts = {
            "model": self._tracker.model,
            "device": self._tracker.engine.device,
            "engine": self._tracker.engine.name,
            "position": self._locator.source,
            **{f"target {name[:40]!r}": state for name, state in states.items()},
        }
        self._health.publish(worst, self._images.topic, facts)


def main() -> None:
    large_images.prepare()
    run(TrackerNode)


if __name__ == "__main__":
    main()
