"""Finds the sequences in whatever a user names: a benchmark, a folder of sequences, a video or a bag."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from . import layouts
from .boxes import read_text
from .footage import is_bag, is_video, list_images
from .sequences import Sequence

LAYOUTS = {
    "vot": layouts.vot,
    "got10k": layouts.got10k,
    "uav123": layouts.uav123,
    "trackingnet": layouts.trackingnet,
    "nfs": layouts.nfs,
    "lasot": layouts.lasot,
}

OTB_SPANS = {
    "David": (300, 770),
    "Diving": (1, 215),
    "Football1": (1, 74),
    "Freeman3": (1, 460),
    "Freeman4": (1, 283),
}
"""The OTB sequences whose folders hold more images than are labelled."""

_TRUTH_FILE = re.compile(r"ground_?truth(_rect)?(?P<target>\.\d+)?\.(txt|csv|tsv)", re.IGNORECASE)


@dataclass(frozen=True)
class Benchmark:
    kind: str
    """A key of `LAYOUTS`, or "plain", which OTB's layout is too."""
    sequences: list[Sequence]


def open_benchmark(path: Path, split: str | None = None, truth: Path | str | None = None) -> Benchmark:
    """`truth` is a box file or a bag's topic, for a single sequence that has no box file beside it."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if truth is not None:
        return Benchmark("plain", [Sequence(path.resolve().stem, _footage_in(path), truth)])
    if path.is_dir():
        for kind, layout in LAYOUTS.items():
            if sequences := layout(path, split):
                return Benchmark(kind, _with_attributes(sequences, path))
    if split is not None:
        raise InputError(f"{path} is no benchmark with a split {split!r}")
    sequences = _plain(path)
    if not sequences and path.is_dir():
        sequences = [sequence for child in sorted(path.iterdir()) for sequence in _plain(child)]
    if not sequences:
        raise InputError(
            f"Found no ground truth for {path}. Name it with --truth, or give a benchmark's root folder,"
            " or folders that each hold a groundtruth_rect.txt and a video or images"
        )
    if len({sequence.name for sequence in sequences}) < len(sequences):
        raise InputError(f"{path} holds two sequences of the same name")
    return Benchmark("plain", _with_attributes(sequences, path))


def loose(name: str) -> str:
    """A sequence's name without the differences between toolkits, as in Jogging.1 and jogging-1."""
    return re.sub(r"[._-]", "-", name.lower())


def _footage_in(path: Path) -> Path:
    """The video, the bag or the folder of images that a sequence's folder holds."""
    if not path.is_dir() or is_bag(path):
        return path
    children = sorted(path.iterdir())
    for child in children:
        if child.name.lower() in ("img", "imgs", "images", "color", "frames"):
            return child
    if len(list_images(path)) > 1:
        return path
    found = [child for child in children if is_video(child) or is_bag(child)]
    if len(found) > 1:
        raise InputError(f"{path} holds several videos or bags. Name one, and its boxes with --truth")
    return found[0] if found else path


def _truth_topic(bag: Path) -> str | None:
    from .bag import Bag
    from .bag_detections import DETECTION_TYPES

    topics = [topic for topic in Bag(bag).topics_of(*DETECTION_TYPES) if "truth" in topic.lower()]
    return topics[0] if len(topics) == 1 else None


def _plain(path: Path) -> list[Sequence]:
    """A video or a bag with a box file of its name, or a folder with a box file for each target."""
    if is_video(path) or is_bag(path):
        for file in (path.with_suffix(suffix) for suffix in (".txt", ".csv")):
            if file.is_file():
                return [Sequence(path.stem, path, file)]
    if is_bag(path) and (topic := _truth_topic(path)):
        return [Sequence(path.resolve().stem, path, topic)]
    folder = path if path.is_dir() else path.parent
    if path != folder and not (is_video(path) or is_bag(path)):
        return []
    name = folder.resolve().name
    matches = [(file, _TRUTH_FILE.fullmatch(file.name)) for file in sorted(folder.iterdir())]
    targets = {match["target"] or "": file for file, match in matches if match}
    # OTB's Human4 has an empty file for its first target.
    targets = {key: file for key, file in targets.items() if not key or read_text(file).strip()}
    return [
        Sequence(name + key * (len(targets) > 1), _footage_in(path), file, OTB_SPANS.get(name))
        for key, file in targets.items()
    ]


def _with_attributes(sequences: list[Sequence], root: Path) -> list[Sequence]:
    """Add the attributes of a file whose rows are a sequence's name and then its attributes."""
    table: dict[str, tuple[str, ...]] = {}
    for file in filter(Path.is_file, (root / "attributes.txt", root / "tb_100.txt")):
        rows = (re.findall(r"[^\s,;]+", line) for line in read_text(file).splitlines())
        table |= {loose(row[0]): tuple(row[1:]) for row in rows if row}
    if not table:
        return sequences
    table.setdefault("human4", table.get("human4-2", ()))
    return [replace(item, attributes=item.attributes + table.get(loose(item.name), ())) for item in sequences]
