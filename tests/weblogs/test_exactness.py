"""However a log reaches the store, the sessions are those of the plain-Python oracle."""

import bz2
import gzip
import lzma
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scrambled_runners
from tests.weblogs import oracle
from tests.weblogs.logs import Site, line
from tests.weblogs.oracle import DAY, Request
from weipulse.weblogs import results
from weipulse.weblogs.sessions import updating

PAGES = ["/a", "/b", "/c", "/d", "/e"]
seeds = st.integers(0, 10**6)
methods = st.sampled_from(["gap", "duration", "referrer"])


def make_requests(chance, size=90):
    """Nearly in order, around midnights, with ties, real repeats, bots and a sleepless visitor."""
    requests, referrers, time = [], {}, DAY - 3000
    while len(requests) < size:
        time += chance.choices([0, 1, 20, 900, 1800, 1801, DAY - 4000], [9, 6, 9, 6, 1, 1, 1])[0]
        page = chance.choices([*PAGES, "/x.css", "/robots.txt"], [9] * 6 + [1])[0]
        client, status = f"192.0.2.{chance.randint(1, 3)}", chance.choice([200] * 9 + [404])
        late = chance.choice([0, 0, 0, 30])
        # Hits that differ only in their referrer are ordered by its hash, which the oracle lacks.
        referrer = referrers.setdefault((time - late, client, page), chance.choice([*PAGES, "-"]))
        request = Request(time - late, client, page, referrer, status)
        requests += [request] * chance.choice([1, 1, 1, 1, 2, 3])
    if chance.random() < 0.3:
        requests += [Request(time, "192.0.2.9", "/a") for time in range(DAY - 3600, 3 * DAY, 1800)]
    return requests


def as_lines(requests):
    """Only a request that follows its twin makes the same line, as the sizes differ otherwise."""
    lines = []
    for number, (before, r) in enumerate(pairwise([None, *requests])):
        text = line(r.page, r.time, client=r.client, referrer=r.referrer, status=r.status)
        lines.append(lines[-1] if r == before else text.replace(" 5 ", f" {number} "))
    return lines


def cut(lines, chance):
    """At any places, between equal lines too, but a piece of one repeated line could be a copy."""
    edges = [0]
    for edge in sorted(chance.sample(range(1, len(lines)), chance.randint(1, 6))):
        if len(set(lines[edges[-1] : edge])) > 1 and len(set(lines[edge:])) > 1:
            edges.append(edge)
    return [lines[start:end] for start, end in pairwise([*edges, len(lines)])]


