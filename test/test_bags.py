"""Reading bags in every form, whole and damaged, and writing them."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml
from bag_support import EPOCH, LATENCY, SECOND, STEP, picture, record, record_ros1, square
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.geometry import Box
from siam_tracker_ros.sources.bag import Bag
from siam_tracker_ros.sources.bag_detections import Detection, read_detections
from siam_tracker_ros.sources.bag_writer import BagWriter
from siam_tracker_ros.sources.footage import open_footage


def frames_in(path, topic=None):
    """How many frames there are. They must be the recorded ones, from the first on."""
    shots = list(open_footage(path, topic))
    for index, shot in enumerate(shots):
        assert (shot.index, shot.stamp_ns, shot.frame_id) == (index, EPOCH + index * STEP, "optical")
        assert shot.received_ns == shot.stamp_ns + LATENCY
        np.testing.assert_array_equal(shot.frame[:, :], picture(index))
    return len(shots)


def storage_file(bag):
    return next(file for file in bag.iterdir() if file.name != "metadata.yaml")


def cut(bag, share):
    """As a power loss leaves it."""
    (bag / "metadata.yaml").unlink()
    file = storage_file(bag)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    return bag


@pytest.mark.parametrize(
    ("storage", "compression"),
    [(s, c) for s in ("mcap", "sqlite3") for c in ("none", "file", "message")] + [("mcap", "storage")],
)
def test_rosbag2_as_a_folder_and_as_one_file(tmp_path, caplog, storage, compression):
    bag = record(tmp_path / "bag", storage, compression).rename(tmp_path / "flight #1 at 50%?")
    assert frames_in(bag) == frames_in(storage_file(bag)) == open_footage(bag).count == 12
    assert open_footage(bag).fps == pytest.approx(10)
    assert not caplog.text


@pytest.mark.parametrize("compression", [None, "bz2", "lz4"])
def test_ros1_with_its_older_detections(tmp_path, compression):
    bag = record_ros1(tmp_path / "flight.bag", compression)
    assert frames_in(bag) == 12
    assert open_footage(bag).recorded_start() == (2, square(2))
    assert read_detections(Bag(bag), "/tracker/init_box")[0].detections == [("", square(2), 0.75)]


def test_humble_bag_without_definitions(tmp_path):
    with BagWriter(tmp_path / "old.db3") as bag:
        bag.detections("/found", [Detection("a", Box(1, 2, 3, 4), 0.5)], SECOND, 2 * SECOND)
    with closing(sqlite3.connect(tmp_path / "old.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert read_detections(Bag(tmp_path / "old.db3"), "found") == [(1.0, 2.0, [("a", (1, 2, 3, 4), 0.5)])]


def split(folder, storage):
    folder.mkdir()
    for part in range(12):
        file = storage_file(source := record(folder.parent / f"part{part}", storage, frames=[part]))
        file.rename(folder / f"split_{part}{file.suffix}")
    metadata = yaml.safe_load((source / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = [
        f"split_{part}{file.suffix}" for part in range(12)
    ]
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return folder


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_split_bag_whose_last_part_never_reached_the_disk(tmp_path, caplog, storage):
    bag = split(tmp_path / "split", storage)
    assert frames_in(bag) == 12
    assert not caplog.text
    (bag / "metadata.yaml").write_bytes(b"")
    next(bag.glob("split_11.*")).write_bytes(b"")
    assert frames_in(bag) == 11
    assert "split_11" in caplog.text


def test_folder_of_ros1_bags(tmp_path):
    record_ros1(tmp_path / "run_2024-05-01-10-00-00_0.bag", frames=range(6))
    record_ros1(tmp_path / "run_2024-05-01-10-05-00_1.bag", frames=range(6, 12))
    assert frames_in(tmp_path) == 12
    record_ros1(tmp_path / "other.bag")
    with pytest.raises(InputError, match=r"several bags.*other\.bag"):
        Bag(tmp_path)


@pytest.mark.parametrize(
    ("storage", "compression"), [("mcap", "none"), ("mcap", "storage"), ("mcap", "file"), ("sqlite3", "none")]
)
def test_cut_bag_gives_its_frames_with_a_warning(tmp_path, caplog, storage, compression):
    bag = cut(record(tmp_path / "bag", storage, compression, frames=range(56)), 0.75)
    assert (34 if compression == "none" else 18) <= frames_in(bag) < 56
    assert "was cut short" in caplog.text


def test_zeros_after_the_last_chunk(tmp_path):
    file = storage_file(record(tmp_path / "bag"))
    data = file.read_bytes()
    file.write_bytes(data[: data.index(b"\x07\xc6\0\0\0\0\0\0\0", 600_000)] + bytes(10**7))
    assert frames_in(file) == 12


@settings(max_examples=30)
@given(storage=st.sampled_from(["mcap", "sqlite3"]), share=st.floats(0, 0.999))
def test_any_cut_gives_true_frames_or_the_repair(tmp_path_factory, storage, share):
    bag = cut(record(tmp_path_factory.mktemp("cut") / "bag", storage, frames=range(20)), share)
    spare = 2 if storage == "mcap" else 8  # SQLite loses the rows that share a page with a cut one.
    try:
        assert frames_in(bag) >= 20 * share - spare
    except InputError as error:
        assert 20 * share < spare
        assert "recover" in str(error)


def test_messages_in_a_write_ahead_log_are_read(tmp_path):
    file = storage_file(record(tmp_path / "bag", "sqlite3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("DELETE FROM messages WHERE id > 4 RETURNING *").fetchall()
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        for suffix in ("", "-wal"):
            shutil.copy(f"{file}{suffix}", tmp_path / f"lost.db3{suffix}")
    assert frames_in(tmp_path / "lost.db3") == 12


def test_cut_ros1_bag_names_the_repair(tmp_path):
    bag = record_ros1(tmp_path / "flight.bag")
    bag.write_bytes(bag.read_bytes()[:300_000])
    with pytest.raises(InputError, match="rosbag reindex"):
        open_footage(bag)


def test_malformed_image_keeps_its_place(tmp_path):
    edits = {3: lambda data: data[:100], 5: lambda data: data.replace(b"rgb8", b"what")}
    shots = list(open_footage(record(tmp_path / "bag", edit=lambda i, data: edits.get(i, bytes)(data))))
    for index, reason in ((3, "not a valid sensor_msgs"), (5, "unknown image encoding")):
        with pytest.raises(InputError, match=f"frame {index}: .*{reason}"):
            _ = shots[index].frame
    np.testing.assert_array_equal(shots[6].frame[:, :], picture(6))


def test_several_image_topics_are_listed(tmp_path):
    bag = record(tmp_path / "bag", topics=("/left", "/right"))
    for topic in (None, "/middle"):
        with pytest.raises(InputError, match="/left, /right"):
            open_footage(bag, topic)
    assert frames_in(bag, "right") == 12


@pytest.mark.parametrize(
    ("stamp", "received", "frame"),
    [(3, 7.5, 3), (3.4, 7.5, 3), (6, 1.5, 6), (None, 4.5, 4), (None, -1, 0), (None, 99, 11)],
)
def test_recorded_box_starts_where_the_node_would(tmp_path, stamp, received, frame):
    stamp_ns = 0 if stamp is None else EPOCH + int(stamp * STEP)
    with BagWriter(tmp_path / "bag") as bag:
        for index in range(12):
            bag.image("/image", picture(index), EPOCH + index * STEP)
        bag.detection("/a/init_box", Detection("", Box(5, 5, 0, 0)), 0, EPOCH - SECOND)
        bag.detection("/a/init_box", Detection("", Box(1, 2, 3, 4)), stamp_ns, EPOCH + int(received * STEP))
    assert open_footage(tmp_path / "bag").recorded_start() == (frame, (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("name", "storage"), [("a", None), ("a", "sqlite3"), ("a.mcap", None), ("a.db3", None)]
)
def test_written_bag_opens_in_rosbags(tmp_path, name, storage):
    with BagWriter(tmp_path / name, storage) as bag:
        bag.image("/image", picture(0), SECOND)
        bag.detections("/found", [Detection("car", Box(10, 20, 30, 40), 0.5)], 2 * SECOND)
    with AnyReader([tmp_path / name]) as reader:
        image, found = (reader.deserialize(data, each.msgtype) for each, _, data in reader.messages())
    np.testing.assert_array_equal(image.data.reshape(120, 160, 3), picture(0))
    assert (found.detections[0].id, found.detections[0].bbox.center.position.y) == ("car", 40)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_only_a_finished_bag_replaces_only_a_bag(tmp_path):
    old = record(tmp_path / "bag")
    with pytest.raises(InputError, match="already exists"):
        BagWriter(old)
    with pytest.raises(ZeroDivisionError), BagWriter(old, overwrite=True) as bag:
        bag.image("/new", picture(0), 1 // 0)
    assert frames_in(old) == 12
    with pytest.raises(KeyboardInterrupt), BagWriter(old, overwrite=True) as bag:
        bag.image("/new", picture(0), SECOND)
        raise KeyboardInterrupt
    assert list(Bag(old).topics) == ["/new"]
    (old / "notes.txt").touch()
    with pytest.raises(InputError, match=r"notes\.txt"):
        BagWriter(old, overwrite=True)
