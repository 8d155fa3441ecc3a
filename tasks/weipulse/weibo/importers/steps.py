"""Import files and folders, and the home's inbox."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from weipulse.errors import InputError
from weipulse.store.weibo_tables import MEMBERS, USERS
from weipulse.weibo.importers import rejections
from weipulse.weibo.importers.files import find_files, printable
from weipulse.weibo.importers.layout import Layout, Sort
from weipulse.weibo.importers.records import Reading, Records, to_records
from weipulse.weibo.importers.sources import Found, Source, read_sources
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
    zone = _checked_zone(zone or ws.settings.zone)
    found = read_sources(find_files(paths), columns or {})
    if not found.sources:
        skipped = "".join(
            f" Skipped {name}: {why}." for name, why in islice(found.skipped.items(), 3)
        )
        raise InputError(f"Found no Weibo data in {', '.join(map(str, paths))}.{skipped}")
    return _store(ws, found, zone, day_first, group)


def import_inbox(ws: Workspace) -> dict[str, Any]:
    """Import what is new or changed in the home's `inbox` folder. The files stay where they are."""
    inbox = ws.settings.home / "inbox"
    with ws.store.lock("inbox"):
        known = set(ws.store.snapshot().read(INBOX_FILES).rows())
        paths = find_files([inbox]) if inbox.is_dir() else {}
        # Taken before reading, so a file that grows meanwhile is read again next time.
        states = {path: _state(path, inbox) for path in paths}
        changed = {path: False for path, state in states.items() if state not in known}
        try:
            counts = _store(ws, read_sources(changed, {}), ws.settings.zone).counts
        except InputError as error:
            raise InputError(f"{error} The inbox waits until it is mended or moved out.") from None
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


def _store(
    ws: Workspace, found: Found, zone: str, day_first: bool | None = None, group: str | None = None
) -> Imported:
    snapshot = ws.store.snapshot()
    converted = _convert(found.sources, Reading(zone, day_first, forgotten_uids(snapshot)))

    def rows(sort: Sort) -> pl.DataFrame:
        frames = [records.rows for records in converted if records.sort == sort]
        return pl.concat(frames) if frames else pl.DataFrame(schema={"uid": pl.Int64})

    def rejected(*sorts: Sort) -> pl.DataFrame:
        frames = (records.rejected for records in converted if records.sort in sorts)
        return pl.concat([pl.DataFrame(schema=rejections.SCHEMA), *frames])

    events, follows, listed = rows("events"), rows("follows"), rows("users")
    new_profiles = listed.unique().join(snapshot.read(USERS, columns=["uid"]), on="uid", how="anti")
    profiles = pl.concat([listed, *(records.profiles for records in converted)], how="diagonal")
    added = add_records(
        ws,
        events=events,
        follows=follows,
        users=profiles.with_columns(seen=None),
        members={group: pl.concat([events["uid"], profiles["uid"]]).unique()} if group else None,
    )
    faulty = rejected("events", "follows")
    counts = {
        **_balance(len(events) + len(follows), added["events"] + added["follows"], len(faulty)),
        "reasons": dict(Counter(faulty["reason"]).most_common()),
        "follows_added": added["follows"],
        "profiles": _balance(len(listed), len(new_profiles), len(rejected("users"))),
        "tables": dict(Counter(source.layout.tool for source in found.sources)),
        "skipped_files": dict(Counter(found.skipped.values())),
    }
    skipped = [(name, None, f"file skipped: {why}", None) for name, why in found.skipped.items()]
    left_out = [
        rejected("events", "follows", "users").sort("file", "line"),
        pl.DataFrame(skipped, rejections.SCHEMA, orient="row"),
    ]
    return Imported(counts, pl.concat(left_out))


def _convert(sources: Sequence[Source], reading: Reading) -> list[Records]:
    by_layout: dict[Layout, list[Source]] = defaultdict(list)
    for source in sources:
        by_layout[source.layout].append(source)
    return [to_records(layout, alike, reading) for layout, alike in by_layout.items()]


def _balance(good: int, added: int, rejected: int) -> dict[str, int]:
    return {
        "read": good + rejected,
        "added": added,
        "duplicates": good - added,
        "rejected": rejected,
    }
