"""The report as one HTML page that needs no other file and no network."""

from __future__ import annotations

import base64
import io
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from ..sources.boxes import Flags, Floats
from . import metrics
from .breaks import find_breaks, pictures
from .scoring import Outcome
from .tables import Grid

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a5195", "#8c8c00")
PLOTS = (
    ("success", "success_auc", metrics.OVERLAPS, "Success", "Overlap threshold"),
    ("precision", "precision", metrics.PIXELS, "Precision", "Centre error, pixels"),
    (
        "normalized_precision",
        "normalized_precision",
        metrics.FRACTIONS,
        "Normalised precision",
        "Centre error / size",
    ),
)
POINTS = 400
"""Along a time axis. A longer sequence shows the lowest value of each stretch."""
PICTURES_PER_TRACK = 3
PICTURES_PER_PAGE = 300


def render(title: str, outcomes: dict[str, list[Outcome]], figures: dict[str, Any], grids: list[Grid]) -> str:
    colours = dict(zip(outcomes, cycle(COLOURS), strict=False))
    columns = [dict(zip(outcomes, items, strict=True)) for items in zip(*outcomes.values(), strict=True)]
    columns.sort(key=lambda column: next(iter(column.values())).curves[0].mean())
    sections, room = [], PICTURES_PER_PAGE
    for column in columns:
        breaks = {name: find_breaks(outcome) for name, outcome in column.items()}
        shown = [(name, item) for name, found in breaks.items() for item in found[:PICTURES_PER_TRACK]][:room]
        room -= len(shown)
        sections.append(
            _section(column) | {"breaks": breaks, "shown": sorted(shown, key=lambda s: s[1].frame)}
        )

    def illustrate(section: dict[str, Any]) -> None:
        section["pictures"] = pictures(
            section["sequence"], [(item, colours[n]) for n, item in section["shown"]]
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(illustrate, sections))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8")).render(
        title=title,
        protocol=next(iter(columns[0].values())).protocol,
        colours=colours,
        figures=figures,
        grids=grids,
        plots=[
            (key, heading, _plot(figures, colours, curve, x, label))
            for curve, key, x, heading, label in PLOTS
        ],
        sections=sections,
        points=POINTS,
    )


def _plot(figures: dict[str, Any], colours: dict[str, str], curve: str, x: Floats, label: str) -> bytes:
    figure = Figure(figsize=(3.8, 3))
    axes = figure.add_axes((0.15, 0.16, 0.8, 0.8), xlabel=label, ylabel="Share of frames")
    for name, colour in colours.items():
        axes.plot(x, figures[name]["curves"][curve], color=colour, clip_on=False)
    axes.set(xlim=(0, x[-1]), ylim=(0, 1))
    axes.grid(alpha=0.3)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _section(column: dict[str, Outcome]) -> dict[str, Any]:
    """One sequence's lines over time, in units of `POINTS` by 100."""
    first = next(iter(column.values()))
    count = len(first.track.stamps)
    lines = {}
    for name, item in column.items():
        frames = np.arange(item.track.starts[0], count)
        lines[name] = {
            "overlap": _line(item.frames[item.seen], item.overlaps[item.seen], count),
            "score": _line(frames, item.track.scores[frames], count),
            "lost": _bands(frames, item.track.lost[frames], count),
        }
    return {
        "sequence": first.sequence,
        "count": count,
        "lines": lines,
        "absent": _bands(first.frames, ~first.seen, count),
    }


def _line(frames: np.ndarray, values: Floats, count: int) -> str:
    x, starts = np.unique(frames * POINTS // max(count - 1, 1), return_index=True)
    y = (100 - 100 * np.minimum.reduceat(values, starts).clip(0, 1)).round().astype(int)
    return " ".join(map("{},{}".format, x.tolist(), y.tolist()))


def _bands(frames: np.ndarray, flags: Flags, count: int) -> list[tuple[int, int]]:
    """The left edge and the width of each stretch in which a flag is set."""
    covered = np.zeros(POINTS, bool)
    for start, end in metrics.spans(flags):
        covered[frames[start] * POINTS // count : -(-(frames[end - 1] + 1) * POINTS // count)] = True
    return [(start, end - start) for start, end in metrics.spans(covered)]
