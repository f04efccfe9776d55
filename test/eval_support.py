"""Small footage with known boxes, and tracks made by hand."""

import json

import cv2
import numpy as np

from siam_tracker_ros.cli.main import main
from siam_tracker_ros.evaluation.tracks import Track

SIZE = (160, 120)


def path_of(count):
    return np.array([[20 + index % 90, 30 + index % 90 // 3, 24, 28] for index in range(count)], float)


def images_of(boxes, seed=0):
    random = np.random.RandomState(seed)
    ground = cv2.resize(random.randint(90, 130, (12, 16, 3), np.uint8), SIZE)
    target = random.randint(0, 255, (5, 5, 3), np.uint8)
    for box in boxes:
        image = ground.copy()
        if not np.isnan(box[0]):
            x, y, w, h = map(int, box)
            image[y : y + h, x : x + w] = cv2.resize(target, (w, h), interpolation=cv2.INTER_NEAREST)
        yield image


def write_rows(path, rows, header=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, "%.15g", ",", header=header, comments="")
    return path


def write_images(folder, boxes, pattern="{:04}.png", first=1, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(images_of(boxes, seed), first):
        cv2.imwrite(str(folder / pattern.format(index)), image)


def write_sequence(folder, boxes, seed=0):
    write_images(folder / "img", boxes, seed=seed)
    write_rows(folder / "groundtruth_rect.txt", boxes)
    return folder


def track_of(boxes, scores=None, lost=None):
    count = len(boxes)
    scores = np.ones(count) if scores is None else scores
    lost = np.zeros(count, bool) if lost is None else lost
    return Track(np.arange(count) / 30, boxes, scores, lost, np.full(count, np.nan), [0])


def command(*arguments):
    return main([str(argument) for argument in arguments])


def figures_of(folder, *arguments):
    """Run a command that must succeed, and return its JSON."""
    assert command(*arguments, "--json", folder / "out.json", "--overwrite") == 0
    return json.loads((folder / "out.json").read_text())
