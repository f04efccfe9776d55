import numpy as np
import pytest

from siam_tracker_ros import Box, Result
from siam_tracker_ros.drawing import COLOURS, Overlay, state_name

BOX = Box(100, 100, 60, 40)


def drawn(results, overlay=None, **options):
    return (overlay or Overlay()).draw(np.zeros((240, 320, 3), np.uint8), results, **options)


@pytest.mark.parametrize(
    ("result", "state"),
    [
        (Result(BOX, 0.9, "tracking"), "tracking"),
        (Result(BOX, 0.1, "lost"), "lost"),
        (Result(BOX, 0.0, "lost", True), "gave up"),
    ],
)
def test_the_box_has_its_states_colour(result, state):
    assert state_name(result) == state
    assert tuple(drawn({"": result})[120, 100]) == COLOURS[state]


def test_id_score_and_caption_each_show():
    result = Result(BOX, 0.9, "tracking")
    plain = drawn({"a": result})
    for other in (
        drawn({"b": result}),
        drawn({"a": result._replace(score=0.5)}),
        drawn({"a": result}, caption="9"),
    ):
        assert (other != plain).any()


def test_the_trail_follows_the_target_and_goes_with_it():
    overlay = Overlay()
    for x in range(20, 200, 10):
        image = drawn({"": Result(BOX._replace(x=x), 0.9, "tracking")}, overlay)
    assert image[120, 80].any()
    assert not drawn({}, overlay).any()
    assert not drawn({"": Result(BOX._replace(x=200), 0.9, "tracking")}, overlay)[120, 80].any()


def test_a_box_past_the_corner_keeps_its_label_in_view():
    image = drawn({"é" * 99: Result(Box(-50, -50, 60, 60), 0.9, "tracking")}, truth=Box(*[np.nan] * 4))
    assert tuple(image[0, 100]) == COLOURS["tracking"]
