"""Scoring a bag: truth topics, recorded selections, and detections that were recorded in flight."""

import numpy as np
import pytest
from eval_support import command, figures_of, images_of, path_of, write_rows

from siam_tracker_ros import Box
from siam_tracker_ros.sources.bag_detections import Detection
from siam_tracker_ros.sources.bag_writer import BagWriter

EPOCH, STEP, MS = 1_700_000_000 * 10**9, 10**8, 10**6
BOXES = path_of(20)
MODEL = "--model", "cafsn-lite", "--threads", "1"


def record(path, images=True):
    """A flight on which the tracker starts on frame 2, misses 5 and 6, and says lost on 10 to 12."""
    with BagWriter(path) as bag:
        for index, image in enumerate(images_of(BOXES)):
            stamp, target = EPOCH + index * STEP, Detection("a", Box(*BOXES[index]), 0.9)
            if images:
                bag.image("/camera/image", image, stamp, received_ns=stamp + 3 * MS)
            bag.detections("/ground_truth", [target], stamp, stamp + 4 * MS)
            if index % 4 == 1:
                bag.detection("/labels", target, stamp, stamp + 4 * MS)
            bag.detections("/crowd", [Detection("b", Box(100, 80, 20, 20)), target], stamp, stamp + 4 * MS)
            if index not in (5, 6):
                found = [] if index < 2 or 10 <= index <= 12 else [target]
                bag.detections("/tracker/detections", found, stamp, stamp + (53 if index == 19 else 23) * MS)
    return path


@pytest.mark.parametrize(("images", "latency"), [(True, 20), (False, 23)])
def test_recorded_detections(tmp_path, images, latency):
    bag, page = record(tmp_path / "bag", images), tmp_path / "page.html"
    figures = figures_of(tmp_path, "eval", bag, "--detections", "/tracker/detections", "--html", page)
    assert list(figures["trackers"]) == ["/tracker/detections"]
    assert (figures["frames"], figures["missed_frames"], figures["answered"]) == (18, 2, 16 / 18)
    assert figures["latency_median_ms"] == pytest.approx(latency, abs=0.01)
    assert figures["latency_max_ms"] == pytest.approx(latency + 30, abs=0.01)
    assert figures["lost_in_view"] == 5 / 17
    held = BOXES.copy()
    held[5:7], held[10:13] = BOXES[4], BOXES[9]
    results = write_rows(tmp_path / "held.csv", np.column_stack([np.arange(20), held])[2:], "frame,x,y,w,h")
    assert figures["success_auc"] == figures_of(tmp_path, "report", bag, results)["success_auc"] < 20 / 21


def test_every_kind_of_truth_gives_the_same_score(tmp_path):
    bag = record(tmp_path / "bag")
    stamped = np.column_stack([EPOCH / 1e9 + np.arange(20) / 10, BOXES])
    dense = figures_of(tmp_path, "eval", bag, *MODEL)
    for truth in (["/crowd", "--id", "a"], [write_rows(tmp_path / "rows.txt", BOXES)]):
        assert figures_of(tmp_path, "eval", bag, *MODEL, "--truth", *truth)["curves"] == dense["curves"]
    sparse = figures_of(tmp_path, "eval", bag, *MODEL, "--truth", "/labels")
    file = write_rows(tmp_path / "sparse.csv", stamped[1::4])
    assert figures_of(tmp_path, "eval", bag, *MODEL, "--truth", file)["curves"] == sparse["curves"]
    assert (dense["frames"], sparse["frames"]) == (20, 5)
    selected = figures_of(tmp_path, "eval", bag, *MODEL, "--init-topic", "/labels")
    assert selected["frames"] == 19


@pytest.mark.parametrize(
    ("truth", "message"), [("/crowd", "'a', 'b'. Choose one with --id"), ("/nothing", "/labels")]
)
def test_an_unclear_topic_lists_the_choices(tmp_path, capsys, truth, message):
    assert command("eval", record(tmp_path / "bag"), "--truth", truth) == 1
    assert message in capsys.readouterr().err
