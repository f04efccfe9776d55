"""Other trackers' result files, and the HTML page."""

import base64
import re
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from eval_support import command, figures_of, path_of, write_rows, write_sequence


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "name", ["Jogging.1.txt", "jogging-1.csv", "uav_Jogging_1.txt", "Jogging.1/Jogging.1_001.txt"]
)
def test_result_files_are_found_under_each_toolkits_name(tmp_path, name):
    write_sequence(tmp_path / "data" / "Jogging.1", path_of(4))
    write_rows(tmp_path / "other" / name, path_of(4))
    assert figures_of(tmp_path, "report", tmp_path / "data", tmp_path / "other")["success_auc"] == 20 / 21


def test_results_that_do_not_fit_are_refused(tmp_path, capsys):
    for name in "ab":
        write_sequence(tmp_path / "data" / name, path_of(4))
    write_rows(tmp_path / "other" / "a.txt", path_of(3))
    assert command("report", tmp_path / "data", tmp_path / "other") == 1
    assert "3 rows, but a has 4 frames" in capsys.readouterr().err
    assert command("report", tmp_path / "data", tmp_path / "other", "--only", "b") == 1
    assert "no result for b" in capsys.readouterr().err


def test_the_csv_of_track_scores_as_eval_does(tmp_path):
    folder, model = (
        write_sequence(tmp_path / "clip", path_of(12)),
        ("--model", "cafsn-lite", "--threads", "1"),
    )
    assert command("track", folder, *model, "--csv", tmp_path / "track.csv") == 0
    report = figures_of(tmp_path, "eval", folder, *model, "--compare", tmp_path / "track.csv")
    assert report["trackers"]["track"]["success_auc"] == pytest.approx(report["success_auc"], abs=0.01)


def test_the_page_stands_alone_shows_the_break_and_keeps_names_as_text(tmp_path, capsys):
    sequence, tracker = '<b>"&[red]', r"<script>$\x${{ 7 }}"
    truth = path_of(40)
    write_sequence(tmp_path / "data" / sequence, truth)
    write_sequence(tmp_path / "data" / "plain", truth)
    astray = truth.copy()
    astray[17:30] = (120, 80, 20, 20)
    for name, boxes in ((sequence, astray), ("plain", truth)):
        write_rows(tmp_path / tracker / f"{name}.txt", boxes)
        write_rows(tmp_path / "good" / f"{name}.txt", truth)
    results = tmp_path / tracker, tmp_path / "good"
    assert command("report", tmp_path / "data", *results, "--html", tmp_path / "page.html") == 0
    assert sequence in capsys.readouterr().out

    page = Page(tmp_path / "page.html")
    assert sequence in page.text and f"{tracker}, frame 17: on something else for 13 frames" in page.text
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    links = [value for _, given in page.tags for key, value in given.items() if key in ("src", "href")]
    assert all(re.match("data:|#", link) for link in links)
    assert sum(link.startswith("data:image/svg") for link in links) == 3
    assert sum(tag == "polyline" for tag, _ in page.tags) == 2 * 2 * 2
    [jpeg] = [link.partition(",")[2] for link in links if link.startswith("data:image/jpeg")]
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), cv2.IMREAD_COLOR)
    assert (picture.min(2) > 220).sum() > 100  # the truth's white outline
