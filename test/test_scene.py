"""The doubt about a frame whose colours are unlike those of the last one with the target."""

import numpy as np

from siam_tracker_ros.tracking.scene import FADING, Scene


def landscape(sky):
    """A field under a sky that takes that share of the frame."""
    frame = np.full((240, 320, 3), (40, 150, 60), np.uint8)
    frame[: round(sky * 240)] = 230, 180, 140
    return frame


FIELD, TILTED, ELSEWHERE = landscape(0), landscape(0.4), np.full((240, 320, 3), (30, 30, 200), np.uint8)


def test_the_same_scene_is_not_doubted_and_another_is_a_cut():
    scene = Scene(FIELD)
    assert scene.see(FIELD) == (0, False)
    doubt, cut = scene.see(ELSEWHERE)
    assert cut and doubt > 3
    assert scene.see(ELSEWHERE) == (doubt, False)


def test_a_scene_that_comes_back_changed_is_believed():
    scene = Scene(FIELD)
    assert scene.see(TILTED).doubt > 2
    scene.see(ELSEWHERE)
    assert scene.see(TILTED).doubt == 0


def test_a_sighting_forgets_where_the_camera_has_been():
    scene = Scene(FIELD)
    for frame in ELSEWHERE, FIELD:
        scene.see(frame)
    scene.confirm()
    assert scene.see(TILTED).doubt > 2


def test_the_doubt_ends():
    scene = Scene(FIELD)
    assert [scene.see(ELSEWHERE).doubt for _ in range(FADING[1])][-1] == 0
