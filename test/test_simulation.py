"""The simulated scene's ground truth."""

import numpy as np
import pytest

from siam_tracker_ros.simulation import Flight, Pose, Scene, SceneOptions, Vehicle


def test_the_seed_alone_decides_the_pictures():
    first, again, other = (Scene(SceneOptions(seed=seed)).view(3).image for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_box_is_where_the_target_is_drawn():
    still, moving = (Scene(SceneOptions(speed=speed, look_alikes=0, hide_for=0)) for speed in (0, 10))
    view = still.view(4, still.start)
    rows, columns = np.nonzero((view.image != moving.view(4, still.start).image).any(axis=2)[180:])
    x, y, w, h = view.box
    assert (columns.min(), columns.max() + 1, rows.max() + 181) == pytest.approx((x, x + w, y + h), abs=2)


def test_the_target_starts_in_plain_view():
    assert min(Scene(SceneOptions(seed=seed)).view(0).visible for seed in range(8)) > 0.9


def test_the_wall_hides_the_target_for_the_time_asked():
    scene = Scene(SceneOptions(look_alikes=0, hide_at=8, hide_for=2))
    assert [round(scene.view(time).visible, 1) for time in (7.3, 8.05, 9, 9.95, 10.7)] == [1, 0, 0, 0, 1]


def test_the_target_walks_at_its_pace_and_turns():
    scene = Scene()
    steps = np.diff([scene.target(time) for time in np.arange(2, 120, 0.1)]) / 0.1
    assert np.abs(steps) == pytest.approx(1.5, rel=0.01)
    assert np.ptp(np.unwrap(np.angle(steps))) > 1.5


def test_the_vehicle_lags_and_moves_in_its_own_frame():
    vehicle = Vehicle(Pose(0, 0, 1, np.pi / 2), lag=0.5)
    for _ in range(1000):
        pose = vehicle.step((1, 2, 0.5, 0), 0.005)
    assert pose[:3] == pytest.approx((-9, 4.5, 3.25), abs=0.02)


def test_a_flights_pictures_are_late():
    scene = Scene(SceneOptions(speed=0))
    flight = Flight(scene, delay=0.2)
    centers = [flight.advance(step / 10, (0, 0, 0, 1))[1].box.center[0] for step in (1, 2, 3)]
    assert centers[:2] == pytest.approx([320, 320])
    assert centers[2] > 325
