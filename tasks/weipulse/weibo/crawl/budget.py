"""The pause between requests, and the budgets for the account and the IP address."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from weipulse.settings.weibo import MOST_REQUESTS_AN_HOUR, WeiboSettings
from weipulse.weibo.sources.source import Allowance

# The Open API's documented limits for a test app. The three sites publish none.
_ACCOUNT_BUDGET = 150
_PAUSE_SECONDS = 6.0
# After a wait there is room for this many requests, so that waking up is worth it.
_WORTH_WAKING = 10
_KEPT_SECONDS = 2 * 24 * 3600


class RequestCapError(Exception):
    """The run has made as many requests as it may."""


class Budget:
    """Counts over a sliding period, from a ledger that outlives the process.

    `before_wait` is told when a long wait will end, and may raise to leave instead of waiting.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        settings: WeiboSettings,
        account: str,
        before_wait: Callable[[float], None],
        max_requests: int | None = None,
    ) -> None:
        self._db = db
        self._settings = settings
        self._account = account
        self._before_wait = before_wait
        self._max_requests = max_requests
        self._site = "stand-in" if settings.base_url else "weibo"
        is_real = not settings.base_url
        unset_pause = _PAUSE_SECONDS if is_real else 0
        self.pause = unset_pause if settings.pause_seconds is None else settings.pause_seconds
        self._account_budget = settings.account_budget or (_ACCOUNT_BUDGET if is_real else None)
        self._ip_budget = settings.ip_budget or (MOST_REQUESTS_AN_HOUR if is_real else None)
        self._allowed_until = (0, 0.0)
        self.spent = 0
        with db:
            db.execute("DELETE FROM requests WHERE at < ?", (time.time() - _KEPT_SECONDS,))

    def obey(self, allowance: Allowance) -> None:
        """The site's own figures replace our defaults, and lower what the user has set."""

        def lower(chosen: int | None, stated: int | None, current: int | None) -> int | None:
            return min(chosen or stated, stated) if stated else current

        settings = self._settings
        self._account_budget = lower(
            settings.account_budget, allowance.account_budget, self._account_budget
        )
        self._ip_budget = lower(settings.ip_budget, allowance.ip_budget, self._ip_budget)
        self._allowed_until = (
            self.spent + allowance.remaining,
            time.time() + allowance.reset_seconds,
        )

    def make_room(self, requests: int) -> None:
        if self._max_requests and self.spent + requests > self._max_requests:
            raise RequestCapError
        ready = self._room_at(requests)
        if ready - time.time() > 5 * self.pause:
            ready = self._room_at(max(requests, _WORTH_WAKING))
            self._before_wait(ready)
        _sleep_until(ready)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.make_room(1)
        if self.pause:
            _sleep_until(min(self._nth_latest(1), time.time()) + self.pause)
        # Entered first, and as late as it could arrive, so that a kill cannot hide it.
        with self._db:
            entry = self._db.execute(
                "INSERT INTO requests VALUES (NULL, ?, ?, ?)",
                (self._site, self._account, time.time() + self._settings.timeout_seconds),
            ).lastrowid
        self.spent += 1
        try:
            yield
        finally:
            with self._db:
                self._db.execute("UPDATE requests SET at = ? WHERE id = ?", (time.time(), entry))

    def _room_at(self, requests: int) -> float:
        most_spent, reset = self._allowed_until
        moments = [reset if self.spent + requests > most_spent else 0]
        for budget, account in ((self._account_budget, self._account), (self._ip_budget, None)):
            if budget:
                blocking = self._nth_latest(max(budget - requests + 1, 1), account)
                moments.append(blocking + self._settings.budget_seconds)
        return max(moments)

    def _nth_latest(self, nth: int, account: str | None = None) -> float:
        row = self._db.execute(
            "SELECT at FROM requests WHERE site = ? AND account = coalesce(?, account) "
            "ORDER BY at DESC LIMIT 1 OFFSET ?",
            (self._site, account, nth - 1),
        ).fetchone()
        return row[0] if row else 0


def _sleep_until(moment: float) -> None:
    if (seconds := moment - time.time()) > 0:
        time.sleep(seconds)
