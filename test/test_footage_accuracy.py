"""The default model on real footage: it follows the target, says when it is gone, and finds it again."""

import json

import pytest

from siam_tracker_ros.cli.main import main

SEQUENCES = ["otb_CarScale", "otb_Couple", "dtb70_Yacht2", "uav123-10fps_person11", "vot_bag"]


@pytest.fixture
def scores(data_dir, tmp_path):
    def run(*arguments):
        command = ["eval", str(data_dir / "sequences"), "--workers=1", "--json", str(tmp_path / "out.json")]
        assert main([*command, *arguments]) == 0
        return json.loads((tmp_path / "out.json").read_text())

    return run


def test_it_follows_cars_boats_people_and_a_bag(scores):
    found = scores("--only", *SEQUENCES)
    assert found["success_auc"] > 0.65
    assert found["lost_in_view"] < 0.03


def test_it_loses_a_target_that_leaves_and_finds_it_elsewhere(scores):
    found = scores(
        "--protocol=loss", "--only", "otb_Dog1", "otb_CarScale", "uav123-10fps_group1_1", "vot_car1"
    )
    assert found["lost_when_absent"] > 0.95
    assert found["found_again"] >= 0.75
