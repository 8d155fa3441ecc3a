import zipfile
from datetime import date

import polars as pl

from tests.small_home import BUSIEST, SCRIPT
from weipulse.store import Table
from weipulse.store.weibo_tables import EVENTS
from weipulse.upkeep import apply_retention
from weipulse.workspace import Workspace


def stored_days(workspace):
    snapshot = workspace.store.snapshot()
    parts = [part for name in snapshot.table_names() for part in snapshot.partitions(Table(name))]
    return {part.day for part in parts if "day" in part.keys}


def traces(home):
    """Files outside the user's own inputs that hold the busiest user's uid, name or post."""
    found = set()
    for path in home.rglob("*.*"):
        if not path.is_file() or "inputs" in path.parts:
            continue
        if ".parquet" in path.name:
            content = str(pl.read_parquet(path).rows())
        elif zipfile.is_zipfile(path):
            archive = zipfile.ZipFile(path)
            content = str([archive.read(name) for name in archive.namelist()])
        else:
            content = str(path.read_bytes())
        if str(BUSIEST) in content or SCRIPT in content:
            found.add("/".join(path.relative_to(home).parts[:2]))
    return found


def test_retention_is_off_unless_it_is_set(analysed):
    before = stored_days(analysed)
    apply_retention(analysed, "2030-01-01")
    assert stored_days(analysed) == before


def test_retention_drops_old_days_for_good(analysed, home, cli):
    assert min(stored_days(analysed)) < date(2024, 3, 2)
    apply_retention(Workspace.open(retention_days=2), "2024-03-04")
    assert cli("import", "logs", home / "inputs" / "logs", "--json").json["added"] == 0
    assert min(stored_days(analysed)) == date(2024, 3, 2)
    assert apply_retention(Workspace.open(retention_days=2), "2024-03-09")["reports_removed"] == 1
    assert stored_days(analysed) == set()


def test_a_forgotten_user_leaves_only_the_note_not_to_store_them_again(analysed, home, cli):
    before = cli("active", "--top", 100, "--json").json["users"]
    assert len(traces(home)) > 6
    assert cli("forget", BUSIEST, "--yes").code == 0
    assert traces(home) == {"store/forgotten_users"}
    cli("import", "weibo", home / "inputs" / "posts.csv")
    after = cli("active", "--top", 100, "--json").json["users"]
    assert [(u["uid"], u["total"]) for u in after] == [(u["uid"], u["total"]) for u in before[1:]]


def test_forgetting_cuts_chains_and_spares_reports_of_others(analysed, home, cli):
    (home / "chain.csv").write_text(
        "uid,name,time,text\n100,张三,2024-03-01 10:00,原文\n"
        "200,李四,2024-03-01 11:00,张三:加油//@张三:我也住院了//@张三丰:保重\n"
    )
    cli("import", "weibo", home / "chain.csv")
    assert cli("forget", 100, "--yes", "--json").json["removed"]["reports"] == 0
    texts = analysed.store.snapshot().read(EVENTS).filter(uid=200)["text"]
    assert texts.to_list() == ["张三:加油//@张三丰:保重"]
