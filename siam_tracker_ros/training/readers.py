"""Reads training sets, in the layouts in which they are downloaded, and users' own footage."""

from __future__ import annotations

import hashlib
import json
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ..errors import InputError
from ..files import write_atomically
from ..sources.benchmarks import open_benchmark
from ..sources.footage import is_bag
from ..sources.sequences import Sequence
from .clips import Clip, Files
from .library import Library
from .recipe import Source


def read_libraries(
    sources: Iterable[Source], root: Path, held_back: float, scratch: Path
) -> tuple[Library, Library]:
    """The data to train on, and the data to validate on. Frames of videos and bags are saved in `scratch`."""
    training, validation = [], []
    for source in sources:
        clips = [clip for clip in read_clips(source, root, scratch) if len(clip.usable())]
        if not clips:
            raise InputError(
                f"{root / source.path} holds no labelled object that is large enough to train on"
            )
        clips = [replace(clip, category=source.category or clip.category) for clip in clips]
        kept = [clip for clip in clips if not clip.held_back(held_back)]
        training.append((kept or clips, source.weight))
        validation.append(([clip for clip in clips if kept and clip.held_back(held_back)], source.weight))
    if not any(clips for clips, _ in validation):
        tqdm.write("There is too little data to hold any back: validation uses the training data.")
        validation = training
    return Library(training), Library(validation)


def read_clips(source: Source, root: Path, scratch: Path) -> list[Clip]:
    path = root / source.path
    try:
        if path.suffix.lower() == ".json":
            return list(_coco(path))
        if found := [*path.glob("annotations.json"), *sorted(path.glob("annotations/instances_train*.json"))]:
            return list(_coco(found[-1]))
        if "Annotations" in path.parts and path.is_dir():
            return list(_imagenet(path))
    except (json.JSONDecodeError, ET.ParseError, KeyError, TypeError) as error:
        raise InputError(f"the annotations in {path} are damaged: {error!r}") from error
    truth = root / source.truth if "." in source.truth else source.truth  # no topic has a dot
    benchmark = open_benchmark(path, source.split or None, truth or None)
    return [_track(item, scratch) for item in tqdm(benchmark.sequences, path.name, delay=2, leave=False)]


def _coco(file: Path) -> Iterator[Clip]:
    """Images are in `images/` beside the file or, as COCO ships, in `../train2017/` and the like."""
    document = json.loads(file.read_bytes())
    folders = file.parent / "images", file.parent.parent / file.stem.rpartition("_")[2], file.parent
    folder = next(filter(Path.is_dir, folders))
    images = {image["id"]: [folder / image["file_name"]] for image in document["images"]}
    names = {category["id"]: category["name"].lower() for category in document["categories"]}
    for item in document["annotations"]:
        if not item.get("iscrowd"):
            outline = item["segmentation"] if isinstance(item.get("segmentation"), list) else []
            polygons = [np.array(part, np.float32).reshape(-1, 2) for part in outline if len(part) >= 6]
            yield Clip(
                images[item["image_id"]],
                np.array([item["bbox"]], float),
                names[item["category_id"]],
                polygons,
            )


def _imagenet(folder: Path) -> Iterator[Clip]:
    """ILSVRC's `Annotations/VID/...` or `Annotations/DET/...`; the images lie under `Data` likewise."""
    at = len(folder.parts) - 1 - folder.parts[::-1].index("Annotations")
    tracks: dict[tuple[Path, str, str], list[tuple[str, list[float]]]] = defaultdict(list)
    for file in tqdm(sorted(folder.rglob("*.xml")), folder.name, delay=2, leave=False):
        image = Path(*file.parts[:at], "Data", *file.parts[at + 1 :]).with_suffix(".JPEG")
        for index, item in enumerate(ET.parse(file).iterfind("object")):
            x0, y0, x1, y1 = (
                float(item.findtext(f"bndbox/{key}", "nan")) for key in ("xmin", "ymin", "xmax", "ymax")
            )
            identity = item.findtext("trackid", f"{file.name}/{index}")
            tracks[image.parent, identity, item.findtext("name", "")].append(
                (image.name, [x0, y0, x1 - x0, y1 - y0])
            )
    for (parent, _, category), rows in tracks.items():
        names, boxes = zip(*rows, strict=True)
        yield Clip(Files(parent, names), np.array(boxes), category)


def _track(sequence: Sequence, scratch: Path) -> Clip:
    if sequence.source.is_dir() and not is_bag(sequence.source) and sequence.matcher.per_frame:
        paths, boxes = sequence.frame_paths(), sequence.rows.boxes
        if len(paths) != len(boxes):
            raise InputError(
                f"{sequence.name} has {len(paths)} frames, but {len(boxes)} rows in {sequence.truth}"
            )
        return Clip(Files(sequence.source, [path.name for path in paths]), boxes)
    rows = sequence.match(sequence.stamps)
    identity = f"{sequence.source.resolve()} {sequence.source.stat().st_mtime_ns}"
    folder = scratch / f"{sequence.name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    names = []
    for shot, row in zip(sequence.shots(), rows, strict=True):
        if row >= 0:
            names.append(f"{shot.index}.jpg")
            if not (folder / names[-1]).exists():
                write_atomically(folder / names[-1], cv2.imencode(".jpg", shot.frame[:, :])[1].tobytes())
    return Clip(Files(folder, names), sequence.rows.boxes[rows[rows >= 0]])
