"""What a tracker answered on one sequence, and the file that keeps it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import write_atomically
from ..sources.boxes import Flags, Floats, read_text

FORMAT_VERSION = 1
_ARRAYS = ("stamps", "boxes", "scores", "lost", "seconds")


@dataclass
class Track:
    """Each array has a row for each frame of the footage."""

    stamps: Floats
    boxes: Floats
    """The last estimate while lost; NaN before the start, and between a failure and the restart."""
    scores: Floats
    lost: Flags
    seconds: Floats
    """What `init` or `update` took; NaN if unknown."""
    starts: list[int]
    failures: list[int] = field(default_factory=list)
    restarts: bool = False
    """Whether it was run by VOT's protocol."""
    polygons: Floats | None = None
    """(N, 4, 2), from another tracker that answers with them."""
    latencies: Floats | None = None
    """Seconds, of recorded detections; NaN for a frame that got no answer."""

    def save(self, path: Path, fingerprint: str) -> None:
        content = {"version": FORMAT_VERSION, "fingerprint": fingerprint}
        content |= {"starts": self.starts, "failures": self.failures, "restarts": self.restarts}
        content |= {name: getattr(self, name).tolist() for name in _ARRAYS}
        write_atomically(path, json.dumps(content, separators=(",", ":")).replace("NaN", "null").encode())

    @classmethod
    def load(cls, path: Path) -> tuple[Track, str]:
        """The track, and the fingerprint of the run that made it."""
        text = read_text(path)
        try:
            content = json.loads(text)
            if content["version"] != FORMAT_VERSION:
                raise ValueError(f"its format is version {content['version']}, not {FORMAT_VERSION}")
            stamps, boxes, scores, lost, seconds = (np.array(content[name], float) for name in _ARRAYS)
            starts, failures = ([int(index) for index in content[name]] for name in ("starts", "failures"))
            if {array.shape for array in (stamps, scores, lost, seconds, boxes[:, 3])} != {(len(boxes),)}:
                raise ValueError("its lists differ in length")
            if not starts or not all(0 <= index < len(boxes) for index in starts + failures):
                raise ValueError("its starts and failures are not among its frames")
            track = cls(stamps, boxes, scores, lost > 0, seconds, starts, failures, content["restarts"])
            return track, content["fingerprint"]
        except (ValueError, TypeError, LookupError) as error:
            raise InputError(f"{path} cannot be read as a result file: {error}") from None
