"""Run the kernels over chunks of a log, then clean each distinct page and agent."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import as_numpy
from weipulse.weblogs.columns import take
from weipulse.weblogs.parsing import splitting
from weipulse.weblogs.parsing.agents import agent_names, are_bots
from weipulse.weblogs.parsing.blocks import Columns, read_block
from weipulse.weblogs.parsing.combined import split_combined
from weipulse.weblogs.parsing.compiled import compile_header, compile_rules
from weipulse.weblogs.parsing.escapes import decode_texts
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.interning import Interner, enlarged, hash_texts
from weipulse.weblogs.parsing.pages import are_ignored, page_names
from weipulse.weblogs.parsing.referrers import THIS_SITE
from weipulse.weblogs.parsing.siphash import initial_state, keyed_hashes
from weipulse.weblogs.rules import ReadingRules

# Kernels take this many lines at a time: few enough to stay in the processor's cache.
_BLOCK_ROWS = 6000
FULL_LINES, _FULL_TEXT_BYTES = 2_000_000, 64 << 20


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
    """Feed it chunks of whole lines until it `is_full`, then `finish` it."""

    def __init__(self, rules: ReadingRules, key: bytes, expected_lines: int = 0) -> None:
        self._rules = rules
        self._known = compile_rules(rules)
        self._key = key
        self._key_state = initial_state(key)
        seed = int.from_bytes(key[-7:], "little")
        self._urls, self._agents = Interner(seed), Interner(seed)
        self._spans = np.empty((_BLOCK_ROWS, len(Field), 2), np.int64)
        self._columns = Columns.with_room(expected_lines)
        self._hits = self._forwarded = self.lines = 0

    @property
    def is_full(self) -> bool:
        return self.lines > FULL_LINES or self._urls.bytes + self._agents.bytes > _FULL_TEXT_BYTES

    def feed(self, chunk: memoryview | np.ndarray, header: str = "") -> np.ndarray:
        """Gives each line's verdict so far. `header` is the W3C `#Fields:` line in force."""
        header, first = header or self._known.header, self.lines
        start = np.frombuffer(chunk, np.uint8).ctypes.data
        end = start + len(chunk)
        verdicts = np.empty(_BLOCK_ROWS, np.int8)
        while start < end:
            count, after = splitting.find_lines(start, end, self._spans, verdicts)
            self._split(verdicts[:count], header)
            self._read(verdicts[:count], header, after - start)
            start = after
        return self._columns.verdict[first : self.lines]

    def logged_fields(self, row: int) -> tuple[set[Field], bool]:
        """Of a line in the last small chunk: its fields, and whether one runs to its very end."""
        spans = self._spans[row]
        fields = {field for field in Field if field > Field.LINE and spans[field, 1]}
        return fields, any(spans[field, 1] == spans[Field.LINE, 1] for field in fields)

    def _split(self, verdicts: np.ndarray, header: str) -> None:
        """Each kernel takes the lines that those before it could not.

        The order is fixed, so what a line means never depends on its neighbours.
        """
        known = self._known
        kernels: list[Callable[..., None]] = []
        if header:
            kernels.append(partial(splitting.split_columns, compile_header(header)))
        if known.custom:
            kernels.append(partial(splitting.split_by_layouts, known.custom.slots))
        kernels += [
            split_combined,
            partial(splitting.split_json, known.json_keys),
            partial(splitting.split_by_layouts, known.presets.slots),
        ]
        for split in kernels:
            if Verdict.UNKNOWN_FORMAT in verdicts.tobytes():
                split(self._spans, verdicts)

    def _read(self, verdicts: np.ndarray, header: str, size: int) -> None:
        lines, spans = slice(self.lines, self.lines + len(verdicts)), self._spans
        if lines.stop > len(self._columns.time):
            self._columns = Columns(*(enlarged(each, 2 * lines.stop) for each in self._columns))
        columns = self._columns
        rows, forwarded = read_block(
            self._known.tables, self._key_state, spans, verdicts, columns, self.lines, self._hits
        )
        if header and "time-local" not in header:
            columns.has_offset[lines] = True  # W3C times are in UTC.
        hits = slice(self._hits, self._hits + len(rows))
        self._urls.add(spans, rows, Field.TARGET, size, columns.page[hits])
        self._urls.add(spans, rows, Field.REFERRER, size, columns.referrer[hits])
        self._agents.add(spans, rows, Field.AGENT, size, columns.agent[hits])
        self.lines, self._hits, self._forwarded = lines.stop, hits.stop, self._forwarded + forwarded

    def finish(self) -> Lines:
        lines, hits = (Columns(*(c[:n] for c in self._columns)) for n in (self.lines, self._hits))
        urls = page_names(decode_texts(*self._urls.texts()), self._rules)
        pages = urls.to_arrow().cast(pa.string()).dictionary_encode()
        page_of_url = as_numpy(pages.indices)
        if self._rules.ignore_pages or self._rules.ignore_feeds:
            is_ignored = are_ignored(urls, self._rules).to_numpy()
            lines.verdict[hits.row[take(is_ignored, hits.page)]] = Verdict.IGNORED_PAGE
        agents = agent_names(decode_texts(*self._agents.texts()))
        if self._rules.drop_bots:
            lines.verdict[hits.row[take(are_bots(agents).to_numpy(), hits.agent)]] = (
                Verdict.BOT_AGENT
            )
        referrer = take(hash_texts(pages.dictionary)[page_of_url], hits.referrer)
        referrer *= hits.origin >= THIS_SITE
        # A login or a cookie is one visitor on any browser.
        browser = take(hash_texts(agents.replace("-", "").to_arrow()), hits.agent)
        browser *= hits.is_anonymous
        return Lines(
            time=lines.time
            if lines.has_offset.all()
            else self._in_utc(lines.time, lines.has_offset),
            hash=lines.hash,
            verdict=lines.verdict,
            hit_rows=hits.row,
            user=keyed_hashes(self._key, hits.client, browser),
            page=take(page_of_url, hits.page),
            page_names=pages.dictionary,
            referrer=referrer,
            origin=hits.origin,
            forwarded=self._forwarded,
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
