"""Videos, folders of images, and boxes as users type them."""

import cv2
import numpy as np
import pytest
from bag_support import picture, write_video
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.sources.box_text import box_from_text
from siam_tracker_ros.sources.footage import open_footage
from siam_tracker_ros.sources.video import VideoWriter


@pytest.mark.parametrize("name", ["clip.mp4", "Flug über 100%.AVI", "clip.mkv"])
def test_video_has_its_frames_and_times(tmp_path, caplog, name):
    footage = open_footage(write_video(tmp_path / name))
    np.testing.assert_allclose(footage.stamps(), np.arange(12) / 10, atol=1e-6)
    for shot in footage:
        assert cv2.absdiff(shot.frame, picture(shot.index)).mean() < 6
    np.testing.assert_allclose(open_footage(tmp_path / name, fps=50).stamps(), np.arange(12) / 50)
    assert not caplog.text


def test_cut_video_warns(tmp_path, caplog):
    video = write_video(tmp_path / "clip.avi", frames=40)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    assert 0 < len(open_footage(video).stamps()) < 40
    assert "announces 40 frames" in caplog.text


def test_video_writer_keeps_frames_of_another_size(tmp_path):
    with VideoWriter(tmp_path / "out.mp4", 29.97002997) as video:
        video.write(picture(0))
        video.write(cv2.resize(picture(1), (320, 240)))
    assert [shot.frame.shape for shot in open_footage(tmp_path / "out.mp4")] == [(120, 160, 3)] * 2


def test_folder_is_read_in_natural_order(tmp_path):
    for index in range(12):
        cv2.imwrite(str(tmp_path / f"frame{index}.{'PNG' if index % 2 else 'png'}"), picture(index))
    for clutter in ("._frame0.png", "Thumbs.db", "notes.txt"):
        (tmp_path / clutter).write_text("not an image")
    shots = list(open_footage(tmp_path, fps=4))
    assert [shot.stamp for shot in shots] == [index / 4 for index in range(12)]
    for shot in shots:
        np.testing.assert_array_equal(shot.frame, picture(shot.index))


def test_thermal_image_keeps_its_contrast(tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), picture(0)[..., 0].astype(np.uint16) + 7000)
    (tmp_path / "1.png").write_text("not an image")
    thermal, damaged = open_footage(tmp_path)
    assert np.ptp(thermal.frame) > 200
    with pytest.raises(InputError, match=r"frame 1: .*1\.png"):
        _ = damaged.frame


def test_what_is_not_footage_is_refused(tmp_path):
    (tmp_path / "boxes.txt").write_text("10,20,30,40\n" * 2000)
    (tmp_path / "empty.mp4").touch()
    video = write_video(tmp_path / "clip.mp4")
    for source, options, reason in [
        (tmp_path / "absent.mp4", {}, "does not exist"),
        (tmp_path / "boxes.txt", {}, "not a video"),
        (tmp_path / "empty.mp4", {}, "not a video"),
        (tmp_path, {}, "no images"),
        (video, {"topic": "/image"}, "not a bag"),
        (video, {"fps": float("nan")}, "frame rate"),
    ]:
        with pytest.raises(InputError, match=reason):
            open_footage(source, **options)


@given(
    st.tuples(st.floats(-1e4, 1e4), st.floats(-1e4, 1e4), st.floats(0.1, 1e4), st.floats(0.1, 1e4)),
    st.sampled_from([",", ", ", " ", ";", "\t"]),
    st.sampled_from(["{}", "[{}]", "({})", " {}\n"]),
)
def test_typed_box(box, separator, form):
    assert box_from_text(form.format(separator.join(map(repr, box)))) == box


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "1,2,0,4", "nan,2,3,4", "a,b,c,d"])
def test_bad_typed_box(text):
    with pytest.raises(InputError, match="a box"):
        box_from_text(text)
