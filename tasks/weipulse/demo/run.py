"""Make a home of generated data, and run the three DAGs on it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from weipulse.demo.logs import write_logs
from weipulse.demo.posts import generate_posts
from weipulse.demo.site import serve
from weipulse.errors import InputError
from weipulse.orchestration.local_run import Outcome, run_dags
from weipulse.report.steps import write_whole_report
from weipulse.settings import SETTINGS_FILE, Settings, load_settings
from weipulse.window import DEFAULT_ZONE, today_in
from weipulse.workspace import Workspace

DAYS = 14
_WEEK = 7
_FIRST_LINE = "# Made by `weipulse demo`, which empties this folder each time it runs.\n"
_SETTINGS = f"""{_FIRST_LINE}generated = true

[topics]
corpus = "generated/posts.csv"

[groups.community]

[sites.main]
logs = ["generated/logs"]
"""


def run_demo(home: Path, engine: str | None = None) -> tuple[Settings, list[Outcome], Path]:
    """Gives the home's settings, what each DAG did, and the path of the whole report."""
    home = home.expanduser().absolute()
    yesterday = today_in(DEFAULT_ZONE) - timedelta(days=1)
    _fill_home(home, yesterday)
    with serve(users=120, last_day=yesterday, days=DAYS, seed=1) as site, _cookie(site.cookie):
        # These are not written to the file: the site is gone when the demo ends.
        settings = load_settings(
            home,
            engine=engine,
            # A WEIPULSE_STORE meant for real data must not receive generated rows.
            store=str(home / "store"),
            weibo={"base_url": site.url, "source": "ajax"},
            groups={"community": {"seeds": list(site.seeds), "depth": 2}},
        )
        outcomes = run_dags(
            settings,
            [
                ("topics_train", {}),
                ("weibo_daily", {"day": str(yesterday), "window": DAYS, "group": "community"}),
                ("weblog_daily", {"day": str(yesterday), "window": _WEEK}),
            ],
        )
    week_start = yesterday - timedelta(days=_WEEK - 1)
    report = write_whole_report(Workspace(settings), week_start, yesterday, group="community")
    return settings, outcomes, report


def _fill_home(home: Path, last_day: date) -> None:
    settings = home / SETTINGS_FILE
    if settings.is_file() and settings.read_bytes().startswith(_FIRST_LINE.encode()):
        shutil.rmtree(home)
    elif home.exists() and (home.is_file() or any(home.iterdir())):
        raise InputError(f"{home} holds other things. Give the demo a new folder with --home.")
    (home / "generated").mkdir(parents=True)
    settings.write_text(_SETTINGS, encoding="utf-8")
    texts, labels = generate_posts(3000, seed=2)
    pl.DataFrame({"label": labels, "text": texts}).write_csv(home / "generated" / "posts.csv")
    write_logs(home / "generated" / "logs", last_day, DAYS, 20_000, seed=3)


@contextmanager
def _cookie(cookie: str) -> Iterator[None]:
    """The local site gets its own cookie, never the user's real one."""
    name = "WEIPULSE_COOKIE"
    real, os.environ[name] = os.environ.get(name), cookie
    try:
        yield
    finally:
        if real is None:
            del os.environ[name]
        else:
            os.environ[name] = real
