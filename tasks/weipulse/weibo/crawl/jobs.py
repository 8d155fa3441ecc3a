"""A job is one group's crawl of some days. It lasts over as many runs as it needs."""

import sqlite3
import time
from dataclasses import dataclass
from datetime import date, timedelta

from weipulse.weibo.sources.records import Span
from weipulse.window import Window, parse_day

_ABANDONED_SECONDS = 60 * 24 * 3600


@dataclass(frozen=True)
class Days:
    """Both ends are included."""

    first: date
    last: date
    zone: str

    def each(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]

    @property
    def window(self) -> Window:
        return Window.between(self.first, self.last, self.zone)

    @property
    def span(self) -> Span:
        return Span(*(edge // 10**6 for edge in self.window.microseconds))


@dataclass(frozen=True)
class Job:
    id: int
    group: str
    days: Days
    started: float


class Jobs:
    """The unfinished jobs of one group and source."""

    def __init__(self, db: sqlite3.Connection, group: str, source: str, zone: str) -> None:
        self._db = db
        self._group = group
        self._key = (group, source)
        self._zone = zone

    def open(self, days: Days, *, afresh: bool = False) -> Job:
        """Resume the job for these days, or begin one."""
        job = self._find(days)
        # What was read while the last day was still running cannot make that day complete.
        if job and not afresh and not job.started < days.span.end <= time.time():
            return job
        is_owed = days in self.owed()
        if job:
            self.close(job)
        with self._db:
            row = self._db.execute(
                "INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (*self._key, str(days.first), str(days.last), started := time.time(), is_owed),
            )
        return Job(row.lastrowid or 0, self._group, days, started)

    def close(self, job: Job) -> None:
        self._delete("id = ?", job.id)

    def owed(self) -> list[Days]:
        rows = self._db.execute(
            "SELECT first_day, last_day FROM jobs WHERE name = ? AND source = ? AND owed "
            "ORDER BY first_day",
            self._key,
        )
        return [Days(parse_day(first), parse_day(last), self._zone) for first, last in rows]

    def owe(self, days: Days) -> None:
        """Have the next run read these days first. Days that pile up unread become one job."""
        before = next((d for d in self.owed() if d.last + timedelta(days=1) == days.first), None)
        earlier = before and self._find(before)
        if earlier and self._is_untouched(earlier) and not self._find(days):
            self.close(earlier)
            days = Days(earlier.days.first, days.last, self._zone)
        self._set_owed(self.open(days), True)

    def release(self, days: Days) -> None:
        """Keep the position, but resume it only if these same days are asked for."""
        if job := self._find(days):
            self._set_owed(job, False)

    def drop_abandoned(self) -> None:
        self._delete("started < ? AND NOT owed", time.time() - _ABANDONED_SECONDS)

    def take_tally(self) -> int:
        with self._db:
            rows = self._db.execute(
                "DELETE FROM tallies WHERE name = ? RETURNING requests", (self._group,)
            ).fetchall()
        return rows[0][0] if rows else 0

    def keep_tally(self, requests: int) -> None:
        with self._db:
            self._db.execute("REPLACE INTO tallies VALUES (?, ?)", (self._group, requests))

    def _find(self, days: Days) -> Job | None:
        row = self._db.execute(
            "SELECT id, started FROM jobs WHERE (name, source, first_day, last_day) = (?, ?, ?, ?)",
            (*self._key, str(days.first), str(days.last)),
        ).fetchone()
        return row and Job(row[0], self._group, days, row[1])

    def _is_untouched(self, job: Job) -> bool:
        return not self._db.execute("SELECT 1 FROM listings WHERE job = ?", (job.id,)).fetchone()

    def _set_owed(self, job: Job, owed: bool) -> None:
        with self._db:
            self._db.execute("UPDATE jobs SET owed = ? WHERE id = ?", (owed, job.id))

    def _delete(self, condition: str, value: float) -> None:
        chosen = f"SELECT id FROM jobs WHERE {condition}"
        with self._db:
            for table in ("listings", "visits"):
                self._db.execute(f"DELETE FROM {table} WHERE job IN ({chosen})", (value,))
            self._db.execute(f"DELETE FROM jobs WHERE {condition}", (value,))
