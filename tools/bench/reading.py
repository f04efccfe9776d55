"""What reading footage costs beside rosbags or OpenCV alone, and its peak memory on small and large bags.

tools/with-env python tools/bench/reading.py VIDEO [--gigabytes 0.5 5] [--scratch FOLDER]
"""

import argparse
import re
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from rosbags.highlevel import AnyReader

from siam_tracker_ros.sources.bag_writer import BagWriter
from siam_tracker_ros.sources.footage import list_images, open_footage

PEAK = """
import sys
from siam_tracker_ros.sources.footage import open_footage
for shot in open_footage(sys.argv[1]):
    shot.frame[:, :]
print(open("/proc/self/status").read())
"""


def ours(path):
    return sum(shot.frame[:, :].ndim == 3 for shot in open_footage(path))


def video_alone(path):
    capture = cv2.VideoCapture(str(path))
    return sum(iter(lambda: capture.read()[0], False))


def images_alone(path):
    return sum(cv2.imread(str(file)).ndim == 3 for file in list_images(path))


def bag_alone(path):
    count = 0
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            if hasattr(message, "format"):
                cv2.imdecode(message.data, cv2.IMREAD_COLOR)
            else:
                message.data.reshape(message.height, message.width, 3)
            count += 1
    return count


def write_bag(path, images, count, storage, compression=None):
    with BagWriter(path, storage, overwrite=True) as bag:
        for index, image in enumerate(islice(cycle(images), count)):
            bag.image("/image", image, 10**9 + index * 33_333_333, compression=compression)
    return path


def compare(name, path, alone, repeats):
    times = np.zeros((repeats, 2))
    for repeat in range(repeats):
        for column, read in enumerate((ours, alone)):
            began = time.process_time()
            count = read(path)
            times[repeat, column] = 1000 * (time.process_time() - began) / count
    mine, theirs = times.min(0)
    print(f"| {name} | {mine:.3f} | {theirs:.3f} | {mine / theirs:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=300, help="in each timed bag")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--gigabytes", type=float, nargs="*", default=[0.5, 5.0])
    parser.add_argument("--scratch", help="a folder with room for the largest bag")
    args = parser.parse_args()
    images = [shot.frame for shot in islice(open_footage(args.video), 60)]
    with TemporaryDirectory(dir=args.scratch) as scratch:
        folder, bag = Path(scratch), Path(scratch, "bag")
        print("| Source | Ours, CPU ms a frame | Library alone | Ratio |\n|---|---|---|---|")
        compare("video", args.video, video_alone, args.repeats)
        for index, image in enumerate(images):
            cv2.imwrite(str(folder / f"{index}.jpg"), image)
        compare("JPEG files", folder, images_alone, args.repeats)
        for storage in ("mcap", "sqlite3"):
            for compression in (None, "jpeg"):
                write_bag(bag, images, args.frames, storage, compression)
                compare(f"{storage}, {compression or 'raw'}", bag, bag_alone, args.repeats)

        print("\n| Bag | GB | Peak resident MB |\n|---|---|---|")
        for storage in ("mcap", "sqlite3"):
            for gigabytes in args.gigabytes:
                write_bag(bag, images, round(gigabytes * 1e9 / images[0].nbytes), storage)
                status = subprocess.check_output([sys.executable, "-c", PEAK, bag], text=True)
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
                print(f"| {storage} | {gigabytes} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
