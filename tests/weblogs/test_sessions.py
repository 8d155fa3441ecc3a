import pytest

from tests.weblogs.logs import TEN, Site, line
from weipulse.weblogs import results
from weipulse.window import Window


def walk(pages, referrers=None, times=None):
    """Each letter is a page; a referrer of `-` is none."""
    referrers, times = referrers or "-" * len(pages), times or range(len(pages))
    return [
        line(f"/{page}", TEN + time, referrer=referrer if referrer == "-" else f"/{referrer}")
        for page, referrer, time in zip(pages, referrers, times, strict=True)
    ]


def letters(texts):
    return [text.replace("/", "").replace(" ", "") for text in texts]


def sessions_of(folder, lines, **settings):
    site = Site(folder, **settings)
    site.add(lines)
    return site


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("gap", ["ABC(B)(A)D", "E"]),
        ("duration", ["ABC", "D", "E"]),
        ("referrer", ["AB(A)D", "C", "E"]),
    ],
)
def test_the_three_ways_to_end_a_session(tmp_path, method, expected):
    lines = walk("ABCDE", "-A-AD", [0, 1000, 1800, 3600, 5401])
    assert letters(sessions_of(tmp_path, lines, sessions=method).paths()) == expected


def test_pages_gone_back_through_are_inserted_with_times_between(tmp_path):
    site = sessions_of(tmp_path, walk("ABFOG", "-ABFB", [0, 1, 2, 3, 33]))
    assert letters(site.paths()) == ["ABFO(F)(B)G"]
    assert site.result(results.page_views)["time"].dt.second().to_list() == [0, 1, 2, 3, 13, 23, 33]
    site.configure(complete_paths=False)
    site.add()
    assert letters(site.paths()) == ["ABFOG"]


def test_known_links_stand_in_for_referrers(tmp_path):
    links = tmp_path / "links.csv"
    links.write_text("Target;Source\n/B;/A\nhttps://site.example/F;/B\n/G?utm_id=1;B\n")
    assert letters(sessions_of(tmp_path, walk("ABFGZ"), links=links).paths()) == ["ABF(B)GZ"]


@pytest.mark.parametrize(
    ("referrer", "hosts", "expected"),
    [
        ("https://site.example/", [], "/ /a /b (/a) (/) /c"),
        ("https://m.baidu.com/", [], "/ /a /b /c"),
        ("https://blog.example/", [], "/ /a /b /c"),
        ("https://blog.example/a", ["site.example"], "/ /a /b /c"),
    ],
)
def test_another_sites_page_is_not_taken_for_ours(tmp_path, referrer, hosts, expected):
    lines = [line("/", 0), line("/a", 1, referrer="/"), line("/b", 2, referrer="/a")]
    site = sessions_of(tmp_path, [*lines, line("/c", 3, referrer=referrer)], hosts=hosts)
    assert site.paths() == [expected]


def test_maximal_forward_references_of_the_published_example(tmp_path):
    site = sessions_of(tmp_path, walk("ABCDCBEGHGWAOUOV"), transactions="forward")
    assert letters(site.transactions()) == ["ABCD", "ABEGH", "ABEGW", "AOU", "AOV"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["ABCDE"]),
        # The mean length is 60 s, so the cut-off is 72.2 s.
        ({"transactions": "length"}, ["ABC", "AD", "E"]),
        ({"transactions": "window", "window_minutes": 2}, ["ABC", "AD", "E"]),
        ({"transactions": "length", "navigation_share": 0.69}, ["AB", "C", "AD", "E"]),
    ],
)
def test_other_transactions(tmp_path, settings, expected):
    lines = walk("ABCADE", times=[0, 10, 82, 155, 165, 300])
    assert letters(sessions_of(tmp_path, lines, **settings).transactions()) == expected


def test_speed_makes_a_bot_only_past_the_limit(tmp_path):
    lines = [
        line(f"/{n}", n // 2, client=f"192.0.2.{most}") for most in (60, 61) for n in range(most)
    ]
    site = sessions_of(tmp_path, lines)
    assert (site.summary()["kept"], site.summary()["dropped"]) == (60, {"bot_too_fast": 61})


def test_a_window_of_exact_times_counts_only_what_lies_in_it(tmp_path):
    bot = [line(page, TEN + 60, client="192.0.2.9") for page in ("/robots.txt", "/a")]
    site = sessions_of(tmp_path, [line(at=0), line("/x.css", 0), line(), line("/x.css"), *bot])
    assert site.summary(Window.between("2024-03-04 09:00", "2024-03-04 11:00")) == {
        "lines": 4,
        "kept": 1,
        "dropped": {"bot_read_robots_txt": 1, "robots_txt": 1, "static": 1},
        "users": 1,
        "sessions": 1,
    }
