"""The follower's safety rules, on clocks that the tests hold."""

import math

import numpy as np
import pytest

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.following.camera import Camera
from siam_tracker_ros.following.control import Command
from siam_tracker_ros.following.follower import FOLLOWING, Follower, Target
from siam_tracker_ros.following.options import FollowerOptions
from siam_tracker_ros.following.position import PositionOptions, locate
from siam_tracker_ros.geometry import Box
from siam_tracker_ros.simulation import Flight, FlightScore, Scene, SceneOptions

CAMERA = Camera.from_field_of_view(640, 480, 90)
ZERO = Command()


def target(x=320, y=240, h=80, name="", metres=None):
    box = Box.from_center(x, y, h / 2, h)
    depth = None if metres is None else np.full((48, 64), metres, np.float32)
    return Target(name, box, locate(box, CAMERA, PositionOptions(), depth))


LEFT, RIGHT = target(200), target(440)


class Rig:
    def __init__(self, **options):
        self.follower = Follower(FollowerOptions(**options))
        self.now, self.wall = 1000.0, 0.0

    def wait(self, seconds, paused=False):
        for _ in range(round(seconds / 0.02)):
            self.now, self.wall = self.now + 0.02 * (not paused), self.wall + 0.02
            command = self.follower.command(self.now, self.wall)
        return command

    def show(self, *targets, frames=10, age=0.0, stamp=None):
        for _ in range(frames):
            self.follower.see(
                self.now - age if stamp is None else stamp, targets, CAMERA, self.now, self.wall
            )
            command = self.wait(0.04)
        return command


@pytest.fixture
def moving():
    rig = Rig()
    assert rig.show(LEFT).yaw_rate > 0
    assert rig.follower.status == FOLLOWING
    return rig


def test_the_signs_are_forward_left_up():
    assert Rig().show(target()) == pytest.approx(ZERO, abs=1e-9)
    assert Rig().show(RIGHT).yaw_rate < 0
    assert Rig(camera_roll=180).show(RIGHT).yaw_rate > 0
    assert Rig(hold_altitude=False).show(target(y=100)).up > 0
    assert Rig().show(target(y=100)).up == 0
    overhead = Rig(camera_tilt=90).show(target(200, 100))
    assert overhead.forward > 0 < overhead.left


@pytest.mark.parametrize("mount", [{}, {"camera_tilt": 90, "hold_altitude": False}])
@pytest.mark.parametrize(("height", "sign"), [(60, 1), (110, -1)])
def test_it_keeps_the_first_apparent_size(mount, height, sign):
    rig = Rig(**mount)
    rig.show(target(h=80))
    command = rig.show(target(h=height))
    assert sign * (command.forward - command.up) > 0.1


def test_a_distance_needs_a_range_and_outlasts_holes_in_it():
    rig = Rig(distance=5)
    command = rig.show(target(200, h=10))
    assert command.forward == 0 < command.yaw_rate
    assert "no depth or target_height" in rig.follower.status
    assert rig.show(target(metres=9)).forward > 0
    assert rig.show(target(), frames=30).forward > 1
    assert rig.show(target(h=240), frames=60).forward < 0


def test_a_distance_inside_the_minimum_is_refused_and_a_first_one_is_left():
    with pytest.raises(InputError, match="min_distance"):
        FollowerOptions(distance=1, min_distance=2)
    assert Rig(min_distance=2).show(target(metres=1)).forward < 0


def test_it_does_not_approach_a_target_that_is_cut_off_or_about_to_leave():
    rig = Rig()
    rig.show(target(h=400))
    assert rig.show(target(y=400, h=160)).forward == 0
    assert Rig(distance=3).show(target(y=460, h=20, metres=9)).forward == 0
    assert Rig(distance=3).show(target(y=400, h=160, metres=9)).forward > 0


def test_a_lost_target_stops_it_at_once_until_it_is_found(moving):
    assert moving.show(frames=1) == ZERO
    assert "lost" in moving.follower.status
    assert moving.show(RIGHT).yaw_rate < 0


@pytest.mark.parametrize("paused", [False, True])
def test_silence_stops_it_within_300_ms_even_if_time_stands_still(moving, paused):
    assert moving.wait(0.1, paused) != ZERO
    assert moving.wait(0.14, paused) == ZERO  # with the 0.04 s that `show` waited


