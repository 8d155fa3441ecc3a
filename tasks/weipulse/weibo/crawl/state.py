"""What a crawl has read so far. A page's rows and the position after it are saved together."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from weipulse.weibo.crawl.listing import Listing
from weipulse.weibo.crawl.seen import SeenIds
from weipulse.weibo.sources.records import Event, User

# Rows by the name of the table that they are for.
Staged = Mapping[str, Iterable[Sequence[Any]]]
SHARED = 0


class Place(NamedTuple):
    """Where a listing is saved. `owner` is the user whose list or post it is."""

    job: int
    key: str
    owner: int | None


class Counts(NamedTuple):
    following: int | None = None
    statuses: int | None = None


class State:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def listing(self, place: Place) -> Listing | None:
        row = self._db.execute(
            "SELECT position, seen FROM listings WHERE job = ? AND key = ?", place[:2]
        ).fetchone()
        return row and Listing.from_row(*row)

    def save_page(
        self, place: Place, listing: Listing, rows: Staged, profiles: Iterable[User] = ()
    ) -> None:
        now = time.time()
        with self._db:
            self._db.execute(
                "REPLACE INTO listings VALUES (?, ?, ?, ?, ?, ?)",
                (*place, listing.started, *listing.to_row()),
            )
            self._db.executemany(
                "REPLACE INTO profiles VALUES (?, ?, ?, ?)",
                [(user.uid, now, user.following, user.statuses) for user in profiles],
            )
            self._stage(rows)

    def counts(self, uid: int, since: float) -> Counts | None:
        row = self._db.execute(
            "SELECT following, statuses FROM profiles WHERE uid = ? AND read_at >= ?", (uid, since)
        ).fetchone()
        return row and Counts(*row)

    def has_no_responses_since(self, post: Event, kind: str, count: int, since: int) -> bool:
        row = self._db.execute(
            "SELECT 1 FROM responses WHERE (post, kind, count) = (?, ?, ?) AND newest < ?",
            (post.id, kind, count, since),
        )
        return bool(row.fetchone())

    def note_responses(self, post: Event, kind: str, count: int, newest: int) -> None:
        with self._db:
            self._db.execute(
                "REPLACE INTO responses VALUES (?, ?, ?, ?, ?, ?)",
                (post.id, kind, post.uid, count, newest, time.time()),
            )

    def visited(self, job: int) -> set[int]:
        return {uid for (uid,) in self._db.execute("SELECT uid FROM visits WHERE job = ?", (job,))}

    def save_visit(self, job: int, uid: int, rows: Staged) -> None:
        with self._db:
            self._db.execute("REPLACE INTO visits VALUES (?, ?)", (job, uid))
            self._stage(rows)

    def has_failures(self, job: int) -> bool:
        failed = "json_extract(position, '$.gap[0]') = 'blocked'"
        row = self._db.execute(f"SELECT 1 FROM listings WHERE job = ? AND {failed}", (job,))
        return bool(row.fetchone())

    def staged_count(self) -> int:
        # The table is only ever emptied whole, so its ids count from 1.
        return self._db.execute("SELECT max(id) FROM staged").fetchone()[0] or 0

    def staged(self, target: str) -> list[list[Any]]:
        rows = self._db.execute("SELECT row FROM staged WHERE target = ? ORDER BY id", (target,))
        return json.loads(f"[{','.join(row for (row,) in rows)}]")

    def clear_staged(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM staged")

    def drop_older_than(self, moment: float) -> None:
        with self._db:
            self._db.execute("DELETE FROM listings WHERE job = ? AND started < ?", (SHARED, moment))
            for table in ("profiles", "responses"):
                self._db.execute(f"DELETE FROM {table} WHERE read_at < ?", (moment,))

    def forget(self, uid: int) -> None:
        mentions = "EXISTS (SELECT 1 FROM json_tree({}) WHERE atom = ?)"
        with self._db:
            for table in ("visits", "profiles"):
                self._db.execute(f"DELETE FROM {table} WHERE uid = ?", (uid,))
            for table in ("listings", "responses"):
                self._db.execute(f"DELETE FROM {table} WHERE owner = ?", (uid,))
            self._db.execute(f"DELETE FROM listings WHERE {mentions.format('position')}", (uid,))
            self._forget_staged(uid, mentions.format("row"))
            self._forget_followed(uid)
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _forget_staged(self, uid: int, mentions: str) -> None:
        """Others' responses to the user stay, without the user's id and words."""
        target = Event._fields.index("target_uid")
        self._db.execute(
            f"UPDATE staged SET row = json_set(row, '$[{target}]', NULL, '$[{target + 1}]', NULL) "
            f"WHERE target = 'events' AND json_extract(row, '$[{target}]') = ?",
            (uid,),
        )
        self._db.execute(f"DELETE FROM staged WHERE {mentions}", (uid,))

    def _forget_followed(self, uid: int) -> None:
        lists = self._db.execute("SELECT key, seen FROM listings WHERE job = ?", (SHARED,))
        for key, saved in lists.fetchall():
            if uid in (seen := SeenIds(saved)):
                seen.discard(uid)
                self._db.execute(
                    "UPDATE listings SET seen = ? WHERE job = ? AND key = ?",
                    (seen.to_bytes(), SHARED, key),
                )

    def _stage(self, rows: Staged) -> None:
        self._db.executemany(
            "INSERT INTO staged VALUES (NULL, ?, ?)",
            [(target, json.dumps(row)) for target, some in rows.items() for row in some],
        )
