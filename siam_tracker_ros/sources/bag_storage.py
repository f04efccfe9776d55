"""One storage file of a bag, whole or cut short."""

from __future__ import annotations

import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from rosbags.interfaces import MessageDefinitionFormat
from rosbags.rosbag1 import Reader as Ros1Reader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_CHUNK = 6
REPAIRS = {
    "mcap": "`mcap recover FILE -o repaired.mcap`",
    "db3": "`sqlite3 FILE .recover | sqlite3 repaired.db3`",
    "bag": "`rosbag reindex FILE`, in ROS 1",
}

Record = tuple[str, int, bytes]
"""Topic, receive time in nanoseconds, serialized message."""


class Channel(NamedTuple):
    topic: str
    msgtype: str
    definition: str  # In .msg syntax; empty where the file has none.
    messages: int


def open_storage(path: Path, kind: str) -> Storage:
    """`kind` is a key of `REPAIRS`. The readers raise errors of many types on a damaged file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(18)
        file.seek(max(size - 8, 0))
        if kind == "mcap" and head[:8] == MCAP_MAGIC != file.read():
            return CutMcap(path)
    if kind == "db3":
        torn = size % max(int.from_bytes(head[16:], "big"), 512) > 0  # It ends inside a page.
        with suppress(Exception):
            if not torn and not Path(f"{path}-wal").exists():  # rosbags would ignore that log.
                return Storage(path, kind)
        return CutSqlite(path, torn)
    return Storage(path, kind)


def _channel(connection: Any, messages: int) -> Channel:
    usable = connection.msgdef.format == MessageDefinitionFormat.MSG
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data if usable else "", messages)


class Storage:
    """A file that its recorder closed. It is open only during a pass, so passes may overlap."""

    cut_short = False

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        with closing(self._open()) as reader:
            self.channels = [_channel(each, each.msgcount) for each in reader.connections]

    def _open(self) -> Any:
        reader: Any
        if self._kind == "db3":
            reader = Sqlite3Reader(Path(quote(bytes(self.path.absolute()))))  # It goes into a URI as it is.
        else:
            reader = McapReader(self.path) if self._kind == "mcap" else Ros1Reader(self.path)
        reader.open()
        return reader

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with closing(self._open()) as reader:
            # Without an index, `messages` refuses times that are out of order, as real recordings have them.
            read = reader.messages_scan if self._kind == "mcap" and not reader.chunks else reader.messages
            for connection, time, data in read([each for each in reader.connections if each.topic in topics]):
                yield connection.topic, time, data


class CutMcap(Storage):
    """An MCAP file without its index, read from the front to the last whole message."""

    cut_short = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self._spans = list(self._whole_records(len(MCAP_MAGIC), path.stat().st_size))
        reader = McapReader(path)
        with path.open("rb") as reader.bio, suppress(Exception):
            for reader.data_start, reader.data_end in self._spans:
                reader.meta_scan()
        self._connections = reader.connections
        counts = Counter(record[0] for record in self.records({each.topic for each in self._connections}))
        self.channels = [_channel(each, counts.pop(each.topic, 0)) for each in self._connections]

    def _whole_records(self, start: int, size: int) -> Iterator[tuple[int, int]]:
        """The byte ranges of the whole records, and of those in a last, uncompressed chunk."""
        end = start
        with self.path.open("rb", buffering=0) as file:
            while True:
                file.seek(end)
                code, length, compression = struct.unpack("<BQ28xI", file.read(41).ljust(41, b"\0"))
                if not code or end + 9 + length > size:  # A power loss can leave zeros at the end.
                    break
                end += 9 + length
        yield start, end
        if code == MCAP_CHUNK and not compression:
            yield next(self._whole_records(end + 49, size))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        reader, wanted = McapReader(self.path), [each for each in self._connections if each.topic in topics]
        with self.path.open("rb") as reader.bio, suppress(Exception):
            for reader.data_start, reader.data_end in self._spans:
                for connection, time, data in reader.messages_scan(wanted):
                    yield connection.topic, time, data


class CutSqlite(Storage):
    """A database that lacks its last pages or still has a write-ahead log, read up to the first gap."""

    cut_short = True

    def __init__(self, path: Path, torn: bool) -> None:
        self.path = path
        self._topics = {key: rest for key, *rest in self._rows("SELECT id, name, type FROM topics")}
        rows = self._rows("SELECT id, topic_id FROM messages")
        if torn:  # SQLite fills the page with zeros, which would pass for the end of the last message.
            rows = (row for row, _ in pairwise(rows))
        counts: Counter[int] = Counter()
        self._last = 0
        for self._last, key in rows:
            counts[key] += 1
        self.channels = [Channel(name, kind, "", counts[key]) for key, (name, kind) in self._topics.items()]

    def _rows(self, query: str) -> Iterator[Any]:
        uri = f"{self.path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as database, suppress(sqlite3.DatabaseError):
            database.execute("PRAGMA writable_schema=ON")  # Accepts a file shorter than its header says.
            yield from database.execute(query)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        keys = ",".join(str(int(key)) for key, (name, _) in self._topics.items() if name in topics)
        wanted = f"id <= {int(self._last)} AND topic_id IN ({keys})"
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE {wanted} ORDER BY id"
        return ((self._topics[key][0], time, data) for key, time, data in self._rows(query))
