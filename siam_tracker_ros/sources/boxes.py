"""Box files: ground truth and trackers' results, as benchmarks ship them and as people save them."""

from __future__ import annotations

import csv
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

MAX_BYTES = 100_000_000
"""Over twelve hours of boxes at 30 Hz."""

_SPELLINGS = {
    "x": "x left xmin x1 bbleft",
    "y": "y top ymin y1 bbtop",
    "w": "w width sizex bbwidth",
    "h": "h height sizey bbheight",
    "x2": "x2 right xmax",
    "y2": "y2 bottom ymax",
    "cx": "cx centerx centrex xcenter",
    "cy": "cy centery centrey ycenter",
    "stamp": "stamp t time timestamp sec secs seconds stampns timestampns",
    "nanosec": "nanosec nsec nsecs",
    "frame": "frame frameindex framenumber",
    "score": "score confidence",
    "state": "state",
    **{name: name for name in ("x3", "y3", "x4", "y4")},
}
_COLUMNS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_CORNERS = ["x", "y", "x2", "y2", "x3", "y3", "x4", "y4"]
_SHAPES = (_CORNERS, ["x", "y", "w", "h"], ["cx", "cy", "w", "h"], _CORNERS[:4])
_MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
_NUMBER = re.compile(r"[-+\u2212]?[\d.,]+(e[-+]?\d+)?|nan", re.IGNORECASE)


@dataclass(frozen=True)
class BoxRows:
    """The rows of a box file. What the file lacks is None."""

    boxes: Floats
    """(N, 4) x, y, w, h; NaN where the target is absent. A polygon gives its bounding box."""
    stamps: Floats | None = None
    """Seconds."""
    frames: Floats | None = None
    scores: Floats | None = None
    lost: Flags | None = None
    polygons: Floats | None = None
    """(N, 4, 2) corners."""

    @property
    def regions(self) -> Floats:
        """The polygons where the file has them, else the boxes."""
        return self.boxes if self.polygons is None else self.polygons


def absent_as_nan(boxes: Floats) -> Floats:
    """A box without a size, or with a value that is not finite, stands for an absent target."""
    usable = np.isfinite(boxes).all(1, keepdims=True) & (boxes[:, 2:] > 0).all(1, keepdims=True)
    return np.where(usable, boxes, np.nan)


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB for a text file")
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")


def read_boxes(path: Path) -> BoxRows:
    return parse_boxes(read_text(path).splitlines(), str(path))


def parse_boxes(lines: list[str], origin: str) -> BoxRows:
    """Rows of `x,y,w,h`, of `stamp,x,y,w,h` or of four corners, or any columns that a header names."""
    with suppress(ValueError):  # Training sets have millions of plain rows, which this reads far faster.
        if lines and lines[0].count(",") == 3:
            plain = np.loadtxt(lines, delimiter=",", comments=None, ndmin=2)
            if np.isfinite(plain).all():
                return BoxRows(absent_as_nan(plain))
    names, rows = _split(lines, origin)
    columns = {name: _numbers(rows, names.index(name), origin) for name in names if name not in ("", "state")}
    shape = next(shape for shape in _SHAPES if set(shape) <= set(names))
    values = np.stack([columns[name] for name in shape], 1)
    torn = ~(np.isfinite(values).all(1) | np.isnan(values).all(1))
    if torn.any():
        raise InputError(f"{origin}, line {rows[torn.argmax()][0]}: a part of the box is missing or infinite")
    polygons = values.reshape(-1, 4, 2) if shape is _CORNERS else None
    if "x2" in shape:
        corners = values.reshape(len(values), -1, 2)
        values = np.hstack([corners.min(1), corners.max(1) - corners.min(1)])
    elif "cx" in shape:
        values[:, :2] -= values[:, 2:] / 2

    for name in ("frame", "stamp"):
        if name in columns and not np.isfinite(columns[name]).all():
            raise InputError(f"{origin}, line {rows[np.isfinite(columns[name]).argmin()][0]}: no {name}")
    stamps = columns.get("stamp")
    if stamps is not None:  # Times since 1970 show by their size if they are in ms, us or ns.
        stamps = stamps / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], stamps.max())
        stamps += columns.get("nanosec", 0) / 1e9
    lost = None
    if "state" in names:
        lost = np.array(["lost" in cells[names.index("state")].lower() for _, cells in rows])
    return BoxRows(absent_as_nan(values), stamps, columns.get("frame"), columns.get("score"), lost, polygons)


