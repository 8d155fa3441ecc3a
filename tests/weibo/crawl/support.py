"""The demo site's own contents are the oracle for what a crawl should store."""

from contextlib import contextmanager
from datetime import date, timedelta

import polars as pl

from weipulse.demo.site import FAULTS, serve
from weipulse.demo.site.world import SHORT_TEXT
from weipulse.store.weibo_tables import COVERAGE, EVENTS, FOLLOWS, MEMBERS, Kind
from weipulse.weibo.crawl.steps import crawl
from weipulse.workspace import Workspace

LAST_DAY = date(2024, 3, 31)
LOGIN_CHECKS = ("/ajax/profile/detail", "/api/config", "/", "/2/account/rate_limit_status.json")


class Scene:
    """A site, and a home that is set up to crawl it."""

    def __init__(self, site, home, last_day, days):
        self.site, self.world, self.home = site, site.world, home
        self.last_day, self.days = last_day, days
        self.groups = {"all": {"seeds": site.seeds, "depth": 2, "max_users": 10_000}}
        self.weibo = {"base_url": site.url}

    @property
    def ws(self):
        return Workspace.open(home=self.home, weibo=self.weibo, groups=self.groups)

    def window(self, back=0, days=None):
        return self.ws.days_ending_on(self.last_day - timedelta(days=back), days or self.days)

    def crawl(self, window=None, group="all", **options):
        is_api = options.get("source") == "api"
        options.setdefault("secret", self.site.token if is_api else self.site.cookie)
        return crawl(self.ws, group, window or self.window(), **options)

    def fail(self, fault, when=lambda request: True, after=0, times=10**9):
        """Answer matching requests with a fault, once `after` of them have passed."""
        matched = []

        def interfere(request):
            if when(request):
                matched.append(request)
                if after < len(matched) <= after + times:
                    return FAULTS[fault] if isinstance(fault, str) else fault
            return None

        self.site.interfere = interfere

    def mend(self):
        self.site.interfere = lambda request: None
        self.site.renew_cookie()

    def pages_asked(self, since=0):
        requests = self.site.requests[since:]
        return [(r.path, *sorted(r.query.items())) for r in requests if r.path not in LOGIN_CHECKS]

    def stored(self, table, **keys):
        columns = [*(key for key in table.keys if key == "day"), *table.schema]
        return self.ws.store.snapshot().read(table, None, columns, **keys)

    def stored_events(self):
        events = self.stored(EVENTS).with_columns(pl.col("time").dt.epoch("s"))
        columns = "id", "uid", "time", "kind", "text", "target_id", "target_uid", "target_text"
        return sorted(events.select(*columns, "likes").rows())

    def stored_members(self, group="all"):
        return set(self.stored(MEMBERS, group=group)["uid"])

    def stored_follows(self):
        return set(self.stored(FOLLOWS).rows())

    def statuses(self, uid):
        return self.stored(COVERAGE).filter(uid=uid).sort("day")["status"].to_list()

    def true_events(self, window=None, people=None, repost_lists=True):
        start, end = (edge // 10**6 for edge in (window or self.window()).microseconds)
        shown = [person for person in people or self.world.members if not person.hides_timeline]
        posts = [post for person in shown for post in person.timeline]
        comments = [c for post in posts for top in post.comments for c in (top, *top.comments)]
        reposts = [repost for post in posts for repost in post.reposts if repost_lists]
        entries = {*posts, *comments, *reposts}
        return sorted(_as_row(entry) for entry in entries if start <= entry.time < end)

    def true_follows(self):
        walked = {*self.world.seeds, *(p for seed in self.world.seeds for p in seed.follows)}
        return {(a.uid, b.uid) for a in walked if not a.hides_follows for b in a.follows}


def _as_row(entry):
    target, is_there = entry.target, entry.target and not entry.target.is_deleted
    quoted = target.text[:SHORT_TEXT].strip() if is_there and entry.kind == Kind.REPOST else None
    about = (target and target.id, target.author.uid if is_there else None, quoted)
    return (entry.id, entry.author.uid, entry.time, entry.kind, entry.text, *about, entry.likes)


@contextmanager
def staged_scene(home, users=12, last_day=LAST_DAY, days=2, hidden=False, **options):
    with serve(users=users, last_day=last_day, days=days, hidden=hidden, **options) as site:
        yield Scene(site, home, last_day, days)
