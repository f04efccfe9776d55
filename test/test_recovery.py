"""Which sighting ends a search. The sightings are scripted, so that each rule is tested alone."""

from types import SimpleNamespace

import numpy as np
import pytest

from siam_tracker_ros import Box, TrackingOptions
from siam_tracker_ros.tracking.appearance import Sighting
from siam_tracker_ros.tracking.colours import BINS
from siam_tracker_ros.tracking.crops import View
from siam_tracker_ros.tracking.recovery import Recovery

FRAME = np.zeros((240, 320, 3), np.uint8)
HOME, FAR = Box(20, 20, 20, 20), Box(250, 180, 20, 20)
USUAL = 6.0


def frames_to_find(box, odds, odds_by_first=None, recall=True):
    """None if the object is not taken for the target within 60 frames."""

    def look(frame, view, like, window, options, recalled):
        given = odds if recalled or odds_by_first is None else odds_by_first
        return Sighting(box, given, given, True, False, recalled, None, None)

    colours = np.full((2, BINS, BINS, BINS), 0.5 / BINS**3, np.float32)
    appearance = SimpleNamespace(look=look, recognised=lambda seen: seen, usual_odds=USUAL, colours=colours)
    matcher = SimpleNamespace(view=lambda box: View(*box.center, 70))
    recovery, options = Recovery(matcher, appearance, HOME, 320, 240), TrackingOptions(recall=recall)
    return next((count for count in range(1, 61) if recovery.look(FRAME, options)[1]), None)


def test_a_good_match_at_the_last_place_needs_one_look_by_each_template():
    assert frames_to_find(HOME, USUAL) == 2
    assert frames_to_find(HOME, USUAL, recall=False) == 1


def test_a_worse_match_waits_longer():
    assert 2 < frames_to_find(HOME, USUAL - 3) < frames_to_find(HOME, USUAL - 5)


def test_soon_after_the_loss_a_far_match_waits_unless_it_is_better_than_usual():
    assert frames_to_find(FAR, USUAL - 1) > frames_to_find(HOME, USUAL - 1) + 4
    assert frames_to_find(FAR, USUAL + 2) == 2


def test_a_fair_match_is_enough_only_near_the_last_place():
    assert frames_to_find(HOME, 0.5)
    assert frames_to_find(FAR, 0.5) is None


@pytest.mark.parametrize("box", [HOME, FAR])
def test_the_first_template_can_refuse_what_the_recalled_one_accepts(box):
    assert frames_to_find(box, USUAL + 2, odds_by_first=-3) is None
