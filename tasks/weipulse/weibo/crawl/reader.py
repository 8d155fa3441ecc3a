"""Read whole lists. Each is resumed at its saved page, and not asked for again once it is read.

So the crawl above can be plain loops: after a kill they run again and fall through what is done.
"""

import time
from collections.abc import Callable, Collection
from functools import partial

from weipulse.settings.weibo import WeiboSettings
from weipulse.weibo.crawl.fetcher import Fetcher
from weipulse.weibo.crawl.jobs import Job
from weipulse.weibo.crawl.listing import Limits, Listing
from weipulse.weibo.crawl.state import SHARED, Counts, Place, Staged, State
from weipulse.weibo.sources.failures import FailedError, HiddenError
from weipulse.weibo.sources.records import Cursor, Event, Gap, Page, Span

DAY = 24 * 3600


class Reader:
    """Profiles and follow lists that were read since `fresh_since` are reused."""

    def __init__(
        self,
        fetcher: Fetcher,
        state: State,
        settings: WeiboSettings,
        job: Job,
        fresh_since: float,
        forgotten: Collection[int],
    ) -> None:
        self._fetcher = fetcher
        self._source = fetcher.source
        self._state = state
        self._settings = settings
        self._job = job
        self._fresh_since = fresh_since
        self._forgotten = forgotten

    def profile(self, uid: int) -> Counts:
        if counts := self._state.counts(uid, self._fresh_since):
            return counts
        self._read("profile", self._shared("profile", uid), Limits(pages=2), uid)
        return self._state.counts(uid, self._fresh_since) or Counts()

    def follows(self, uid: int) -> Listing:
        limits = Limits(self._settings.max_pages, self.profile(uid).following)
        return self._read("follows", self._shared("follows", uid), limits, uid)

    def timeline(self, uid: int, span: Span) -> Listing:
        wanted = self._with_lookback(span)
        limits = Limits(self._settings.max_pages, self.profile(uid).statuses, wanted.start)
        place = Place(self._job.id, f"timeline {uid} {span}", uid)
        return self._read("timeline", place, limits, uid, wanted, span=span)

    def super_topic(self, topic: str, span: Span) -> Listing:
        limits = Limits(self._settings.max_pages, back_to=self._with_lookback(span).start)
        place = Place(self._job.id, f"super_topic {topic}", None)
        return self._read("super_topic", place, limits, topic, span=span)

    def follow_up(self, post: Event, span: Span) -> dict[str, Gap]:
        """Read what a post still lacks within the span, and give the gaps by kind of list."""
        gaps = {}
        if post.truncated and post.time >= span.start and "full_text" not in self._source.lacks:
            place = Place(self._job.id, f"full_text {post.id}", post.uid)
            gaps["full_text"] = self._read("full_text", place, Limits(1), post, span=span).gap
        for kind, count in self._response_counts(post).items():
            if not self._state.has_no_responses_since(post, kind, count, span.start):
                gaps[kind] = self._responses(post, kind, count, span)
        return {kind: gap for kind, gap in gaps.items() if gap}

    def _responses(self, post: Event, kind: str, count: int, span: Span) -> Gap | None:
        place = Place(self._job.id, f"{kind} {post.id} {span}", post.uid)
        limits = Limits(self._settings.max_response_pages, count, span.start)
        listing = self._read(kind, place, limits, post, span=span)
        newest = max(listing.newest, int(listing.started) if listing.gap else 0)
        self._state.note_responses(post, kind, count, newest)
        return listing.gap

    def _response_counts(self, post: Event) -> dict[str, int]:
        counts = {
            "comments": self._settings.comments and post.comments,
            "reposts": self._settings.reposts and post.reposts,
        }
        return {kind: n for kind, n in counts.items() if n and kind not in self._source.lacks}

    def _with_lookback(self, span: Span) -> Span:
        wants_responses = self._settings.comments or self._settings.reposts
        return Span(span.start - wants_responses * self._settings.lookback_days * DAY, span.end)

    def _shared(self, kind: str, uid: int) -> Place:
        return Place(SHARED, f"{kind} {uid} {self._source.host()} {self._settings.max_pages}", uid)

    def _read(
        self, kind: str, place: Place, limits: Limits, *subject: object, span: Span | None = None
    ) -> Listing:
        listing = self._resumable(place) or Listing(kind, time.time())
        request: Callable[[Cursor], Page] = partial(getattr(self._source, kind), *subject)
        while listing.cursor is not None:
            page = Page()
            try:
                page = self._fetcher.fetch(partial(request, listing.cursor))
            except HiddenError as error:
                listing.end(Gap("hidden", str(error)))
            except FailedError as error:
                listing.end(Gap("blocked", f"a page kept failing with {error}"))
            new = listing.advance(page, limits) if listing.cursor is not None else set()
            if span:
                self._state.save_page(place, listing, self._keep_events(listing, page, new, span))
            else:
                self._save_users(place, listing, page, new)
        return listing

    def _resumable(self, place: Place) -> Listing | None:
        listing = self._state.listing(place)
        if not listing or place.job != SHARED:
            return listing
        has_failed = listing.gap and listing.gap.status == "blocked"
        is_fresh = listing.started >= (self._job.started if has_failed else self._fresh_since)
        return listing if is_fresh else None

    def _keep_events(self, listing: Listing, page: Page, new: set[int], span: Span) -> Staged:
        """Events of other days are left out: stored, they would pass for those days' whole."""
        events = [e for e in page.events if e.id in new and e.uid not in self._forgotten]
        if listing.kind in ("timeline", "super_topic"):
            wanted = self._with_lookback(span)
            listing.posts += [
                post._replace(text=post.text if post.truncated else None, target_text=None)
                for post in events
                if wanted.start <= post.time < wanted.end
            ]
        events = [event for event in events if span.start <= event.time < span.end]
        authors = {event.uid for event in events}
        users = {user.uid: user for user in page.users if user.uid in authors}
        return {"events": events, "users": users.values()}

    def _save_users(self, place: Place, listing: Listing, page: Page, new: set[int]) -> None:
        users = [user for user in page.users if user.uid not in self._forgotten]
        follows = [(place.owner, uid) for uid in new] if listing.kind == "follows" else []
        # A follow list usually gives whole profiles, which saves a request for each.
        profiles = [user for user in users if user.statuses is not None]
        self._state.save_page(place, listing, {"users": users, "follows": follows}, profiles)
