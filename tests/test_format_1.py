"""What a user stored with format 1 opens whole. The fixture is generated, and never changes."""

import tarfile
from collections import Counter
from pathlib import Path

import pytest

from tests.pipeline.results import published, share_visitor_key
from weipulse.demo.logs import write_logs
from weipulse.window import parse_day

ROWS = {
    "coverage": 12, "crawl_gaps": 1, "events": 112, "follows": 35, "itemsets": 15,
    "log_drops": 421, "log_hits": 179, "members": 26, "page_views": 192, "post_topics": 109,
    "rankings": 15, "recommendations": 55, "rules": 6, "section_associations": 10, "sessions": 54,
    "steps": 92, "topic_top_posts": 164, "topic_words": 254, "transactions": 54,
    "user_topics": 91, "users": 27,
}  # fmt: skip


@pytest.fixture
def old_home(home):
    with tarfile.open(Path(__file__).with_name("fixtures") / "home-format-1.tar.xz") as archive:
        archive.extractall(home, filter="data")
    share_visitor_key(home)
    return home


def test_every_row_is_there_and_every_query_answers(old_home, cli):
    rows = Counter()
    for (table, *_), held in published(old_home).items():
        rows[table] += len(held)
    assert +rows == ROWS
    first = cli("active", "--json").json["users"][0]
    assert (first["uid"], first["total"]) == ("7000000000", 23)
    sessions = cli("sessions", "--json").json
    assert (sessions["lines"], sessions["kept"], sessions["sessions"]) == (600, 179, 54)
    shares = cli("topics", "shares", "--json").json
    assert (shares["posts"], shares["shares"][0]["topic"]) == (109, "社会")
    assert "No data" not in Path(cli("report", "--json").json["report"]).read_text("utf-8")


def test_work_goes_on_where_it_stopped(old_home, cli):
    shares = cli("topics", "shares", "--json").json["shares"]
    assert cli("topics", "classify").code == 0
    assert cli("topics", "shares", "--json").json["shares"] == shares
    logs = write_logs(old_home / "logs", parse_day("2024-03-10"), 1, 100)
    assert cli("import", "logs", *logs, "--json").json["added"] == 100
    assert cli("sessions", "--json").json["lines"] == 700
