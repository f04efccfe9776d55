"""Small footage in the forms that recorders write."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from siam_tracker_ros.sources.bag import ros2_types
from siam_tracker_ros.sources.video import VideoWriter

SECOND = 10**9
EPOCH = 1_700_000_000 * SECOND
STEP = SECOND // 10
LATENCY = SECOND // 50


def picture(index):
    """A textured square on a smooth ground, at `square(index)`."""
    noise = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    image = cv2.resize(noise[:2, :3] // 3 + 60, (160, 120))
    x, y, w, h = square(index)
    image[y : y + h, x : x + w] = cv2.resize(noise, (w, h), interpolation=cv2.INTER_NEAREST)
    return image


def square(index):
    return 10 + 2 * index, 30 + index, 32, 32


def on_square(box, index):
    """Whether the box's centre is on the square. A box that stands still fails from frame 8 on."""
    (x, y, w, h), (left, top, width, height) = box, square(index)
    return left < x + w / 2 < left + width and top < y + h / 2 < top + height


def write_video(path, frames=12, fps=10):
    with VideoWriter(path, fps) as video:
        for index in range(frames):
            video.write(picture(index))
    return path


def header(types, index, *seq):
    stamp = types["builtin_interfaces/msg/Time"](*divmod(EPOCH + index * STEP, SECOND))
    return types["std_msgs/msg/Header"](*seq, stamp, "optical")


def image_message(types, index, *seq):
    """rgb8 with padded rows."""
    rows = np.pad(picture(index)[..., ::-1].reshape(120, -1), ((0, 0), (0, 8)))
    return types["sensor_msgs/msg/Image"](header(types, index, *seq), 120, 160, "rgb8", 0, 488, rows.ravel())


def record(path, storage="mcap", compression="none", frames=range(12), topics=("/cam/image",), edit=None):
    """A rosbag2 bag, written by rosbags alone. `edit(index, data)` may change a serialized image."""
    store = ros2_types()
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = [writer.add_connection(t, "sensor_msgs/msg/Image", typestore=store) for t in topics]
        for index in frames:
            data = bytes(store.serialize_cdr(image_message(store.types, index), "sensor_msgs/msg/Image"))
            for connection in connections:
                writer.write(connection, EPOCH + index * STEP + LATENCY, edit(index, data) if edit else data)
    return path


def record_ros1(path, compression=None, frames=range(12)):
    """A ROS 1 bag with images, and on frame 2 a first box in Noetic's vision_msgs."""
    store = get_typestore(Stores.ROS1_NOETIC)
    for name, text in {
        "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
        "ObjectHypothesisWithPose": "int64 id\nfloat64 score",
        "Detection2D": "Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox",
    }.items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    types, writer = store.types, rosbag1.Writer(path)
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    x, y, w, h = square(2)
    bbox = types["vision_msgs/msg/BoundingBox2D"](
        types["geometry_msgs/msg/Pose2D"](x + w / 2, y + h / 2, 0.0), w, h
    )
    result = types["vision_msgs/msg/ObjectHypothesisWithPose"](1, 0.75)
    box = types["vision_msgs/msg/Detection2D"](header(types, 2, 0), [result], bbox)
    with writer:
        images = writer.add_connection("/cam/image", "sensor_msgs/msg/Image", typestore=store)
        boxes = writer.add_connection("/tracker/init_box", box.__msgtype__, typestore=store)
        for index in frames:
            data = store.serialize_ros1(image_message(types, index, index), images.msgtype)
            writer.write(images, EPOCH + index * STEP + LATENCY, data)
        writer.write(boxes, EPOCH + 2 * STEP, store.serialize_ros1(box, boxes.msgtype))
    return path
