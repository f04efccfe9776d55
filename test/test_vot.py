"""VOT's protocol and measures against vot-toolkit."""

from types import SimpleNamespace

import numpy as np
import pytest
from eval_support import SIZE, figures_of, path_of, write_images, write_rows

from siam_tracker_ros import Box, Result
from siam_tracker_ros.evaluation import metrics, vot
from siam_tracker_ros.evaluation.runner import follow
from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.sources.benchmarks import open_benchmark


@pytest.fixture
def region():
    pytest.importorskip("vot.analysis.supervised")
    return pytest.importorskip("vot.region")


def turned(box, angle):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * box[2:] / 2
    return (
        corners @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        + Box(*box).center
    )


def shape(region, values):
    return region.Rectangle(*values) if values.ndim == 1 else region.Polygon(values.tolist())


class Scripted:
    """Answers with the given boxes, by the frame's stamp."""

    def __init__(self, boxes):
        self.boxes, self.started = boxes, []

    def init(self, frame, box, stamp):
        self.started.append(round(stamp * 30))

    def update(self, frame, stamp):
        return Result(Box(*self.boxes[round(stamp * 30)]), 1.0, "tracking", False)


def write_vot(folder, count, misses):
    """A sequence of polygons, and answers that are near them but for `misses`."""
    boxes = path_of(count)
    write_images(folder / "color", boxes, "{:08}.jpg")
    write_rows(
        folder / "groundtruth.txt", [turned(box, index / 20).ravel() for index, box in enumerate(boxes)]
    )
    answers = boxes + np.random.RandomState(count).uniform(-5, 5, boxes.shape)
    answers[misses] = (0, 100, 9, 9)
    return answers


def test_a_failure_restarts_five_frames_later(tmp_path):
    tracker = Scripted(write_vot(tmp_path / "ball", 40, [12, 14, 37]))
    write_rows(tmp_path / "ball" / "occlusion.tag", [0] * 11 + [1] * 4)
    [sequence] = open_benchmark(tmp_path).sequences
    track = follow(tracker, sequence, restarts=True)
    assert (track.starts, tracker.started, track.failures) == ([0, 17], [0, 17], [12, 37])

    track.save(tmp_path / "mine" / "ball.json", "")
    figures = figures_of(tmp_path, "report", tmp_path, tmp_path / "mine")
    assert (figures["failures"], figures["robustness"], figures["eao"]) == (2, 5.0, None)
    accuracy = vot.region_overlap(tracker.boxes[11], sequence.rows.polygons[11], SIZE)
    assert figures["attributes"] == {"occlusion": {"accuracy": accuracy, "robustness": 25.0, "failures": 1}}


def test_overlap_equals_the_toolkits(region):
    random = np.random.RandomState(0)
    for trial in range(1500):
        a = np.array([*random.uniform(-30, 140, 2), *random.uniform(4, 70, 2)])
        b = np.array([*(a[:2] + random.normal(0, 12, 2)), *random.uniform(4, 70, 2)])
        a, b = turned(a, random.uniform(0, 7)) if trial % 3 else a, turned(b, trial) if trial % 5 == 0 else b
        expected = region.calculate_overlap(shape(region, a), shape(region, b), SIZE)
        assert vot.region_overlap(a, b, SIZE) == pytest.approx(expected, abs=1e-6)


def test_accuracy_robustness_and_eao_equal_the_toolkits(tmp_path, region):
    from vot.analysis import supervised

    for name, count, misses in (("a", 330, [310]), ("b", 150, [8, 70, 147]), ("c", 90, [])):
        answers = write_vot(tmp_path / "vot" / name, count, misses)
        sequence = open_benchmark(tmp_path / "vot").sequences[-1]
        track = follow(Scripted(answers), sequence, restarts=True)
        track.save(tmp_path / "ours" / f"{name}.json", "")
        codes = {**dict.fromkeys(track.starts, "1"), **dict.fromkeys(track.failures, "2")}
        rows = [
            codes.get(index, "0" if np.isnan(box[0]) else ",".join(map(str, box)))
            for index, box in enumerate(track.boxes)
        ]
        (tmp_path / "theirs" / "baseline" / name).mkdir(parents=True)
        (tmp_path / "theirs" / "baseline" / name / f"{name}_001.txt").write_text("\n".join(rows))

    class Sequence(list):
        size, groundtruth = SIZE, list.copy

    def read(path):
        return [region.io.parse_region(line) for line in path.read_text().splitlines()]

    sequences = [Sequence(read(tmp_path / "vot" / name / "groundtruth.txt")) for name in "abc"]
    runs = {len(rows): rows for rows in map(read, tmp_path.glob("theirs/*/*/*.txt"))}
    experiment = SimpleNamespace(
        gather=lambda _, sequence: [SimpleNamespace(regions=runs[len(sequence)].copy)]
    )
    each = [supervised.AccuracyRobustness().subcompute(experiment, None, item, []) for item in sequences]
    accuracy, failures, *_ = supervised.AverageAccuracyRobustness().aggregate(None, sequences, each)
    [curve] = supervised.EAOCurve().subcompute(experiment, None, sequences, [])

    report = figures_of(tmp_path, "report", tmp_path / "vot", tmp_path / "ours", tmp_path / "theirs")
    for figures in report["trackers"].values():
        ours = figures["accuracy"], figures["failures_weighted"], figures["eao"]
        assert ours == pytest.approx((accuracy, failures, curve[46:292].mean()), abs=1e-6)
        assert figures["failures"] == 4


def test_long_term_scores_equal_the_toolkits(region):
    from vot.analysis import longterm

    random, runs, theirs = np.random.RandomState(1), [], []
    for count in (120, 75):
        truth = path_of(count)
        boxes = truth + random.randint(-9, 10, truth.shape)
        truth[30:55] = np.nan
        overlaps = overlap(boxes, truth)
        runs.append((overlaps, overlaps / 2 + random.uniform(0, 0.5, count), metrics.present(truth)))
        regions = [region.Special(0) if np.isnan(box[0]) else region.Rectangle(*box) for box in truth]
        sequence = SimpleNamespace(size=SIZE, groundtruth=regions.copy)
        theirs.append(([region.Rectangle(*box) for box in boxes], runs[-1][1], sequence))
    thresholds = longterm.determine_thresholds(np.concatenate([run[1] for run in runs]), 100)
    precision, recall = np.mean([longterm.compute_tpr_curves(*run, thresholds) for run in theirs], 0)
    f_score = 2 * precision * recall / (precision + recall)
    best = f_score.argmax()
    expected = precision[best], recall[best], f_score[best], thresholds[best]
    assert metrics.long_term(runs) == pytest.approx(expected, abs=1e-6)
