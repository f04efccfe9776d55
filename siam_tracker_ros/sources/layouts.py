"""The public benchmarks' folder layouts, as they are downloaded.

Each function lists the sequences under a root, or gives an empty list if the layout is another.
"""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from .boxes import BoxRows, Flags, parse_boxes, read_boxes, read_text
from .footage import list_images
from .sequences import Sequence

UAV123_ATTRIBUTES = "SV ARC LR FM FOC POC OV BC IV VC CM SOB"
LASOT_ATTRIBUTES = "IV POC DEF MB CM ROT BC VC SV FOC FM OV LR ARC"

UAV123_CUTS = {
    "car1": (751, 1627, 2629),
    "car6": (487, 1807, 2953, 3925, 4861),
    "car8": (1357, 2575),
    "car16": (415, 1993),
    "group1": (1333, 2515, 3925, 4873),
    "group2": (907, 1771, 2683),
    "group3": (1567, 2827, 4369, 5527),
    "person2": (1189, 2623),
    "person4": (1501, 2743),
    "person5": (877, 2101),
    "person7": (1249, 2065),
    "person8": (1075, 1525),
    "person12": (601, 1621),
    "person14": (847, 1813, 2923),
    "person17": (1501, 2347),
    "person19": (1243, 2791, 4357),
    "truck4": (577, 1261),
    "bird1": (253, 1477, 2437),
    "uav1": (1555, 2377, 3469),
}
"""The last frame of each part of a video. The next part starts on that frame, but for three."""
UAV123_SPANS = {
    f"{video}_{part}": span
    for video, cuts in UAV123_CUTS.items()
    for part, span in enumerate(zip((1, *cuts), cuts, strict=False), 1)
} | {"bird1_2": (775, 1477), "bird1_3": (1573, 2437), "uav1_3": (2473, 3469)}


def read_flags(path: Path) -> Flags:
    """Whether each number in a file is above zero."""
    return np.array([float(number) for number in re.findall(r"\d+\.?\d*", read_text(path))]) > 0


def _without(rows: BoxRows, absent: Flags, origin: Path) -> BoxRows:
    if len(absent) != len(rows.boxes):
        raise InputError(f"{origin} has {len(absent)} flags, but there are {len(rows.boxes)} boxes")
    return replace(rows, boxes=np.where(absent[:, None], np.nan, rows.boxes))


def _attributes(path: Path, names: str) -> tuple[str, ...]:
    flags = read_flags(path) if path.is_file() else np.zeros(0, bool)
    return tuple(name for name, flag in zip(names.split(), flags, strict=False) if flag)


def _split(root: Path, split: str | None, choices: dict[str, Path]) -> Path:
    """The folder of the split that is asked for, or else of the first one that exists."""
    there = {name: path for name, path in choices.items() if path.exists()}
    if split is not None and split not in there:
        raise InputError(f"{root} has no split {split!r}, only: {', '.join(there)}")
    return there[split] if split else next(iter(there.values()))


class Got10kSequence(Sequence):
    def read(self) -> BoxRows:
        rows = super().read()
        if (cover := self.source / "cover.label").is_file():  # The toolkit goes by this one.
            return _without(rows, ~read_flags(cover), cover)
        absence = self.source / "absence.label"
        return _without(rows, read_flags(absence), absence) if absence.is_file() else rows


def got10k(root: Path, split: str | None) -> list[Sequence]:
    """`{train,val,test}/list.txt` and `<sequence>/{00000001.jpg,groundtruth.txt,*.label}`."""
    lists = {name: root / name / "list.txt" for name in ("val", "test", "train")}
    listing = _split(root, split, lists) if any(map(Path.exists, lists.values())) else root / "list.txt"
    folders = [listing.parent / name for name in read_text(listing).split()] if listing.is_file() else []
    if not folders or not (folders[0] / "groundtruth.txt").is_file() or not list_images(folders[0]):
        return []
    hidden = (
        listing.parent.resolve().name == "test" and len(read_boxes(folders[0] / "groundtruth.txt").boxes) == 1
    )
    return [
        Got10kSequence(path.name, path, path / "groundtruth.txt", fps=10, hidden=hidden) for path in folders
    ]


class LasotSequence(Sequence):
    def read(self) -> BoxRows:
        rows = super().read()
        for name in ("full_occlusion.txt", "out_of_view.txt"):
            rows = _without(rows, read_flags(self.source.parent / name), self.source.parent / name)
        return rows


