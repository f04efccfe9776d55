"""The messages of a rosbag2 or ROS 1 bag, without ROS."""

from __future__ import annotations

import logging
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..errors import InputError
from .bag_storage import REPAIRS, Record, Storage, open_storage
from .footage import BAG_FILE, in_natural_order, visible_files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

log = logging.getLogger(__name__)

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@cache
def ros2_types() -> Typestore:
    """The standard messages and vision_msgs, for writing, and for bags that carry no definitions."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    types = {}
    for path in Path(__file__).with_name("vision_msgs").glob("*.msg"):
        types.update(get_types_from_msg(path.read_text(), f"vision_msgs/msg/{path.stem}"))
    store.register(types)
    return store


@cache
def _types(msgtype: str, definition: str) -> Typestore:
    if not definition:
        return ros2_types()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, msgtype))
    return store


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


class Bag:
    """A bag's folder or one of its files. Only the types that are read need to be understood."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.path = path
        self.files = _storage_files(path) if path.is_dir() else [path]
        self._parts: list[tuple[Path, Storage]] = []
        errors = []
        for file in self.files:
            try:
                self._parts.append((file, self._open(file)))
            except InputError as error:
                errors.append(error)
        if not self._parts:
            raise errors[0]
        for problem in errors:
            log.warning("left out: %s", problem)

        channels = [channel for _, part in self._parts for channel in part.channels if channel.messages]
        self._channels = {channel.topic: channel for channel in channels}
        self.topics = {topic: channel.msgtype for topic, channel in sorted(self._channels.items())}
        """The type of each topic that has messages."""
        self.counts: Counter[str] = Counter()
        for channel in channels:
            self.counts[channel.topic] += channel.messages
        self.is_ros1 = _kind(self._parts[0][0]) == "bag"

    def _open(self, file: Path) -> Storage:
        kind = _kind(file)
        try:
            part = open_storage(self._unpacked(file) if file.suffix.lower() == ".zstd" else file, kind)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror or error}") from None
        except Exception as error:
            raise _damaged(file, error) from None
        if part.cut_short:
            if not (total := sum(channel.messages for channel in part.channels)):
                raise _damaged(file, "no whole message was found")
            log.warning("%s was cut short; reading the %d messages that it holds", file, total)
        return part

    def _unpacked(self, file: Path) -> Path:
        target = Path(self._scratch.name, file.stem)
        with zstd.open(file) as source, target.open("wb") as sink, suppress(EOFError):
            shutil.copyfileobj(source, sink)
        return target

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="siam_tracker_ros-")

    def topics_of(self, *msgtypes: str) -> list[str]:
        return [topic for topic, msgtype in self.topics.items() if msgtype in msgtypes]

    def find(self, what: str, msgtypes: tuple[str, ...], topic: str | None) -> str:
        """The full name of `topic`, or of the only topic of these types. `what` names them in an error."""
        known = self.topics_of(*msgtypes)
        found = [name for name in known if topic is None or name.strip("/") == topic.strip("/")]
        if len(found) == 1:
            return found[0]
        if not known:
            raise InputError(f"{self.path} has no {what} topic. It has: {', '.join(self.topics) or 'none'}")
        problem = f"several {what} topics" if topic is None else f"no {what} topic {topic}"
        raise InputError(f"{self.path} has {problem}. Name one of: {', '.join(known)}")

    def records(self, *topics: str) -> Iterator[Record]:
        """These topics' serialized messages, in the order of recording."""
        for file, part in self._parts:
            if not any(channel.topic in topics and channel.messages for channel in part.channels):
                continue
            try:
                for topic, time, data in part.records(topics):
                    packed = data[:4] == ZSTD_MAGIC and not self.is_ros1  # CDR starts with a zero.
                    yield topic, time, zstd.decompress(data) if packed else data
            except Exception as error:
                raise _damaged(file, error) from None

    def deserialize(self, topic: str, data: bytes) -> Any:
        _, msgtype, definition, _ = self._channels[topic]
        try:
            types = _types(msgtype, definition)
            return (types.deserialize_ros1 if self.is_ros1 else types.deserialize_cdr)(data, msgtype)
        except Exception:
            raise InputError(f"a message on {topic} in {self.path} is not a valid {msgtype}") from None

    def to_cdr(self, topic: str, data: bytes) -> bytes:
        """A record's data as ROS 2 sends it, for a type whose fields are the same in ROS 1."""
        return bytes(ros2_types().ros1_to_cdr(data, self.topics[topic])) if self.is_ros1 else data

    def messages(self, *topics: str) -> Iterator[tuple[str, int, Any]]:
        """Topic, receive time in nanoseconds, and message."""
        return ((topic, time, self.deserialize(topic, data)) for topic, time, data in self.records(*topics))


def _kind(file: Path) -> str:
    if not (match := BAG_FILE.search(file.name)):
        raise InputError(f"{file} is not a bag: expected a folder or a .mcap, .db3 or .bag file")
    return (match[1] or match[3]).lower()


def _damaged(file: Path, cause: object) -> InputError:
    return InputError(f"{file} cannot be read ({cause}). To repair a damaged bag, run {REPAIRS[_kind(file)]}")


def _storage_files(folder: Path) -> list[Path]:
    """The files in the order of recording. A recorder that lost power has left no metadata.yaml."""
    with suppress(OSError, ValueError, yaml.YAMLError, LookupError, TypeError):
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        files = [folder / Path(name).name for name in metadata["relative_file_paths"]]
        if any(file.exists() for file in files):
            return files
    files = in_natural_order(file for file in visible_files(folder) if BAG_FILE.search(file.name))
    files = [file for file in files if file.with_suffix("") not in files]  # Caught while compressing.
    if not files:
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file")
    # The parts of a split bag differ in their number, and in ROS 1 in their date.
    names = {re.sub(r"(\d{4}(-\d\d){5})?_\d+$", "", BAG_FILE.sub("", file.name)) for file in files}
    if len(names) > 1 or len({_kind(file) for file in files}) > 1:
        raise InputError(f"{folder} holds several bags. Name one of: {', '.join(f.name for f in files)}")
    if _kind(files[0]) != "bag":
        log.warning("%s has no usable metadata.yaml, so its recording may have been cut short", folder)
    return files
