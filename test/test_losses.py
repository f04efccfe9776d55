"""Labels and losses, against values worked out from the papers' equations."""

from math import atan, e, log, pi, sqrt

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.networks.base import Prediction
from siam_tracker_ros.networks.config import NetworkConfig
from siam_tracker_ros.tracking.cells import cell_centres
from siam_tracker_ros.training.losses import LOSSES, Labels, cafsn_loss, ctt_loss, overlaps, ranking_loss

# A box from (20, 30) to (120, 80), and three cells: in its core, near its edge, and outside.
POINTS = torch.tensor([[80.0, 50.0], [30.0, 55.0], [200.0, 200.0]])
LABELS = Labels(torch.tensor([[20.0, 30.0, 100.0, 50.0]]), POINTS)
ABSENT = Labels(torch.full((1, 4), torch.nan), POINTS)


def predicted(logit, sides, quality=None):
    return Prediction(logit, sides, quality, torch.zeros(1, 8, 3))


def softplus(x):
    return log(1 + e**x)


def test_cells_are_eight_pixels_apart_around_the_centre():
    centres = cell_centres(625, 8, 255)
    assert centres[[0, 1, 25, 312]].tolist() == [[31.5, 31.5], [39.5, 31.5], [31.5, 39.5], [127.5, 127.5]]


def test_labels_follow_equations_4_to_6_and_9():
    assert LABELS.sides[0, 0].tolist() == [60, 20, 40, 30]
    assert LABELS.within(0.6).tolist() == [[True, False, False]]
    assert LABELS.within(0).tolist() == [[True, True, False]]
    assert LABELS.centredness()[0, 0] == pytest.approx(1 - sqrt((20**2 + 10**2) / (100**2 + 50**2)))
    assert not ABSENT.within(0).any()


def test_the_core_ends_at_six_tenths_of_a_half_side():
    points = torch.tensor([[50.0, 50], [30.1, 50], [29.9, 50], [50, 69.9], [50, 70.1]])
    assert Labels(torch.tensor([[0.0, 0, 100, 100]]), points).within(0.6).tolist() == [[1, 1, 0, 1, 0]]


def test_cafsn_loss_follows_equations_7_8_and_10():
    sides = torch.tensor([30.0, 20, 20, 30]).expand(1, 3, 4)  # half of the true box
    terms = cafsn_loss(
        predicted(torch.tensor([[2.0, 1, -1]]), sides, torch.ones(1, 3)), LABELS, NetworkConfig()
    )
    assert terms["class"] == pytest.approx((softplus(-2) + (softplus(1) + softplus(-1)) / 2) / 2)
    assert terms["box"] == pytest.approx(log(2))
    assert terms["centre"] == pytest.approx(3 * (0.8 * softplus(-1) + 0.2 * softplus(1)))


def test_ctt_loss_is_8_ce_2_ciou_and_5_l1():
    sides = LABELS.sides.clamp(min=1)
    sides[0, 0, 0] = 10  # the right half of the true box; the second cell is exact
    terms = ctt_loss(predicted(torch.tensor([[2.0, 1, -1]]), sides), LABELS, NetworkConfig(search_size=256))
    shape = 4 / pi**2 * (atan(2) - atan(1)) ** 2
    ciou_loss = 1 - 0.5 + 25**2 / (100**2 + 50**2) + shape**2 / (0.5 + shape)
    assert terms["class"] == pytest.approx(8 * (softplus(-2) + softplus(-1) + softplus(-1)) / 3)
    assert terms["box"] == pytest.approx(2 * ciou_loss / 2)
    assert terms["l1"] == pytest.approx(5 * 50 / 256 / 2)


def test_ranking_wants_the_peak_on_the_target_and_none_without_it():
    found = predicted(torch.tensor([[2.0, 1, -1]]), torch.ones(1, 3, 4))
    total = e**2 + e + 1 / e + 1
    assert ranking_loss(found, LABELS) == pytest.approx(-log(e**2 / total))
    assert ranking_loss(found, ABSENT) == pytest.approx(log(total))


@pytest.mark.parametrize("name", LOSSES)
def test_a_sample_without_the_target_only_lowers_scores(name):
    logit, sides = torch.zeros(1, 3, requires_grad=True), torch.ones(1, 3, 4, requires_grad=True)
    sum(LOSSES[name](predicted(logit, sides, torch.zeros(1, 3)), ABSENT, NetworkConfig()).values()).backward()
    assert (logit.grad > 0).all()
    assert not sides.grad.any()


@given(st.lists(st.floats(0.5, 200), min_size=8, max_size=8))
def test_overlaps_agree_with_the_geometry(numbers):
    sides = np.reshape(numbers, (2, 4))
    iou, generalised, complete = overlaps(*torch.from_numpy(sides))
    assert iou == pytest.approx(overlap(*np.hstack([-sides[:, :2], sides[:, :2] + sides[:, 2:]])))
    assert max(generalised, complete) <= iou + 1e-9
