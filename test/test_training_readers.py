"""The papers' training sets, in the layouts in which they are downloaded."""

import json

import cv2
import numpy as np
import pytest

from siam_tracker_ros import InputError
from siam_tracker_ros.training.readers import read_clips, read_libraries
from siam_tracker_ros.training.recipe import Source

ROWS = "10,20,30,40\n12,20,30,40\n"


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if text else cv2.imencode(".jpg", np.zeros((80, 80, 3), np.uint8))[1])


def annotation(*objects):
    corners = "<xmin>{}</xmin><ymin>20</ymin><xmax>{}</xmax><ymax>60</ymax>"
    rows = (
        f"<object>{tag}<name>n01</name><bndbox>{corners.format(x, x + 30)}</bndbox></object>"
        for tag, x in objects
    )
    return f"<annotation>{''.join(rows)}</annotation>"


LAYOUTS = {
    "GOT-10k": (
        "",
        "train",
        {
            "train/list.txt": "a\n",
            "train/a/groundtruth.txt": ROWS,
            "train/a/00000001.jpg": "",
            "train/a/00000002.jpg": "",
        },
    ),
    "LaSOT": (
        "",
        "train",
        {
            "training_set.txt": "cat-1\n",
            "cat/cat-1/groundtruth.txt": ROWS,
            "cat/cat-1/full_occlusion.txt": "0,0",
            "cat/cat-1/out_of_view.txt": "0,0",
            "cat/cat-1/img/00000001.jpg": "",
            "cat/cat-1/img/00000002.jpg": "",
        },
    ),
    "TrackingNet": (
        "",
        "train",
        {
            "TRAIN_0/anno/v_0.txt": ROWS,
            "TRAIN_0/frames/v_0/0.jpg": "",
            "TRAIN_0/frames/v_0/1.jpg": "",
        },
    ),
    "VID": (
        "Annotations/VID/train",
        "",
        {
            **{
                f"Annotations/VID/train/a/b/00000{i}.xml": annotation(("<trackid>0</trackid>", 10 + 2 * i))
                for i in (0, 1)
            },
            **{f"Data/VID/train/a/b/00000{i}.JPEG": "" for i in (0, 1)},
        },
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_video_set_gives_tracks(name, tmp_path):
    folder, split, files = LAYOUTS[name]
    write(tmp_path, files)
    (clip,) = read_clips(Source(folder, split=split), tmp_path, tmp_path)
    assert clip.boxes.tolist() == [[10, 20, 30, 40], [12, 20, 30, 40]]
    assert clip.frames[0].is_file()
    assert clip.frames[0] < clip.frames[1]


def test_det_gives_a_still_for_each_object(tmp_path):
    write(
        tmp_path,
        {"Annotations/DET/train/a/x.xml": annotation(("", 10), ("", 40)), "Data/DET/train/a/x.JPEG": ""},
    )
    clips = read_clips(Source("Annotations/DET/train"), tmp_path, tmp_path)
    assert [clip.boxes.tolist() for clip in clips] == [[[10, 20, 30, 40]], [[40, 20, 30, 40]]]
    assert clips[1].frames[0].is_file()


def test_coco_gives_outlines_and_skips_crowds(tmp_path):
    item = {"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 40]}
    objects = [item | {"segmentation": [[10, 20, 40, 20, 40, 60]]}, item | {"iscrowd": 1, "segmentation": {}}]
    document = {"images": [{"id": 7, "file_name": "7.jpg"}], "categories": [{"id": 1, "name": "Cat"}]}
    text = json.dumps(document | {"annotations": objects})
    write(tmp_path, {"annotations/instances_train2017.json": text, "train2017/7.jpg": ""})
    (clip,) = read_clips(Source(), tmp_path, tmp_path)
    assert (clip.category, clip.polygons[0].shape, clip.frames[0].is_file()) == ("cat", (3, 2), True)


def test_damaged_annotations_are_named(tmp_path):
    write(tmp_path, {"annotations.json": '{"images": ['})
    with pytest.raises(InputError, match="damaged"):
        read_clips(Source(), tmp_path, tmp_path)


def test_no_picture_is_both_trained_and_validated_on(data_dir, tmp_path):
    libraries = read_libraries(
        [Source("stills/coco"), Source("tracks/jhmdb")], data_dir / "train", 0.2, tmp_path
    )
    training, validation = ({clip.frames[0] for clip in library.clips} for library in libraries)
    assert len(training) > len(validation) > 50
    assert not training & validation
