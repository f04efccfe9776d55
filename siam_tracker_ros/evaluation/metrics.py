"""Scores of boxes against ground truth, as plain array functions. NaN in the truth: no target."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..geometry import overlap
from ..sources.boxes import Flags, Floats

OVERLAPS = np.linspace(0, 1, 21)
PIXELS = np.arange(51.0)
FRACTIONS = PIXELS / 100
"""The thresholds of the success, precision and normalised precision curves."""

LOSS_GRACE = 5
"""Frames that a tracker has to notice that the target left."""
RETURN_GRACE = 25
"""Frames that it has to find the target again."""
FOUND_OVERLAP = 0.5


def present(truth: Floats) -> Flags:
    return ~np.isnan(truth[:, 0])


def curves(boxes: Floats, truth: Floats, absent_fails: bool = False) -> tuple[Floats, Floats, Floats]:
    """Success, precision and normalised precision at each threshold.

    Frames without the target are skipped, or count as failures, as on LaSOT.
    """
    seen = present(truth)
    total = len(truth) if absent_fails else seen.sum()
    boxes, truth = boxes[seen], truth[seen]
    offset = boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2

    def within(values: Floats, thresholds: Floats) -> Floats:
        return np.searchsorted(np.sort(values), thresholds, "right") / total  # NaN sorts last

    return (
        len(truth) / total - within(overlap(boxes, truth), OVERLAPS),
        within(np.hypot(*offset.T), PIXELS),
        within(np.hypot(*(offset / truth[:, 2:]).T), FRACTIONS),
    )


def got10k_overlaps(boxes: Floats, truth: Floats, size: tuple[int, int]) -> Floats:
    """The overlaps that GOT-10k averages: after the first frame, with both boxes moved into the image."""

    def inside(rows: Floats) -> Floats:
        corner = np.clip(rows[:, :2], 0, size)
        return np.hstack([corner, np.clip(rows[:, 2:], 0, size - corner)])

    return overlap(inside(boxes), inside(truth))[1:][present(truth)[1:]]


def long_term(runs: list[tuple[Floats, Floats, Flags]]) -> tuple[float, float, float, float]:
    """VOT-LT's precision, recall and F-score at the best score threshold, and that threshold.

    A run is one sequence's overlaps, scores and where the target is present.
    """
    ranked = np.sort(np.concatenate([scores for _, scores, _ in runs]))[::-1]
    if step := len(ranked) // 98 * (len(ranked) > 98):  # the toolkit's 98 quantiles
        ranked = ranked[np.round(np.linspace(step, len(ranked) - step, 98)).astype(int)]
    thresholds = np.append(ranked, -np.inf)
    precision, recall = np.zeros((2, len(thresholds)))
    for overlaps, scores, seen in runs:
        order = np.argsort(-scores)
        kept = np.searchsorted(-scores[order], -thresholds, "right")
        total = np.append(0, overlaps[order].cumsum())[kept]
        precision += np.where(kept > 0, total / np.maximum(kept, 1), 1) / len(runs)
        recall += total / seen.sum() / len(runs)
    f_score = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = f_score.argmax()
    return float(precision[best]), float(recall[best]), float(f_score[best]), float(max(thresholds[best], 0))


def spans(flags: Flags) -> list[tuple[int, int]]:
    """The start and the end (exclusive) of each stretch of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def loss_counts(overlaps: Floats, lost: Flags, seen: Flags, frames: np.ndarray) -> Counter[str]:
    """How a tracker's lost state follows the target's absences. `frames` numbers the rows.

    The frames between a return and the moment the target is found are not in plain view: a search
    that takes too long is counted once, as a return that was not found.
    """
    counts: Counter[str] = Counter()
    found = ~lost & (overlaps > FOUND_OVERLAP)
    plain = seen.copy()
    plain[0] = False
    absences = spans(~seen)
    for (left, back), (leaves_again, _) in zip(absences, [*absences[1:], (len(seen), 0)], strict=False):
        due = lost[left:back][frames[left:back] >= frames[left] + LOSS_GRACE]
        counts.update(absent=len(due), absent_lost=int(due.sum()))
        if back < len(seen):
            hits = np.flatnonzero(found[back:leaves_again])
            plain[back : back + hits[0] if len(hits) else leaves_again] = False
            in_time = len(hits) > 0 and frames[back + hits[0]] - frames[back] < RETURN_GRACE
            if in_time or frames[leaves_again - 1] - frames[back] >= RETURN_GRACE - 1:
                counts.update(returns=1, returns_found=int(in_time))
    counts.update(in_view=int(plain.sum()), in_view_lost=int(lost[plain].sum()))
    return counts
