"""`siam-tracker eval` and `bench` on small sequences. CSRT stands in where any tracker will do."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from eval_support import command, figures_of, path_of, write_images, write_rows, write_sequence

from siam_tracker_ros.evaluation import runner
from siam_tracker_ros.evaluation.peers import has_peer
from siam_tracker_ros.evaluation.splice import AFTER, AWAY, BEFORE, loss_test
from siam_tracker_ros.sources.benchmarks import open_benchmark

CSRT = "--trackers", "csrt", "--threads", "1", "--workers", "1"
pytestmark = pytest.mark.skipif(not has_peer("csrt", None), reason="needs OpenCV's contrib modules")


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("SIAM_TRACKER_CACHE", str(tmp_path / "cache"))
    for seed, name in enumerate(["boat", "car1", "car2"]):
        write_sequence(tmp_path / "data" / name, path_of(8 - seed), seed)
    return tmp_path / "data"


@pytest.fixture
def followed(monkeypatch):
    """The names of the sequences that were tracked. The one named in `.stop_at` meets a Ctrl-C."""

    class Names(list):
        stop_at = None

    names, follow = Names(), runner.follow

    def watched(tracker, sequence, *arguments):
        if sequence.name == names.stop_at:
            raise KeyboardInterrupt
        names.append(sequence.name)
        return follow(tracker, sequence, *arguments)

    monkeypatch.setattr(runner, "follow", watched)
    return names


def aucs(figures):
    return {name: row["success_auc"] for name, row in figures["sequences"].items()}


def test_processes_and_filters_change_no_score(tmp_path, data, capsys):
    alone = figures_of(tmp_path, "eval", data, *CSRT)
    assert (alone["version"], alone["precision"], alone["lost_in_view"]) == (1, 1, 0)
    assert 0.6 < alone["success_auc"] == pytest.approx(np.mean(list(aucs(alone).values())))
    assert f"{alone['success_auc']:.3f}" in capsys.readouterr().out
    some = figures_of(tmp_path, "eval", data, *CSRT, "--workers", 2, "--only", "CAR*")
    assert aucs(some) == {name: aucs(alone)[name] for name in ("car1", "car2")}


def test_an_interrupted_run_resumes_and_a_finished_one_leaves_nothing(tmp_path, data, followed):
    followed.stop_at = "car2"
    assert command("eval", data, *CSRT) == 130
    followed.stop_at = None
    resumed = figures_of(tmp_path, "eval", data, *CSRT)
    assert followed == ["boat", "car1", "car2"]
    assert not list((tmp_path / "cache").rglob("*.json"))
    assert aucs(resumed) == aucs(figures_of(tmp_path, "eval", data, *CSRT))


def test_kept_results_are_reused_reported_and_never_mixed(tmp_path, data, followed, capsys):
    arguments = "eval", data, *CSRT, "--results", tmp_path / "kept"
    first = figures_of(tmp_path, *arguments)
    assert figures_of(tmp_path, *arguments) == first
    assert figures_of(tmp_path, "report", data, tmp_path / "kept" / "csrt") == first
    assert len(followed) == 3

    write_rows(data / "car1" / "groundtruth_rect.txt", path_of(7) + 2)
    assert command(*arguments) == 1
    assert "car1.json" in capsys.readouterr().err
    assert command(*arguments, "--overwrite") == 0
    assert followed[3:] == ["car1"]
    (tmp_path / "kept" / "csrt" / "boat.json").write_text('{"version": 2}')
    assert command("report", data, tmp_path / "kept" / "csrt") == 1
    assert "version 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "plane"], "They begin with boat"),
        (["--json", "data/boat/groundtruth_rect.txt", "--overwrite"], "an input"),
        (["--html", "data/boat/img/0001.png"], "already exists"),
        (["--box", "1,1,9,9"], "one sequence"),
        (["--trackers", "nano"], "--peer-models" if has_peer("nano", Path()) else "no TrackerNano"),
        (["--protocol", "loss"], "in view for 75 frames"),
        (["--split", "test"], "no benchmark with a split"),
    ],
)
def test_refusals_come_before_any_tracking(data, followed, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(data.parent)
    assert command("eval", data, *CSRT, *arguments) == 1
    assert message in capsys.readouterr().err
    assert not followed


def test_a_workers_error_names_its_sequence(data, capsys):
    (data / "car1" / "img" / "0001.png").write_text("torn")
    assert command("eval", data, *CSRT, "--workers", 2) == 1
    assert "car1: frame 0" in capsys.readouterr().err


def test_a_malformed_frame_costs_only_itself(tmp_path, data, caplog):
    (data / "boat" / "img" / "0004.png").write_text("torn")
    assert figures_of(tmp_path, "eval", data / "boat", *CSRT)["success_auc"] > 0.6
    assert "frame 3" in caplog.text


def test_sparse_truth_starts_late_and_scores_its_rows_alone(tmp_path, data):
    rows = np.column_stack([np.arange(8) / 30, path_of(8)])[[2, 5, 7]]
    truth = write_rows(tmp_path / "sparse.csv", rows, "stamp,x,y,w,h")
    figures = figures_of(tmp_path, "eval", data / "boat" / "img", "--truth", truth, *CSRT)
    assert (figures["frames"], figures["precision"]) == (3, 1)
    elsewhere = figures_of(tmp_path, "eval", data / "boat", "--box", "110,80,20,20", *CSRT)
    assert elsewhere["success_auc"] == 0


@pytest.mark.parametrize(
    ("images", "truth", "members"),
    [
        ("test/s1", "test/s1/groundtruth.txt", ["s1/s1_001.txt", "s1/s1_time.txt"]),
        ("TEST/frames/s1", "TEST/anno/s1.txt", ["s1.txt"]),
    ],
)
def test_submissions(tmp_path, capsys, images, truth, members):
    write_images(tmp_path / images, path_of(6))
    write_rows(tmp_path / truth, path_of(1))
    if len(members) == 2:
        (tmp_path / "test" / "list.txt").write_text("s1")
    assert command("eval", tmp_path, *CSRT) == 1
    assert "--submission" in capsys.readouterr().err
    assert command("eval", tmp_path, *CSRT, "--submission", tmp_path / "out.zip") == 0
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.namelist() == members
        tables = [np.loadtxt(io.BytesIO(archive.read(name)), delimiter=",") for name in members]
    np.testing.assert_allclose(tables[0], path_of(6), atol=4)
    assert all(len(table) == 6 for table in tables)


def test_clips_move_the_target_and_its_truth_together(tmp_path):
    gappy = path_of(85)
    gappy[4:9] = np.nan
    write_sequence(tmp_path / "a", gappy, seed=0)
    write_sequence(tmp_path / "b", path_of(3), seed=1)
    sequences = open_benchmark(tmp_path).sequences
    clip, real = loss_test(sequences, sequences, clips=1)
    assert (clip.name, real.name, real.attributes) == ("a@9", "a", ("real absences",))
    boxes, images = clip.rows.boxes, [shot.frame for shot in clip.shots()]
    assert len(images) == len(boxes) == BEFORE + AWAY + AFTER
    patches = [
        images[index][int(y) : int(y + h), int(x) : int(x + w)]
        for index, (x, y, w, h) in enumerate(boxes)
        if not np.isnan(x)
    ]
    assert len(patches) == BEFORE + AFTER and all(np.array_equal(patch, patches[0]) for patch in patches)
    assert np.array_equal(images[BEFORE], next(iter(sequences[1].shots())).frame)
    assert np.hypot(*(boxes[BEFORE + AWAY] - boxes[BEFORE - 1])[:2]) > 50
    assert loss_test(sequences[:1], sequences, clips=1)[0].shift == clip.shift


def test_a_model_on_real_footage_under_the_loss_protocol(tmp_path, data_dir):
    arguments = "--only", "otb_Couple", "--protocol", "loss", "--model", "cafsn-lite", "--threads", "1"
    figures = figures_of(tmp_path, "eval", data_dir / "sequences", *arguments, "--set", "long_term=false")
    assert (figures["returns"], figures["lost_when_absent"], figures["lost_in_view"]) == (1, 0, 0)
    assert figures["attributes"]["spliced"]["frames"] == BEFORE + AWAY + AFTER


@pytest.mark.skipif(not has_peer("vit", Path()), reason="needs OpenCV 4.9")
def test_the_peers_that_need_model_files(tmp_path, data_dir):
    folder = os.environ.get("SIAM_TRACKER_PEER_MODELS") or pytest.skip("set SIAM_TRACKER_PEER_MODELS")
    arguments = "--trackers", "nano", "vit", "--peer-models", folder
    report = figures_of(tmp_path, "eval", data_dir / "sequences" / "otb_Couple", *arguments)
    assert [figures["success_auc"] > 0.6 for figures in report["trackers"].values()] == [True, True]


def test_bench_times_each_tracker_on_the_same_frames(tmp_path):
    write_sequence(tmp_path / "clip", path_of(40))
    report = figures_of(tmp_path, "bench", tmp_path / "clip", "--model", "cafsn-lite", "--frames", 30)
    assert (list(report["trackers"]), report["threads"]) == (["cafsn-lite", "csrt"], 1)
    for figures in report["trackers"].values():
        assert figures["frames"] == 24  # without the first frame and the warm-up
        assert (
            0 < figures["median_ms"] <= figures["p99_ms"]
            and figures["init_ms"] > 0
            and figures["peak_mb"] > 20
        )
