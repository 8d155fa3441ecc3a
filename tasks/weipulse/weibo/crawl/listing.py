"""The position in one paged list, and the judgement of when it ends and how much it showed."""

import json
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from weipulse.weibo.crawl.seen import SeenIds
from weipulse.weibo.sources.records import Cursor, Event, Gap, Page

# One empty page can sit between full ones, and long lists start to repeat themselves.
_BARREN_PAGES = 3


class Limits(NamedTuple):
    pages: int
    # Entries that a profile or a post says the list has.
    advertised: int | None = None
    # A list that runs from new to old is read back to this time.
    back_to: int | None = None


@dataclass
class Listing:
    """`kind` is the name of the source's method that gives its pages."""

    kind: str
    started: float
    # None once there is nothing more to ask for.
    cursor: Cursor | None = field(default_factory=dict)
    pages: int = 0
    barren_pages: int = 0
    total: int = 0
    unreadable: int = 0
    newest: int = 0
    reached: int | None = None
    gap: Gap | None = None
    seen: SeenIds = field(default_factory=SeenIds)
    # Posts whose responses or full text are still to be read.
    posts: list[Event] = field(default_factory=list)

    def advance(self, page: Page, limits: Limits) -> set[int]:
        """Move past a page, and give the ids that it added."""
        is_of_users = self.kind in ("follows", "profile")
        ids = [entry[0] for entry in (page.users if is_of_users else page.events)]
        new = set(self.seen.add_new(ids))
        goes_further = page.reached is not None and (
            not self.reached or page.reached < self.reached
        )
        if goes_further:
            self.reached = page.reached
        self.pages += 1
        self.barren_pages = 0 if new or goes_further else self.barren_pages + 1
        self.total = max(self.total, page.total or 0)
        self.unreadable += page.unreadable
        self.newest = max([self.newest, *(event.time for event in page.events)])
        self.cursor = page.next
        self._end_if_due(page, limits)
        return new

    def end(self, gap: Gap | None) -> None:
        self.cursor, self.gap = None, gap
        if self.unreadable and not (gap and gap.status == "blocked"):
            # They could be of any day.
            self.reached = None
            self.gap = Gap("capped", f"{self.unreadable:,} of its entries could not be read")

    def gap_since(self, time: int) -> Gap | None:
        """What keeps the list from being complete from that time on."""
        return None if self.reached is not None and self.reached < time else self.gap

    def _end_if_due(self, page: Page, limits: Limits) -> None:
        expected = max(self.total, limits.advertised or 0)
        is_far_enough = limits.back_to and self.reached and self.reached < limits.back_to
        # A page's total alone is not trusted to end a list: some count only that page.
        has_all = page.total and limits.advertised is not None and len(self.seen) >= expected
        if is_far_enough or (has_all and not page.gap):
            self.end(None)
        elif page.next is None:
            self.end(page.gap or self._shortfall(expected, limits))
        elif self.barren_pages >= _BARREN_PAGES:
            self.end(self._shortfall(expected, limits) or Gap("capped", "its pages repeat"))
        elif self.pages >= limits.pages:
            self.end(Gap("capped", f"the limit of {limits.pages:,} pages was reached"))

    def _shortfall(self, expected: int, limits: Limits) -> Gap | None:
        if not self.seen and (expected or limits.advertised is None):
            return Gap("hidden", "the site shows nothing")
        if len(self.seen) >= expected:
            return None
        if self.kind == "timeline":
            return Gap("hidden", "the site does not show older posts")
        return Gap("capped", f"the site shows {len(self.seen):,} of {expected:,}")

    def to_row(self) -> tuple[str, bytes]:
        position = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "seen"}
        return json.dumps(position), self.seen.to_bytes()

    @classmethod
    def from_row(cls, position: str, seen: bytes) -> "Listing":
        saved = json.loads(position)
        saved["gap"] = saved["gap"] and Gap(*saved["gap"])
        saved["posts"] = [Event(*post) for post in saved["posts"]]
        return cls(**saved, seen=SeenIds(seen))
