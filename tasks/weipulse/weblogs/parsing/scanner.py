"""Run the kernels over chunks of a log, then clean each distinct page and agent."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.errors import InputError
from weipulse.weblogs.columns import as_numpy
from weipulse.weblogs.parsing import formats, referrers, requests, splitting, times, visitors
from weipulse.weblogs.parsing.agents import agent_names, are_bots
from weipulse.weblogs.parsing.escapes import decode_texts
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.interning import Interner, hash_texts
from weipulse.weblogs.parsing.memory import padded
from weipulse.weblogs.parsing.names import name_set
from weipulse.weblogs.parsing.pages import page_names
from weipulse.weblogs.parsing.siphash import keyed_hashes
from weipulse.weblogs.rules import ReadingRules

# Kernels take this many lines at a time: few enough to stay in the processor's cache.
_BLOCK_ROWS = 6000
_FULL_LINES, _FULL_TEXT_BYTES = 1_500_000, 64 << 20
_PAGE, _ROBOTS_TXT = int(Verdict.PAGE), int(Verdict.ROBOTS_TXT)


@dataclass(frozen=True)
class Lines:
    time: np.ndarray
    hash: np.ndarray
    verdict: np.ndarray
    # The rest is only for hits: the lines at `hit_rows`, which ask for a page or for robots.txt.
    hit_rows: np.ndarray
    user: np.ndarray
    page: np.ndarray
    page_names: pa.Array
    referrer: np.ndarray
    origin: np.ndarray


class LineFormat:
    """The rules in the form that the kernels take."""

    def __init__(self, rules: ReadingRules) -> None:
        pasted = (rules.log_format or "").strip()
        self.header = pasted if pasted.startswith(formats.W3C_HEADER) else ""
        if self.header:
            formats.w3c_columns(self.header)
        custom = [formats.custom_layout(pasted)] if pasted and not self.header else []
        patterns = [layout.time_pattern for layout in custom if layout.time_pattern]
        for pattern in patterns:
            _check_dated(pattern, rules)
        self.program = splitting.compile_layouts([*custom, *formats.presets()])
        self.time_patterns = times.compile_patterns([*patterns, *formats.TIME_PATTERNS])
        self.year, self.month = map(int, (rules.log_month or "0-0").split("-"))
        self.is_one_cookie = any(layout.names_cookie for layout in custom)
        self.cookie_name = padded((rules.cookie or "").encode())
        self.proxies = visitors.network_table(rules.proxies)
        suffixes = (suffix.lstrip(".") for suffix in rules.static_suffixes)
        self.static = name_set([*requests.STATIC_SUFFIXES.split(), *suffixes])
        self.knows_hosts = bool(rules.hosts)
        self.hosts = name_set(host.lower().removeprefix("www.") for host in rules.hosts)
        self.foreign_hosts = name_set(referrers.WELL_KNOWN_SITES.split())


line_format = lru_cache(maxsize=8)(LineFormat)


def _check_dated(pattern: str, rules: ReadingRules) -> None:
    parts = {part[:1] for part in pattern.split("%")[1:]}
    if not (rules.log_month or "s" in parts or (parts & set("Yy") and parts & set("mbB"))):
        raise InputError(
            f"Times written as {pattern} do not say their year and month. Give them with "
            "--month or the log_month setting, such as 2024-03."
        )


class Scanner:
    """Feed it chunks of whole lines, then `finish` it."""

    def __init__(self, rules: ReadingRules, key: bytes) -> None:
        self._rules = rules
        self._format = line_format(rules)
        self._key = key
        seed = int.from_bytes(key[-7:], "little")
        self._urls, self._agents = Interner(seed), Interner(seed)
        self._spans = np.empty((_BLOCK_ROWS, len(Field), 2), np.int64)
        self._columns: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self.lines = 0

    @property
    def is_full(self) -> bool:
        return self.lines > _FULL_LINES or self._urls.bytes + self._agents.bytes > _FULL_TEXT_BYTES

    def feed(self, chunk: memoryview | np.ndarray, header: str = "") -> np.ndarray:
        """Gives each line's verdict so far. `header` is the W3C `#Fields:` line in force."""
        header = header or self._format.header
        start = np.frombuffer(chunk, np.uint8).ctypes.data
        end = start + len(chunk)
        blocks = []
        while start < end:
            verdicts = np.empty(_BLOCK_ROWS, np.int8)
            count, after = splitting.find_lines(start, end, self._spans, verdicts)
            blocks.append(verdicts[:count])
            self._split(blocks[-1], header)
            self._read(blocks[-1], header, after - start)
            start = after
        return np.concatenate(blocks)

    def logged_fields(self, row: int) -> tuple[set[Field], bool]:
        """Of a line in the last small chunk: its fields, and whether one runs to its very end."""
        spans = self._spans[row]
        fields = {field for field in Field if field > Field.LINE and spans[field, 1]}
        return fields, any(spans[field, 1] == spans[Field.LINE, 1] for field in fields)

    def _split(self, verdicts: np.ndarray, header: str) -> None:
        program = self._format.program
        if header:
            splitting.split_columns(_w3c_columns(header), self._spans, verdicts)
        splitting.split_by_layouts(program.slots, self._spans, verdicts)
        if Verdict.UNKNOWN_FORMAT.to_bytes() in verdicts.tobytes():
            splitting.split_json(program.json_keys, self._spans, verdicts)

    def _read(self, verdicts: np.ndarray, header: str, size: int) -> None:
        known, spans, count = self._format, self._spans, len(verdicts)
        time, line = np.zeros(count, np.int64), np.empty(count, np.int64)
        has_offset = np.ones(count, np.bool_)
        times.read_times(
            known.time_patterns, known.year, known.month, spans, verdicts, time, has_offset
        )
        if header and "time-local" not in header:
            has_offset[:] = True  # W3C times are in UTC.
        requests.judge_requests(known.static, known.hosts, known.knows_hosts, spans, verdicts)
        requests.hash_lines(spans, line)
        rows = np.flatnonzero((verdicts == _PAGE) | (verdicts == _ROBOTS_TXT))
        high, low = visitors.identify(
            known.proxies, known.cookie_name, known.is_one_cookie, spans, rows
        )
        origin = referrers.read_referrers(
            known.hosts, known.knows_hosts, known.foreign_hosts, spans, rows
        )
        columns = {
            "time": time if has_offset.all() else self._in_utc(time, has_offset),
            "hash": keyed_hashes(self._key, line, line),
            "verdict": verdicts,
            "row": rows + self.lines,
            "high": high,
            "low": low,
            "origin": origin,
            "page": self._urls.add(spans, rows, Field.TARGET, size),
            "referrer": self._urls.add(spans, rows, Field.REFERRER, size),
            "agent": self._agents.add(spans, rows, Field.AGENT, size),
        }
        for name, values in columns.items():
            self._columns[name].append(values)
        self.lines += count

    def finish(self) -> Lines:
        def column(name: str) -> np.ndarray:
            return np.concatenate(self._columns.pop(name))

        verdict, rows, agent, high = map(column, ("verdict", "row", "agent", "high"))
        agents = agent_names(decode_texts(*self._agents.texts()))
        if self._rules.drop_bots:
            verdict[rows[are_bots(agents).to_numpy().take(agent)]] = Verdict.BOT_AGENT
        # A login or a cookie is one visitor on any browser.
        is_named = (high == visitors.LOGIN) | (high == visitors.COOKIE)
        browser = np.where(is_named, 0, hash_texts(agents.replace("-", "").to_arrow())[agent])
        user = keyed_hashes(self._key, keyed_hashes(self._key, high, column("low")), browser)
        names = page_names(decode_texts(*self._urls.texts()), self._rules)
        pages = names.to_arrow().cast(pa.string()).dictionary_encode()
        page_of_url, origin = as_numpy(pages.indices), column("origin")
        referrer = hash_texts(pages.dictionary)[page_of_url][column("referrer")]
        referrer[origin < referrers.THIS_SITE] = 0
        return Lines(
            column("time"),
            column("hash"),
            verdict,
            rows,
            user,
            page_of_url[column("page")],
            pages.dictionary,
            referrer,
            origin,
        )

    def _in_utc(self, time: np.ndarray, has_offset: np.ndarray) -> np.ndarray:
        zone = self._rules.log_zone or self._rules.zone
        local = pl.Series(time[~has_offset]).cast(pl.Datetime("us"))

        def instants(clock: pl.Series) -> pl.Series:
            return clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

        # A time that the clocks skipped is read as if they had not been put forward yet.
        skipped = instants(local.dt.offset_by("1h"))
        time[~has_offset] = instants(local).fill_null(skipped).dt.epoch("us").fill_null(0)
        return time


@lru_cache(maxsize=64)
def _w3c_columns(header: str) -> np.ndarray:
    return np.array(formats.w3c_columns(header), np.int64)
