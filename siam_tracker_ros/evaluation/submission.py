"""Archives for the GOT-10k and TrackingNet servers."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from .tracks import Track


def write_submission(path: Path, tracks: dict[str, Track], got10k: bool) -> None:
    """GOT-10k takes `<name>/<name>_001.txt` and the times; TrackingNet and most toolkits, `<name>.txt`."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, track in sorted(tracks.items()):
            with archive.open(f"{name}/{name}_001.txt" if got10k else f"{name}.txt", "w") as file:
                np.savetxt(file, track.boxes, "%.3f", ",")
            if got10k:
                with archive.open(f"{name}/{name}_time.txt", "w") as file:
                    np.savetxt(file, track.seconds, "%.8f")
