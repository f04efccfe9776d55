"""Box files in the forms that benchmarks and people write, and matching their rows to frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.sources import boxes as box_files
from siam_tracker_ros.sources.boxes import parse_boxes, read_boxes
from siam_tracker_ros.sources.matching import Matcher

BOXES = [[10, 20.5, 30, 40], [11, 21, 31, 41]]


def parse(text):
    return parse_boxes(text.splitlines(), "file")


@pytest.mark.parametrize(
    "text",
    [
        "10,20.5,30,40\n11,21,31,41",
        "10\t20.5\t30\t40\r\n11,21,31,41\r\n\r\n",
        "  10  20.5 30 40\r11 21 31 41",
        "10, 20.5, 30, 40,\n11, 21, 31, 41,\n,,,,\n",
        "10;20,5;30;40\n\n11;21;31;41",
        '"10","20,5","30","40"\n"11","21","31","41"',
        "Flight 3, north field\n\nX,Y,Width (px),Height (px)\n10,20.5,30,40\n11,21,31,41",
        "Flight 3,,,\n,,,\n10,20.5,30,40\n# a gust\n11,21,31,41",
        "# h w y x\n40 30 20.5 10\n41 31 21 11",
        "image,xmin,ymin,xmax,ymax\na.png,10,20.5,40,60.5\nb.png,11,21,42,62",
        "cx,cy,w,h\n25,40.5,30,40\n26.5,41.5,31,41",
        "25,20.5,40,40,25,60.5,10,40\n11,21,42,21,42,62,11,62",
        "1e1,2.05E+01,+30,40.\n11,21,31,41",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_spelling_gives_the_same_boxes(tmp_path, text, encoding):
    (tmp_path / "boxes.txt").write_bytes(text.encode(encoding))
    assert read_boxes(tmp_path / "boxes.txt").boxes.tolist() == BOXES


@pytest.mark.parametrize("row", ["NaN,NaN,NaN,NaN", "0\t0\t0\t0", ",,,", "-1,-1,-1,-1", "NA,NA,NA,NA"])
def test_an_absent_target_keeps_its_row(row):
    assert np.isnan(parse(f"1,2,3,4\n{row}\n1,2,3,4").boxes).sum(1).tolist() == [0, 4, 0]


@pytest.mark.parametrize(
    "text",
    [
        "stamp,x,y,w,h\n1700000000.25,1,2,3,4",
        "1700000000.25,1,2,3,4",
        "1700000000250000000,1,2,3,4",
        "sec,nanosec,x,y,w,h\n1700000000,250000000,1,2,3,4",
        "Time (ms),x,y,w,h\n1700000000250,1,2,3,4",
    ],
)
def test_stamps_are_seconds(text):
    assert parse(text).stamps[0] == pytest.approx(1700000000.25, abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no boxes"),
        ("1,2,3,4\n1,2,x,4", "line 2: 'x' is not a number"),
        ("1,2,3,4\n1,2,3", "line 2: .* where 4 are expected"),
        ("1,2,3,4\n1,2,3,4,5", "line 2: 5 values"),
        ("1,1,2,3,4\n2,1,2,3,4", "Add a header"),
        ("a,b,c,d\n1,2,3,4", "names no box"),
        ("1,234;2;3;4", "ambiguous"),
        ("1.200;2;3;4\n10,5;2;3;4", "ambiguous"),
        ("1,2,3,4\n1,,3,4", "line 2: a part of the box"),
        ("x,left,y,w,h\n1,2,3,4,5", "more than one column"),
        ("stamp,x,y,w,h\n,1,2,3,4", "line 2: no stamp"),
    ],
)
def test_a_refusal_names_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(box_files, "MAX_BYTES", 4)
    (tmp_path / "big.txt").write_text("1,2,3,4")
    with pytest.raises(InputError, match="limit"):
        read_boxes(tmp_path / "big.txt")


number = st.floats(0.01, 5000)


@given(st.lists(st.tuples(number, number, number, number), min_size=1, max_size=6), st.sampled_from(",;\t |"))
def test_written_boxes_come_back(boxes, separator):
    text = "\n".join(separator.join(map(repr, box)) for box in boxes)
    assert parse(text).boxes.tolist() == [list(box) for box in boxes]


@given(st.lists(st.sampled_from([*'01.,,,;\t\n\n "#-\0', "x,y,w,h", "stamp,", "state,", "nan", "1,2,3,4"])))
def test_any_text_gives_boxes_or_a_refusal(parts):
    try:
        boxes = parse("".join(parts)).boxes
    except InputError:
        return
    assert ((boxes[:, 2:] > 0).all(1) | np.isnan(boxes).all(1)).all()


def test_the_benchmarks_own_files(data_dir):
    folder = data_dir / "annotation_formats"
    for file in [*folder.glob("*.txt"), folder / "got10k" / "groundtruth.txt"]:
        expected = np.loadtxt(file.read_text().replace(",", " ").splitlines())
        rows = read_boxes(file)
        if expected.shape[1] == 4:
            expected[expected[:, 2] == 0] = np.nan
        np.testing.assert_array_equal(rows.regions.reshape(expected.shape), expected)


def match(text, stamps):
    return Matcher(parse(text), "truth").match_all(np.array(stamps, float), "video").tolist()


def test_sparse_rows_find_their_frames():
    assert match("stamp,x,y,w,h\n0.30,1,1,1,1\n0.10,2,2,2,2", [0, 0.1004, 0.2, 0.2967]) == [-1, 1, -1, 0]
    assert match("frame,x,y,w,h\n0,1,1,1,1\n2,2,2,2,2", [0, 1, 2, 3]) == [0, -1, 1, -1]
    assert match("frame,x,y,w,h\n1,1,1,1,1\n2,2,2,2,2", [0, 1]) == [0, 1]


@pytest.mark.parametrize(
    ("text", "stamps", "message"),
    [
        ("1,2,3,4\n1,2,3,4", [0, 1, 2], "2 rows, but video has 3 frames"),
        ("stamp,x,y,w,h\n50,1,2,3,4", [0, 1], "from 50.000 to 50.000 s, those of video from 0.000 to 1.000"),
        ("time,x,y,w,h\n0,1,2,3,4\n100,1,2,3,4\n200,1,2,3,4", [0, 0.1, 0.2], "Only 1 of the 3 rows"),
        ("stamp,x,y,w,h\n0,1,2,3,4\n0,5,6,7,8", [0, 1], "different boxes"),
        ("stamp,x,y,w,h\n0,1,2,3,4", [0, 0, 0], "repeat their stamps"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4", [0, 1, 2, 3], "first frame or the second"),
        ("frame,x,y,w,h\n0,1,2,3,4\n7,1,2,3,4", [0, 1, 2], "frame 7, .* 3 frames"),
    ],
)
def test_rows_that_do_not_fit_are_refused(text, stamps, message):
    with pytest.raises(InputError, match=message):
        match(text, stamps)
