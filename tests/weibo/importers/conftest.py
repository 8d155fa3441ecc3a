import pytest

from weipulse.store.weibo_tables import EVENTS
from weipulse.weibo.importers.steps import import_files


@pytest.fixture
def write(tmp_path):
    def write(name, *lines, encoding="utf-8-sig"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding=encoding)
        return path

    return write


@pytest.fixture
def load(workspace):
    """Import, and check that every record is accounted for. Gives the result."""

    def load(*paths, **options):
        imported = import_files(workspace, paths, **options)
        counts, profiles = imported.counts, imported.counts["profiles"]
        for tally in (counts, profiles):
            assert 0 <= tally["added"] <= tally["read"] - tally["rejected"]
        assert sum(counts["reasons"].values()) == counts["rejected"]
        assert imported.left_out["line"].count() == counts["rejected"] + profiles["rejected"]
        return imported

    return load


@pytest.fixture
def stored(workspace):
    """The named columns, sorted, with times as a Beijing clock shows them."""

    def stored(*columns, table=EVENTS):
        rows = workspace.store.snapshot().read(table, columns=columns)
        if "time" in columns:
            local = rows["time"].dt.convert_time_zone("Asia/Shanghai")
            rows = rows.with_columns(local.dt.to_string("%F %T"))
        return rows.sort(columns).rows()

    return stored
