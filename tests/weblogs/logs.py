"""Write small logs, import them, and read back what was stored."""

from datetime import datetime, timedelta, timezone
from itertools import count

import polars as pl

from tests.support import with_runner
from weipulse.weblogs import results
from weipulse.weblogs.parsing.fields import VERDICT_NAMES
from weipulse.weblogs.parsing.memory import padded
from weipulse.weblogs.parsing.scanner import Scanner
from weipulse.weblogs.rules import ReadingRules
from weipulse.weblogs.steps import import_logs
from weipulse.window import Window
from weipulse.workspace import Workspace

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
MIDNIGHT = datetime(2024, 3, 4, tzinfo=timezone(timedelta(hours=8)))
TEN = 36_000
KEY = bytes(range(32))
_names = count()


def line(page="/a", at=TEN, *, client="192.0.2.1", agent=BROWSER, referrer="-", **other):
    """A line of the combined format. `at` is in seconds from MIDNIGHT, or a logged time."""
    if not isinstance(at, str):
        at = f"{MIDNIGHT + timedelta(seconds=at):%d/%b/%Y:%H:%M:%S %z}"
    if referrer.startswith("/"):
        referrer = f"https://site.example{referrer}"
    parts = {"login": "-", "method": "GET", "status": 200, "more": ""} | other
    return (
        f'{client} - {parts["login"]} [{at}] "{parts["method"]} {page} HTTP/1.1" '
        f'{parts["status"]} 5 "{referrer}" "{agent}"{parts["more"]}\n'
    )


def as_bytes(lines):
    return "".join(lines).encode(errors="surrogateescape")


class Site:
    """A new home below `folder`."""

    def __init__(self, folder, runner=None, **settings):
        self.folder = folder / f"site-{next(_names)}"
        self.folder.mkdir()
        self.runner = runner
        self.configure(**settings)

    def configure(self, **settings):
        ws = Workspace.open(home=self.folder / "home", sites={"main": settings})
        self.ws = with_runner(ws, self.runner) if self.runner else ws

    def write(self, lines, name=None, pack=bytes):
        path = self.folder / (name or f"{next(_names)}.log")
        path.write_bytes(pack(as_bytes(lines)))
        return path

    def add(self, *logs, **options):
        """Import files, or lists of lines."""
        paths = [self.write(log) if isinstance(log, list) else log for log in logs]
        return import_logs(self.ws, paths, **options)

    def result(self, reader, window=None):
        return reader(self.ws.store.snapshot(), "main", window or Window())

    def summary(self, window=None):
        return self.result(results.summary, window)

    def paths(self):
        """Each session's pages, earliest first, with inferred ones in brackets."""
        page = pl.when("inferred").then("(" + pl.col("page") + ")").otherwise("page")
        views = self.result(results.page_views).group_by("session", maintain_order=True)
        return views.agg(pages=page.str.join(" "))["pages"].to_list()

    def transactions(self):
        return [" ".join(pages) for pages in self.result(results.transactions)["pages"].to_list()]


def scan(lines, header="", **rules):
    """For each line its verdict and time, and for a hit its page, user and referrer's hash."""
    scanner = Scanner(ReadingRules(**rules), KEY)
    scanner.feed(padded(lines if isinstance(lines, bytes) else as_bytes(lines)), header)
    found = scanner.finish()
    rows = [
        {"verdict": VERDICT_NAMES[verdict], "time": time / 1e6}
        for verdict, time in zip(found.verdict.tolist(), found.time.tolist(), strict=True)
    ]
    found.page_names.validate(full=True)
    names = found.page_names.to_pylist()
    for hit, row in enumerate(found.hit_rows):
        rows[row] |= {
            "page": names[found.page[hit]],
            "user": int(found.user[hit]),
            "referrer": int(found.referrer[hit]),
        }
    return rows


def column(rows, name):
    return [row.get(name) for row in rows]
