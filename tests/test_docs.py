"""The commands and Python examples in the README and the guides run as they are written."""

import re
import shlex
import shutil
import subprocess

import duckdb
import pytest

from tests.support import CHECKOUT
from weipulse.store import Table

PAGES = [*sorted(CHECKOUT.glob("README*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]
# These start servers or need a cluster or Weibo, and have tests of their own. Here their options
# are only checked to exist.
NOT_RUN = re.compile(r"weipulse (up|demo|run|crawl|cluster|install-pydoop)\b|--engine hadoop")
# Where the reader's files would be.
STAND_INS = {"/var/log/nginx": "inputs/logs", "~/airflow": "their-airflow"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = re.findall(rf"^( *)```{language}\n(.*?)^\1```", page.read_text("utf-8"), re.M | re.S)
    return [re.sub(f"^{indent}", "", code, flags=re.M) for indent, code in found]


@pytest.fixture
def readers_folder(analysed, home, monkeypatch):
    (home / "exports").mkdir()
    shutil.copy(home / "inputs" / "posts.csv", home / "exports")
    shutil.copy(home / "inputs" / "corpus.csv", home / "labelled.csv")
    (home / "baskets.txt").write_text("milk bread\nmilk\nbread tea milk\n")
    monkeypatch.chdir(home)
    return home


@each_page
def test_commands_and_examples_run(page, readers_folder, cli):
    for line in "".join(blocks(page, "sh")).splitlines():
        for theirs, ours in STAND_INS.items():
            line = line.replace(theirs, ours)
        if line.startswith("printf"):
            subprocess.run(line, shell=True, check=True)
        elif line.startswith("weipulse "):
            arguments = shlex.split(line, comments=True)[1:] + ["--help"] * bool(
                NOT_RUN.search(line)
            )
            done = cli(*arguments)
            assert done.code == 0, f"{line}: {done.err}"
        elif line.startswith("make "):
            subprocess.run([*line.split()[:2], "-n"], cwd=CHECKOUT, check=True, capture_output=True)
    for code in blocks(page, "python"):
        exec(code, {})
    for query in blocks(page, "sql"):
        assert duckdb.sql(query).fetchall()


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_stored_table_is_described(analysed):
    page = (CHECKOUT / "docs" / "tables.md").read_text("utf-8")
    snapshot = analysed.store.snapshot()
    for name in snapshot.table_names():
        keys = ", ".join(snapshot.partitions(Table(name))[0].keys) if name != "log_sources" else ""
        assert re.search(rf"`{name}`[^|]*\| {keys} ?\|", page), name
