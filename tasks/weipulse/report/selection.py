"""What a reader has picked: days, a group, a site."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from weipulse.names import check_known, known_groups, known_sites
from weipulse.settings import DEFAULT_NAME
from weipulse.store import Snapshot
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.store.weibo_tables import EVENTS
from weipulse.window import Window, parse_day, today_in
from weipulse.workspace import Workspace


@dataclass(frozen=True)
class Selection:
    workspace: Workspace
    snapshot: Snapshot
    first_day: date
    last_day: date
    group: str | None
    site: str
    top: int | None = None
    # What the reader typed to try recommendations.
    pages: tuple[str, ...] = ()
    # If the reader chose no days, each view opens on its own newest.
    days_chosen: bool = True

    @property
    def window(self) -> Window:
        return self.workspace.window(self.first_day, self.last_day)

    @property
    def groups(self) -> list[str]:
        return known_groups(self.workspace.settings, self.snapshot)

    @property
    def sites(self) -> list[str]:
        return known_sites(self.workspace.settings, self.snapshot)

    def first_of(self, days: int) -> date:
        """The first of so many days that end on the last one chosen."""
        return date.fromordinal(max(1, self.last_day.toordinal() - days + 1))

    def parameters(self, **changes: object) -> dict[str, str]:
        chosen = {
            "since": self.first_day,
            "until": self.last_day,
            "group": self.group,
            "site": self.site,
            "top": self.top,
        }
        return {name: str(value) for name, value in (chosen | changes).items() if value}

    def query(self, **changes: object) -> str:
        return "?" + urlencode(self.parameters(**changes))

    def query_of_view(self, view: str) -> str:
        return (
            self.query(view=view)
            if self.days_chosen
            else self.query(view=view, since=None, until=None)
        )

    def local_time(self, moment: datetime) -> str:
        return f"{moment.astimezone(ZoneInfo(self.window.zone)):%Y-%m-%d %H:%M}"


def select(
    workspace: Workspace,
    since: date | str | None = None,
    until: date | str | None = None,
    *,
    group: str | None = None,
    site: str | None = None,
    top: int | None = None,
    pages: tuple[str, ...] = (),
    about_site: bool = False,
) -> Selection:
    """With no days given, the newest day that has data and has ended; with one, that day on."""
    snapshot = workspace.store.snapshot()
    sites = known_sites(workspace.settings, snapshot)
    check_known("group", group, known_groups(workspace.settings, snapshot))
    check_known("site", site, sites)
    # The page must open on something, and it names the site that it shows.
    site = site or min(
        sites, key=lambda name: (not snapshot.files(TRANSACTIONS, site=name), name != DEFAULT_NAME)
    )
    if until:
        last = parse_day(until)
    else:
        last = _newest_day(workspace, snapshot, site, about_site)
        last = max(last, parse_day(since)) if since else last
    first = parse_day(since) if since else last
    workspace.window(first, last)
    return Selection(
        workspace, snapshot, first, last, group or None, site, top, pages, bool(since or until)
    )


def _newest_day(workspace: Workspace, snapshot: Snapshot, site: str, about_site: bool) -> date:
    yesterday = today_in(workspace.settings.zone) - timedelta(days=1)
    sources = [snapshot.partitions(EVENTS), snapshot.partitions(TRANSACTIONS, site=site)]
    for partitions in reversed(sources) if about_site else sources:
        if days := [part.day for part in partitions if part.files]:
            return max((day for day in days if day <= yesterday), default=days[0])
    return yesterday
