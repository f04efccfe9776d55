"""How the cost of update() changes with the frame, the target, a loss and the number of targets.

tools/with-env python tools/bench/tracker.py [--model NAME] [--data TRAINING_FOLDER]
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from siam_tracker_ros import Tracker, TrackingOptions
from siam_tracker_ros.catalog import shared_file
from siam_tracker_ros.simulation import Scene, SceneOptions

ROUNDS = 10


def timed(parent, images, box, lost=False, targets=1, coast=TrackingOptions.coast):
    """Milliseconds for each frame."""
    trackers, times = [parent.spawn() for _ in range(targets)], []
    for tracker in trackers:
        tracker.options = TrackingOptions(coast=coast)
        tracker.init(images[0], box)
    for image in images[1:]:
        began = time.perf_counter()
        results = [tracker.update(image) for tracker in trackers]
        times.append(1000 * (time.perf_counter() - began))
    assert (results[0].state == "lost") == lost
    return times


def updates(model):
    scene = Scene(SceneOptions(hide_for=0.0, look_alikes=0))
    views = [scene.view(index / 30) for index in range(24)]
    small, box = [view.image for view in views], views[0].box
    large = [cv2.copyMakeBorder(image, 0, 1680, 0, 3200, cv2.BORDER_REPLICATE) for image in small]
    zoom = 2000 / box.h
    matrix = np.column_stack([np.eye(2) * zoom, (1920, 1080) - np.multiply(box.center, zoom)])
    close = [cv2.warpAffine(small[0], matrix, (3840, 2160)) for _ in small]
    filling = 1920 - box.w * zoom / 2, 80, box.w * zoom, 2000

    def gone(images):
        return [images[0], *(255 - image for image in images[1:])]

    cases = {
        "480p": (small, box),
        "480p, the network on each frame": (small, box, False, 1, 0),
        "4K, the same target": (large, box),
        "4K, a target of 2000 pixels": (close, filling),
        "480p, lost": (gone(small), box, True),
        "4K, lost": (gone(large), box, True),
        "480p, eight targets": (small, box, False, 8),
    }
    parent = Tracker(model, threads=1)
    rounds = [[timed(parent, *case) for case in cases.values()] for _ in range(ROUNDS)]
    frames = np.median(rounds, 0)  # the same frame of each round does the same work
    print("| Case | Mean ms | Times 480p | Slowest frame, times 480p |\n|---|---|---|---|")
    for name, row in zip(cases, frames, strict=True):
        usual = frames[0].mean()
        print(f"| {name} | {row.mean():.2f} | {row.mean() / usual:.2f} | {row.max() / usual:.2f} |")


def loader(model, data):
    from siam_tracker_ros.training.batches import Batches
    from siam_tracker_ros.training.readers import read_libraries
    from siam_tracker_ros.training.recipe import Source, load_recipe

    recipe = load_recipe(shared_file(f"config/recipes/{model}.yaml"))
    print("\n| Objects | Seconds to read | Samples a second |\n|---|---|---|")
    for copies in 1, 10:
        began = time.perf_counter()
        library = read_libraries([Source()] * copies, data, 0.02, data)[0]
        read, batches = time.perf_counter(), Batches(library, recipe, 64, 0)
        count = sum(len(batches[index].boxes) for index in range(10))
        print(f"| {len(library.clips)} | {read - began:.2f} | {count / (time.perf_counter() - read):.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="cafsn-lite")
    parser.add_argument("--data", type=Path, help="also time the training loader on this set")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    updates(args.model)
    if args.data:
        loader(args.model, args.data)
