import csv

import pytest

from tests.weblogs.logs import TEN, line


@pytest.fixture
def log(tmp_path):
    lines = [line("/a"), line("/b", TEN + 900, referrer="/a"), line("/x.css"), "noise\n"]
    (tmp_path / "access.log").write_text("".join(lines))
    return tmp_path / "access.log"


def test_import_then_sessions_need_no_settings(cli, log):
    imported = cli("import", "logs", log, "--json").json
    assert (imported["read"], imported["added"], imported["rejected"]) == (4, 3, 1)
    assert cli("sessions", "--json").json == {
        "site": "main",
        "lines": 4,
        "kept": 2,
        "dropped": {"static": 1, "unparsed": 1},
        "users": 1,
        "sessions": 1,
        "entries": [{"page": "/a", "sessions": 1, "bounces": 0}],
        "exits": [{"page": "/b", "sessions": 1}],
        "steps": [{"source": "/a", "target": "/b", "count": 1, "linked": 1}],
    }


@pytest.mark.parametrize(
    ("listing", "rows"),
    [("days", 1), ("visits", 1), ("views", 2), ("transactions", 1), ("unparsed", 1)],
)
def test_each_table_can_be_shown_and_saved(cli, log, tmp_path, listing, rows):
    cli("import", "logs", log)
    assert listing in cli("sessions", "--list", listing, "--out", tmp_path / "out.csv").out
    with open(tmp_path / "out.csv", encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == rows
    assert len(cli("sessions", "--list", listing, "--json").json[listing]) == rows


def test_an_empty_answer_says_why(cli, log):
    assert "weipulse import logs" in cli("sessions").out
    cli("import", "logs", log, "--site", "shop")
    assert "run from 2024-03-04 to 2024-03-04" in cli("sessions", "--since", "2024-03-05").out
    assert "The sites are shop" in cli("sessions", "--site", "blog").err


def test_sessions_follow_changed_settings_at_once(cli, home, log):
    (home / "weipulse.toml").write_text(f"[sites.shop]\nlogs = ['{log}']\n")
    assert cli("import", "logs", "--json").json["site"] == "shop"
    (home / "weipulse.toml").write_text("[sites.shop]\nsession_minutes = 10\n")
    assert cli("sessions", "--json").json["sessions"] == 2


def test_an_unknown_format_is_refused_until_it_is_given(cli, tmp_path):
    (log := tmp_path / "odd.log").write_text("1709517600|192.0.2.1|/a\n")
    refused = cli("import", "logs", log)
    assert (refused.code, "odd.log" in refused.err, "--format" in refused.err) == (2, True, True)
    pasted = "$msec|$remote_addr|$request_uri"
    assert cli("import", "logs", log, "--format", pasted, "--json").json["added"] == 1


def test_an_undeclared_proxy_is_pointed_out(cli, home, tmp_path):
    (log := tmp_path / "access.log").write_text(line(client="10.0.0.1", more=' "198.51.100.4"'))
    assert "`proxies`" in cli("import", "logs", log).out
    (home / "weipulse.toml").write_text("[sites.main]\nproxies = ['10.0.0.0/8']\n")
    assert "notes" not in cli("import", "logs", log, "--afresh", "--json").json
