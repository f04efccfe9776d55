"""One-pass scores against the got10k toolkit, and the measures that it lacks against worked examples."""

import numpy as np
import pytest
from eval_support import SIZE, figures_of, path_of, track_of, write_images, write_rows, write_sequence
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.evaluation import metrics
from siam_tracker_ros.evaluation.scoring import Outcome, summarize
from siam_tracker_ros.sources.benchmarks import open_benchmark


@pytest.fixture
def toolkit():
    return pytest.importorskip("got10k.experiments")


def noisy(truth, seed):
    random = np.random.RandomState(seed)
    boxes = np.nan_to_num(truth, nan=30) + random.normal(0, 1, truth.shape) * random.uniform(
        0, 14, (len(truth), 1)
    )
    boxes[:, 2:] = abs(boxes[:, 2:]) + 1
    return boxes


def test_otb_scores_equal_the_toolkits(tmp_path, toolkit):
    for seed, name in enumerate(["Basketball", "Bolt", "Boy"]):
        truth = path_of(20 + 15 * seed)
        write_images(tmp_path / "otb" / name / "img", truth, "{:04}.jpg")
        write_rows(tmp_path / "otb" / name / "groundtruth_rect.txt", truth)
        write_rows(tmp_path / "results" / "OTB2015" / "other" / f"{name}.txt", noisy(truth, seed))
    experiment = toolkit.ExperimentOTB.__new__(toolkit.ExperimentOTB)  # Its constructor downloads OTB.
    experiment.dataset = toolkit.otb.OTB(str(tmp_path / "otb"), download=False)
    experiment.result_dir, experiment.report_dir = str(tmp_path / "results" / "OTB2015"), str(tmp_path)
    experiment.nbins_iou, experiment.nbins_ce, experiment.plot_curves = 21, 51, lambda names: None
    expected = experiment.report(["other"])["other"]["overall"]

    ours = figures_of(tmp_path, "report", tmp_path / "otb", tmp_path / "results" / "OTB2015" / "other")
    assert 0.3 < ours["success_auc"] == pytest.approx(expected["success_score"], abs=1e-6)
    assert ours["precision"] == pytest.approx(expected["precision_score"], abs=1e-6)
    assert ours["curves"]["success"] == pytest.approx(expected["success_curve"], abs=1e-6)
    assert ours["curves"]["precision"] == pytest.approx(expected["precision_curve"], abs=1e-6)


def test_absent_frames_are_skipped_as_on_uav123(toolkit):
    truth = path_of(60)
    truth[20:33] = np.nan
    boxes = noisy(truth, 0)
    experiment = toolkit.ExperimentUAV123.__new__(toolkit.ExperimentUAV123)
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    expected = experiment._calc_curves(*experiment._calc_metrics(boxes, truth))
    for ours, theirs in zip(metrics.curves(boxes, truth), expected, strict=False):
        assert ours == pytest.approx(theirs, abs=1e-6)


def test_got10k_scores_equal_the_toolkits(tmp_path, toolkit):
    names = ["GOT-10k_Val_000001", "GOT-10k_Val_000002"]
    for seed, name in enumerate(names):
        folder, truth = tmp_path / "data" / "val" / name, path_of(30 + 25 * seed)
        write_images(folder, truth, "{:08}.jpg")
        truth[:, :2] += [75, -33]  # partly off the image
        write_rows(folder / "groundtruth.txt", truth)
        cover = np.where(np.arange(len(truth)) % 7 == 3, 0, 8)
        for label, values in (("cover", cover), ("absence", cover == 0), ("cut_by_image", 0 * cover)):
            write_rows(folder / f"{label}.label", values)
        (folder / "meta_info.ini").write_text(f"[METAINFO]\nresolution: {SIZE}")
        results = tmp_path / "results" / "GOT-10k" / "other" / name
        write_rows(results / f"{name}_001.txt", noisy(truth, seed))
        write_rows(results / f"{name}_time.txt", np.ones(len(truth)))
    (tmp_path / "data" / "val" / "list.txt").write_text("\n".join(names))
    experiment = toolkit.ExperimentGOT10k(
        str(tmp_path / "data"), "val", str(tmp_path / "results"), str(tmp_path)
    )
    experiment.plot_curves = lambda files, names: None
    expected = experiment.report(["other"])["other"]["overall"]

    ours = figures_of(tmp_path, "report", tmp_path / "data", results.parent)
    assert ours["protocol"] == "got10k"
    theirs = expected["ao"], expected["sr"], expected["succ_curve"][75]
    assert (ours["ao"], ours["sr50"], ours["sr75"]) == pytest.approx(theirs, abs=1e-6)
    assert min(theirs) > 0.05


def test_normalised_precision_and_lasots_absent_frames(tmp_path):
    truth = np.array([[10, 10, 100, 20], [10, 10, 100, 20], [10, 10, 100, 20], [np.nan] * 4])
    boxes = np.array([[10, 10, 100, 20], [25.5, 10, 100, 20], [10, 16.1, 100, 20], [10, 10, 100, 20]])
    write_images(tmp_path, path_of(4))
    write_rows(tmp_path / "groundtruth.txt", truth)
    [sequence] = open_benchmark(tmp_path).sequences
    plain, lasot = (summarize([Outcome(sequence, track_of(boxes), name)]) for name in ("one-pass", "lasot"))
    assert (plain["precision"], plain["normalized_precision"]) == pytest.approx((1, 2 / 3))
    assert plain["normalized_precision_auc"] == pytest.approx((51 + 35 + 20) / 3 / 51)  # errors 0, .155, .305
    assert (lasot["precision"], lasot["normalized_precision"]) == pytest.approx((3 / 4, 2 / 4))
    assert lasot["success_auc"] == pytest.approx(plain["success_auc"] * 3 / 4)


@given(st.integers(0, 1000), st.integers(1, 40))
def test_curves_are_monotonic_shares(seed, count):
    truth = path_of(count)
    success, *precisions = metrics.curves(noisy(truth, seed), truth)
    for curve in (success[::-1], *precisions):
        assert curve[0] >= 0 and curve[-1] <= 1 and (np.diff(curve) >= 0).all()


@pytest.mark.parametrize(("found_on", "found"), [(40, 1), (64, 1), (65, 0), (100, 0)])
def test_loss_figures(tmp_path, found_on, found):
    truth = path_of(100)
    truth[20:40] = np.nan
    lost = np.zeros(100, bool)
    lost[[3, 4]] = lost[28:found_on] = True
    [sequence] = open_benchmark(write_sequence(tmp_path, truth)).sequences
    figures = summarize([Outcome(sequence, track_of(path_of(100), lost=lost), "loss")])
    assert figures["lost_when_absent"] == 12 / 15  # frames 28 to 39, of 25 to 39
    assert (figures["returns"], figures["found_again"]) == (1, found)
    assert figures["lost_in_view"] == 2 / (19 + 100 - found_on)


def test_a_confident_box_elsewhere_has_not_found_the_target():
    seen = np.arange(80) // 20 != 1
    counts = metrics.loss_counts(np.zeros(80), np.zeros(80, bool), seen, np.arange(80))
    assert (counts["returns"], counts["returns_found"], counts["absent_lost"]) == (1, 0, 0)
