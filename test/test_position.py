"""Bearing and range, against points that OpenCV's forward models projected."""

import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.following.camera import Camera, mounting
from siam_tracker_ros.following.position import NOWHERE, UNKNOWN, Position, PositionOptions, locate
from siam_tracker_ros.geometry import Box
from siam_tracker_ros.simulation import Scene, SceneOptions

K = np.array([[600.0, 0, 650], [0, 610, 350], [0, 0, 1]])
LENSES = {
    "plumb_bob": [-0.3, 0.1, 0.001, -0.002, -0.01],
    "rational_polynomial": [0.5, -2.6, 0.0007, -0.0002, 1.5, 0.4, -2.4, 1.4],
    "equidistant": [-0.01, 0.04, -0.04, 0.008],
}
PINHOLE = Camera.from_field_of_view(640, 480, 90)
BOX = Box(300, 200, 40, 80)


def info(model="plumb_bob", binning=0, roi=(0, 0, 0, 0), **changes):
    fields = {
        "width": 1280,
        "height": 720,
        "k": K.ravel(),
        "d": LENSES.get(model, []),
        "r": np.eye(3).ravel(),
        "p": np.zeros(12),
        "distortion_model": model,
        "binning_x": binning,
        "binning_y": binning,
        "roi": SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))),
    }
    return SimpleNamespace(**fields | changes)


@given(
    st.sampled_from(list(LENSES)),
    st.floats(-0.8, 0.8),
    st.floats(-0.5, 0.5),
    st.integers(0, 4),
    st.sampled_from([(0, 0, 0, 0), (120, 40, 960, 600)]),
)
def test_a_ray_points_at_what_was_projected(model, x, y, binning, roi):
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    point = np.array([x, y, 1.0])
    sensor = project(point[None, None], np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0].ravel()
    pixel = (sensor + 0.5 - roi[:2]) / (binning or 1)
    ray = Camera.from_info(info(model, binning, roi)).rays([pixel])[0]
    assert ray == pytest.approx(point / np.linalg.norm(point), abs=1e-5)


def test_a_fisheye_sees_behind_itself():
    ray = Camera.from_info(info("equidistant", d=[0] * 4)).rays([(650.5 + 600 * math.radians(100), 350.5)])[0]
    assert math.degrees(math.atan2(ray[0], ray[2])) == pytest.approx(100)


def test_a_rectified_image_uses_the_projection_and_no_distortion():
    turn = cv2.Rodrigues(np.array([0, 0.1, 0]))[0]
    projection = np.array([[500.0, 0, 640, -30], [0, 500, 360, 0], [0, 0, 1, 0]])
    point = np.array([0.6, 0.0, 0.8])
    seen = projection[:, :3] @ turn @ point
    camera = Camera.from_info(info(p=projection.ravel(), r=turn.ravel()), rectified=True)
    assert camera.rays([seen[:2] / seen[2] + 0.5])[0] == pytest.approx(point)


def test_a_pixel_beyond_the_calibration_has_no_position():
    camera = Camera.from_info(info(d=[-0.5, 0, 0, 0, 0]))
    assert locate(Box(1230, 680, 40, 30), camera, PositionOptions()) is NOWHERE


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"width": 0}, "no image size"),
        ({"k": np.full(9, np.nan)}, "finite"),
        ({"k": -K.ravel()}, "positive"),
        ({"distortion_model": "double_sphere"}, "double_sphere"),
        ({"distortion_model": "equidistant"}, "5 coefficients"),
    ],
)
def test_an_unusable_calibration_is_refused(changes, reason):
    with pytest.raises(InputError, match=reason):
        Camera.from_info(info(**changes))


def test_a_field_of_view_stands_in_for_a_calibration():
    camera = PositionOptions(field_of_view=90).camera(info(k=np.zeros(9)))
    assert camera.rays([(1280, 360)])[0] == pytest.approx([0.5**0.5, 0, 0.5**0.5])


def test_a_scaled_image_keeps_its_rays_and_a_cropped_one_is_refused():
    camera = Camera.from_info(info())
    assert camera.resized(640, 360).rays([(100, 50)]) == pytest.approx(camera.rays([(200, 100)]))
    with pytest.raises(InputError, match="1280x720, but the image is 640x480"):
        camera.resized(640, 480)


