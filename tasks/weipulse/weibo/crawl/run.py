"""One run of a group's crawl: its jobs in turn, and what is published however it ends."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import date

import polars as pl
from pydantic import SecretStr

from weipulse.progress import track
from weipulse.settings.weibo import Group
from weipulse.store.weibo_tables import COVERAGE, MEMBERS, USERS
from weipulse.weibo.crawl.budget import Budget, RequestCapError
from weipulse.weibo.crawl.fetcher import Fetcher, OutageError
from weipulse.weibo.crawl.jobs import Days, Job, Jobs
from weipulse.weibo.crawl.members import Roster, find_members
from weipulse.weibo.crawl.publishing import publish_group_gaps, publish_staged, unread_coverage
from weipulse.weibo.crawl.reader import DAY, Reader
from weipulse.weibo.crawl.state import State
from weipulse.weibo.crawl.visits import COMPLETE, visit
from weipulse.weibo.sources import Source
from weipulse.weibo.sources.client import Client
from weipulse.weibo.sources.failures import StopError
from weipulse.weibo.sources.records import Gap
from weipulse.weibo.storing import forgotten_uids
from weipulse.workspace import Workspace

log = logging.getLogger(__name__)

_NOT_READ_YET = Gap("capped", "the crawl has not reached them yet")
_REQUEST_CAP = Gap("capped", "the limit of requests was reached")
# Publishing this often bounds the memory that it takes.
_MOST_STAGED_ROWS = 200_000
_LONG_WAIT_SECONDS = 60


class WaitError(Exception):
    """The budget is spent, and the caller would rather come back than sleep."""

    def __init__(self, resume_at: float) -> None:
        self.resume_at = resume_at


class Run:
    """`again` reads complete days too. A `trial` takes no one out of the stored group."""

    def __init__(
        self,
        ws: Workspace,
        db: sqlite3.Connection,
        name: str,
        group: Group,
        source: type[Source],
        *,
        wait: bool,
        again: bool,
        trial: bool,
    ) -> None:
        self._ws, self._name, self._group, self._source = ws, name, group, source
        self._wait, self._again, self._trial = wait, again, trial
        self._settings = ws.settings.weibo
        self._state = State(db)
        self._jobs = Jobs(db, name, source.host(), ws.store.zone)
        self._budget = Budget(
            db, self._settings, source.account, self._before_wait, group.max_requests
        )
        self._forgotten = set(forgotten_uids(ws.store.snapshot()))
        self._roster = Roster(group.max_users, self._forgotten)
        self._job: Job | None = None
        self._queue: list[Days] = []
        self.added = 0
        self.is_cut_short = False

    @property
    def requests(self) -> int:
        return self._budget.spent

    def crawl(self, days: Days, secret: SecretStr) -> None:
        """Days that a stop left unread come first. A trial leaves them for a full run."""
        client = Client(
            self._settings.base_url or self._source.origin,
            self._source.headers(secret),
            self._budget.turn,
            self._settings.timeout_seconds,
            backoff=self._budget.pause,
        )
        self._tidy_up()
        self._budget.spent = self._jobs.take_tally()
        owed = [] if self._trial else self._jobs.owed()
        self._queue = [*(earlier for earlier in owed if earlier != days), days]
        fetcher = Fetcher(self._source(client), self._budget, dogged=bool(owed))
        with closing(client):
            try:
                while self._queue:
                    again = self._again and self._queue == [days]
                    has_failures = self._finish(self._queue[0], fetcher, again)
                    # Pages that failed on the way to an outage get one more turn.
                    if has_failures and self._queue[0] in owed:
                        owed.remove(self._queue[0])
                    else:
                        del self._queue[0]
            except (StopError, OutageError) as stop:
                self._publish(Gap("blocked", stop.reason))
                if not self._trial:
                    self._jobs.owe(days)
                raise
            except RequestCapError:
                self.is_cut_short = True
                self._publish(_REQUEST_CAP)
                if not self._trial:
                    self._jobs.release(self._queue[0])
            except WaitError:
                self._publish(_NOT_READ_YET)
                self._jobs.keep_tally(self.requests)
                raise
            except KeyboardInterrupt:
                self._publish(_NOT_READ_YET)
                raise

    def _finish(self, days: Days, fetcher: Fetcher, again: bool) -> bool:
        """Gives whether any page kept failing."""
        job = self._job = self._jobs.open(days, afresh=again)
        self._roster = Roster(self._group.max_users, self._forgotten)
        # What the state remembers is of no use to a store that never got it.
        reuses = not again and self._ws.store.snapshot().partition(USERS)
        fresh_since = job.started - (self._settings.refresh_days * DAY if reuses else 0)
        reader = Reader(fetcher, self._state, self._settings, job, fresh_since, self._forgotten)
        find_members(self._roster, self._group, reader, days.span, self._stored_members())
        log.info(
            "Group %s has %d members; reading %s.", self._name, len(self._roster.uids), days.window
        )
        self._visit_members(job, reader, again)
        self._publish(_NOT_READ_YET, [days])
        has_failures = self._state.has_failures(job.id)
        if not (self._trial and days in self._jobs.owed()):
            self._jobs.close(job)
        self._job = None
        return has_failures

    def _visit_members(self, job: Job, reader: Reader, again: bool) -> None:
        spans = {day: Days(day, day, job.days.zone).span for day in job.days.each()}
        complete = {} if again else self._complete_days(job.days)
        visited = self._state.visited(job.id)
        with track(f"Members of {self._name}", len(self._roster.uids)) as advance:
            for uid in self._roster.uids:
                done = set(complete.get(uid, ()))
                if uid not in visited and len(done) < len(spans):
                    missing = {day: span for day, span in spans.items() if day not in done}
                    self._state.save_visit(job.id, uid, visit(reader, uid, missing))
                    if self._state.staged_count() > _MOST_STAGED_ROWS:
                        self._publish(_NOT_READ_YET)
                advance(1)

    def _publish(self, unread: Gap, queue: Sequence[Days] = ()) -> None:
        """Members who have not been read for the queued days get `unread` as their coverage."""
        roster, job = self._roster, self._job
        has_failed = any(gap.status == "blocked" for gap in roster.gaps)
        is_whole = roster.is_final and not has_failed and not self._trial
        members = {*roster.uids, *(() if is_whole else self._stored_members())}
        visited = self._state.visited(job.id) if job else set()
        coverage = [
            unread_coverage(
                members - visited if job and job.days == days else members, days, unread
            )
            for days in queue or self._queue
        ]
        if job and roster.is_final:
            publish_group_gaps(self._ws, self._name, job.days, roster.gaps)
        self.added += publish_staged(
            self._ws, self._state, {self._name: members}, pl.concat(coverage)
        )

    def _before_wait(self, resume_at: float) -> None:
        if not self._wait:
            raise WaitError(resume_at)
        if resume_at - time.time() > _LONG_WAIT_SECONDS:
            self._publish(_NOT_READ_YET)
            minutes = (resume_at - time.time()) / 60
            log.warning("The request budget is spent for %.0f min. Ctrl-C loses nothing.", minutes)

    def _complete_days(self, days: Days) -> dict[int, list[date]]:
        coverage = self._ws.store.snapshot().read(COVERAGE, days.window, ["uid", "day", "status"])
        return dict(coverage.filter(status=COMPLETE).group_by("uid").agg("day").rows())

    def _stored_members(self) -> list[int]:
        return self._ws.store.snapshot().read(MEMBERS, group=self._name)["uid"].to_list()

    def _tidy_up(self) -> None:
        self._jobs.drop_abandoned()
        kept_days = max(self._settings.refresh_days, self._settings.lookback_days) + 60
        self._state.drop_older_than(time.time() - kept_days * DAY)
