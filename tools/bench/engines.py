"""Holds each model's fast engine against plain torch, and times both. It needs no ROS and no data.

python tools/bench/engines.py --device cuda
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from siam_tracker_ros import Tracker, TrackingOptions
from siam_tracker_ros.catalog import MODELS, weights_path
from siam_tracker_ros.engines.eager import EagerEngine
from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.networks.weights import load_network
from siam_tracker_ros.simulation import Scene, SceneOptions


def boxes(tracker, views):
    """One step from the true box to each next frame, so that differences cannot add up."""
    tracker = tracker.spawn()
    tracker.options = TrackingOptions(long_term=False)
    found = []
    for before, after in zip(views[::2], views[1::2], strict=True):
        tracker.init(before.image, before.box)
        found.append(tracker.update(after.image).box)
    return found


def milliseconds(trackers, views):
    """The mean update() of each tracker, with everything on and the network on each frame, by turns."""
    means = []
    for tracker in trackers * 3:
        tracker.options = TrackingOptions(coast=0)
        tracker.init(views[0].image, views[0].box)
        began = time.perf_counter()
        for view in views[1:]:
            tracker.update(view.image)
        means.append(1000 * (time.perf_counter() - began) / (len(views) - 1))
    return np.median(np.reshape(means, (3, -1)), 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help="names or weights files")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--frames", type=int, default=30)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    scene = Scene(SceneOptions(width=1280, height=720, hide_for=0.0))
    views = [scene.view(index / 30) for index in range(args.frames)]
    print(
        "| Model | Engine | ms | Eager f32, ms | Ratio | Least overlap with CPU torch |\n" + "|---" * 6 + "|"
    )
    least = 1.0
    for model in args.models:
        path = weights_path(model) if model in MODELS else Path(model)
        fast = Tracker(weights=path, device=args.device, threads=args.threads)
        eager, plain = (
            Tracker(weights=path, engine=EagerEngine(load_network(path), device))
            for device in (fast.engine.device, "cpu")
        )
        agreement = overlap(boxes(fast, views[:12]), boxes(plain, views[:12])).min()
        ours, theirs = milliseconds([fast, eager], views)
        least = min(least, agreement)
        print(
            f"| {model} | {fast.engine.name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} "
            f"| {agreement:.3f} |"
        )
    if fast.engine.device != "cpu":
        print(torch.cuda.get_device_name(fast.engine.device))
    if least < 0.9:
        raise SystemExit("An engine's boxes differ from plain torch's.")


if __name__ == "__main__":
    main()