def _cells(line: str) -> list[str]:
    separator = next((mark for mark in ";\t|," if line.count(mark) >= 3), None)
    if separator is None:
        return line.split()
    if '"' in line:
        with suppress(csv.Error):  # A binary file: its cells are refused later, with their line.
            return next(csv.reader([line], delimiter=separator))
    return line.split(separator)


def _header(cells: list[str]) -> list[str] | None:
    """Our name for each column, "" for those of no use; None if these cells name no box."""
    names = [_COLUMNS.get(re.sub(r"[(\[].*|[^a-z\d]", "", cell.lower()), "") for cell in cells]
    return names if any(set(shape) <= set(names) for shape in _SHAPES) else None


def _split(lines: list[str], origin: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The columns' names and the rows, each with its line number. Titles and comments are left out."""
    names: list[str] | None = None
    title = ""
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines, 1):
        line = line.strip(" \x1a")
        if not line.strip():
            continue
        comment = line.startswith("#") and not line.startswith("#N/A")
        cells = _cells(line.lstrip("# ") if comment else line)
        if not rows and (comment or sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) < 3):
            if header := _header(cells):
                names = header
                continue
            if comment or names is None or not any(_NUMBER.fullmatch(cell.strip()) for cell in cells):
                title = line if not comment and sum(bool(cell.strip()) for cell in cells) >= 4 else ""
                continue
        if not comment:
            rows.append((number, cells))
    while rows and not "".join(rows[-1][1]).strip():
        rows.pop()
    if not rows:
        raise InputError(f"{origin} holds no boxes. Each row should be x,y,w,h")
    if names is None:
        if title and len(_cells(title)) == len(rows[0][1]) and _cells(title) != title.split():
            raise InputError(f"{origin}: the header {title[:80]!r} names no box. Name the columns x,y,w,h")
        names = _unnamed(rows, origin)
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{origin}: more than one column stands for {', '.join(sorted(repeated))}")
    if "stamp" in names or "frame" in names:
        rows = [row for row in rows if "".join(row[1]).strip()]
    needed = max(index for index, name in enumerate(names) if name) + 1
    for number, cells in rows:
        if len(cells) < needed or "".join(cells[len(names) :]).strip():
            raise InputError(f"{origin}, line {number}: {len(cells)} values where {len(names)} are expected")
    return names, rows


def _unnamed(rows: list[tuple[int, list[str]]], origin: str) -> list[str]:
    """The columns of a file without a header."""
    count = max(index for index, cell in enumerate(rows[0][1], 1) if cell.strip())
    if count in (4, 8):
        return _CORNERS if count == 8 else _SHAPES[1]
    if count == 5:
        first = _numbers(rows, 0, origin)
        if (np.diff(first) > 0).all() and (first[0] > 1e9 or ((first % 1).any() and first[0] == 0)):
            return ["stamp", *_SHAPES[1]]
    raise InputError(
        f"{origin}, line {rows[0][0]}: cannot tell what {count} values in a row mean."
        " Add a header, such as stamp,x,y,w,h or frame,x,y,w,h or x,y,w,h,score"
    )


def _numbers(rows: list[tuple[int, list[str]]], column: int, origin: str) -> Floats:
    try:
        return np.array([float(cells[column]) for _, cells in rows])
    except (ValueError, IndexError):
        pass
    texts = ["".join(cells[column : column + 1]).strip().lower().replace("\u2212", "-") for _, cells in rows]
    # 1,234 is a thousand or a little over one. Only a value such as 0,234 or 12,5 settles it.
    grouped = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in texts if "," in text)
    grouped |= any("." in text for text in texts)
    values = []
    for (number, _), text in zip(rows, texts, strict=True):
        if grouped and "," in text:
            raise InputError(
                f"{origin}, line {number}: {text} is ambiguous. Write 1234.5, with no other mark"
            )
        try:
            values.append(np.nan if text in _MISSING else float(text.replace(",", ".")))
        except ValueError:
            raise InputError(f"{origin}, line {number}: {text[:40]!r} is not a number") from None
    return np.array(values)
