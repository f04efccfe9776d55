"""What the demo hears from the camera and the tracker, and the figures that it makes of that."""

from __future__ import annotations

import math
import time

import numpy as np
from rclpy.node import Node
from vision_msgs.msg import Detection2D, Detection2DArray

from ..errors import InputError
from ..evaluation.metrics import curves, present
from ..simulation import FlightScore, Scene
from .messages import seconds, to_box

_NO_BOX = (math.nan,) * 4


class Record:
    def __init__(self, node: Node) -> None:
        self.truths: list[Detection2D] = []
        self.answers: list[tuple[Detection2DArray, float]] = []
        """Each with the time at which it came."""
        node.create_subscription(Detection2D, "camera/truth", self.truths.append, 100)
        node.create_subscription(
            Detection2DArray,
            "tracker/detections",
            lambda answer: self.answers.append((answer, time.time())),
            100,
        )

    def clear(self) -> None:
        self.truths.clear()
        self.answers.clear()

    def summary(self, flown: bool) -> dict[str, str]:
        truths = {seconds(truth.header.stamp): truth for truth in self.truths}
        answers = {
            stamp: entry for entry in self.answers if (stamp := seconds(entry[0].header.stamp)) in truths
        }
        if len(answers) < 2:
            raise InputError(f"the tracker answered {len(answers)} of {len(truths)} frames")
        rate = (len(answers) - 1) / (max(answers) - min(answers))
        latency = np.median([came - stamp for stamp, (_, came) in answers.items()])
        boxes = np.array([to_box(a.detections[0]) if a.detections else _NO_BOX for a, _ in answers.values()])
        lines = {
            "rate": f"{rate:.1f} Hz ({len(answers)} of {len(truths)} frames answered)",
            "latency": f"{1000 * latency:.0f} ms, median, from the image's stamp to the detection",
            "tracking": f"{present(boxes).mean():.0%} of the answers",
            "accuracy": "not known without a groundtruth_rect.txt beside the video",
        }

        true = np.array([to_box(truths[stamp]) for stamp in answers])
        visible = np.array([truths[stamp].results[0].hypothesis.score for stamp in answers])
        true[visible < 0.5] = math.nan
        if present(true).any():
            success, precision, _ = curves(boxes, true)
            lines["accuracy"] = f"success AUC {success.mean():.3f}, precision {precision[20]:.3f}"
        if (hidden := visible < 0.05).any():
            lines["target hidden"] = (
                f"{hidden.sum()} frames, {1 - present(boxes)[hidden].mean():.0%} called lost"
            )
        if flown:
            distances = [truth.results[0].pose.pose.position.z for truth in self.truths]
            score = FlightScore.of([to_box(t) for t in self.truths], distances, distances[0], Scene().camera)
            lines["flight"] = (
                f"target in view {score.in_view:.0%}; distance error {score.distance_error:.1%} RMS "
                f"at {distances[0]:.1f} m; nearest {score.nearest:.1f} m"
            )
        return lines
