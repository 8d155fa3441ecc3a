"""Find lines that another log has already given, and keep lines that were really repeated.

Equal lines within one log are separate requests. Equal lines in two logs are one request only if
the logs overlap, which a few equal lines where one log ends and the next begins do not show.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from weipulse.weblogs.parse_job import EDGE_LINES
from weipulse.weblogs.sources import Source

# A page that is loaded twice repeats its files' lines. Servers log them slightly out of order, so a
# cut can part the twins of this many different times, and of this many lines in the same order.
_BURST_INSTANTS = 3
_REPEATED_LINES = 7


@dataclass
class _Evidence:
    lines: int = 0
    distinct: int = 0
    instants: int = 0
    # Between the first and the last shared line: shared lines, and the sparser log's lines.
    shared_inside: int = 0
    logged_inside: int = 0

    def shows_overlap(self, one: Source, other: Source) -> bool:
        if self.instants > _BURST_INSTANTS or self.distinct > EDGE_LINES:
            # Two servers can both log a monitor's requests, but little else of theirs is shared.
            return 2 * self.shared_inside >= self.logged_inside
        is_more_than_a_repeat = self.instants > 1 or self.distinct > _REPEATED_LINES
        return is_more_than_a_repeat and max(_seam(one, other), _seam(other, one)) >= self.distinct


def _seam(earlier: Source, later: Source) -> int:
    """How many different lines end one log and, in the same order, begin the other."""
    beginnings = (later.first_lines[:length] for length in range(1, EDGE_LINES + 1))
    matching = (lines for lines in beginnings if earlier.last_lines[-len(lines) :] == lines)
    return max((len(set(lines)) for lines in matching), default=0)


class CopyFinder:
    """`fresh` lists the sources with new lines; of two that overlap, the first keeps its lines.

    Frames of lines have `time`, `line`, `source`, and whether each is `fresh` or a known `copy`.
    """

    def __init__(self, sources: Mapping[int, Source], fresh: list[int]) -> None:
        self._sources = sources
        self._fresh = fresh
        self._ranks = {source: rank for rank, source in enumerate(fresh)}
        self._evidence: defaultdict[tuple[int, int], _Evidence] = defaultdict(_Evidence)
        self._matched: Counter[int] = Counter()

    def weigh(self, lines: pl.DataFrame) -> bool:
        """Look at one day. Gives whether any of its fresh lines is in another source too."""
        shared = _shared(lines)
        found = False
        for source, pairs in self._pairs(shared):
            found |= not pairs.is_empty()
            matched = pairs.group_by("line").agg(
                pl.min_horizontal(pl.first("fresh"), pl.sum("seen"))
            )
            self._matched[source] += int(matched["fresh"].sum())
            for (other,), pair in pairs.partition_by("other", as_dict=True).items():
                time, count = pair["time"], np.minimum(pair["total"], pair["seen"])
                inside = pl.col("time").is_between(time.min(), time.max(), closed="none")
                evidence = self._evidence[source, other]
                evidence.lines += int(count.sum())
                evidence.distinct += pair.height
                evidence.instants += time.n_unique()
                evidence.shared_inside += int(
                    pl.Series(count).filter(pair.select(inside).to_series()).sum()
                )
                evidence.logged_inside += min(
                    lines.lazy().filter(inside, source=each).select(pl.len()).collect().item()
                    for each in (source, other)
                )
        return found

    def decide(self) -> dict[int, set[int]]:
        """Once every day is weighed: the sources that each fresh source overlaps."""
        overlaps = {source: set(self._sources[source].overlaps) for source in self._fresh}
        for (number, other_number), evidence in self._evidence.items():
            source, other = self._sources[number], self._sources[other_number]
            if is_shown := evidence.shows_overlap(source, other):
                source.overlaps = sorted({*source.overlaps, other_number})
                other.overlaps = sorted({*other.overlaps, number})
            lies_within = evidence.lines >= min(source.parsed, other.parsed)
            brings_nothing = source.copies + self._matched[number] >= source.parsed
            if is_shown or lies_within or brings_nothing:
                overlaps[number].add(other_number)
        return overlaps

    def copies(self, lines: pl.DataFrame, overlaps: Mapping[int, set[int]]) -> pl.DataFrame:
        """For each line and source, how many of its fresh occurrences are copies."""
        shared = _shared(lines).with_columns(copies=pl.lit(0, pl.Int64))
        for source in self._fresh_among(shared):
            is_mine = pl.col("source") == source
            others = pl.col("source").is_in(list(overlaps[source]))
            counted = pl.col("stored") + self._earlier(source) * (
                pl.col("fresh") - pl.col("copies")
            )
            pool = (
                shared.filter(others | is_mine)
                .group_by("line")
                .agg(pool=pl.max_horizontal(counted.sum(), (self._seen(source) * others).max()))
            )
            added = (pl.col("total") - pl.col("pool")).clip(0, pl.col("fresh"))
            shared = (
                shared.join(pool, on="line", how="left")
                .with_columns(
                    copies=pl.when(is_mine).then(pl.col("fresh") - added).otherwise("copies")
                )
                .drop("pool")
            )
        return shared.filter(pl.col("copies") > 0).select("line", "source", "copies")

    def _pairs(self, shared: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
        for source in self._fresh_among(shared):
            is_mine = pl.col("source") == source
            others = shared.filter(~is_mine).select("line", other="source", seen=self._seen(source))
            yield source, shared.filter(is_mine).join(others.filter(pl.col("seen") > 0), on="line")

    def _fresh_among(self, shared: pl.DataFrame) -> list[int]:
        return sorted(
            self._ranks.keys() & set(shared["source"].unique()), key=self._ranks.__getitem__
        )

    def _earlier(self, source: int) -> pl.Expr:
        return pl.col("source").is_in(self._fresh[: self._ranks[source]])

    def _seen(self, source: int) -> pl.Expr:
        """How often a line was in a log when this source's turn came."""
        return pl.col("total") - pl.col("fresh") * ~self._earlier(source)


def _shared(lines: pl.DataFrame) -> pl.DataFrame:
    """Counts of each line that several sources hold. `stored` leaves out known copies."""
    hashes = np.sort(lines["line"].to_numpy())
    repeated = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]])
    return (
        lines.filter(pl.col("line").is_in(repeated.implode()))
        .with_columns(stored=~pl.col("fresh") & ~pl.col("copy"))
        .group_by("line", "source")
        .agg(pl.first("time"), pl.sum("fresh"), pl.sum("stored"), total=pl.len())
        .cast({"fresh": pl.Int64, "stored": pl.Int64, "total": pl.Int64})
        .filter(pl.col("line").is_duplicated())
    )


def mark_copies(lines: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    occurrence = pl.int_range(pl.len()).over("line", "source")
    verdict = pl.when(occurrence < pl.col("copies")).then(pl.lit("copy")).otherwise("verdict")
    joined = lines.join(copies, on=["line", "source"], how="left", maintain_order="left")
    return joined.with_columns(verdict=verdict).drop("copies")


def contested_times(spans: Mapping[int, tuple[int, int]]) -> list[int]:
    """In turn, where two sources begin and cease to cover the time; equal lines have one time."""
    edges: list[int] = []
    reached = -1
    for start, end in sorted(spans.values()):
        if start <= reached and edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], min(end, reached) + 1)
        elif start <= reached:
            edges += [start, min(end, reached) + 1]
        reached = max(reached, end)
    return edges