def test_a_stamp_that_is_repeated_counts_as_silence(moving):
    assert moving.show(LEFT, stamp=moving.now, frames=7) == ZERO


def test_a_late_frame_does_not_replace_a_newer_one(moving):
    assert moving.show(RIGHT, stamp=moving.now - 0.08, frames=4).yaw_rate > 0.2


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        ({"age": 0.3}, "older"),
        ({"age": -5}, "future"),
        ({"stamp": 0.0}, "no stamp"),
        ({"age": math.nan}, "older"),
    ],
)
def test_a_bad_stamp_stops_it_and_a_good_one_resumes(moving, when, reason):
    assert moving.show(LEFT, frames=5, **when) == ZERO  # 0.24 s after the last good one
    assert moving.show(LEFT, frames=1, **when) == ZERO
    assert reason in moving.follower.status
    assert moving.show(LEFT).yaw_rate > 0


def test_a_slow_camera_with_a_spike_in_latency_does_not_make_it_stutter():
    rig, rates = Rig(), []
    for age in (0.2, 0.2, 0.2, 0.28, 0.2, 0.2):
        rig.show(LEFT, frames=1, age=age)
        rates.append(rig.wait(0.06).yaw_rate)
    assert min(rates) > 0


@pytest.mark.parametrize("jump", [-500, -0.5, 0.5, 1e9])
def test_a_clock_jump_stops_it_and_it_starts_again_from_rest(moving, jump):
    moving.now += jump
    assert moving.wait(0.02) == ZERO
    assert 0 < moving.show(LEFT, frames=1).yaw_rate <= 3 * 0.041


@pytest.mark.parametrize(
    "box",
    [
        (math.nan, 9, 9, 9),
        (9, 9, math.inf, 9),
        (9, 9, 0, 9),
        (9, 9, 9, -9),
        (900, 9, 9, 9),
        (9, 9, 9, 1e-300),
    ],
)
def test_a_bad_box_stops_it(moving, box):
    assert moving.show(Target("", Box(*box)), frames=1) == ZERO


def test_a_veto_stops_it(moving):
    assert moving.follower.command(moving.now, moving.wall, "no heading") == ZERO
    assert moving.follower.status == "no heading"


def test_it_never_changes_target():
    rig, mine, other = Rig(), target(200, name="a"), target(440, name="b")
    rig.show(mine)
    assert rig.show(other, RIGHT, mine).yaw_rate > 0
    assert rig.show(other, frames=200) == rig.show(RIGHT) == ZERO
    assert rig.show(other, mine).yaw_rate > 0


def test_among_several_it_takes_the_named_one_or_the_nameless_one_or_none():
    a, b = target(200, name="a"), target(440, name="b")
    assert Rig(target_id="b").show(a, b).yaw_rate < 0
    assert Rig(target_id="b").show(a) == ZERO
    assert Rig().show(a, RIGHT).yaw_rate < 0
    rig = Rig()
    assert rig.show(a, b) == rig.show(a) == ZERO
    assert "several targets" in rig.follower.status


def test_two_targets_with_its_id_stop_it_for_good(moving):
    assert moving.show(LEFT, RIGHT, frames=1) == moving.show(LEFT) == ZERO


@pytest.mark.parametrize(("assumed", "lag"), [(8, 0.3), (5, 0.8), (24, 0.1)])
def test_it_follows_noisy_boxes_with_a_wrong_idea_of_scale_and_lag(assumed, lag):
    scene = Scene(SceneOptions(width=160, height=120, look_alikes=0, hide_for=0))
    flight, follower = (
        Flight(scene, lag=lag),
        Follower(FollowerOptions(camera_tilt=10, assumed_distance=assumed)),
    )
    rng, command, views = np.random.default_rng(0), ZERO, []
    for time in np.arange(0.1, 40, 0.1):
        taken, view = flight.advance(time, command)
        box = Box.from_center(*view.box.center, view.box.w, view.box.h * rng.normal(1, 0.03))
        follower.see(1 + taken, [Target("", box)], scene.camera, 1 + time, time)
        command = follower.command(1 + time, time)
        views.append(view)
    score = FlightScore.of(
        [v.box for v in views], [v.distance for v in views], views[0].distance, scene.camera
    )
    assert score.in_view == 1
    assert score.distance_error < 0.12
