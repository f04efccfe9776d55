"""OpenCV's trackers behind `Tracker`'s two methods, and the description from which either is built."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .. import Result, Tracker
from ..errors import InputError
from ..frames import Frame
from ..geometry import Box

PEERS: dict[str, tuple[str, float, dict[str, str]]] = {
    "csrt": ("TrackerCSRT", 0.0, {}),
    "nano": (
        "TrackerNano",
        0.8,
        {"backbone": "*nanotrack*backbone*.onnx", "neckhead": "*nanotrack*head*.onnx"},
    ),
    "vit": ("TrackerVit", 0.3, {"net": "*vit*.onnx"}),
}
"""OpenCV's class, the score under which the target is lost (0: it has no score), and the model files."""


def peer_files(name: str, folder: Path | None) -> dict[str, Path]:
    kind, _, patterns = PEERS[name]
    if not hasattr(cv2, f"{kind}_create"):
        raise InputError(
            f"OpenCV {cv2.__version__} has no {kind}. It needs opencv-contrib-python 4.9 or later"
        )
    files = {}
    for key, pattern in patterns.items():
        found = sorted(folder.glob(pattern)) if folder else []
        if len(found) != 1:
            raise InputError(f"{name} needs one file like {pattern} in the folder that --peer-models names")
        files[key] = found[0]
    return files


def has_peer(name: str, folder: Path | None) -> bool:
    """Whether OpenCV has this tracker, and a folder was named if it needs files."""
    kind, _, patterns = PEERS[name]
    return hasattr(cv2, f"{kind}_create") and (folder is not None or not patterns)


class Peer:
    """It starts on whole pixels, and keeps its last box when OpenCV reports a failure."""

    def __init__(self, name: str, folder: Path | None) -> None:
        kind, self._threshold, _ = PEERS[name]
        parameters = getattr(cv2, f"{kind}_Params")()
        for key, file in peer_files(name, folder).items():
            setattr(parameters, key, str(file))
        try:
            self._tracker = getattr(cv2, f"{kind}_create")(parameters)
        except cv2.error as error:
            raise InputError(f"OpenCV cannot load {name} from {folder}: {error.err}") from None
        self._box = Box(0, 0, 0, 0)

    def init(self, frame: Frame, box: Box, stamp: float | None = None) -> None:
        self._box = box
        x, y, w, h = map(round, box)
        try:
            self._tracker.init(np.ascontiguousarray(frame[:, :]), (x, y, max(w, 1), max(h, 1)))
        except cv2.error as error:
            raise InputError(f"OpenCV refuses the box {x},{y},{w},{h}: {error.err}") from None

    def update(self, frame: Frame, stamp: float | None = None) -> Result:
        try:
            found, box = self._tracker.update(np.ascontiguousarray(frame[:, :]))
        except cv2.error:  # Its box has left the image.
            return Result(self._box, 0.0, "lost", False)
        self._box = Box(*box) if found else self._box
        score = self._tracker.getTrackingScore() if self._threshold else found
        tracking = found and score >= self._threshold
        return Result(self._box, float(np.clip(score, 0, 1)), "tracking" if tracking else "lost", False)


@dataclass(frozen=True)
class Entrant:
    """A model or a peer, in a form that can be sent to another process."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    """For `Tracker`. A peer heeds `threads` alone."""
    peer_models: Path | None = None

    def build(self) -> Tracker | Peer:
        if self.arguments.get("threads"):
            cv2.setNumThreads(self.arguments["threads"])
        return Peer(self.name, self.peer_models) if self.name in PEERS else Tracker(**self.arguments)