def check(site, requests, method="gap"):
    sessions = oracle.sessions(requests, method, per_minute=4)
    paths = [oracle.completed(session) for session in sessions]
    assert sorted(site.paths()) == sorted(map(" ".join, paths))
    forward = [" ".join(found) for path in paths for found in oracle.forward_references(path)]
    assert sorted(site.transactions()) == sorted(forward)
    summary = site.summary()
    assert (summary["lines"], summary["kept"]) == (len(requests), sum(map(len, sessions)))
    assert summary["users"] == len({session[0].client for session in sessions})
    starts = [session[0].time // DAY for session in sessions]
    by_day = site.result(results.by_day)["sessions"].to_list()
    assert [count for count in by_day if count] == [starts.count(d) for d in sorted(set(starts))]


def new_site(folder, runner=None, method="gap"):
    return Site(folder, runner, sessions=method, transactions="forward", bot_pages_per_minute=4)


@settings(max_examples=12)
@given(seeds, methods, scrambled_runners, st.sampled_from([3, 20, 1000]))
def test_splits_partitions_and_blocks_change_nothing(tmp_path, seed, method, runner, hits):
    requests = make_requests(random.Random(seed), 50)
    site = new_site(tmp_path, runner, method)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(updating, "PARTITION_HITS", hits)
        patch.setattr(updating, "BLOCK_DAYS", 1)
        site.add(as_lines(requests))
    check(site, requests, method)


@settings(max_examples=20)
@given(seeds, methods)
def test_any_cutting_ordering_and_repeating_of_files(tmp_path, seed, method):
    chance = random.Random(seed)
    requests = make_requests(chance)
    lines, site = as_lines(requests), new_site(tmp_path, method=method)
    pieces = cut(lines, chance)
    pieces += chance.choices([*pieces, lines], k=chance.randint(0, 3))
    chance.shuffle(pieces)
    packers = [bytes, bytes, gzip.compress, bz2.compress, lzma.compress]
    files = [site.write(piece, pack=chance.choice(packers)) for piece in pieces]
    added = 0
    while files:
        added += site.add(*(files.pop() for _ in range(chance.randint(1, len(files)))))["added"]
    assert added == len(requests)
    check(site, requests, method)


@settings(max_examples=6)
@given(seeds)
def test_a_file_may_be_imported_at_any_byte_of_its_growth(tmp_path, seed):
    chance = random.Random(seed)
    requests = make_requests(chance, 40)
    text, site = "".join(as_lines(requests)), new_site(tmp_path)
    ends = [chance.randrange(300, len(text)), text.index(' "', 2000), text.index("\n", 3000)]
    for end in sorted([*ends, len(text)]):
        site.add(site.write([text[:end]], "access.log"))
    check(site, requests)


@settings(max_examples=6)
@given(seeds)
def test_overlapping_exports_count_once(tmp_path, seed):
    chance = random.Random(seed)
    requests = make_requests(chance, 120)
    lines, site = as_lines(requests), new_site(tmp_path)
    windows = [lines[:60], lines[30:100], lines[70:], lines[45:85]]
    chance.shuffle(windows)
    site.add(*windows[:2])
    site.add(*windows[2:])
    check(site, requests)


def test_other_visitors_pages_do_not_reorder_a_tie(tmp_path):
    visit = [line("/a", 0), line("/b", 1), *(line("/c", 2, referrer=page) for page in ("/a", "/z"))]
    alone, in_company = Site(tmp_path), Site(tmp_path)
    alone.add(visit)
    in_company.add([*visit, line("/z", 3, client="192.0.2.2")])
    assert in_company.paths() == [*alone.paths(), "/z"]


def test_two_servers_keep_the_equal_lines_of_a_monitor(tmp_path):
    def server(name):
        checks = [line("/health", second) for second in range(0, 600, 60)]
        visits = [
            line(name, second, client=f"192.0.2.{second // 9}") for second in range(1, 600, 9)
        ]
        return sorted(checks + visits, key=lambda text: text.split("[")[1])

    site = Site(tmp_path)
    assert [site.add(server(name))["added"] for name in ("/one", "/two")] == [77, 77]


def test_unparsed_lines_of_a_copy_count_once(tmp_path):
    lines = [line("/a", 1), "noise\n", line("/b", 2), line("/c", 3), "noise\n", line("/d", 4)]
    site = Site(tmp_path)
    site.add(lines[3:], lines[:3])
    assert site.add(lines[1:])["already_imported"] == 5
    assert site.summary()["dropped"] == {"unparsed": 2}


@pytest.mark.parametrize(
    ("first", "second", "added"),
    [
        ("a1 b2 c3", "b2 c3 d4", 1),
        ("a1 b2", "b2 c3", 2),
        ("a1 b2 c2", "b2 c2 d3", 3),
        ("a1 b2 c3", "c3 b2 d4", 3),
        ("a1 b2 c3", "b2", 0),
        ("b2", "a1 b2 c3", 2),
    ],
)
def test_what_a_few_equal_lines_are_taken_for(tmp_path, first, second, added):
    site = Site(tmp_path)
    first, second = ([line(f"/{w[0]}", int(w[1])) for w in log.split()] for log in (first, second))
    site.add(first)
    assert site.add(second)["added"] == added
