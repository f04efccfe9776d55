"""Keeps exported graphs on disk, so that later starts need neither torch nor the backbone."""

from __future__ import annotations

import hashlib
import io
import logging
import zipfile
from pathlib import Path

from ..catalog import cache_folder
from ..files import write_atomically

GRAPHS = "embed", "locate"


def cache_path(weights: Path) -> Path:
    """The name follows from the weights and from the code that turns them into graphs."""
    here = Path(__file__).parent
    digest = hashlib.sha256()
    for file in weights, here / "graphs.py", *sorted((here.parent / "networks").rglob("*.py")):
        digest.update(file.read_bytes())
    return cache_folder() / "engines" / f"{digest.hexdigest()[:32]}.zip"


def onnx_graphs(weights: Path) -> dict[str, bytes]:
    """A cache that is missing, damaged or read-only costs time and nothing else."""
    path = cache_path(weights)
    try:
        with zipfile.ZipFile(path) as archive:  # reading checks each member's CRC
            return {name: archive.read(f"{name}.onnx") for name in GRAPHS}
    except Exception:  # a damaged archive raises one of half a dozen unrelated errors
        logging.getLogger(__name__).info("exporting %s, once, to %s", weights.name, path)
    from ..networks.weights import load_network
    from .graphs import to_onnx

    graphs, buffer = to_onnx(load_network(weights)), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, graph in graphs.items():
            archive.writestr(f"{name}.onnx", graph)
    try:
        write_atomically(path, buffer.getvalue())
    except OSError as error:
        logging.getLogger(__name__).warning("cannot write the engine cache, so each start is slow: %s", error)
    return graphs
