"""Sets tracks against the ground truth, and sums them up by each benchmark's own protocol."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry import overlap
from ..sources.boxes import Floats
from ..sources.sequences import Sequence
from . import metrics, vot
from .tracks import Track

PROTOCOLS = {
    "one-pass": ("success_auc", "precision", "normalized_precision", "f_score"),
    "lasot": ("success_auc", "precision", "normalized_precision", "f_score"),
    "got10k": ("ao", "sr50", "sr75"),
    "vot": ("eao", "accuracy", "robustness", "failures"),
    "loss": ("lost_when_absent", "found_again", "lost_in_view", "returns"),
}
"""Each protocol's headline figures."""

Figures = dict[str, float | None]


class Outcome:
    """One track on the frames that have ground truth, from its start on."""

    def __init__(self, sequence: Sequence, track: Track, protocol: str) -> None:
        self.sequence, self.track, self.protocol = sequence, track, protocol
        rows = sequence.match(track.stamps)
        rows[: track.starts[0]] = -1
        self.frames = np.flatnonzero(rows >= 0)
        self.truth = sequence.rows.boxes[rows[self.frames]]
        self.seen = metrics.present(self.truth)
        if not self.seen.any():
            raise InputError(f"{sequence.name}: the truth has no box after the track's start")
        self.boxes, self.scores = track.boxes[self.frames], track.scores[self.frames]
        self.lost = track.lost[self.frames]
        self.curves = metrics.curves(self.boxes, self.truth, absent_fails=protocol == "lasot")

    @cached_property
    def overlaps(self) -> Floats:
        if self.protocol != "vot":
            return overlap(self.boxes, self.truth)
        answers = self.track.boxes if self.track.polygons is None else self.track.polygons
        pairs = zip(answers, self.sequence.rows.regions, strict=True)
        return np.array([vot.region_overlap(a, b, self.sequence.size) for a, b in pairs])[self.frames]

    @cached_property
    def losses(self) -> Counter[str]:
        return metrics.loss_counts(self.overlaps, self.lost, self.seen, self.frames)


def summarize(outcomes: list[Outcome]) -> Figures:
    """The figures of one sequence or of several. None: there was nothing to measure."""
    protocol = outcomes[0].protocol
    success, precision, normalized = mean_curves(outcomes)
    seconds = np.concatenate([np.delete(item.track.seconds, item.track.starts) for item in outcomes])
    figures: Figures = {
        "success_auc": float(success.mean()),
        "precision": float(precision[20]),
        "normalized_precision": float(normalized[20]),
        "normalized_precision_auc": float(normalized.mean()),
        "frames": sum(len(item.frames) for item in outcomes),
        "update_ms": _mean(1000 * seconds[~np.isnan(seconds)]),
    }
    if protocol == "vot":
        return figures | _vot(outcomes)
    if protocol == "got10k":
        pooled = np.concatenate(
            [metrics.got10k_overlaps(i.boxes, i.truth, i.sequence.size) for i in outcomes]
        )
        figures |= {"ao": _mean(pooled), "sr50": _mean(pooled > 0.5), "sr75": _mean(pooled > 0.75)}
    names = ("long_term_precision", "long_term_recall", "f_score", "f_score_threshold")
    figures |= zip(names, metrics.long_term([(i.overlaps, i.scores, i.seen) for i in outcomes]), strict=True)
    counts = sum((item.losses for item in outcomes), Counter[str]())
    for name, part, whole in (
        ("lost_when_absent", "absent_lost", "absent"),
        ("found_again", "returns_found", "returns"),
        ("lost_in_view", "in_view_lost", "in_view"),
    ):
        figures[name] = counts[part] / counts[whole] if counts[whole] else None
    figures["returns"] = counts["returns"]
    if recorded := [
        i.track.latencies[i.track.starts[0] :] for i in outcomes if i.track.latencies is not None
    ]:
        latencies = 1000 * np.concatenate(recorded)
        figures["missed_frames"] = int(np.isnan(latencies).sum())
        figures["answered"] = _mean(~np.isnan(latencies))
        names = ("latency_median_ms", "latency_p95_ms", "latency_p99_ms", "latency_max_ms")
        figures |= zip(names, np.nanpercentile(latencies, (50, 95, 99, 100)).tolist(), strict=True)
    return figures


def mean_curves(outcomes: list[Outcome]) -> list[Floats]:
    """Success, precision and normalised precision, with the sequences weighted equally."""
    return [np.mean(curves, 0) for curves in zip(*(item.curves for item in outcomes), strict=True)]


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _vot(outcomes: list[Outcome]) -> Figures:
    runs, accuracies = [], []
    for item in outcomes:
        starts, failures = (
            np.searchsorted(item.frames, at) for at in (item.track.starts, item.track.failures)
        )
        for start, end in zip(starts, [*failures, None], strict=False):
            runs.append((item.overlaps[start:end], end is not None))
        accuracies.append(_mean(item.overlaps[vot.settled(item.boxes, starts.tolist())]) or 0.0)
    lengths = [len(item.frames) for item in outcomes]
    counts = [len(item.track.failures) for item in outcomes]
    return {
        "eao": vot.expected_overlap(runs),
        "accuracy": float(np.average(accuracies, weights=lengths)),
        "robustness": 100 * sum(counts) / sum(lengths),
        "failures": sum(counts),
        "failures_weighted": float(np.average(counts, weights=lengths)),
    }


def _by_tag(outcomes: list[Outcome]) -> dict[str, Figures]:
    """VOT's attributes belong to frames, not to sequences."""
    parts: dict[str, list[tuple[Floats, int, int]]] = {}
    for item in outcomes:
        counted = vot.settled(item.track.boxes, item.track.starts)[item.frames]
        for tag, flags in item.sequence.tags().items():
            overlaps = item.overlaps[counted & flags[item.frames]]
            parts.setdefault(tag, []).append(
                (overlaps, int(flags[item.track.failures].sum()), int(flags.sum()))
            )
    figures: dict[str, Figures] = {}
    for tag, rows in sorted(parts.items()):
        failures, frames = sum(row[1] for row in rows), sum(row[2] for row in rows)
        if frames:
            accuracy = _mean(np.concatenate([row[0] for row in rows]))
            figures[tag] = {"accuracy": accuracy, "robustness": 100 * failures / frames, "failures": failures}
    return figures


def describe(outcomes: list[Outcome]) -> dict[str, Any]:
    """One tracker's figures: overall, by attribute and by sequence, and its curves."""
    names = sorted({name for item in outcomes for name in item.sequence.attributes})
    attributes = {name: summarize([i for i in outcomes if name in i.sequence.attributes]) for name in names}
    curves = zip(("success", "precision", "normalized_precision"), mean_curves(outcomes), strict=True)
    return {
        **summarize(outcomes),
        "attributes": attributes | (_by_tag(outcomes) if outcomes[0].protocol == "vot" else {}),
        "sequences": {item.sequence.name: summarize([item]) for item in outcomes},
        "curves": {name: curve.tolist() for name, curve in curves},
    }
