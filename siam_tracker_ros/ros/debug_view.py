"""The debug images. A thread draws them, so that no detection waits for one."""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from .. import Result
from ..drawing import Overlay
from ..frames import Frame
from ..sources.encodings import decode
from .messages import to_compressed, to_image


class DebugView:
    """Draws the newest frame that it was shown, and skips those that it has no time for."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._raw = node.create_publisher(Image, "~/debug_image", 1)
        self._compressed = node.create_publisher(CompressedImage, "~/debug_image/compressed", 1)
        self._overlay = Overlay()
        self._next: deque[tuple[Frame, Header, dict[str, Result], str]] = deque(maxlen=1)
        self._thread = ThreadPoolExecutor(1, "debug_view")

    @property
    def watched(self) -> bool:
        return bool(self._raw.get_subscription_count() or self._compressed.get_subscription_count())

    def show(self, frame: Frame, header: Header, results: dict[str, Result], caption: str) -> None:
        self._next.append((frame, header, results, caption))
        self._thread.submit(self._draw)

    def finish(self) -> None:
        """Wait until nothing more will be published."""
        self._thread.submit(lambda: None).result()

    def _draw(self) -> None:
        if not self._next:
            return
        frame, header, results, caption = self._next.pop()
        try:
            message = to_image(frame[:, :], header)
            image = self._overlay.draw(decode(message)[:, :], results, caption)  # on the message's own pixels
            if self._raw.get_subscription_count():
                self._raw.publish(message)
            if self._compressed.get_subscription_count():
                self._compressed.publish(to_compressed(image, header))
        except Exception as error:  # the pool would swallow it
            self._node.get_logger().warning(f"no debug image: {error}", throttle_duration_sec=5.0)
