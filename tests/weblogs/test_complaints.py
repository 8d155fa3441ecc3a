"""Faults that users have reported in other log analysers."""

import gzip

from tests.weblogs.logs import TEN, Site, column, line, scan
from weipulse.weblogs import results

DAY = 86_400


def test_importing_again_adds_nothing_and_equal_lines_are_kept(tmp_path):
    site, kept = Site(tmp_path), []
    for copies in (2, 2, 3):
        imported = site.add(site.write([line()] * copies, "access.log"))
        kept.append((imported["read"], imported["added"], site.summary()["kept"]))
    assert kept == [(2, 2, 2), (2, 0, 2), (3, 1, 3)]


def test_a_rotated_and_packed_file_and_a_second_server(tmp_path):
    site = Site(tmp_path)
    site.add(site.write([line("/a")], "access.log"))
    rotated = site.write([line("/a"), line("/b")], "access.log.1.gz", gzip.compress)
    assert site.add(rotated, [line("/c", TEN - 3600)])["added"] == 2
    assert site.paths() == ["/c", "/a /b"]


def test_an_escaped_quote_is_part_of_the_agent():
    agents = [r"Slate 8\" Tablet/2", r"Slate 8\x22 Tablet/2", "Slate 8", r"Slate \" Googlebot"]
    rows = scan([line(agent=agent) for agent in agents])
    assert column(rows, "verdict") == ["page", "page", "page", "bot_agent"]
    assert rows[0]["user"] == rows[1]["user"] != rows[2]["user"]


def test_a_reader_with_an_escaped_quote_is_one_hit(tmp_path):
    site = Site(tmp_path)
    assert site.add([line(agent=r"Slate 8\" Reader/2")])["added"] == 1
    assert site.summary()["lines"] == 1


def test_clients_may_be_ipv6_names_or_have_ports(tmp_path):
    clients = "2001:db8::7 2001:DB8:0:0:0:0:0:7 192.0.2.1:50001 192.0.2.1:50002 pc.example.org"
    site = Site(tmp_path)
    site.add([line(client=client) for client in clients.split()])
    assert (site.summary()["kept"], site.summary()["users"]) == (5, 3)


def test_declared_proxies_are_looked_through():
    forwarded = [
        line(client="10.0.0.1", more=' "198.51.100.4, 10.0.0.9"'),
        line(client="10.0.0.1", more=' "198.51.100.5"'),
        line(client="203.0.113.8", more=' "-"'),
        line(client="203.0.113.9", more=' "198.51.100.4"'),
    ]
    clients = ["198.51.100.4", "198.51.100.5", "203.0.113.8", "203.0.113.9"]
    direct = column(scan([line(client=client) for client in clients]), "user")
    assert column(scan(forwarded, proxies=("10.0.0.0/8",)), "user") == direct
    assert len(set(column(scan(forwarded), "user"))) == 3


def test_bytes_that_are_not_utf8_and_control_characters(tmp_path):
    site = Site(tmp_path)
    site.add([line("/a"), line("/b", TEN + 1, referrer="/caf\udce9"), line("/a%09b%0A", TEN + 2)])
    assert site.paths() == ["/a /b /a%09b%0A"]


def test_offsets_count(tmp_path):
    site = Site(tmp_path)
    site.add([line("/a", "10/Mar/2024:01:58:00 -0500"), line("/b", "10/Mar/2024:03:01:00 -0400")])
    (visit,) = site.result(results.visits).to_dicts()
    assert (visit["end"] - visit["start"]).total_seconds() == 180


def test_a_visit_crosses_midnight_and_late_files(tmp_path):
    monday, tuesday = [line("/a", DAY - 180)], [line("/c", DAY + 240), line("/b", DAY + 120)]
    daily, at_once = Site(tmp_path), Site(tmp_path)
    daily.add(tuesday)
    daily.add(monday)
    at_once.add(monday, tuesday)
    assert daily.paths() == at_once.paths() == ["/a /b /c"]
    assert daily.result(results.by_day)["sessions"].to_list() == [1, 0]


def test_chinese_pages_have_one_spelling():
    urls = ["/%E6%96%B0%E9%97%BB", "/%e6%96%b0%e9%97%bb", r"/\xe6\x96\xb0闻", "/%D0%C2%CE%c5"]
    lines = [line(url) for url in urls]
    assert column(scan(lines), "page") == ["/新闻"] * 3 + ["/%D0%C2%CE%C5"]
    assert column(scan(lines, url_encoding="gbk"), "page") == ["/新闻"] * 4


def test_queries_name_pages_but_tracking_does_not():
    urls = ["/view?id=1&utm_source=n", "/view?id=1", "/view?id=2", "/site.css?v=9"]
    rows = scan([line(url) for url in urls])
    assert column(rows, "page") == ["/view?id=1", "/view?id=1", "/view?id=2", None]
    assert rows[3]["verdict"] == "static"


def test_bots_are_dropped_with_a_reason_and_phones_are_not(tmp_path):
    phone = "Mozilla/5.0 (Linux; Android 12; CUBOT Z1) Chrome/110 Mobile"
    burst = [line(f"/{number}", TEN + number * 6 // 10) for number in range(100)]
    site = Site(tmp_path)
    site.add([line(agent=phone), line(agent="SampleBot/1.0"), line("/robots.txt"), *burst])
    assert site.summary() == {
        "lines": 103,
        "kept": 1,
        "dropped": {"bot_read_robots_txt": 100, "bot_agent": 1, "robots_txt": 1},
        "users": 1,
        "sessions": 1,
    }


def test_paths_entries_and_exits(tmp_path):
    site = Site(tmp_path, transactions="forward")
    home = line("/home")
    site.add(
        [home, line("/docs", TEN + 5, referrer="/home"), line("/price", TEN + 9, referrer="/home")]
    )
    assert site.paths() == ["/home /docs (/home) /price"]
    assert site.result(results.entry_pages).rows() == [("/home", 1, 0)]
    assert site.result(results.exit_pages).rows() == [("/price", 1)]
    assert site.result(results.steps).rows() == [
        ("/home", "/docs", 1, 1),
        ("/home", "/price", 1, 1),
    ]
    assert site.transactions() == ["/home /docs", "/home /price"]
