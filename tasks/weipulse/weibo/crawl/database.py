"""The SQLite file in which a crawl keeps its place."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from weipulse.errors import PermanentError, WeipulseError

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
-- A group's crawl of some days, until it is finished. One that the site stopped is owed.
CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, source TEXT, first_day TEXT, last_day TEXT,
    started REAL, owed INTEGER DEFAULT 0);
-- Profiles and follow lists serve every job, and have job 0.
CREATE TABLE IF NOT EXISTS listings (
    job INTEGER, key TEXT, owner INTEGER, started REAL, position TEXT, seen BLOB,
    PRIMARY KEY (job, key));
CREATE TABLE IF NOT EXISTS visits (job INTEGER, uid INTEGER, PRIMARY KEY (job, uid));
CREATE TABLE IF NOT EXISTS profiles (
    uid INTEGER PRIMARY KEY, read_at REAL, following INTEGER, statuses INTEGER);
-- While a post shows this count of responses, none of them is later than `newest`.
CREATE TABLE IF NOT EXISTS responses (
    post INTEGER, kind TEXT, owner INTEGER, count INTEGER, newest INTEGER, read_at REAL,
    PRIMARY KEY (post, kind));
-- Rows for the store, kept until they are published.
CREATE TABLE IF NOT EXISTS staged (id INTEGER PRIMARY KEY, target TEXT, row TEXT);
CREATE TABLE IF NOT EXISTS requests (id INTEGER PRIMARY KEY, site TEXT, account TEXT, at REAL);
CREATE INDEX IF NOT EXISTS requests_by_time ON requests (site, at);
-- Requests made by a group's run before it left to wait for its budget.
CREATE TABLE IF NOT EXISTS tallies (name TEXT PRIMARY KEY, requests INTEGER);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def database_path(home: Path) -> Path:
    return home / "crawl" / "state.sqlite"


@contextmanager
def open_database(home: Path) -> Iterator[sqlite3.Connection]:
    path = database_path(home)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise PermanentError(f"{path} was written by a newer weipulse. Upgrade weipulse.")
            # A commit survives a kill. A power cut may undo the last few, which are fetched again.
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            )
            if version < FORMAT_VERSION:
                db.executescript(_SCHEMA)
            yield db
    except sqlite3.OperationalError as error:
        raise WeipulseError(f"Cannot save the crawl's position in {path}: {error}.") from None
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise PermanentError(
            f"{path} is damaged ({error}). Delete its folder: nothing published is lost, and the "
            "next crawl reads again whatever is not complete."
        ) from None