@pytest.mark.parametrize(
    ("angles", "ahead", "right"),
    [
        ((0, 0, 0), (1, 0, 0), (0, -1, 0)),
        ((90, 0, 0), (0, 0, -1), (0, -1, 0)),
        ((0, 90, 0), (0, 1, 0), (1, 0, 0)),
        ((0, 0, 90), (1, 0, 0), (0, 0, -1)),
    ],
)
def test_the_mount_turns_the_optical_frame_to_forward_left_up(angles, ahead, right):
    assert mounting(*angles)[:, 2] == pytest.approx(ahead)
    assert mounting(*angles)[:, 0] == pytest.approx(right)


def test_an_unknown_range_shows_as_a_unit_vector_with_a_huge_variance_along_it():
    position = locate(Box(500, 100, 40, 80), PINHOLE, PositionOptions())
    again = Position.from_pose(position.point, position.pose_covariance)
    assert again.range is None
    assert again.bearing == pytest.approx(position.point)
    assert position.point @ position.covariance @ position.point == pytest.approx(UNKNOWN)
    assert np.linalg.eigvalsh(position.covariance)[1] < 0.01
    assert NOWHERE.bearing is NOWHERE.range is None


@pytest.mark.parametrize(
    ("kind", "unit", "holes"), [(">u2", 1000, [0, 65535]), ("f4", 1, [np.nan, np.inf, -np.inf, 0])]
)
@pytest.mark.parametrize("scale", [1, 2])
def test_depth_gives_the_range_despite_holes_and_background(kind, unit, holes, scale):
    rng = np.random.default_rng(0)
    depth = np.full((480, 640), 20 * unit, kind)
    depth[110:170, 510:530] = 4 * unit
    gaps = rng.random(depth.shape) < 0.6
    depth[gaps] = rng.choice(holes, gaps.sum())
    position = locate(
        Box(500, 100, 40, 80), PINHOLE, PositionOptions(target_height=9), depth[::scale, ::scale]
    )
    assert position.point == pytest.approx([200 / 320 * 4, -100 / 320 * 4, 4])
    assert position.range == pytest.approx(np.linalg.norm(position.point))


def test_depth_that_is_all_holes_leaves_the_height():
    depth = np.zeros((480, 640), np.uint16)
    assert locate(BOX, PINHOLE, PositionOptions(), depth).range is None
    assert locate(BOX, PINHOLE, PositionOptions(target_height=2), depth).range == pytest.approx(8)


def test_mixed_depths_widen_the_covariance():
    depth = np.full((480, 640), 4, np.float32)
    assert locate(BOX, PINHOLE, PositionOptions(), depth).covariance[2, 2] < 0.2**2
    depth[:, 324:] = 12
    assert locate(BOX, PINHOLE, PositionOptions(), depth).covariance[2, 2] > 7**2


@pytest.mark.parametrize(("tilt", "altitude"), [(0, 1), (10, 2.5), (40, 8)])
def test_the_height_gives_the_range_for_a_tilted_camera(tilt, altitude):
    scene = Scene(SceneOptions(camera_tilt=tilt, altitude=altitude))
    for time in (0, 2, 5):
        view = scene.view(time)
        position = locate(view.box, scene.camera, PositionOptions(camera_tilt=tilt, target_height=1.7))
        assert position.range == pytest.approx(view.distance, rel=0.04)


def test_a_camera_on_its_side_takes_the_height_from_the_width():
    options = PositionOptions(camera_roll=90, target_height=2)
    assert locate(Box(280, 220, 80, 40), PINHOLE, options).range == pytest.approx(8)


def test_the_height_is_not_trusted_when_cut_off_or_seen_from_above():
    assert locate(Box(300, 400, 40, 80), PINHOLE, PositionOptions(target_height=2)).range is None
    assert locate(BOX, PINHOLE, PositionOptions(target_height=2, camera_tilt=80)).range is None


@given(
    st.floats(-700, 700), st.floats(-500, 500), st.floats(0.01, 2000), st.floats(0.01, 2000), st.booleans()
)
def test_every_box_has_a_finite_position_and_a_valid_covariance(x, y, w, h, with_depth):
    depth = np.full((48, 64), 3, np.float32) if with_depth else None
    position = locate(Box(x, y, w, h), PINHOLE, PositionOptions(target_height=2), depth)
    assert np.isfinite(position.point).all()
    assert position.covariance == pytest.approx(position.covariance.T)
    values = np.linalg.eigvalsh(position.covariance)
    assert values[0] > -1e-12 * values[2]
