"""VOT2019's short-term measures, as vot-toolkit computes them."""

from __future__ import annotations

import numpy as np

from ..sources.boxes import Flags, Floats

RESTART_DELAY = 5
BURN_IN = 10
EAO_LENGTHS = (46, 291)


def region_overlap(a: Floats, b: Floats, size: tuple[int, int]) -> float:
    """The overlap of the whole pixels that two regions cover in an image; 0 if either is NaN.

    A region is a box, (4,), or a convex polygon, (4, 2).
    """
    a, b = _corners(a), _corners(b)
    both = np.vstack([a, b])
    if np.isnan(both).any():
        return 0.0
    origin = both.min(0).clip(min=0)
    last = np.minimum(both.max(0), np.subtract(size, 1)) - origin
    if (last <= 0).any():
        return 0.0
    rows = np.arange(last[1] + 1)[:, None]
    (left_a, right_a), (left_b, right_b) = (_rows(corners - origin, rows, last[0]) for corners in (a, b))
    shared = (np.minimum(right_a, right_b) - np.maximum(left_a, left_b)).clip(min=0).sum()
    union = (right_a - left_a).clip(min=0).sum() + (right_b - left_b).clip(min=0).sum() - shared
    return float(shared / union) if union else 0.0


def _corners(region: Floats) -> Floats:
    whole = np.round(region.astype(np.float32)).astype(float)
    if whole.ndim == 2:
        return whole
    x, y, w, h = whole if whole[2:].min() >= 1 else np.full(4, np.nan)
    return np.array([[x, y], [x + w - 1, y], [x + w - 1, y + h - 1], [x, y + h - 1]])


def _rows(corners: Floats, rows: Floats, last_column: float) -> tuple[Floats, Floats]:
    """Where the polygon begins and ends (exclusive) in each row of pixels."""
    (x, y), (to_x, to_y) = corners.T, corners[[3, 0, 1, 2]].T
    crossed = (np.minimum(y, to_y) <= rows) & (rows <= np.maximum(y, to_y))
    at = np.trunc(x + (rows - y) / np.where(y == to_y, np.inf, to_y - y) * (to_x - x))
    left, right = np.where(crossed, at, np.inf).min(1), np.where(crossed, at, -np.inf).max(1)
    return left.clip(min=0), right.clip(max=last_column) + 1


def settled(boxes: Floats, starts: list[int]) -> Flags:
    """The frames that count for accuracy: those with an answer, past each start's burn-in."""
    counted = ~np.isnan(boxes[:, 0])
    for start in starts:
        counted[start : start + BURN_IN] = False
    return counted


def expected_overlap(runs: list[tuple[Floats, bool]]) -> float | None:
    """EAO of runs, each the overlaps from a start to a failure or the end, and whether it failed.

    None if no run is long enough.
    """
    low, high = EAO_LENGTHS
    lengths = np.arange(low, min(high + 1, max(len(overlaps) for overlaps, _ in runs)))
    total, count = np.zeros((2, len(lengths)))
    for overlaps, failed in runs:
        sums = np.append(0, overlaps[1 : high + 1].cumsum())
        known = failed | (lengths < len(overlaps))  # After a failure the overlap is known: it is zero.
        total += known * sums[lengths.clip(max=len(sums) - 1)] / lengths
        count += known
    return float((total / count).mean()) if len(lengths) else None
