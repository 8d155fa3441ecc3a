"""Each feature through each interface, on generated input of three sizes. The usual input is 50,000
posts and 300,000 log lines over three days; the tiny one is a hundredth of that. Python is timed in
a warm process, and commands and DAGs as whole processes, once each. A DAG's time includes starting
Airflow. On Hadoop it has two workers of one task each, and the tiny run also ships its code. The
page is timed in its server, after one warm-up, on a home with a year of results (1,000 posts and
3,000 log lines a day).
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from fastapi.testclient import TestClient

import weipulse
from benchmarks.hadoop.bed import running_bed
from benchmarks.harness import CHECKOUT, INPUTS, WEIPULSE, Figure, best_of, run_command
from weipulse.demo.logs import write_logs
from weipulse.demo.posts import generate_posts
from weipulse.engine.probe import run_probe
from weipulse.report.views import TABS
from weipulse.report.web import create_app
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.store.weibo_tables import EVENTS

LAST_DAY = date(2024, 12, 31)
PARSE_A_DAG = (
    "import runpy, sys, time; from airflow.sdk import DAG, BaseOperator, task_group;"
    "started = time.perf_counter(); runpy.run_path(sys.argv[1]);"
    "print(time.perf_counter() - started)"
)


def generate(posts: int, lines: int, days: int, last_day: date = LAST_DAY) -> Path:
    folder = INPUTS / f"interfaces-{posts}-{lines}-{days}-{last_day}"
    if (folder / "posts.csv").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    write_logs(folder / "logs", last_day, days, lines // days, seed=posts)
    texts, labels = generate_posts(posts, seed=posts)
    pl.DataFrame({"label": labels, "text": texts}).head(posts // 10 + 200).write_csv(
        folder / "corpus.csv"
    )
    random = np.random.default_rng(posts)
    first = np.datetime64(last_day - timedelta(days=days - 1), "ms")
    times = first + random.integers(0, days * 86_400, posts) * 1000
    uids = 7_000_000_000 + random.zipf(1.3, posts) % (posts // 10)
    pl.DataFrame({"uid": uids, "time": times, "text": texts}).write_csv(folder / "posts.csv")
    return folder


def command(home: Path, *arguments: object) -> float:
    return run_command([WEIPULSE, *map(str, arguments)], {"WEIPULSE_HOME": str(home)})[0]


def by_command(home: Path, inputs: Path) -> dict[str, float]:
    commands = {
        "import weibo": [inputs / "posts.csv"],
        "active": [],
        "topics train": [inputs / "corpus.csv"],
        "topics classify": [],
        "import logs": [inputs / "logs"],
        "sessions": [],
        "rules": [],
        "report": [],
    }
    return {f"`{name}`": command(home, *name.split(), *more) for name, more in commands.items()}


def by_python(home: Path, inputs: Path) -> dict[str, float]:
    snapshot = weipulse.Workspace.open(home=home).store.snapshot()
    events, baskets = snapshot.read(EVENTS), snapshot.read(TRANSACTIONS)["pages"]
    corpus = pl.read_csv(inputs / "corpus.csv")
    train = partial(weipulse.TopicModel.train, corpus["text"], corpus["label"])
    calls = {
        "`top_active`": partial(weipulse.top_active, events),
        "`frequent_itemsets`": partial(weipulse.frequent_itemsets, baskets, min_support=0.01),
        "`TopicModel.predict`": partial(train().predict, events["text"]),
    }
    return {name: best_of(call, runs=1)[0] for name, call in calls.items()}


def by_dag(home: Path, inputs: Path, engine: str) -> dict[str, float]:
    (home / "inbox").mkdir(parents=True)
    shutil.copy(inputs / "posts.csv", home / "inbox")
    (home / "weipulse.toml").write_text(
        f"engine = '{engine}'\n[sites.main]\nlogs = ['{inputs / 'logs'}']\n"
    )
    days = ["--day", LAST_DAY, "--window", 3]
    dags = {
        "topics_train": ["--corpus", inputs / "corpus.csv"],
        "weibo_daily": days,
        "weblog_daily": days,
    }
    return {
        f"DAG `{dag}`, {engine}": command(home, "run", dag, *flags) for dag, flags in dags.items()
    }


def with_a_year(folder: Path, days: int) -> Iterator[Figure]:
    year, home = generate(1000 * days, 3000 * days, days), folder / "year"
    for arguments in (
        ["import", "weibo", year / "posts.csv"],
        ["topics", "train", generate(50_000, 300_000, 3) / "corpus.csv"],
        ["topics", "classify"],
        ["import", "logs", year / "logs"],
        ["rules"],
    ):
        command(home, *arguments)

    with mock.patch.dict("os.environ", WEIPULSE_HOME=str(home)), TestClient(create_app([])) as page:
        for span in (1, 30, days):
            since = LAST_DAY - timedelta(days=span - 1)
            times = {
                view: best_of(
                    lambda v=view, s=since: page.get(f"/?view={v}&since={s}").raise_for_status(), 1
                )[0]
                for view in TABS
            }
            slowest = max(times, key=times.get)
            yield Figure(
                f"the page's slowest view, {span}-day range ({slowest})", times[slowest], "s", 1
            )
    tomorrow = generate(1000, 3000, 1, LAST_DAY + timedelta(days=1))
    for label, place in (("an empty home", folder / "empty"), ("a year", home)):
        seconds = command(place, "import", "weibo", tomorrow / "posts.csv")
        seconds += command(place, "import", "logs", tomorrow / "logs")
        yield Figure(f"importing one more day of both into {label}", seconds, "s")


def start_up(folder: Path) -> Iterator[Figure]:
    yield Figure("`weipulse --help`", min(command(folder, "--help") for _ in range(3)), "s", 0.3)
    environment = {"AIRFLOW_HOME": str(folder / "airflow")}
    seconds = [
        float(run_command([sys.executable, "-c", PARSE_A_DAG, dag], environment)[2].split()[-1])
        for dag in (CHECKOUT / "dags").glob("*.py")
    ]
    yield Figure("parsing the slowest DAG file, beyond Airflow's import", max(seconds), "s", 0.3)
    yield Figure("`weipulse demo`", command(folder, "demo", "--home", folder / "demo"), "s", 90)


def run(quick: bool) -> Iterator[Figure]:
    sizes = {"tiny": 500} if quick else {"tiny": 500, "usual": 50_000, "ten times": 500_000}
    queries = ("`active`", "`sessions`", "`rules`", "`topics classify`")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        yield from start_up(folder)
        times = {}
        for size, posts in sizes.items():
            inputs, home = generate(posts, 6 * posts, 3), folder / f"commands-{posts}"
            times[size] = by_command(home, inputs) | by_python(home, inputs)
            times[size] |= by_dag(folder / f"dags-{posts}", inputs, "local")
        with running_bed() as bed:
            # Ships the packages, which happens once for each version.
            run_probe(bed.runner)
            for size, posts in sizes.items():
                inputs = generate(posts, 6 * posts, 3)
                times[size] |= by_dag(folder / f"yarn-{posts}", inputs, "hadoop")
        for name, seconds in times["tiny"].items():
            larger = ", ".join(f"{size} {times[size][name]:.3g} s" for size in list(sizes)[1:])
            yield Figure(
                f"{name}, tiny", seconds, f"s ({larger})", 1.5 if name in queries else None
            )
        yield from with_a_year(folder, 40 if quick else 365)
