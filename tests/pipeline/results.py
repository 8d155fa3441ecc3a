"""Everything that a home has published, in a form that two homes can be compared by."""

import polars as pl

from weipulse.store import Table
from weipulse.store.parquet import read_parquet
from weipulse.workspace import Workspace

# These tell how and when the data came, not what it says.
BOOKKEEPING = {"runs", "log_sources", "topic_models", "inbox_files"}


def published(home, **overrides):
    snapshot = Workspace.open(home=home, **overrides).store.snapshot()
    found = {}
    for name in sorted(set(snapshot.table_names()) - BOOKKEEPING):
        for part in snapshot.partitions(Table(name)):
            rows = [row for path in part.files for row in pl.from_arrow(read_parquet(path)).rows()]
            found[name, *part.keys.values()] = sorted(rows, key=repr)
    return found


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert [key for key in expected if found[key] != expected[key]] == []


def share_visitor_key(home):
    """Visitors' hashes are comparable only under one key."""
    (home / "secrets").mkdir(parents=True, exist_ok=True)
    (home / "secrets" / "visitors.key").write_text("ab" * 32)
