"""The target's last sure view: as a template, and as a test of a candidate."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siam_tracker_ros import Box, Tracker, TrackingOptions
from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.simulation import Scene, SceneOptions
from siam_tracker_ros.tracking.cells import Matcher
from siam_tracker_ros.tracking.recall import Recall


@pytest.fixture(scope="module")
def views():
    scene = Scene(SceneOptions(hide_for=0.0, look_alikes=0))
    return [scene.view(index / 30) for index in range(16)]


@pytest.fixture(scope="module")
def matcher():
    return Matcher(Tracker("cafsn-lite", "cpu", 1).engine)


def scan_of(matcher, view, zoom=1.0):
    off_centre = view.box._replace(x=view.box.x + 0.4 * view.box.size)
    return matcher.scan(view.image, matcher.view(off_centre, zoom), matcher.embed(view.image, view.box))


def test_the_template_from_a_scan_finds_the_target(matcher, views):
    recall = Recall(matcher, scan_of(matcher, views[0], 1.3), views[0].box)
    scan = matcher.scan(views[9].image, matcher.view(views[0].box), recall.template)
    assert overlap(scan.box([scan.scores.argmax()]), views[9].box) > 0.7


def test_the_target_is_more_alike_than_a_part_of_it_or_the_ground(matcher, views):
    recall = Recall(matcher, scan_of(matcher, views[0]), views[0].box)
    scan, box = scan_of(matcher, views[3], 1.2), views[3].box
    others = box._replace(h=box.h / 2), box._replace(x=box.x + box.size)
    assert recall.likeness(scan, box) > max(recall.likeness(scan, other) for other in others) + 0.15


@settings(max_examples=20, deadline=None)
@given(corner=st.tuples(*[st.floats(-2000, 2000)] * 2), size=st.tuples(*[st.floats(1e-3, 3000)] * 2))
def test_any_box_is_wholly_like_itself(matcher, views, corner, size):
    scan, box = scan_of(matcher, views[0]), Box(*corner, *size)
    assert Recall(matcher, scan, box).likeness(scan, box) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("recall", "state"), [(True, "tracking"), (False, "lost")])
def test_it_keeps_the_track_when_the_first_template_fails(views, monkeypatch, recall, state):
    tracker = Tracker("cafsn-lite", "cpu", 1, options=TrackingOptions(recall=recall, coast=0))
    locate, templates = tracker.engine.locate, []

    def failing(crop, template):
        templates.append(template)
        cells = locate(crop, template)
        cells[0] *= len(templates) < 6 or template is not templates[0]
        return cells

    monkeypatch.setattr(tracker.engine, "locate", failing)
    tracker.init(views[0].image, views[0].box)
    results = [tracker.update(view.image) for view in views[1:]]
    assert {result.state for result in results[8:]} == {state}
    if recall:
        assert overlap(results[-1].box, views[-1].box) > 0.5
