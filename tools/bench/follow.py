"""Closed-loop flights after a walking target: tracker, position and follower on rendered frames.

Time moves in lock step, so the result does not depend on the machine's load.
"""

from __future__ import annotations

import argparse

import cv2
import numpy as np

from siam_tracker_ros import Tracker
from siam_tracker_ros.cli.options import add_tracker_arguments, positive_int, tracker_arguments
from siam_tracker_ros.following.control import Command
from siam_tracker_ros.following.follower import Follower, Target
from siam_tracker_ros.following.options import FollowerOptions
from siam_tracker_ros.following.position import PositionOptions, locate
from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.simulation import Flight, FlightScore, Scene, SceneOptions
from siam_tracker_ros.simulation.scene import TARGET_HEIGHT

EPOCH = 1000.0  # the follower refuses a stamp of zero


def fly(tracker: Tracker, seed: int, args: argparse.Namespace) -> tuple[FlightScore, float, float]:
    """The score, and the shares of frames that were called lost and that had a box on something else."""
    hide_at = np.random.default_rng(seed).uniform(0.15, 0.75) * args.seconds
    scene = Scene(SceneOptions(seed=seed, hide_at=hide_at, look_alikes=args.look_alikes))
    flight, first, tilt = Flight(scene, args.delay), scene.view(0, scene.start), scene.options.camera_tilt
    position = PositionOptions(camera_tilt=tilt, target_height=0.0 if args.no_range else TARGET_HEIGHT)
    follower = Follower(FollowerOptions(camera_tilt=tilt, distance=0.0 if args.no_range else first.distance))
    tracker.init(first.image, first.box, EPOCH - args.delay)

    command, boxes, distances, lost, wrong = Command(), [], [], [], []
    for time in np.arange(1, args.seconds * args.rate + 1) / args.rate:
        taken, view = flight.advance(time, command)
        result = tracker.update(view.image, EPOCH + taken)
        lost.append(result.state != "tracking")
        targets = [] if lost[-1] else [Target("", result.box, locate(result.box, scene.camera, position))]
        follower.see(EPOCH + taken, targets, scene.camera, EPOCH + time, time)
        command = follower.command(EPOCH + time, time)
        wrong.append(not lost[-1] and overlap(result.box, view.box) < 0.1)
        boxes.append(view.box)
        distances.append(view.distance)
    score = FlightScore.of(boxes, distances, first.distance, scene.camera)
    return score, float(np.mean(lost)), float(np.mean(wrong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=positive_int, default=20, help="how many flights")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seconds", type=positive_int, default=120, help="of each flight")
    parser.add_argument("--rate", type=positive_int, default=30, help="frames a second")
    parser.add_argument("--delay", type=float, default=0.1, help="seconds from exposure to command")
    parser.add_argument("--look-alikes", type=int, default=SceneOptions.look_alikes)
    parser.add_argument("--no-range", action="store_true", help="keep the first apparent size")
    add_tracker_arguments(parser)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    tracker = Tracker(**tracker_arguments(args))

    print("seed  in view  distance RMS  nearest    lost  wrong box")
    passed = 0
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        score, lost, wrong = fly(tracker, seed, args)
        good = score.in_view == 1 and score.distance_error < 0.15
        passed += good
        print(
            f"{seed:4} {score.in_view:8.1%} {score.distance_error:13.1%} {score.nearest:6.1f} m"
            f" {lost:7.1%} {wrong:10.1%}  {'pass' if good else 'FAIL'}",
            flush=True,
        )
    print(f"{passed} of {args.seeds} flights kept the target in view with a distance error under 15%")


if __name__ == "__main__":
    main()
