"""A source is one log, whatever its name, however it is packed and however far it has grown."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from weipulse.engine.lines import ArchiveError, open_decompressed
from weipulse.store.files import open_file
from weipulse.weblogs.key import fingerprint
from weipulse.weblogs.parse_job import EDGE_LINES, Stretch
from weipulse.weblogs.tables import SOURCES

HEAD_BYTES = 4096


@dataclass
class Source:
    source: int
    path: str
    # How much has been read, in unpacked bytes and in lines of every kind.
    length: int = 0
    lines: int = 0
    parsed: int = 0
    unparsed: int = 0
    copies: int = 0
    # Fingerprints of the first bytes read, and of the last.
    head: str = ""
    tail: str = ""
    tail_length: int = 0
    # Hashes of a few lines at each end.
    first_lines: list[int] = field(default_factory=list)
    last_lines: list[int] = field(default_factory=list)
    # The W3C header in force at the end.
    header: str = ""
    last_day: str = ""
    # Other sources that are known to hold some of the same lines.
    overlaps: list[int] = field(default_factory=list)
    # Fingerprints of files that hold nothing more, so that archives need not be unpacked again.
    files: list[str] = field(default_factory=list)
    fault: str = ""

    def extend(self, stretch: Stretch) -> None:
        self.lines += stretch.lines
        self.length, self.tail, self.tail_length = stretch.end, stretch.tail, stretch.tail_length
        self.first_lines = (self.first_lines + stretch.first_lines)[:EDGE_LINES]
        self.last_lines = (self.last_lines + stretch.last_lines)[-EDGE_LINES:]


class Sources:
    def __init__(self, stored: pl.DataFrame, key: bytes) -> None:
        self._key = key
        self.by_number = {row["source"]: Source(**row) for row in stored.iter_rows(named=True)}
        self._next_number = max(self.by_number, default=0) + 1
        self._by_file = {mark: each for each in self.by_number.values() for mark in each.files}
        self._by_head: defaultdict[str, list[Source]] = defaultdict(list)
        for source in self.by_number.values():
            self._by_head[source.head].append(source)
        self._head_lengths = {min(each.length, HEAD_BYTES) for each in self.by_number.values()}

    def exhausted(self, file_mark: str) -> Source | None:
        return self._by_file.get(file_mark)

    def continued_by(self, path: str, head: bytes) -> Source | None:
        """The longest source that the file begins with."""
        lengths = (length for length in self._head_lengths if 0 < length <= len(head))
        marks = (fingerprint(self._key, head[:length]) for length in lengths)
        candidates = [source for mark in marks for source in self._by_head.get(mark, ())]
        for source in sorted(candidates, key=lambda source: -source.length):
            tail = read_text_at(path, source.length - source.tail_length, source.tail_length)
            if fingerprint(self._key, tail) == source.tail:
                return source
        return None

    def add(self, path: str) -> Source:
        source = self.by_number[self._next_number] = Source(self._next_number, path)
        self._next_number += 1
        return source

    def to_frame(self) -> pl.DataFrame:
        rows = [vars(source) for source in self.by_number.values() if source.length]
        return pl.DataFrame(rows, schema=dict(SOURCES.schema))


def file_mark(path: str, size: int, key: bytes) -> str:
    """Of the file as it lies, packed or not. An archive ends with a checksum of its content."""
    with open_file(path) as file:
        length = min(size, HEAD_BYTES)
        ends = file.read_at(length, 0) + file.read_at(length, size - length)
    return fingerprint(key, ends + str(size).encode())


def read_text_at(path: str, start: int, length: int) -> bytes:
    """As much of it as can be unpacked."""
    text = b""
    try:
        with open_decompressed(path, start) as stream:
            while len(text) < length and (more := stream.read1(length - len(text))):
                text += more
    except ArchiveError:
        pass
    return text
