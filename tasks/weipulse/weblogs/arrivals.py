"""The lines that one import brings, from the parse job's output to their publication."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from weipulse.engine import JobResult
from weipulse.store import Publication, Snapshot
from weipulse.store.files import open_file
from weipulse.store.parquet import write_parquet
from weipulse.weblogs.copies import CopyFinder, contested_times, mark_copies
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
        contested = [day for day in self._days if contested_times(self._days[day].spans)]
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
            lines = pl.concat([_comparable(stored, False), _comparable(self._unparsed, True)])
            copies = finder.copies(lines, overlaps)
            self._unparsed = mark_copies(self._unparsed, copies)

    def _contested_lines(self, day: str) -> pl.DataFrame:
        edges = contested_times(self._days[day].spans)

        def contested(path: str, fresh: bool) -> pl.DataFrame:
            lines = _comparable(_read([path], _COMPARED), fresh)
            times = lines["time"].dt.epoch("us").to_numpy()
            return lines.filter(np.searchsorted(edges, times, "right") % 2 == 1)

        stored = (self._snapshot.partition(t, site=self._site, day=day) for t in (HITS, DROPS))
        return pl.concat(
            [contested(path, False) for part in stored if part for path in part.files]
            + [contested(path, True) for paths in self._days[day].files.values() for path in paths]
        )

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


def _read(paths: Sequence[Any], columns: list[str] | None = None) -> pl.DataFrame:
    frames = []
    for path in paths:
        with open_file(path) as file:
            frames.append(pl.read_parquet(file.read(), columns=columns))
    return pl.concat(frames) if frames else pl.DataFrame()


def _comparable(lines: pl.DataFrame, fresh: bool) -> pl.DataFrame:
    return lines.select("time", "line", "source", copy=pl.col("verdict") == "copy", fresh=fresh)


def _count_verdicts(lines: pl.DataFrame) -> Counter[str]:
    return Counter(dict(lines["verdict"].value_counts().iter_rows()))
