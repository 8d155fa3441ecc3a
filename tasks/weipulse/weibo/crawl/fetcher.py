"""Fetch a page, and believe an empty or odd answer only once the login has been checked."""

from collections.abc import Callable

from weipulse.errors import WeipulseError
from weipulse.weibo.crawl.budget import Budget
from weipulse.weibo.sources import Source
from weipulse.weibo.sources.failures import FailedError, GarbledError, HiddenError
from weipulse.weibo.sources.objects import MISSHAPEN
from weipulse.weibo.sources.records import Page

_FAILURES_IN_A_ROW = 10


class OutageError(WeipulseError):
    """Not one page but the whole site is failing."""

    reason = "the site was not answering"


class Fetcher:
    """A `dogged` one does not take a run of failing pages for an outage, so none can stall it."""

    def __init__(self, source: Source, budget: Budget, dogged: bool) -> None:
        self._dogged = dogged
        self.source = source
        self._budget = budget
        self._has_checked = False
        self._failures = 0

    def fetch(self, request: Callable[[], Page]) -> Page:
        """HiddenError and FailedError concern this page alone. Other errors end the run."""
        if not self._has_checked:
            # A guest is served the first page of a list as if nothing were amiss.
            self._check_login()
        # With room for the check that may follow, no page is fetched only to be thrown away.
        self._budget.make_room(2)
        try:
            try:
                page = self._checked(request)
            except GarbledError:
                page = self._checked(request)
        except FailedError as failure:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW and not self._dogged:
                raise OutageError(
                    f"{self._failures} pages in a row, the last with {failure}"
                ) from None
            raise
        self._failures = 0
        return page

    def _checked(self, request: Callable[[], Page]) -> Page:
        try:
            page = request()
        except (FailedError, HiddenError):
            self._check_login()
            raise
        except MISSHAPEN:
            self._check_login()
            raise GarbledError("an answer of an unknown shape") from None
        if page.is_empty:
            self._check_login()
        return page

    def _check_login(self) -> None:
        try:
            allowance = self.source.check_login()
        except (FailedError, HiddenError) as failure:
            raise OutageError(str(failure)) from None
        except MISSHAPEN:
            raise OutageError("an answer of an unknown shape") from None
        self._has_checked = True
        if allowance:
            self._budget.obey(allowance)
