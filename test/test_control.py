"""The control law: properties for any input, and flights after an ideal sighting."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.following.camera import mounting
from siam_tracker_ros.following.control import Command, Sighting, State, step
from siam_tracker_ros.following.options import FollowerOptions
from siam_tracker_ros.simulation import Pose, Vehicle

options = st.builds(
    FollowerOptions,
    camera_tilt=st.floats(-90, 90),
    camera_pan=st.floats(-180, 180),
    hold_altitude=st.booleans(),
    max_speed=st.floats(0, 30),
    max_reverse_speed=st.floats(0, 30),
    max_climb_speed=st.floats(0, 10),
    max_yaw_rate=st.floats(0, 6),
    max_acceleration=st.floats(0.05, 20),
    gain=st.floats(0, 5),
    smoothing=st.floats(0.05, 5),
    vehicle_lag=st.floats(0.01, 3),
)
directions = st.builds(lambda tilt, pan: mounting(tilt, pan)[:, 2], st.floats(-90, 90), st.floats(-180, 180))
pauses = st.floats(0, 0.2)


def moments(pause=pauses, age=pauses, direction=directions, distance=None):
    """Lists of the time since the step before, and a sighting whose stamp is given as its age."""
    distance = st.floats(0.1, 200) if distance is None else distance
    sighting = st.builds(Sighting, age, direction, distance, st.floats(2, 50), st.just(True))
    return st.lists(st.tuples(pause, sighting), min_size=2, max_size=12)


def run(sequence, settings):
    state, now = State(), 100.0
    for pause, sighting in sequence:
        now += pause
        before, state = state, step(state, now, sighting._replace(stamp=now - sighting.stamp), settings)
        yield before.command, state.command, pause, sighting


@given(
    options,
    moments(
        pauses | pauses | st.floats(-1e9, 1e9),
        pauses | st.floats(-1e9, 1e9) | st.just(math.nan),
        directions | st.lists(st.floats(), min_size=3, max_size=3).map(np.array),
        st.floats(0.1, 200) | st.floats(),
    ),
)
def test_no_input_gives_a_value_past_a_limit(settings, sequence):
    for _, command, _, _ in run(sequence, settings):
        assert math.hypot(command.forward, command.left) <= settings.max_speed
        assert abs(command.up) <= (0 if settings.hold_altitude else settings.max_climb_speed)
        assert abs(command.yaw_rate) <= settings.max_yaw_rate
        if not settings.overhead:
            assert mounting(0, settings.camera_pan)[:, 2] @ command[:3] >= -settings.max_reverse_speed - 1e-9


@given(options, moments(distance=st.floats(150, 200)))
def test_acceleration_is_limited(settings, sequence):
    for before, command, pause, _ in run(sequence, replace(settings, max_speed=min(settings.max_speed, 3))):
        assert math.dist(before[:3], command[:3]) <= settings.max_acceleration * pause + 1e-9
        assert abs(before.yaw_rate - command.yaw_rate) <= settings.max_yaw_acceleration * pause + 1e-9


@given(options, moments(direction=st.just(mounting(20, 10)[:, 2]), distance=st.floats(0.1, 2)))
def test_inside_the_minimum_distance_it_never_closes_in(settings, sequence):
    sequence = [(pause, sighting._replace(stamp=0.0, wanted=0.05)) for pause, sighting in sequence]
    for _, command, _, sighting in run(sequence, replace(settings, camera_pan=0)):
        assert sighting.direction @ command[:3] <= 1e-12


@given(options, moments())
def test_it_is_pure_and_no_sighting_means_zero_at_once(settings, sequence):
    state, now = State(), 0.0
    for pause, sighting in sequence:
        now += pause
        kept = repr(state)
        assert step(state, now, None, settings).command == Command()
        first, second = (step(state, now, sighting._replace(stamp=now), settings) for _ in range(2))
        assert (repr(first), repr(state)) == (repr(second), kept)
        state = first


def fly(settings, target, start=(0, 0, 3, 0), wanted=6.0, delay=0.1, lag=0.3, seconds=20, honest=True):
    """Rows of the distance, the target's angle off the optical axis, the altitude and the command."""
    vehicle, state, rows, pending = Vehicle(Pose(*start), lag), State(), [], deque()
    for now in np.arange(0, seconds, 0.05):
        pose = vehicle.step(state.command, 0.05)
        offset = np.subtract(target(now), pose[:3])
        distance = np.linalg.norm(offset)
        heading = mounting(0, math.degrees(pose.yaw) + settings.camera_pan) @ mounting(0).T
        direction = heading.T @ offset / distance
        pending.append(Sighting(now, direction, distance, wanted))
        if len(pending) > round(delay / 0.05):
            seen = pending.popleft()
            state = step(state, now, seen if honest else seen._replace(stamp=now), settings)
        off_axis = math.acos(min(direction @ mounting(settings.camera_tilt)[:, 2], 1))
        rows.append((distance, math.degrees(off_axis), pose.z, *state.command))
    return np.array(rows)


@pytest.mark.parametrize(("tilt", "pan"), [(0, 0), (30, 0), (30, 90), (0, 180), (70, -45), (90, 0), (-80, 0)])
def test_any_mount_ends_centred_and_at_the_distance(tilt, pan):
    target = mounting(tilt - 12, pan + 25)[:, 2] * 9 + (0, 0, 3)
    rows = fly(FollowerOptions(camera_tilt=tilt, camera_pan=pan, hold_altitude=False), lambda _: target)
    assert rows[-1, 0] == pytest.approx(6, rel=0.01)
    assert rows[-1, 1] < 0.5


def test_a_camera_that_looks_ahead_holds_altitude_and_never_slides():
    rows = fly(FollowerOptions(), lambda time: (10 + time, 3 + time, 0))
    assert (rows[:, 2] == 3).all()
    assert (rows[:, 4] == 0).all()
    assert rows[-1, 0] == pytest.approx(6, rel=0.08)


@pytest.mark.parametrize("lag", [0.1, 0.3, 0.7])
def test_it_stops_short_of_the_minimum_distance_from_full_speed(lag):
    settings = FollowerOptions(gain=5, max_speed=8, min_distance=3, vehicle_lag=lag)
    rows = fly(settings, lambda _: (60, 0, 3), wanted=0.5, delay=0.2, lag=lag)
    assert rows[:, 3].max() == pytest.approx(8)
    assert 2.99 < rows[:, 0].min() < 3.1


def test_making_up_for_latency_keeps_a_late_loop_steady():
    settings = FollowerOptions(max_age=0.7, yaw_gain=4)
    aware, unaware = (
        fly(settings, lambda _: (6, 2, 3), delay=0.6, honest=honest)[200:, 1].max()
        for honest in (True, False)
    )
    assert aware < 1
    assert unaware > 10


def test_a_lowered_limit_holds_at_once():
    state, far = State(), Sighting(0, np.array([1.0, 0, 0]), 50, 6)
    for now in np.arange(0, 3, 0.1):
        state = step(state, now, far._replace(stamp=now), FollowerOptions())
    assert state.command.forward == pytest.approx(3)
    assert step(state, 3, far._replace(stamp=3), FollowerOptions(max_speed=0.5)).command.forward <= 0.5
