"""Properties of boxes, crops, the clock and the search's tiles."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siam_tracker_ros.geometry import Box, overlap
from siam_tracker_ros.tracking.colours import BINS
from siam_tracker_ros.tracking.crops import PADDING, View, crop
from siam_tracker_ros.tracking.motion import Clock, Motion
from siam_tracker_ros.tracking.search import Search

places, sides = st.floats(-500, 500), st.floats(1, 500)
boxes = st.builds(Box, places, places, sides, sides)
RAMPS = np.dstack([*np.meshgrid(np.arange(250), np.arange(200)), np.zeros((200, 250))]).astype(np.uint8)
"""Each pixel holds its own column and row."""


@given(boxes, boxes, places, st.floats(0.1, 10))
def test_overlap_is_symmetric_and_ignores_shift_and_scale(a, b, shift, scale):
    assert 0 <= overlap(a, b) == overlap(b, a) <= 1
    assert overlap(a, a) == pytest.approx(1)
    moved = (np.add(box, (shift, shift, 0, 0)) * scale for box in (a, b))
    assert overlap(*moved) == pytest.approx(overlap(a, b), abs=1e-9)


def test_overlap_of_known_and_of_absent_boxes():
    others = [(5, 0, 10, 10), (10, 0, 5, 5), (0, 0, 0, 0), [math.nan] * 4]
    assert overlap((0, 0, 10, 10), others) == pytest.approx([1 / 3, 0, 0, 0])


@given(st.floats(-100, 350), st.floats(-100, 300), st.floats(8, 2000))
def test_a_crop_shows_its_view_and_padding_past_the_edge(cx, cy, side):
    pixels = crop(RAMPS, View(cx, cy, side), 32).astype(float)
    offsets = (np.arange(32) - 15.5) * side / 32
    x, y = np.meshgrid(cx + offsets, cy + offsets)
    depth = np.minimum.reduce([x, y, 250 - x, 200 - y])
    margin = 1 + side / 32
    assert (np.abs(pixels[..., :2] + 0.5 - np.dstack([x, y]))[depth > margin] < 0.8).all()
    assert (pixels[depth < -margin] == PADDING).all()


@given(st.lists(st.none() | st.floats(), min_size=2, max_size=12))
def test_any_stamps_give_steps_above_zero_and_up_to_a_second(stamps):
    clock = Clock(stamps[0])
    assert all(0 < clock.advance(stamp) <= 1 for stamp in stamps[1:])


@given(places, places, st.lists(st.integers(1, 4), min_size=8, max_size=8))
def test_a_steady_motion_is_predicted_across_dropped_frames(vx, vy, gaps):
    motion, box = Motion(), Box(0, 0, 20, 20)
    for gap in gaps:
        after = box._replace(x=box.x + vx * gap / 30, y=box.y + vy * gap / 30)
        motion.observe(box, after, gap / 30)
        box = after
    assert motion.predict(box, 0.1, 1.0) == pytest.approx((box.x + vx / 10, box.y + vy / 10, 20, 20), abs=0.5)


RED = np.zeros((2, BINS, BINS, BINS), np.float32)
RED[:, 0, 0, -1] = 0.5


def covers(view, x, y):
    return max(abs(view.cx - x), abs(view.cy - y)) <= view.side / 2


@settings(max_examples=25)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(200, 3000), st.integers(64, 640), st.integers(64, 480))
def test_the_search_passes_over_every_place(x, y, side, width, height):
    search = Search(Box.from_center(width / 3, height / 2, side / 4, side / 4), side, width, height)
    frame = np.zeros((height, width, 3), np.uint8)
    assert any(covers(search.next_view(frame, RED), x * width, y * height) for _ in range(200))


@settings(max_examples=25)
@given(st.integers(0, 1890), st.integers(0, 1050))
def test_the_search_goes_first_to_the_targets_colours(x, y):
    frame = np.zeros((1080, 1920, 3), np.uint8)
    frame[y : y + 30, x : x + 30, 2] = 255
    assert covers(Search(Box(50, 50, 30, 30), 130, 1920, 1080).next_view(frame, RED), x + 15, y + 15)