def lasot(root: Path, split: str | None) -> list[Sequence]:
    """`[<class>/]<class>-<n>/{img/,groundtruth.txt,full_occlusion.txt}`, the splits' lists, and `att/`."""
    marks = sorted(root.glob("*/full_occlusion.txt")) or sorted(root.glob("*/*-*/full_occlusion.txt"))
    folders = {mark.parent.name: mark.parent for mark in marks}
    lists = {"test": root / "testing_set.txt", "train": root / "training_set.txt"}
    if folders and (split or any(map(Path.exists, lists.values()))):
        if not lists.get(split or "test", root / "absent").is_file():
            raise InputError(
                f"LaSOT's splits are test and train; they need testing_set.txt or training_set.txt in {root}"
            )
        wanted = set(read_text(lists[split or "test"]).split())
        folders = {name: folder for name, folder in folders.items() if name in wanted}
    return [
        LasotSequence(
            name,
            folder / "img",
            folder / "groundtruth.txt",
            attributes=_attributes(root / "att" / f"{name}.txt", LASOT_ATTRIBUTES),
        )
        for name, folder in folders.items()
    ]


def trackingnet(root: Path, split: str | None) -> list[Sequence]:
    """`{TEST,TRAIN_<n>}/{anno/<sequence>.txt,frames/<sequence>/0.jpg}`."""
    train = sorted(root.glob("TRAIN_*/anno"))
    if train or (root / "TEST" / "anno").is_dir():
        chosen = _split(
            root, split, {"test": root / "TEST" / "anno", "train": (train or [root / "TRAIN_0"])[0]}
        )
        chunks = train if chosen in train else [chosen]
    else:
        chunks = [root / "anno"] if (root / "frames").is_dir() or (root / "zips").is_dir() else []
    sequences = []
    for chunk in chunks:
        frames, hidden = chunk.parent / "frames", chunk.parent.resolve().name == "TEST"
        if not frames.is_dir():
            raise InputError(f"{frames} is missing. Unpack each zips/NAME.zip into frames/NAME")
        files = sorted(chunk.glob("*.txt"))
        sequences += [Sequence(file.stem, frames / file.stem, file, hidden=hidden) for file in files]
    return sequences


def uav123(root: Path, split: str | None) -> list[Sequence]:
    """`anno/UAV123/{<sequence>.txt,att/}` and `data_seq/UAV123/<video>/`; also at 10 fps, and UAV20L."""
    splits = {name: root / "anno" / name for name in ("UAV123", "UAV123_10fps", "UAV20L")}
    if not any(map(Path.exists, splits.values())):
        return []
    anno = _split(root, split, splits)
    step, videos = (3, "UAV123_10fps") if anno.name == "UAV123_10fps" else (1, "UAV123")
    sequences = []
    for file in sorted(anno.glob("*.txt")):
        video, span = file.stem, UAV123_SPANS.get(file.stem)
        if span:
            video, span = video.rpartition("_")[0], ((span[0] - 1) // step + 1, (span[1] - 1) // step + 1)
        attributes = _attributes(anno / "att" / file.name, UAV123_ATTRIBUTES)
        sequences.append(
            Sequence(file.stem, root / "data_seq" / videos / video, file, span, 30 / step, attributes)
        )
    return sequences


class NfsSequence(Sequence):
    def read(self) -> BoxRows:
        """Some 30 fps folders hold the 240 fps rows, and some counts are off by one."""
        lines = read_text(Path(self.truth)).splitlines()
        header = "id xmin ymin xmax ymax number lost occluded generated label"
        boxes = parse_boxes([header, *(line.partition('"')[0] for line in lines)], str(self.truth)).boxes
        count = len(super().frame_paths())
        if len(boxes) > count + 1 and abs(len(boxes[::8]) - count) <= 1:
            boxes = boxes[::8]
        return BoxRows(boxes[:count] if len(boxes) == count + 1 else boxes)

    def frame_paths(self) -> list[Path]:
        paths = super().frame_paths()
        return paths[:-1] if len(paths) == len(self.rows.boxes) + 1 else paths


def nfs(root: Path, split: str | None) -> list[Sequence]:
    """`<sequence>/{30,240}/{<sequence>.txt,<sequence>/}`."""
    rate = split or "30"
    files = sorted(root.glob(f"*/{rate}/*.txt")) if rate in ("30", "240") else []
    return [NfsSequence(file.stem, file.with_suffix(""), file, fps=int(rate)) for file in files]


class VotSequence(Sequence):
    def tags(self) -> dict[str, Flags]:
        """A tag's file may stop before the sequence does."""
        count = len(self.rows.boxes)
        files = sorted(Path(self.truth).parent.glob("*.tag"))
        return {file.stem: np.append(read_flags(file), np.zeros(count, bool))[:count] for file in files}


def vot(root: Path, split: str | None) -> list[Sequence]:
    """`[sequences/]<sequence>/{color/,groundtruth.txt,*.tag}`."""
    images = sorted(root.glob("*/color")) or sorted(root.glob("sequences/*/color"))
    images = [path for path in images if path.with_name("groundtruth.txt").is_file()]
    return [VotSequence(path.parent.name, path, path.parent / "groundtruth.txt") for path in images]
