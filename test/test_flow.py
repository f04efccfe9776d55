"""Optical flow and the colour search, on pictures whose motion is known."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from siam_tracker_ros.geometry import Box
from siam_tracker_ros.tracking.colours import likeness, resemblance, scenery
from siam_tracker_ros.tracking.flow import Anchor
from siam_tracker_ros.tracking.track import TRUSTED, USABLE

BOX = Box(130, 90, 60, 50)


def texture(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (20, 27, 3), np.uint8)
    return cv2.resize(noise, (320, 240), interpolation=cv2.INTER_CUBIC)


@settings(max_examples=40)
@given(dx=st.floats(-8, 8), dy=st.floats(-8, 8), growth=st.floats(0.93, 1.07))
def test_the_box_moves_and_grows_with_the_picture(dx, dy, growth):
    matrix = cv2.getRotationMatrix2D(np.subtract(BOX.center, 0.5), 0, growth) + np.array(
        [[0, 0, dx], [0, 0, dy]]
    )
    box, trust = Anchor(texture(0), BOX).carry(cv2.warpAffine(texture(0), matrix, (320, 240)), BOX)
    assert trust >= TRUSTED
    assert np.allclose(box.center, np.add(BOX.center, (dx, dy)), atol=0.7)
    assert np.allclose(box[2:], np.multiply(BOX[2:], growth), rtol=0.03)


@settings(max_examples=40)
@given(seed=st.integers(1, 10**6))
def test_another_picture_is_not_trusted(seed):
    assert Anchor(texture(0), BOX).carry(texture(seed), BOX).trust < USABLE


def test_a_blank_picture_is_not_trusted():
    blank = np.full((240, 320, 3), 90, np.uint8)
    for first, second in (blank, blank), (texture(0), blank), (blank, texture(0)):
        assert Anchor(first, BOX).carry(second, BOX).trust < USABLE


def test_the_search_wants_each_colour_in_its_own_half():
    red, blue, pixels = (0, 0, 255), (255, 0, 0), np.full((40, 100, 3), 128, np.uint8)
    for left, upper, lower in (10, red, red), (40, blue, red), (70, red, blue):
        pixels[10:20, left : left + 10], pixels[20:30, left : left + 10] = upper, lower
    colours = np.zeros((2, 8, 8, 8), np.float32)
    colours[0, 0, 0, 7] = colours[1, 7, 0, 0] = 0.5
    row, column = divmod(resemblance(pixels, colours, (10, 20)).argmax(), 100)
    assert abs(row - 20) <= 1 and abs(column - 75) <= 1


def test_scenery_survives_a_pan_but_not_a_cut():
    meadow = texture(0) // 4 + np.uint8([20, 120, 40])
    assert likeness(scenery(meadow), scenery(np.roll(meadow, 100, 1))) > 0.9
    assert likeness(scenery(meadow), scenery(meadow[..., [1, 0, 2]])) < 0.3
    assert np.isclose(scenery(meadow[:1, :3]).sum(), 1)
