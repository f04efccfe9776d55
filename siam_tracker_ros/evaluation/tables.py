"""The tables of an evaluation, for the terminal and for the HTML page."""

from __future__ import annotations

from textwrap import fill
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .scoring import PROTOCOLS

HEADINGS = {
    "success_auc": "Success AUC",
    "precision": "Precision",
    "normalized_precision": "Norm. precision",
    "f_score": "F-score",
    "ao": "AO",
    "sr50": "SR0.5",
    "sr75": "SR0.75",
    "eao": "EAO",
    "accuracy": "Accuracy",
    "robustness": "Robustness",
    "failures": "Failures",
    "lost_when_absent": "Lost when absent",
    "found_again": "Found again",
    "lost_in_view": "Lost in view",
    "returns": "Returns",
    "update_ms": "ms a frame",
    "missed_frames": "Missed frames",
    "latency_median_ms": "Median latency, ms",
    "latency_p99_ms": "p99 latency, ms",
}
_SHARES = ("lost_when_absent", "found_again", "lost_in_view")


class Grid(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]


def cell(figures: dict[str, Any], key: str) -> str:
    value = figures.get(key)
    if value is None or isinstance(value, int):
        return "-" if value is None else str(value)
    return f"{value:.1%}" if key in _SHARES else f"{value:.2f}" if key.endswith("_ms") else f"{value:.3f}"


def grids(trackers: dict[str, dict[str, Any]], protocol: str) -> list[Grid]:
    """Overall, by attribute and by sequence. Beside each other, trackers show fewer figures each."""
    headline = PROTOCOLS[protocol]
    extras = [*(_SHARES if protocol == "one-pass" else ()), *list(HEADINGS)[-4:]]

    def known(keys: list[str], rows: list[dict[str, Any]]) -> list[str]:
        return [key for key in keys if any(row.get(key) is not None for row in rows)]

    keys = known([*headline, *extras], list(trackers.values()))
    rows = [[name, *(cell(figures, key) for key in keys)] for name, figures in trackers.items()]
    result = [Grid("Overall", ["Tracker", *(HEADINGS[key] for key in keys)], rows)]
    first = next(iter(trackers.values()))
    for group, title in (("attributes", "Attribute"), ("sequences", "Sequence")):
        if len(first[group]) < (2 if group == "sequences" else 1):
            continue
        keys = known([*headline, *extras[:-4]], list(first[group].values()))
        if len(trackers) > 1:
            keys = keys[:3] if protocol == "loss" else [key for key in keys if key != "eao"][:1]
        columns = [(name, key) for key in keys for name in trackers]
        head = [f"{HEADINGS[key]}\n{name}" if len(trackers) > 1 else HEADINGS[key] for name, key in columns]
        rows = [
            [row, *(cell(trackers[n][group].get(row, {}), key) for n, key in columns)] for row in first[group]
        ]
        result.append(Grid(f"By {title.lower()}", [title, *head], rows))
    return result


def show(grid: Grid) -> None:
    """Print a table. Its headings take several lines, and no figure is cut to fit the terminal."""
    head = [
        Text("\n".join(fill(line, 9, break_long_words=False) for line in h.splitlines())) for h in grid.head
    ]
    table = Table(
        Column(head[0]), *(Column(text, justify="right") for text in head[1:]), box=None, pad_edge=False
    )
    for row in grid.rows:
        table.add_row(*map(Text, row))
    Console(width=10_000).print(table, "")
