"""Times evaluation and reports at the usual size and at ten times that, on files that it makes itself.

    tools/with-env python tools/bench/evaluation.py [--scale 0.1]

The last column should stay near 10 or below. Tracking itself is timed by `siam-tracker bench`.
"""

import argparse
import contextlib
import io
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from siam_tracker_ros import Result
from siam_tracker_ros.cli.main import main
from siam_tracker_ros.evaluation import page, tables  # noqa: F401  (page: so that no row pays for the import)
from siam_tracker_ros.evaluation.runner import follow
from siam_tracker_ros.sources.benchmarks import open_benchmark
from siam_tracker_ros.sources.boxes import read_boxes


class Still:
    """A tracker that costs nothing, to time what surrounds one."""

    def init(self, frame, box, stamp):
        self.result = Result(box, 1.0, "tracking", False)

    def update(self, frame, stamp):
        return self.result


def boxes(count, spread):
    return np.array([20, 20, 16, 16]) + np.random.RandomState(spread).uniform(0, spread, (count, 4))


def benchmark(root, sequences, frames, images="img"):
    """Sequences and two trackers' results, one of which breaks halfway through each."""
    image, astray = root / "frame.jpg", boxes(frames, 6)
    astray[frames // 2 :, :2] += 30
    for folder in ("data", "good", "astray"):
        (root / folder).mkdir()
    cv2.imwrite(str(image), np.zeros((64, 96, 3), np.uint8))
    for index in range(sequences):
        folder = root / "data" / f"s{index}"
        (folder / images).mkdir(parents=True)
        for frame in range(frames):
            os.symlink(image, folder / images / f"{frame:08}.jpg")
        np.savetxt(folder / "groundtruth.txt", boxes(frames, 1), "%.2f", ",")
        np.savetxt(root / "good" / f"s{index}.txt", boxes(frames, 4), "%.2f", ",")
        np.savetxt(root / "astray" / f"s{index}.txt", astray, "%.2f", ",")
    (root / "data" / "list.txt").write_text("\n".join(f"s{index}" for index in range(sequences)))
    return root / "data"


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()):
        if main([str(argument) for argument in arguments]):
            raise SystemExit(1)


def box_file(root, size):
    np.savetxt(root / "boxes.txt", boxes(size, 9), "%.2f", ",")
    yield "Read a box file (rows)", lambda: read_boxes(root / "boxes.txt")


def training_set(root, size):
    data = benchmark(root, size, 20, images="")
    yield "List a GOT-10k layout (sequences)", lambda: open_benchmark(data)
    sequences = open_benchmark(data).sequences
    yield "Its boxes and paths, 20 each", lambda: [(item.boxes(), item.frame_paths()) for item in sequences]


def reports(root, what, sequences, frames):
    data = benchmark(root, sequences, frames)
    report = "report", data, root / "good", root / "astray"
    yield f"Table and JSON, 2 trackers ({what})", lambda: command(*report, "--json", root / "out.json")
    yield f"The same with HTML ({what})", lambda: command(*report, "--html", root / "out.html")
    yield (
        f"Run without a tracker ({what})",
        lambda: [follow(Still(), s) for s in open_benchmark(data).sequences],
    )


def vot(root, size):
    data = benchmark(root, size, 330, images="color")

    def run():
        for sequence in open_benchmark(data).sequences:
            follow(Still(), sequence, restarts=True).save(root / "ours" / f"{sequence.name}.json", "")
        command("report", data, root / "ours")

    yield "VOT run and scores (sequences of 330)", run


CASES = (
    (box_file, 100_000),
    (training_set, 1000),
    (lambda root, size: reports(root, "sequences of 400", size, 400), 40),
    (lambda root, size: reports(root, "frames of one flight", 1, size), 18_000),
    (vot, 6),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    scale, rows = parser.parse_args().scale, []
    for case, usual in CASES:
        usual, seconds = max(round(usual * scale), 1), {}
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                for name, job in case(Path(folder), size):
                    began = time.process_time()
                    job()
                    seconds.setdefault(name, []).append(time.process_time() - began)
        rows += [
            [name, str(usual), f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}"] for name, (a, b) in seconds.items()
        ]
    tables.show(tables.Grid("", ["Job", "Usual size", "CPU s", "CPU s at 10 times", "Ratio"], rows))
