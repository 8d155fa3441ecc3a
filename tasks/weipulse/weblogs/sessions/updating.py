"""Make the sessions of the days whose hits, neighbours or rules have changed."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from weipulse.engine import FileRange, JobResult
from weipulse.engine.threads import available_cores
from weipulse.errors import InputError
from weipulse.store import Partition, Snapshot
from weipulse.store.parquet import read_parquet, write_parquet
from weipulse.store.weblog_tables import STEPS, TRANSACTIONS
from weipulse.weblogs.columns import day_named, day_number
from weipulse.weblogs.parsing.escapes import decode_texts
from weipulse.weblogs.parsing.interning import hash_texts, text_buffers
from weipulse.weblogs.parsing.pages import page_names
from weipulse.weblogs.results import stale_days
from weipulse.weblogs.rules import ReadingRules, SessionRules
from weipulse.weblogs.sessions.job import Sessionise
from weipulse.weblogs.sites import reading_rules, session_rules, site_settings
from weipulse.weblogs.tables import BOT_HITS, DROPS, HITS, PAGE_VIEWS, SESSIONS
from weipulse.workspace import Workspace

# What one reducer holds, and the least that is worth a second one.
PARTITION_HITS = 600_000
_FEW_HITS = 50_000
# A block also reads the day on each side of it, so longer blocks waste less.
BLOCK_DAYS = 8


def update_sessions(ws: Workspace, site: str) -> dict[str, Any]:
    rules, snapshot = session_rules(ws.settings, site), ws.store.snapshot()
    stale = {day_number(day): serial for day, serial in stale_days(snapshot, site, rules).items()}
    if not stale:
        return {"site": site, "days": 0, "sessions": 0}
    notes = {day_number(part.day): part.note for part in snapshot.partitions(DROPS, site=site)}
    sizes = {day: notes[day]["verdicts"].get("page", 0) for day in stale}
    with ws.store.scratch("sessions") as scratch:
        links = site_settings(ws.settings, site).links
        links_path = f"{scratch}/links.parquet" if links else None
        if links and links_path:
            write_parquet(links_path, _read_links(links, reading_rules(ws.settings, site)))
        job = Sessionise(rules.to_json(), plan_blocks(sizes, rules), links_path)
        inputs = _inputs(snapshot, site, {day + step for day in stale for step in (-1, 0, 1)})
        result = ws.runner.run(job, inputs, f"{scratch}/made") if inputs else JobResult({})
        counts = _counts(result)
        with ws.store.publish() as publication:
            for number, serial in stale.items():
                day = str(day_named(number))
                keys = {"site": site, "day": day}
                note = {"import": serial, "rules": rules.digest}
                note |= _funnel(notes[number], counts[day])
                publication.replace(SESSIONS, keys, result.parts(f"sessions/{day}"), note)
                for table in (PAGE_VIEWS, TRANSACTIONS, STEPS, BOT_HITS):
                    publication.replace(table, keys, result.parts(f"{table.name}/{day}"))
    return {"site": site, "days": len(stale), "sessions": result.counters.get("sessions", 0)}


def plan_blocks(
    sizes: dict[int, int], rules: SessionRules
) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Runs of days, each with its number of partitions. `sizes` gives each day's hits."""
    # The cut-off for reference length is the mean of a whole day, so one reducer must see it all.
    can_share = rules.transactions != "length"
    blocks: list[list[int]] = [[]]
    hits = [0]
    for day in sorted(sizes):
        if hits[-1] >= PARTITION_HITS and (len(blocks[-1]) >= BLOCK_DAYS or not can_share):
            blocks.append([])
            hits.append(0)
        blocks[-1].append(day)
        hits[-1] += sizes[day]
    least = min(available_cores(), 1 + hits[0] // _FEW_HITS) if len(blocks) == 1 else 1
    return tuple(
        (max(least, round(size / PARTITION_HITS)) if can_share else 1, tuple(days))
        for size, days in zip(hits, blocks, strict=True)
    )


def _inputs(snapshot: Snapshot, site: str, days: set[int]) -> list[FileRange]:
    stored: list[Partition] = snapshot.partitions(HITS, site=site)
    numbered = ((day_number(partition.day), partition.files) for partition in stored)
    return [
        FileRange(path, tag=str(day)) for day, files in numbered if day in days for path in files
    ]


def _counts(result: JobResult) -> defaultdict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in result.parts("counts"):
        for row in read_parquet(path).to_pylist():
            counts[row["day"]][row["name"]] += row["count"]
    return counts


def _funnel(imported: dict[str, Any], counts: Counter[str]) -> dict[str, Any]:
    """What became of a day's lines, kept in its note so that a year of it is quick to read."""
    bots = Counter({name: count for name, count in counts.items() if name.startswith("bot_")})
    dropped = Counter(imported["verdicts"]) + bots
    del dropped["copy"]
    kept = dropped.pop("page", 0) - bots.total()
    made = {name: counts[name] for name in ("sessions", "transactions", "inferred")}
    return {"kept": kept, "dropped": dropped, "meanings": imported["meanings"], **made}


def _read_links(path: Path, rules: ReadingRules) -> pa.Table:
    """The hashes of each link's two pages, named as a log's pages are."""
    from weipulse.tabular.read import LINE, read_table

    table = read_table(path, header=["source", "target", "from", "to"]).drop(LINE)
    if table.width < 2:
        raise InputError(f"{path} needs two columns: the page that links, and the page linked to.")
    named = next(
        (pair for pair in (["source", "target"], ["from", "to"]) if set(pair) <= {*table.columns}),
        table.columns[:2],
    )
    paths = table.select(pl.col(named).str.replace(r"^(?:\w+://[^/?]*)?/?", "/")).drop_nulls()
    urls = (decode_texts(*text_buffers(column.to_arrow())) for column in paths)
    source, target = (hash_texts(page_names(column, rules).to_arrow()) for column in urls)
    return pl.DataFrame({"source": source, "target": target}).to_arrow()
