"""The lines that one import brings, from the parse job's output to their publication."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from weipulse.engine import JobResult
from weipulse.store import Publication, Snapshot
from weipulse.store.files import open_file
from weipulse.store.parquet import write_parquet
from weipulse.weblogs.copies import CopyFinder, contested_span, mark_copies
from weipulse.weblogs.parse_job import Stretch
from weipulse.weblogs.sources import Sources
from weipulse.weblogs.tables import DROPS, HITS, UNPARSED

_COMPARED = ["time", "line", "source", "verdict"]
# In place of a source's number: all that is stored.
_STORED = 0


@dataclass
class _Day:
    # The day's note so far, and its files in the scratch folder.
    stored: dict[str, Any]
    files: dict[str, list[str]]
    verdicts: Counter[str] = field(default_factory=Counter)
    # The first and last time of what is stored, and of each fresh source.
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)

    def cover(self, source: int, first: int, last: int) -> None:
        earliest, latest = self.spans.get(source, (first, last))
        self.spans[source] = min(first, earliest), max(last, latest)


class Arrivals:
    """Making one brings the sources' counts up to date."""

    def __init__(self, result: JobResult, sources: Sources, snapshot: Snapshot, site: str) -> None:
        self._result = result
        self._sources = sources.by_number
        self._snapshot = snapshot
        self._site = site
        self._days: dict[str, _Day] = {}
        self._parsed: Counter[int] = Counter()
        for tally in self._json_rows("tallies"):
            self._add_tally(*tally)
        self._unparsed = self._add_stretches()

    @property
    def verdicts(self) -> Counter[str]:
        """Of every request that was read."""
        return sum((day.verdicts for day in self._days.values()), Counter())

    @property
    def unparsed_verdicts(self) -> Counter[str]:
        return _count_verdicts(self._unparsed)

    def _json_rows(self, output: str) -> list[Any]:
        return [json.loads(text) for (text,) in _read(self._result.parts(output)).iter_rows()]

    def _add_tally(
        self, day: str, source: int, verdicts: dict[str, int], first: int, last: int
    ) -> None:
        if day not in self._days:
            stored = self._snapshot.partition(DROPS, site=self._site, day=day)
            files = {
                HITS.name: list(self._result.parts(f"hits/{day}")),
                DROPS.name: list(self._result.parts(f"drops/{day}")),
            }
            self._days[day] = _Day(stored.note if stored else {}, files)
            if stored:
                self._days[day].cover(_STORED, *stored.note["span"])
        count = sum(verdicts.values())
        self._days[day].verdicts.update(verdicts)
        self._days[day].cover(source, first, last)
        self._parsed[source] += count
        self._sources[source].parsed += count
        self._sources[source].last_day = max(self._sources[source].last_day, day)

    def _add_stretches(self) -> pl.DataFrame:
        """Gives the unparsed lines, whose numbers only the stretches before them can tell."""
        first_numbers = []
        stretches = [Stretch(**fields) for fields in self._json_rows("stretches")]
        for stretch in sorted(stretches, key=lambda stretch: stretch.start):
            source = self._sources[stretch.source]
            source.fault = stretch.fault
            if stretch.lines:
                first_numbers.append((source.source, stretch.start, source.lines + 1))
                source.extend(stretch)
        unparsed = _read(self._result.parts("unparsed"))
        if unparsed.is_empty():
            return pl.DataFrame(schema=dict(UNPARSED.schema))
        for number, count in unparsed["source"].value_counts().iter_rows():
            self._sources[number].unparsed += count
        schema = {"source": pl.Int32, "start": pl.Int64, "first": pl.Int64}
        return (
            unparsed.join(pl.DataFrame(first_numbers, schema, orient="row"), on=["source", "start"])
            .select(*_COMPARED, number=pl.col("first") + pl.col("index"))
            .with_columns(time=pl.lit(None, UNPARSED.schema["time"]))
            .sort("source", "number")
        )

    def mark_copies(self, scratch: str) -> None:
        by_size = sorted(self._parsed, key=lambda source: (-self._sources[source].parsed, source))
        only_unparsed = sorted(set(self._unparsed["source"].unique()) - set(by_size))
        finder = CopyFinder(self._sources, by_size + only_unparsed)
        contested = [day for day in self._days if contested_span(self._days[day].spans)]
        sharing = [day for day in contested if finder.weigh(self._contested_lines(day))]
        overlaps = finder.decide()
        if not any(overlaps.values()):
            return
        for day in sharing:
            copies = finder.copies(self._contested_lines(day), overlaps)
            if not copies.is_empty():
                self._rewrite(self._days[day], copies, f"{scratch}/marked/{day}")
        if not self._unparsed.is_empty():
            stored = self._snapshot.read(UNPARSED, columns=_COMPARED, site=self._site)
            copies = finder.copies(_compared(stored, self._unparsed), overlaps)
            self._unparsed = mark_copies(self._unparsed, copies)

    def _contested_lines(self, day: str) -> pl.DataFrame:
        def within_span(paths: list[str]) -> pl.DataFrame:
            lines = _read(paths, _COMPARED, pl.col("time").dt.epoch("us").is_between(*span))
            return lines if paths else pl.DataFrame(schema=dict(DROPS.schema))

        span = contested_span(self._days[day].spans) or (0, 0)
        found = (self._snapshot.partition(t, site=self._site, day=day) for t in (HITS, DROPS))
        stored = [path for partition in found if partition for path in partition.files]
        fresh = [path for paths in self._days[day].files.values() for path in paths]
        return _compared(within_span(stored), within_span(fresh))

    def _rewrite(self, day: _Day, copies: pl.DataFrame, folder: str) -> None:
        day.verdicts.clear()
        for table, paths in day.files.items():
            if paths:
                lines = mark_copies(_read(paths), copies)
                day.verdicts += _count_verdicts(lines)
                paths[:] = [f"{folder}/{table}.parquet"]
                write_parquet(paths[0], lines.to_arrow())
        for source, count in copies.group_by("source").agg(pl.sum("copies")).iter_rows():
            self._sources[source].copies += count

    def publish(self, publication: Publication, serial: int, meaning: str, today: date) -> None:
        """`serial` numbers the import, and `meaning` names the rules that it was read under."""
        for name, day in self._days.items():
            keys = {"site": self._site, "day": name}
            firsts, lasts = zip(*day.spans.values(), strict=True)
            note = {
                "verdicts": dict(Counter(day.stored.get("verdicts")) + day.verdicts),
                "span": [min(firsts), max(lasts)],
                "meanings": sorted({*day.stored.get("meanings", ()), meaning}),
                "import": serial if day.verdicts.keys() - {"copy"} else day.stored.get("import", 0),
            }
            publication.append(DROPS, keys, day.files[DROPS.name], note)
            publication.append(HITS, keys, day.files[HITS.name])
        by_day = defaultdict(list)
        for (source,), lines in self._unparsed.partition_by("source", as_dict=True).items():
            by_day[self._sources[source].last_day or str(today)].append(lines)
        for name, frames in by_day.items():
            self._publish_unparsed(publication, name, pl.concat(frames))

    def _publish_unparsed(self, publication: Publication, day: str, lines: pl.DataFrame) -> None:
        stored = self._snapshot.partition(UNPARSED, site=self._site, day=day)
        verdicts = Counter(stored.note["verdicts"] if stored else {}) + _count_verdicts(lines)
        publication.append(
            UNPARSED, {"site": self._site, "day": day}, lines, {"verdicts": verdicts}
        )


def _read(paths: Any, columns: list[str] | None = None, where: Any = True) -> pl.DataFrame:
    frames = []
    for path in paths:
        with open_file(path) as file:
            frames.append(pl.read_parquet(file.read(), columns=columns).filter(where))
    return pl.concat(frames) if frames else pl.DataFrame()


def _compared(stored: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([stored.select(*_COMPARED, fresh=False), fresh.select(*_COMPARED, fresh=True)])


def _count_verdicts(lines: pl.DataFrame) -> Counter[str]:
    return Counter(dict(lines["verdict"].value_counts().iter_rows()))
