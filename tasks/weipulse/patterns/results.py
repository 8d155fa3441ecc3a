"""Read published patterns. Nothing here runs a job."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

import polars as pl

from weipulse.patterns import recommendations, tables
from weipulse.store import Partition, Snapshot, Table
from weipulse.store.snapshot import files_mark
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.window import Window


@dataclass(frozen=True)
class Patterns:
    """One published result."""

    snapshot: Snapshot
    partition: Partition

    @property
    def day(self) -> date:
        return self.partition.day

    @property
    def published(self) -> datetime:
        return self.partition.published

    @property
    def facts(self) -> dict[str, Any]:
        return self.partition.note["facts"]

    @property
    def notes(self) -> list[str]:
        """What a reader should know, as sentences."""
        return self.partition.note["notes"]

    @property
    def window(self) -> Window:
        return Window.from_json(self.partition.note["window"])

    @property
    def is_by_dag(self) -> bool:
        return self.partition.keys["origin"] == tables.BY_DAG

    @property
    def recipe(self) -> str:
        """Stands for the settings that it was mined with."""
        return self.partition.note["recipe"]

    @property
    def is_stale(self) -> bool:
        """Whether the window's sessions have changed since they were mined."""
        files = self.snapshot.files(TRANSACTIONS, self.window, site=self.partition.keys["site"])
        return files_mark(files) != self.partition.note["sessions"]

    def covers(self, window: Window) -> bool:
        first = self.window.first_day or date.min
        return first <= (window.first_day or first) and self.day >= (window.last_day or self.day)

    def itemsets(self) -> pl.DataFrame:
        return self._read(tables.ITEMSETS)

    def rules(self) -> pl.DataFrame:
        """Highest leverage first, without redundant rules."""
        return self._read(tables.RULES)

    def links(self) -> pl.DataFrame:
        return self._read(tables.LINKS)

    def sections(self) -> pl.DataFrame:
        return self._read(tables.SECTIONS)

    @cached_property
    def recommendation_table(self) -> pl.DataFrame:
        return self._read(tables.RECOMMENDATIONS)

    def recommend(self, pages: Sequence[str], top: int = 5) -> pl.DataFrame:
        return recommendations.recommend(self.recommendation_table, pages, top)

    def _read(self, table: Table) -> pl.DataFrame:
        return self.snapshot.read(table, None, None, **self.partition.keys)


def every(snapshot: Snapshot, site: str, window: Window | None = None) -> list[Patterns]:
    """The results whose last day is in the window, oldest first."""
    return [
        Patterns(snapshot, part) for part in snapshot.partitions(tables.RULES, window, site=site)
    ]


def latest(snapshot: Snapshot, site: str, window: Window | None = None) -> Patterns | None:
    """The newest result up to the window's end.

    Of one day's two, a fresh one wins, then one that covers the window, then the DAG's.
    """
    until = Window(None, window.end, window.zone) if window else None
    # A command that asked about days without sessions says nothing about the site.
    telling = [p for p in every(snapshot, site, until) if p.is_by_dag or p.facts["transactions"]]
    newest = max((found.day for found in telling), default=None)
    return max(
        (found for found in telling if found.day == newest),
        key=lambda found: (not found.is_stale, found.covers(window or Window()), found.is_by_dag),
        default=None,
    )
