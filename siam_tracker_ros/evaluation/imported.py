"""Tracks that were made elsewhere: other trackers' result files, and detections recorded in flight."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..sources.benchmarks import loose
from ..sources.boxes import BoxRows, parse_boxes, read_text
from ..sources.matching import Matcher, topic_rows
from ..sources.sequences import Sequence
from .tracks import Track

_SUFFIXES = (".json", ".txt", ".csv", ".tsv")


def read_results(path: Path, sequences: list[Sequence], restarts: bool) -> dict[str, Track]:
    """A folder with a file for each sequence, as we or a common toolkit write it, or one sequence's file."""
    if path.is_file():
        if len(sequences) > 1:
            raise InputError(f"{path} is one file, but there are {len(sequences)} sequences. Name a folder")
        return {sequences[0].name: _read(path, sequences[0], restarts)}
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    experiment = path / ("baseline" if restarts else "unsupervised")
    folder = experiment if experiment.is_dir() else path
    files = {loose(file.parent.name): file for file in folder.glob("*/*_001.txt")}
    files |= {loose(file.stem): file for file in folder.iterdir() if file.suffix.lower() in _SUFFIXES}
    tracks = {}
    for sequence in sequences:
        names = [prefix + loose(sequence.name) for prefix in ("", "uav-", "nfs-")]  # pytracking's prefixes
        file = next((files[name] for name in names if name in files), None)
        if file is None:
            raise InputError(f"{folder} has no result for {sequence.name}. --only leaves sequences out")
        tracks[sequence.name] = _read(file, sequence, restarts)
    return tracks


def _read(file: Path, sequence: Sequence, restarts: bool) -> Track:
    if file.suffix.lower() != ".json":
        return _with_restarts(file, sequence) if restarts else _one_pass(file, sequence)
    track = Track.load(file)[0]
    if track.restarts != restarts:
        raise InputError(f"{file} comes from a run {'without' if restarts else 'with'} VOT's restarts")
    return track


def _one_pass(file: Path, sequence: Sequence) -> Track:
    """Where a file has a row for each frame, its first row is taken from the truth, as toolkits do."""
    lines = read_text(file).splitlines()
    rows = (
        _coded(lines, file)[0]
        if [line.strip() for line in lines[:1]] == ["1"]
        else parse_boxes(lines, str(file))
    )
    if rows.stamps is not None and rows.frames is not None:
        rows = replace(rows, stamps=None)  # From `track`: its frame numbers hold even if the stamps repeat.
    if rows.stamps is None and rows.frames is None and sequence.matcher.per_frame:
        rows.boxes[0] = sequence.rows.boxes[0]
    return _held(rows, str(file), sequence)[0]


def _coded(lines: list[str], file: Path) -> tuple[BoxRows, list[str]]:
    """In VOT's files a row of 1 is a start, 2 a failure and 0 a skipped frame."""
    codes = [line.strip() for line in lines if line.strip()]
    blank = ",".join(["nan"] * (8 if any(code.count(",") == 7 for code in codes) else 4))
    return parse_boxes([blank if code in ("0", "1", "2") else code for code in codes], str(file)), codes


def _with_restarts(file: Path, sequence: Sequence) -> Track:
    rows, codes = _coded(read_text(file).splitlines(), file)
    count = len(sequence.rows.boxes)
    if len(codes) != count:
        raise InputError(f"{file} has {len(codes)} rows, but {sequence.name} has {count} frames")
    starts, failures = ([index for index, found in enumerate(codes) if found == code] for code in "12")
    if not starts or "".join(code for code in codes if code in ("1", "2")).replace("12", "") not in ("", "1"):
        raise InputError(f"{file} is not from a run with restarts: rows of 1 and 2 must mark them in turn")
    rows.boxes[starts] = sequence.rows.boxes[starts]
    lost, unknown = np.isnan(rows.boxes[:, 0]), np.full(count, np.nan)
    return Track(
        np.arange(count, dtype=float),
        rows.boxes,
        1.0 - lost,
        lost,
        unknown,
        starts,
        failures,
        True,
        rows.polygons,
    )


def _held(rows: BoxRows, origin: str, sequence: Sequence) -> tuple[Track, np.ndarray]:
    """A track that keeps its last box through the frames without one, and each frame's row."""
    matcher = Matcher(rows, origin, from_zero=rows.lost is not None)
    by_order = rows.stamps is None and sequence.matcher.per_frame  # Then the footage need not be read.
    stamps = np.arange(len(sequence.rows.boxes), dtype=float) if by_order else sequence.stamps
    found = matcher.match_all(stamps, sequence.name)
    has_box = (found >= 0) & ~np.isnan(rows.boxes[found, 0])
    if not has_box.any():
        raise InputError(f"{origin} has no box on any frame of {sequence.name}")
    indices = np.arange(len(stamps))
    start = int(has_box.argmax())
    boxes = rows.boxes[found[np.maximum.accumulate(np.where(has_box, indices, start))]]
    boxes[:start] = np.nan
    lost = ~has_box if rows.lost is None else ~has_box | rows.lost[found]
    scores = np.where(has_box, 1.0 if rows.scores is None else np.nan_to_num(rows.scores[found]), 0.0)
    return Track(stamps, boxes, scores, lost, np.full(len(stamps), np.nan), [start]), found


def read_recorded(sequence: Sequence, topic: str) -> Track:
    """The detections of a bag's topic. A frame without a message is missed, and counts as lost.

    Latency runs from the recorder's receipt of the image to its receipt of the detection, so it needs
    no agreement between clocks. In a bag without images it runs from the header's stamp.
    """
    rows, received = topic_rows(sequence.source, topic, sequence.target)
    track, found = _held(rows, topic, sequence)
    track.latencies = np.where(found >= 0, received[found] - sequence.times[:, 1], np.nan)
    return track
