"""Several targets and late boxes. The frames are numbered, and a recorder takes the tracker's place."""

import weakref

import numpy as np
import pytest

from siam_tracker_ros import Box, InputError, Result, TrackingOptions
from siam_tracker_ros.tracking.targets import HISTORY_FRAMES, TargetOptions, Targets

BOX = Box(1, 1, 4, 4)


class Recorder:
    """Keeps the numbers of the frames that it saw. It gives up on frame 255 and fails on its box's x."""

    def __init__(self):
        self.children = []

    def spawn(self):
        self.children.append(Recorder())
        return self.children[-1]

    def init(self, frame, box, stamp):
        if box.x > 100:
            raise InputError("off the image")
        self.box, self.seen = box, [frame[0, 0, 0]]

    def update(self, frame, stamp):
        self.seen.append(frame[0, 0, 0])
        if self.seen[-1] == self.box.x == 77:
            raise RuntimeError("engine")
        return Result(self.box, 0.9, "lost" if self.seen[-1] == 255 else "tracking", self.seen[-1] == 255)


class Damaged:
    shape = (100, 100, 3)

    def __getitem__(self, region):
        raise InputError("damaged")


def make(**options):
    parent, errors = Recorder(), []
    return Targets(parent, TargetOptions(**options), errors.append), parent.children, errors


def feed(targets, numbers, start=100):
    for number in numbers:
        results = targets.update(np.full((100, 100, 3), number, np.uint8), start + number / 10)
    return results


@pytest.mark.parametrize(
    ("stamp", "seen"),
    [
        (0, [5, 6, 7, 8]),
        (100.2, [2, 3, 4, 5, 6, 7, 8]),
        (100.33, [3, 4, 5, 6, 7, 8]),
        (100.7, [7, 8]),
        (1.8e9, [5, 6, 7, 8]),
    ],
    ids=["newest", "older", "between frames", "still to come", "another clock"],
)
def test_the_stamp_picks_the_first_frame(stamp, seen):
    targets, trackers, _ = make()
    feed(targets, range(6))
    targets.select("a", BOX, stamp)
    assert list(feed(targets, range(6, 9))) == ["a"]
    assert trackers[-1].seen == seen


def test_a_box_before_any_frame_starts_on_the_first_and_is_its_result():
    targets, trackers, _ = make()
    targets.select("", BOX)
    assert feed(targets, [3]) == {"": Result(BOX, 1.0, "tracking")}
    assert trackers[0].seen == [3]


def test_catching_up_is_bounded_and_ends_on_the_newest_frame():
    targets, trackers, _ = make(catch_up_frames=4)
    feed(targets, range(41))
    targets.select("", BOX, 100.0)
    assert trackers[0].seen == [0, 10, 20, 30, 40]


def test_after_time_jumps_back_a_stamp_names_the_new_frames():
    targets, trackers, _ = make()
    feed(targets, range(10))
    feed(targets, range(50, 55), start=95)
    targets.select("", BOX, 100.2)
    assert trackers[0].seen == [52, 53, 54]


@pytest.mark.parametrize(("megabytes", "kept"), [(0, 1), (1, 33), (100, HISTORY_FRAMES)])
def test_the_history_is_bounded(megabytes, kept):
    targets, frames = make(history_megabytes=megabytes)[0], []
    for number in range(200):
        frame = np.zeros((100, 100, 3), np.uint8)
        frames.append(weakref.ref(frame))
        targets.update(frame, number)
    assert sum(frame() is not None for frame in frames) == kept


@pytest.mark.parametrize(
    ("name", "box", "stamp", "reason"),
    [
        ("a", Box(np.nan, 0, 5, 5), 0, "finite"),
        ("a", Box(0, 0, 0, 5), 0, "positive size"),
        ("a", Box(500, 0, 5, 5), 0, "off the image"),
        ("a", BOX, 90.0, "10.00 s older"),
        ("b", BOX, 0, "max_targets is 1"),
    ],
)
def test_a_refused_box_leaves_the_running_target(name, box, stamp, reason):
    targets, trackers, _ = make(max_targets=1)
    feed(targets, [0])
    targets.select("a", BOX)
    with pytest.raises(InputError, match=reason):
        targets.select(name, box, stamp)
    assert list(feed(targets, [1])) == ["a"] and trackers[0].seen == [0, 1]


def test_a_target_that_was_given_up_makes_room():
    targets = make(max_targets=1)[0]
    targets.select("a", BOX)
    feed(targets, [0, 255])
    targets.select("b", BOX)
    assert list(targets.results) == ["b"]


def test_one_targets_error_spares_the_others_and_its_own_next_frame():
    targets, _, errors = make()
    for name, x in (("fails", 77), ("off", 500), ("good", 1)):
        targets.select(name, BOX._replace(x=x))
    assert {name: r.state for name, r in feed(targets, [76, 77]).items()} == {
        "fails": "lost",
        "good": "tracking",
    }
    assert [str(error) for error in errors] == ["off the image", "engine"]
    assert feed(targets, [78])["fails"].state == "tracking"


def test_no_pixel_is_read_without_a_target_and_a_damaged_frame_is_passed_over():
    targets, trackers, _ = make()
    feed(targets, [0])
    assert targets.update(Damaged(), 100.1) == {}
    feed(targets, [2])
    targets.select("", BOX, 100.0)
    with pytest.raises(InputError, match="damaged"):
        targets.update(Damaged(), 100.3)
    assert trackers[0].seen == [0, 2]


def test_new_options_reach_running_targets():
    targets, trackers, _ = make()
    feed(targets, [0])
    targets.select("", BOX)
    targets.retune(TrackingOptions(long_term=False))
    assert trackers[0].options == TrackingOptions(long_term=False)
