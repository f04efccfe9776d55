"""What the tracker node tells about itself, in the log and on /diagnostics."""

from __future__ import annotations

import math
import statistics
import time
from collections import deque
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from ..errors import InputError
from .managed import ManagedNode, describe

SILENCE = 3.0
"""Seconds without an image after which the topic counts as silent."""
_RECENT = 5.0  # seconds for which a problem colours the status, and is not logged again
_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


class DropCounter:
    """Counts the frames that never reached the node: by their numbers, or else by gaps in their stamps."""

    def __init__(self) -> None:
        self.count = 0
        self._sequence: int | None = None
        self._stamp = 0.0
        self._gaps: deque[float] = deque(maxlen=100)

    def add(self, sequence: int | None, stamp: float) -> None:
        gap = stamp - self._stamp
        if sequence is not None:
            self.count += max(sequence - (self._sequence or sequence) - 1, 0)
        elif self._stamp and 0 < gap < SILENCE:
            self._gaps.append(gap)
            period = sorted(self._gaps)[len(self._gaps) // 4]
            self.count += max(round(gap / period) - 1, 0)
        self._sequence, self._stamp = sequence, stamp


class Health:
    def __init__(self, node: ManagedNode) -> None:
        self.drops = DropCounter()
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._frames = self._refusals = self._errors = 0
        self._timings: deque[tuple[float, float, float]] = deque(maxlen=60)  # answered at, took, stamp's age
        self._last_refusal = self._last_error = ""
        self._refused_at = self._failed_at = self._warned_at = -math.inf
        self._logged: dict[str, float] = {}
        self._heard_at = time.monotonic()

    def heard(self) -> float:
        """Note that an image came, or that listening began. Returns the time."""
        self._heard_at, self._warned_at = time.monotonic(), -math.inf
        return self._heard_at

    def answered(self, began: float, stamp: float) -> None:
        now = time.monotonic()
        self._frames += 1
        self._timings.append((now, now - began, self._node.get_clock().now().nanoseconds * 1e-9 - stamp))

    @property
    def rate(self) -> float:
        """Frames answered in a second, lately."""
        times = [at for at, _, _ in self._recent_timings()]
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    def report(self, what: str, error: Exception) -> None:
        """Record bad input, or a failure of our own. A flood of them does not flood the log."""
        now, refused = time.monotonic(), isinstance(error, InputError)
        text = f"{what} {'refused' if refused else 'failed'}: {describe(error)}"[:400]
        if refused:
            self._refusals, self._last_refusal, self._refused_at = self._refusals + 1, text, now
        else:
            self._errors, self._last_error, self._failed_at = self._errors + 1, text, now
        self._logged = {old: at for old, at in self._logged.items() if now - at < _RECENT}
        if text not in self._logged and len(self._logged) < 30:
            self._logged[text] = now
            if refused:
                self._node.get_logger().warning(text)
            else:
                self._node.get_logger().error(text)

    def publish(self, state: str, topic: str | None, facts: Mapping[str, str]) -> None:
        """`topic` is where images should come from, or None while the node is not listening."""
        now, timings = time.monotonic(), self._recent_timings()
        ages = [age for _, _, age in timings if 0 <= age < 60]  # else the stamps are from another clock
        values = {
            "state": state,
            "rate_hz": f"{self.rate:.1f}",
            "latency_ms": _median_ms(ages),
            "processing_ms": _median_ms([took for _, took, _ in timings]),
            "frames": self._frames,
            "dropped_frames": self.drops.count,
            **facts,
            "refusals": self._refusals,
            "last_refusal": self._last_refusal,
            "errors": self._errors,
            "last_error": self._last_error,
            "unknown_parameters": " ".join(self._node.parameters.misspelt()),
        }
        level, message = DiagnosticStatus.WARN, state
        if now - self._failed_at < _RECENT:
            level, message = DiagnosticStatus.ERROR, f"{state}; {self._last_error}"
        elif topic and now - self._heard_at > SILENCE:
            message = self._silence(topic, now)
        elif now - self._refused_at < _RECENT:
            message = f"{state}; {self._last_refusal}"
        elif state not in ("lost", "gave up"):
            level = DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=message,
            hardware_id=facts.get("device", ""),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def _recent_timings(self) -> list[tuple[float, float, float]]:
        since = time.monotonic() - SILENCE
        return [timing for timing in self._timings if timing[0] > since]

    def _silence(self, topic: str, now: float) -> str:
        node, own = self._node, self._node.get_fully_qualified_name() + "/"
        found = [
            f"{name} ({kind.rpartition('/')[2]})"
            for name, kinds in node.get_topic_names_and_types()
            for kind in _IMAGE_TYPES.intersection(kinds)
            if not name.startswith(own) and node.count_publishers(name)
        ]
        listed = ", ".join(found) or "none"
        text = f"no image on {topic} for {now - self._heard_at:.0f} s; image topics: {listed}"
        if any("(Compressed" in entry for entry in found):
            text += "; a CompressedImage needs image_transport:=compressed"
        if now - self._warned_at > 30:
            self._warned_at = now
            node.get_logger().warning(text)
        return text


def _median_ms(values: list[float]) -> str:
    return f"{1000 * statistics.median(values):.1f}" if values else "unknown"
