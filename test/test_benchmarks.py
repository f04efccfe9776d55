"""The benchmarks' layouts. Listing reads no image, so these are empty files."""

import json
from pathlib import Path

import numpy as np
import pytest
from eval_support import path_of, write_rows

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.sources.benchmarks import open_benchmark
from siam_tracker_ros.sources.layouts import UAV123_SPANS


def touch(folder, count, pattern="{:04}.jpg", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(first, first + count):
        (folder / pattern.format(index)).touch()


def opened(root, kind, split=None):
    benchmark = open_benchmark(root, split)
    assert benchmark.kind == kind
    for sequence in benchmark.sequences:
        assert sequence.check() == len(sequence.frame_paths())
    return {sequence.name: sequence for sequence in benchmark.sequences}


def ends(sequence):
    return sequence.frame_paths()[0].stem, sequence.frame_paths()[-1].stem


def absent(sequence):
    return np.flatnonzero(np.isnan(sequence.boxes()[:, 0])).tolist()


def test_otb_late_starts_two_targets_and_attributes(tmp_path):
    for name, images, files in (
        ("David", 770, {"": 471}),
        ("Football1", 81, {"": 74}),
        ("Jogging", 5, {".1": 5, ".2": 5}),
        ("Human4", 5, {".1": 0, ".2": 5}),
    ):
        touch(tmp_path / name / "img", images)
        for key, count in files.items():
            write_rows(tmp_path / name / f"groundtruth_rect{key}.txt", path_of(count))
    (tmp_path / "tb_100.txt").write_text("Jogging-2\tOCC ,DEF\nHuman4-2\tIV\n")
    sequences = opened(tmp_path, "plain")
    assert list(sequences) == ["David", "Football1", "Human4", "Jogging.1", "Jogging.2"]
    assert (ends(sequences["David"]), ends(sequences["Football1"])) == (("0300", "0770"), ("0001", "0074"))
    assert (sequences["Jogging.2"].attributes, sequences["Human4"].attributes) == (("OCC", "DEF"), ("IV",))


@pytest.mark.parametrize(("variant", "first", "last"), [("UAV123", 577, 1261), ("UAV123_10fps", 193, 421)])
def test_uav123_sub_sequences(tmp_path, variant, first, last):
    touch(tmp_path / "data_seq" / variant / "truck4", last, "{:06}.jpg")
    touch(tmp_path / "data_seq" / variant / "car1_s", 4, "{:06}.jpg")
    for name, count in (("truck4_1", first), ("truck4_2", last - first + 1), ("car1_s", 4)):
        write_rows(tmp_path / "anno" / variant / f"{name}.txt", path_of(count))
    write_rows(tmp_path / "anno" / variant / "att" / "truck4_2.txt", [[1, *[0] * 10, 1]])
    sequence = opened(tmp_path, "uav123")["truck4_2"]
    assert (ends(sequence), sequence.attributes) == ((f"{first:06}", f"{last:06}"), ("SV", "SOB"))


def test_uav123_spans_equal_the_toolkits():
    table = Path(pytest.importorskip("got10k.datasets").__file__).with_name("uav123.json")
    parts = json.loads(table.read_text())["UAV123"].items()
    assert {n: (p["start_frame"], p["end_frame"]) for n, p in parts if n != p["folder_name"]} == UAV123_SPANS


def test_got10k_splits(tmp_path):
    for split, rows in (("train", 4), ("val", 4), ("test", 1)):
        touch(tmp_path / split / f"{split}_1", 4, "{:08}.jpg")
        write_rows(tmp_path / split / f"{split}_1" / "groundtruth.txt", path_of(rows))
        (tmp_path / split / "list.txt").write_text(f"{split}_1\r\n")
    write_rows(tmp_path / "train" / "train_1" / "cover.label", [8, 0, 3, 8])
    write_rows(tmp_path / "val" / "val_1" / "absence.label", [0, 0, 1, 0])
    assert absent(opened(tmp_path, "got10k")["val_1"]) == [2]
    assert absent(opened(tmp_path, "got10k", "train")["train_1"]) == [1]
    assert opened(tmp_path / "test", "got10k")["test_1"].hidden
    with pytest.raises(InputError, match="only: val, test, train"):
        open_benchmark(tmp_path, "validation")


@pytest.mark.parametrize("parent", ["", "bear"])
def test_lasot_keeps_its_splits_apart(tmp_path, parent):
    for name in ("bear-1", "bear-2"):
        folder = tmp_path / parent / name
        touch(folder / "img", 4, "{:08}.jpg")
        write_rows(folder / "groundtruth.txt", path_of(4))
        (folder / "full_occlusion.txt").write_text("0,1,0,0")
        (folder / "out_of_view.txt").write_text("0,0,0,1")
    with pytest.raises(InputError, match=r"training_set\.txt"):
        open_benchmark(tmp_path, "train")
    (tmp_path / "training_set.txt").write_text("bear-1\n")
    (tmp_path / "testing_set.txt").write_text("bear-2\n")
    write_rows(tmp_path / "att" / "bear-2.txt", [[0, 1, *[0] * 12]])
    assert list(opened(tmp_path, "lasot", "train")) == ["bear-1"]
    [sequence] = opened(tmp_path, "lasot").values()
    assert (sequence.name, absent(sequence), sequence.attributes) == ("bear-2", [1, 3], ("POC",))


def test_trackingnet_chunks_and_frame_order(tmp_path):
    for chunk, rows in (("TRAIN_0", 12), ("TRAIN_11", 12), ("TEST", 1)):
        touch(tmp_path / chunk / "frames" / f"-{chunk}.x_0", 12, "{}.jpg", first=0)
        write_rows(tmp_path / chunk / "anno" / f"-{chunk}.x_0.txt", path_of(rows))
    train = opened(tmp_path, "trackingnet", "train")
    assert [ends(sequence) for sequence in train.values()] == [("0", "11")] * 2
    assert opened(tmp_path, "trackingnet")["-TEST.x_0"].hidden
    assert list(opened(tmp_path / "TRAIN_11", "trackingnet")) == ["-TRAIN_11.x_0"]
    (tmp_path / "TEST" / "frames").rename(tmp_path / "TEST" / "zips")
    with pytest.raises(InputError, match="Unpack"):
        open_benchmark(tmp_path)


@pytest.mark.parametrize(("rate", "images", "rows", "step"), [(30, 4, 25, 8), (30, 5, 32, 8), (240, 6, 7, 1)])
def test_nfs_corners_and_uneven_counts(tmp_path, rate, images, rows, step):
    touch(tmp_path / "dog" / str(rate) / "dog", images, "{:05}.jpg")
    lines = [f'0 {row} 20 {row + 30} 60 {row} 0 0 1 "small dog"\n' for row in range(rows)]
    (tmp_path / "dog" / str(rate) / "dog.txt").write_text("".join(lines))
    sequence = opened(tmp_path, "nfs", str(rate))["dog"]
    assert sequence.boxes()[1].tolist() == [step, 20, 30, 40]
    assert sequence.fps == rate


def test_a_count_that_differs_gives_both(tmp_path):
    touch(tmp_path, 5)
    write_rows(tmp_path / "GroundTruth.TXT", path_of(7))
    with pytest.raises(InputError, match=r"7 rows, but .* has 5 frames"):
        open_benchmark(tmp_path).sequences[0].check()


def test_videos_with_box_files_of_their_names(tmp_path):
    for name in ("a.mp4", "a.txt", "b.MOV", "b.csv", "notes.txt"):
        (tmp_path / name).touch()
    assert [(item.name, item.truth.name) for item in open_benchmark(tmp_path).sequences] == [
        ("a", "a.txt"),
        ("b", "b.csv"),
    ]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="--truth"):
        open_benchmark(tmp_path / "empty")


def test_real_layouts(data_dir):
    assert len(opened(data_dir / "train" / "tracks" / "davis2016", "got10k")) == 18
    assert sum(len(item.boxes()) for item in open_benchmark(data_dir / "sequences").sequences) == 13612
