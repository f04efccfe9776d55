"""A subscription that takes its QoS from the publishers that it finds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from .managed import ManagedNode


class MatchedSubscription:
    """Reliable, unless a publisher is best effort; it follows publishers that come and go.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses most
    large messages. With `latched`, it also fetches the last message of transient-local publishers.
    During a callback, `sequence` is the publisher's number for that message, where ROS tells it.
    """

    def __init__(
        self,
        node: ManagedNode,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        depth: int = 1,
        latched: bool = False,
    ) -> None:
        self._node, self._kind, self._name, self._callback = node, kind, topic, callback
        self._depth, self._latched = depth, latched
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers = 0
        self.sequence: int | None = None
        self.qos = self._wanted()
        self._subscription = self._subscribe()
        self._timer = node.every(0.25, self._match)

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def _wanted(self) -> QoSProfile:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self._name)]
        self.publishers = len(offers)
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos

    def _subscribe(self) -> Subscription:
        numbered = hasattr(Subscription, "CallbackType")  # Humble passes the message alone
        callback: Any = self._receive_numbered if numbered else self._callback
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)  # `_match` mends what they warn of
        return self._node.create_subscription(
            self._kind, self._name, callback, self.qos, event_callbacks=quiet
        )

    def _receive_numbered(self, message: Any, info: dict[str, Any]) -> None:
        self.sequence = info.get("publication_sequence_number") if self.publishers <= 1 else None
        self._callback(message)

    def _match(self) -> None:
        wanted = self._wanted()
        if wanted != self.qos:
            self._node.destroy_subscription(self._subscription)
            self.qos = wanted
            self._subscription = self._subscribe()
