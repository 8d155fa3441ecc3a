"""From raw text to stored sessions, on generated logs in the combined format.

The logs are those of `weipulse.demo.logs`: 48,000 pages, 6,000 agents, a campaign id on one
landing in ten, and a third of the lines page views. The smaller is 7 daily files and the larger
20. Every run starts with an empty store and the files in the page cache. In process, each side
gets the best of 6 runs on the smaller and of 3 on the larger.

GoAccess reads the same files into a JSON report, once at each size, and must find the same number
of requests. The DuckDB query only parses, filters and counts sessions, and must find the same
number; weipulse also hashes every line, completes paths and writes eight tables.
"""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import duckdb

from benchmarks.harness import INPUTS, WEIPULSE, Figure, Race, best_of, run_command
from weipulse.demo.logs import write_logs
from weipulse.weblogs.steps import import_logs
from weipulse.workspace import Workspace

QUERY = """
WITH views AS (
    SELECT hash(client, agent) AS visitor, strptime(time, '[%d/%b/%Y:%H:%M:%S') AS time
    FROM read_csv(?, delim = ' ', quote = '"', header = false, auto_detect = false, columns = {
        'client': 'VARCHAR', 'ident': 'VARCHAR', 'login': 'VARCHAR', 'time': 'VARCHAR',
        'zone': 'VARCHAR', 'request': 'VARCHAR', 'status': 'INTEGER', 'size': 'VARCHAR',
        'referrer': 'VARCHAR', 'agent': 'VARCHAR'})
    WHERE (status BETWEEN 200 AND 299 OR status = 304) AND starts_with(request, 'GET ')
        AND NOT regexp_matches(request, '\\.(css|js|svg|ico|jpg|png|gif|txt)[? ]')
        AND NOT regexp_matches(agent, 'bot|spider|crawl|python')
), pauses AS (
    SELECT time - lag(time) OVER (PARTITION BY visitor ORDER BY time) AS pause FROM views
)
SELECT count(*) FROM pauses WHERE pause IS NULL OR pause > INTERVAL 30 MINUTE
"""


def generate(lines: int, days: int) -> list[Path]:
    folder = INPUTS / f"logs-{lines}"
    if not folder.exists():
        write_logs(folder.with_suffix(".draft"), date(2024, 3, 31), days, lines // days, seed=7)
        folder.with_suffix(".draft").rename(folder)
    return sorted(folder.iterdir())


def run(quick: bool) -> Iterator[Race | Figure]:
    sizes = [(70_000, 7, 10)] if quick else [(2_000_005, 7, 10), (20_000_000, 20, 20)]
    for lines, days, target in sizes:
        with tempfile.TemporaryDirectory() as folder:
            label = f"{lines / 1e6:.3g} million lines"
            yield from _races(label, generate(lines, days), Path(folder), target, lines < 1e7)


def _races(
    label: str, files: list[Path], folder: Path, target: int, repeats: bool
) -> Iterator[Race | Figure]:
    homes = (folder / f"home-{number}" for number in range(100))

    def command(home: Path, logs: list[Path]) -> tuple[float, float, str]:
        return run_command([WEIPULSE, "import", "logs", *logs, "--json", "--home", home])

    def in_process() -> Workspace:
        ws = Workspace.open(home=next(homes))
        import_logs(ws, files)
        return ws

    def query() -> int:
        return duckdb.execute(QUERY, [list(map(str, files))]).fetchone()[0]

    runs = 6 if repeats else 3
    seconds = peer_seconds = math.inf
    # In turns, so that a slow spell of the machine strikes both.
    for _ in range(runs):
        ours, ws = best_of(in_process, 1, warm_up=False)
        theirs, expected = best_of(query, 1, warm_up=False)
        seconds, peer_seconds = min(seconds, ours), min(peer_seconds, theirs)
    _, _, output = run_command([WEIPULSE, "sessions", "--json", "--home", ws.settings.home])
    assert json.loads(output)["sessions"] == expected
    yield Race(f"{label}, in process", seconds, "DuckDB query", peer_seconds, 1)

    seconds, megabytes, output = min(command(next(homes), files) for _ in range(runs - 1))
    report = folder / "report.json"
    goaccess = [shutil.which("goaccess"), *files, "--log-format=COMBINED", "--no-progress"]
    peer_seconds, _, _ = run_command([*goaccess, "-o", report])
    assert (
        json.loads(output)["added"] == json.loads(report.read_text())["general"]["valid_requests"]
    )
    yield Race(f"{label}, whole command", seconds, "GoAccess", peer_seconds, target)
    yield Figure(f"{label}, peak memory", megabytes, "MB", at_most=2048)

    home = next(homes)
    command(home, files[:-1])
    yield Figure(f"{label}, adding the last of {len(files)} days", command(home, files)[0], "s")
