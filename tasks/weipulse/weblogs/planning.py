"""Work out which bytes of which files are new, reading as little of them as possible."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

from weipulse.engine import FileRange
from weipulse.engine.lines import ArchiveError, is_compressed, read_lines
from weipulse.errors import InputError
from weipulse.weblogs.parse_job import CHUNK_BYTES, tag_for
from weipulse.weblogs.parsing.fields import Verdict
from weipulse.weblogs.parsing.formats import W3C_HEADER, w3c_columns
from weipulse.weblogs.parsing.memory import padded
from weipulse.weblogs.parsing.scanner import Scanner
from weipulse.weblogs.parsing.splitting import LONGEST_LINE
from weipulse.weblogs.rules import ReadingRules
from weipulse.weblogs.sources import HEAD_BYTES, Source, Sources, file_mark, read_text_at

# A file is refused if none of its first lines parses.
_SAMPLE_LINES = 2000
_SAMPLE_CHUNK_BYTES = 16 << 10
# A file that has not changed for this long is not in the middle of a line.
_QUIET_SECONDS = 60
_HEADER = re.compile(re.escape(W3C_HEADER.encode()) + rb"[ -~\t]{0,4096}")
_BOM = b"\xef\xbb\xbf"


@dataclass
class Reading:
    """The new part of one file."""

    path: str
    source: Source
    head: bytes
    mark: str
    ranges: list[FileRange]
    last_header: str
    # Whether a last line is left for the server to finish.
    waits: bool


@dataclass
class Plan:
    readings: list[Reading] = field(default_factory=list)
    # For each file with nothing new, the source that holds its lines.
    repeats: list[Source] = field(default_factory=list)
    # Files that are not read, or not to their end, and why.
    faults: dict[str, str] = field(default_factory=dict)

    @property
    def fault_sentences(self) -> list[str]:
        return [f"{path} {fault}" for path, fault in sorted(self.faults.items())]


class Planner:
    def __init__(self, sources: Sources, rules: ReadingRules, key: bytes) -> None:
        self._sources = sources
        self._rules = rules
        self._key = key
        self._plan = Plan()
        self._by_mark: dict[str, Reading] = {}
        self._being_read: set[int] = set()

    def plan(self, paths: list[str]) -> Plan:
        if denied := [path for path in paths if not os.access(path, os.R_OK)]:
            raise InputError(f"Cannot read {denied[0]}: permission denied.")
        # The longest goes first, so that it is the one that continues a known source.
        for size, path in sorted(((os.path.getsize(path), path) for path in paths), reverse=True):
            if size:
                self._add(path, size)
        return self._plan

    def _add(self, path: str, size: int) -> None:
        mark = file_mark(path, size, self._key)
        if known := self._sources.exhausted(mark):
            known.path = path
            self._plan.repeats.append(known)
            if known.fault:
                self._plan.faults[path] = known.fault
            return
        if mark in self._by_mark:
            self._plan.repeats.append(self._by_mark[mark].source)
            return
        head = read_text_at(path, 0, HEAD_BYTES)
        source = self._sources.continued_by(path, head)
        if source is None or source.source in self._being_read:
            if fault := self._fault(path, head):
                self._plan.faults[path] = fault
                return
            source = self._sources.add(path)
        self._being_read.add(source.source)
        self._by_mark[mark] = self._reading(path, size, source, head, mark)
        self._plan.readings.append(self._by_mark[mark])

    def _reading(self, path: str, size: int, source: Source, head: bytes, mark: str) -> Reading:
        end = None if is_compressed(path) else size
        if (
            end is None
            and source.length
            and not source.fault
            and not read_text_at(path, source.length, 1)
        ):
            return Reading(path, source, head, mark, [], source.header, waits=False)
        headers = {source.length: source.header}
        if _is_w3c(head) or source.header or W3C_HEADER in (self._rules.log_format or ""):
            headers = _headers(path, source.length, end, source.header)
        last_header = headers[max(headers)]
        if end is not None:
            end = self._end_of_whole_lines(path, size, last_header)
        starts = [start for start in headers if end is None or start < end]
        ranges = [
            FileRange(path, start, stop, tag_for(source.source, headers[start]))
            for start, stop in zip(starts, [*starts[1:], end], strict=False)
        ]
        waits = end is not None and source.length <= end < size
        return Reading(path, source, head, mark, ranges, last_header, waits)

    def _fault(self, path: str, head: bytes) -> str:
        """Why no line can be had from the file, if that is so."""
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            return "is in UTF-16, which no web server writes. Save it as UTF-8."
        if b"\r" in head.rstrip() and b"\n" not in head and b"\0" not in head:
            return "has lines that end in a carriage return alone. Save it with LF or CRLF."
        scanner, header, unparsed = Scanner(self._rules, self._key), "", set()
        try:
            for _, chunk in read_lines(path, 0, None, _SAMPLE_CHUNK_BYTES, LONGEST_LINE):
                if not header and (found := _HEADER.search(chunk)):
                    w3c_columns(found[0].decode())
                    header = found[0].decode()
                verdicts = set(scanner.feed(chunk, header).tolist())
                if min(verdicts) < Verdict.SKIPPED:
                    return ""
                unparsed |= verdicts - {Verdict.SKIPPED}
                if scanner.lines > _SAMPLE_LINES:
                    break
        except ArchiveError as error:
            return error.cause
        except InputError as error:
            return f"cannot be used. {error}"
        return _explain(unparsed, head)

    def _end_of_whole_lines(self, path: str, size: int, header: str) -> int:
        """A last line with no newline counts if it parses as fully as the line before it."""
        if read_text_at(path, size - 1, 1) == b"\n":
            return size
        start = max(0, size - 2 * LONGEST_LINE)
        *before, last = read_text_at(path, start, size - start).rsplit(b"\n", 2)
        if len(last) > LONGEST_LINE or last.isspace():
            return size
        scanner = Scanner(self._rules, self._key)
        verdicts = scanner.feed(padded(b"\n".join([*before[-1:], last])), header)
        fields, may_go_on = scanner.logged_fields(len(verdicts) - 1)
        is_whole = verdicts[-1] < Verdict.SKIPPED and (
            verdicts[0] >= Verdict.SKIPPED
            or last.endswith(b"}")
            or fields >= scanner.logged_fields(0)[0]
        )
        if is_whole and not (may_go_on and time.time() - os.path.getmtime(path) < _QUIET_SECONDS):
            return size
        return size - len(last)


def _is_w3c(head: bytes) -> bool:
    return head.removeprefix(_BOM).lstrip().startswith(b"#") or _HEADER.search(head) is not None


def _headers(path: str, start: int, end: int | None, first: str) -> dict[int, str]:
    """Where each W3C header comes into force: a server may change its columns in mid-file."""
    headers, current = {start: first}, first
    with suppress(ArchiveError):
        for offset, chunk in read_lines(path, start, end, CHUNK_BYTES, LONGEST_LINE):
            for found in _HEADER.finditer(chunk):
                # Elsewhere in a line it is a visitor's text.
                before = bytes(chunk[max(0, found.start() - 4) : found.start()]).removesuffix(_BOM)
                if before[-1:] in (b"", b"\n") and (header := found[0].decode()) != current:
                    headers[offset + found.start()] = current = _usable(header)
    return headers


def _usable(header: str) -> str:
    """Lines under a header that lacks a needed column are left unparsed."""
    try:
        w3c_columns(header)
    except InputError:
        return ""
    return header


def _explain(unparsed: set[int], head: bytes) -> str:
    if Verdict.TOO_LONG in unparsed:
        return f"has a line of more than {LONGEST_LINE >> 20} MB, and none that can be read."
    if b"\0" in head:
        return "is not text, nor a gzip, bzip2, xz or zstd file of text."
    if Verdict.BAD_TIME in unparsed:
        cause = "has times that cannot be read"
    elif unparsed:
        cause = "is not an access log in a known format"
    else:
        return ""
    return (
        f"{cause}, from line 1 on. If it is a log, give the server's LogFormat or log_format with "
        "--format or the log_format setting."
    )
