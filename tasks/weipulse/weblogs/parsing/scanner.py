"""Run the kernels over chunks of a log, then clean each distinct page and agent."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.weblogs.columns import as_numpy
from weipulse.weblogs.parsing import referrers, requests, splitting, times, visitors
from weipulse.weblogs.parsing.agents import agent_names, are_bots
from weipulse.weblogs.parsing.compiled import compile_header, compile_rules
from weipulse.weblogs.parsing.escapes import decode_texts
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.interning import Interner, hash_texts
from weipulse.weblogs.parsing.pages import are_ignored, page_names
from weipulse.weblogs.parsing.siphash import keyed_hashes
from weipulse.weblogs.rules import ReadingRules

# Kernels take this many lines at a time: few enough to stay in the processor's cache.
_BLOCK_ROWS = 6000
_FULL_LINES, _FULL_TEXT_BYTES = 2_000_000, 64 << 20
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
    # How many hits name a client in X-Forwarded-For.
    forwarded: int


class Scanner:
    """Feed it chunks of whole lines, then `finish` it."""

    def __init__(self, rules: ReadingRules, key: bytes) -> None:
        self._rules = rules
        self._known = compile_rules(rules)
        self._key = key
        seed = int.from_bytes(key[-7:], "little")
        self._urls, self._agents = Interner(seed), Interner(seed)
        self._spans = np.empty((_BLOCK_ROWS, len(Field), 2), np.int64)
        self._columns: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._forwarded = 0
        self.lines = 0

    @property
    def is_full(self) -> bool:
        return self.lines > _FULL_LINES or self._urls.bytes + self._agents.bytes > _FULL_TEXT_BYTES

    def feed(self, chunk: memoryview | np.ndarray, header: str = "") -> np.ndarray:
        """Gives each line's verdict so far. `header` is the W3C `#Fields:` line in force."""
        header = header or self._known.header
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
        """Each kernel takes the lines that those before it could not."""
        if header:
            splitting.split_columns(compile_header(header), self._spans, verdicts)
        if self._known.custom:
            splitting.split_by_layouts(self._known.custom.slots, self._spans, verdicts)
        splitting.split_json(self._known.json_keys, self._spans, verdicts)
        splitting.split_by_layouts(self._known.presets.slots, self._spans, verdicts)

    def _read(self, verdicts: np.ndarray, header: str, size: int) -> None:
        known, spans, count = self._known, self._spans, len(verdicts)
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
        high, low, forwarded = visitors.identify(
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
            "client": keyed_hashes(self._key, high, low),
            "is_anonymous": (high != visitors.LOGIN) & (high != visitors.COOKIE),
            "origin": origin,
            "page": self._urls.add(spans, rows, Field.TARGET, size),
            "referrer": self._urls.add(spans, rows, Field.REFERRER, size),
            "agent": self._agents.add(spans, rows, Field.AGENT, size),
        }
        for name, values in columns.items():
            self._columns[name].append(values)
        self._forwarded += forwarded
        self.lines += count

    def finish(self) -> Lines:
        verdict, rows, agent = map(self._column, ("verdict", "row", "agent"))
        urls = page_names(decode_texts(*self._urls.texts()), self._rules)
        pages = urls.to_arrow().cast(pa.string()).dictionary_encode()
        url, page_of_url = self._column("page"), as_numpy(pages.indices)
        if self._rules.ignore_pages:
            is_ignored = are_ignored(urls, self._rules.ignore_pages).to_numpy()
            verdict[rows[is_ignored.take(url)]] = Verdict.IGNORED_PAGE
        agents = agent_names(decode_texts(*self._agents.texts()))
        if self._rules.drop_bots:
            verdict[rows[are_bots(agents).to_numpy().take(agent)]] = Verdict.BOT_AGENT
        origin = self._column("origin")
        referrer = hash_texts(pages.dictionary).take(page_of_url).take(self._column("referrer"))
        referrer *= origin >= referrers.THIS_SITE
        return Lines(
            time=self._column("time"),
            hash=self._column("hash"),
            verdict=verdict,
            hit_rows=rows,
            user=self._users(hash_texts(agents.replace("-", "").to_arrow()).take(agent)),
            page=page_of_url.take(url),
            page_names=pages.dictionary,
            referrer=referrer,
            origin=origin,
            forwarded=self._forwarded,
        )

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate(self._columns.pop(name))

    def _users(self, browser: np.ndarray) -> np.ndarray:
        # A login or a cookie is one visitor on any browser.
        browser *= self._column("is_anonymous")
        return keyed_hashes(self._key, self._column("client"), browser)

    def _in_utc(self, time: np.ndarray, has_offset: np.ndarray) -> np.ndarray:
        zone = self._rules.log_zone or self._rules.zone
        local = pl.Series(time[~has_offset]).cast(pl.Datetime("us"))

        def instants(clock: pl.Series) -> pl.Series:
            return clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

        # A time that the clocks skipped is read as if they had not been put forward yet.
        skipped = instants(local.dt.offset_by("1h"))
        time[~has_offset] = instants(local).fill_null(skipped).dt.epoch("us").fill_null(0)
        return time
