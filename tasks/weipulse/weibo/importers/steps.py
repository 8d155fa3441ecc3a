"""Import files and folders, and the home's inbox."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from weipulse.errors import InputError
from weipulse.progress import track
from weipulse.store.weibo_tables import MEMBERS, USERS
from weipulse.weibo.importers import rejections
from weipulse.weibo.importers.layout import Layout, Sort
from weipulse.weibo.importers.records import Reading, to_records
from weipulse.weibo.importers.sources import (
    NotDataError,
    Source,
    SourceReader,
    find_files,
    printable,
    reason_to_pass_over,
)
from weipulse.weibo.storing import add_records, forgotten_uids
from weipulse.weibo.tables import INBOX_FILES
from weipulse.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    """In `counts`, read = added + duplicates + rejected, and the same holds under "profiles"."""

    counts: dict[str, Any]
    # Each rejected row, then each skipped file (with no line): file, line, reason and value.
    left_out: pl.DataFrame


def import_paths(ws: Workspace, paths: Iterable[str | Path], **options: Any) -> dict[str, Any]:
    """`import_files`, giving only the counts."""
    return import_files(ws, paths, **options).counts


def import_files(
    ws: Workspace,
    paths: Iterable[str | Path],
    *,
    group: str | None = None,
    columns: Mapping[str, str] | None = None,
    zone: str | None = None,
    day_first: bool | None = None,
) -> Imported:
    """Everything is read before anything is stored, so an error changes nothing."""
    paths = list(paths)
    if group is not None:
        MEMBERS.folder({"group": group})  # Refuses a bad name before the work.
    reading = Reading(
        _checked_zone(zone or ws.settings.zone), day_first, forgotten_uids(ws.store.snapshot())
    )
    sources, skipped = _read(find_files(paths), SourceReader(columns or {}))
    if not sources:
        passed = "".join(
            f" Skipped {path}: {reason}." for path, reason in list(skipped.items())[:3]
        )
        raise InputError(f"Found no Weibo data in {', '.join(map(str, paths))}.{passed}")
    return _store(ws, sources, skipped, reading, group)


def import_inbox(ws: Workspace) -> dict[str, Any]:
    """Import what is new or changed in the home's `inbox` folder. The files stay where they are."""
    inbox = ws.settings.home / "inbox"
    with ws.store.lock("inbox"):
        snapshot = ws.store.snapshot()
        known = set(snapshot.read(INBOX_FILES).rows())
        # Taken before reading, so a file that grows meanwhile is read again next time.
        states = {
            path: _state(path, inbox) for path in (find_files([inbox]) if inbox.is_dir() else ())
        }
        changed = {path: False for path, state in states.items() if state not in known}
        reading = Reading(ws.settings.zone, None, forgotten_uids(snapshot))
        counts = _store(ws, *_read(changed, SourceReader({})), reading, None).counts
        if set(states.values()) != known:
            with ws.store.publish() as publication:
                rows = pl.DataFrame(list(states.values()), dict(INBOX_FILES.schema), orient="row")
                publication.replace(INBOX_FILES, {}, rows)
    if counts["rejected"] or counts["skipped_files"]:
        log.warning("Some of the inbox was left out. `weipulse import weibo %s` lists it.", inbox)
    return counts | {"unchanged_files": len(states) - len(changed)}


def _state(path: Path, inbox: Path) -> tuple[str, int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return printable(path.relative_to(inbox)), status.st_size, status.st_mtime_ns


def _checked_zone(zone: str) -> str:
    try:
        return ZoneInfo(zone).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{zone!r} is not a time zone such as Asia/Shanghai or UTC.") from None


def _read(files: Mapping[Path, bool], reader: SourceReader) -> tuple[list[Source], dict[Path, str]]:
    """The tables, and the reason for each file skipped. A file named by itself is never skipped."""
    sources: list[Source] = []
    skipped = {}
    with track("Reading files", len(files)) as advance:
        for path, was_named in files.items():
            if not was_named and (reason := reason_to_pass_over(path)):
                skipped[path] = reason
            else:
                try:
                    sources += reader.read(path)
                except NotDataError as error:
                    if was_named:
                        raise
                    skipped[path] = error.reason
            advance(1)
    return sources, skipped


def _store(
    ws: Workspace,
    sources: Sequence[Source],
    skipped: Mapping[Path, str],
    reading: Reading,
    group: str | None,
) -> Imported:
    by_layout: dict[Layout, list[Source]] = defaultdict(list)
    for source in sources:
        by_layout[source.layout].append(source)
    rows: dict[Sort, list[pl.DataFrame]] = defaultdict(list)
    rejected: dict[Sort, list[pl.DataFrame]] = defaultdict(list)
    profiles = []
    for layout, alike in by_layout.items():
        records = to_records(layout, alike, reading)
        rows[layout.sort].append(records.rows)
        profiles.append(records.profiles)
        rejected[layout.sort].append(rejections.list_rejections(alike, records.faults))
    good = {sort: pl.concat(frames) for sort, frames in rows.items()}
    people = [frame["uid"] for sort, frame in good.items() if sort != "follows"]
    listed = set(good["users"]["uid"]) if "users" in good else set()
    known = set(ws.store.snapshot().read(USERS, columns=["uid"])["uid"]) if listed else set()
    added = add_records(
        ws,
        events=good.get("events"),
        follows=good.get("follows"),
        users=pl.concat(profiles, how="diagonal").with_columns(seen=None) if profiles else None,
        members={group: pl.concat(people).unique()} if group and people else None,
    )

    def balance(new: int, *sorts: Sort) -> dict[str, int]:
        kept = sum(len(frame) for sort in sorts for frame in rows[sort])
        lost = sum(len(frame) for sort in sorts for frame in rejected[sort])
        return {"read": kept + lost, "added": new, "duplicates": kept - new, "rejected": lost}

    passed = [
        (printable(path), None, f"file skipped: {reason}", None) for path, reason in skipped.items()
    ]
    passed_over = pl.DataFrame(passed, rejections.SCHEMA, orient="row")
    faulty = pl.concat([passed_over.clear(), *rejected["events"], *rejected["follows"]])
    counts = {
        **balance(added["events"] + added["follows"], "events", "follows"),
        "reasons": dict(Counter(faulty["reason"]).most_common()),
        "follows_added": added["follows"],
        "profiles": balance(len(listed - known), "users"),
        "tables": dict(Counter(source.layout.tool for source in sources)),
        "skipped_files": dict(Counter(skipped.values())),
    }
    return Imported(
        counts,
        pl.concat([pl.concat([faulty, *rejected["users"]]).sort("file", "line"), passed_over]),
    )
