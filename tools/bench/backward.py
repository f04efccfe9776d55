"""Scores trackers on sequences played backward: other first frames and other events than any tuning saw.

tools/with-env python tools/bench/backward.py SEQUENCES --trackers cafsn-lite nano --peer-models PEERS

Each sequence is held in memory, decoded.
"""

import argparse
from pathlib import Path

import numpy as np

from siam_tracker_ros.cli.entrants import add_entrant_arguments, entrants
from siam_tracker_ros.evaluation.metrics import curves, present
from siam_tracker_ros.sources.benchmarks import open_benchmark


def backward(sequence):
    """The frames with rising stamps, and their truth, from the last frame that shows the target."""
    truth = sequence.rows.boxes
    last = np.flatnonzero(present(truth))[-1]
    shots = [(shot.frame, -shot.stamp) for shot in sequence.shots()]
    return shots[last::-1], truth[last::-1]


def success(tracker, shots, truth):
    (frame, stamp), *rest = shots
    tracker.init(frame, truth[0], stamp)
    boxes = [truth[0], *(tracker.update(*shot).box for shot in rest)]
    return curves(np.array(boxes), truth)[0].mean()


def row(name, scores):
    return f"| {name} | " + " | ".join(f"{score:.3f}" for score in scores) + " |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    add_entrant_arguments(parser)
    args = parser.parse_args()
    trackers, table = {entrant.name: entrant.build() for entrant in entrants(args, 1)}, []
    print(f"| Success AUC | {' | '.join(trackers)} |\n|---|{'---|' * len(trackers)}")
    for sequence in open_benchmark(args.sequences).sequences:
        played = backward(sequence)
        table.append([success(tracker, *played) for tracker in trackers.values()])
        print(row(sequence.name, table[-1]), flush=True)
    print(row("Mean", np.mean(table, 0)))
