"""The seen-id filter gets 100 million distinct ids and 100,000 repeats in batches of 5 million,
and must hand back the new ones. The ids are either consecutive, or spread in no order over the
range of real uids (1.0 to 9.2 billion). rbloom is sized for 100 million ids at an error rate of
0.01%, which takes about the same memory, and does the same job: look up, then add. Each side gets
its ids as it likes them best (an array, a list), made outside the timing, and runs once in a
process of its own. Memory is the growth of that process. A crawl adds 20 ids a page, so that is
timed too; at that size neither filter matters beside the pause between requests. A filter that
grows in such small steps keeps spare room, and takes more memory than one fed large batches.

The last rows crawl the demo site on loopback with no pause, and show the crawler's own cost.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sized
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from itertools import filterfalse
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import psutil
from rbloom import Bloom

from benchmarks.harness import Figure, Race
from weipulse.weibo.crawl.seen import SeenIds

FIRST_UID, UID_RANGE = 10**9, 8_200_000_000
# It shares no factor with the range, so stepping by it gives every id once.
STEP = 5_067_878_707
PAGE = 20


class Outcome(NamedTuple):
    seconds: float
    passed: int
    megabytes: float


def batches(count: int, size: int, spread: bool) -> Iterator[np.ndarray]:
    """`count` distinct ids, and a thousandth as many repeats of earlier ones among them."""
    chance = np.random.default_rng(0)
    for start in range(0, count, size):
        repeats = chance.integers(0, start + size, (start + size) // 1000 - start // 1000)
        places = np.concatenate([np.arange(start, start + size), repeats])
        yield FIRST_UID + (places * STEP % UID_RANGE if spread else places)


def bloom_filter(capacity: int) -> Callable[[list[int]], Sized]:
    bloom = Bloom(capacity, 1e-4)

    def add_new(ids: list[int]) -> list[int]:
        new = []
        for id_ in filterfalse(bloom.__contains__, ids):
            bloom.add(id_)
            new.append(id_)
        return new

    return add_new


def filter_ids(ours: bool, count: int, size: int, spread: bool) -> Outcome:
    before = psutil.Process().memory_info().rss
    add_new: Callable[[Any], Sized] = SeenIds().add_new if ours else bloom_filter(count)
    seconds, passed = 0.0, 0
    for batch in batches(count, size, spread):
        ids = batch if ours and size > PAGE else batch.tolist()
        started = time.perf_counter()
        passed += len(add_new(ids))
        seconds += time.perf_counter() - started
    del batch, ids
    return Outcome(seconds, passed, (psutil.Process().memory_info().rss - before) / 1e6)


def race(count: int, size: int, spread: bool) -> tuple[Outcome, Outcome]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        ours, peer = (pool.submit(filter_ids, side, count, size, spread) for side in (True, False))
    if ours.result().passed != count:
        raise AssertionError(f"{ours.result().passed:,} of {count:,} distinct ids passed")
    return ours.result(), peer.result()


def crawl_demo_site(users: int) -> Iterator[Figure]:
    from weipulse.demo.site import serve
    from weipulse.weibo.crawl.steps import crawl
    from weipulse.workspace import Workspace

    day = date(2024, 3, 31)
    with serve(users=users, last_day=day, days=1) as site, tempfile.TemporaryDirectory() as home:
        group = {"seeds": site.seeds, "depth": 2, "max_users": users}
        ws = Workspace.open(home=home, weibo={"base_url": site.url}, groups={"all": group})
        started = time.perf_counter()
        requests = crawl(ws, "all", ws.days_ending_on(day), secret=site.cookie)["requests"]
        seconds = time.perf_counter() - started
    yield Figure(f"Crawl a day of {users:,} users: time a request", 1000 * seconds / requests, "ms")
    yield Figure("The same: requests a user", requests / users, "")


def run(quick: bool) -> Iterator[Race | Figure]:
    count = 10**6 if quick else 10**8
    for name, spread in (("consecutive", False), ("spread", True)):
        ours, peer = race(count, count // 20, spread)
        yield Race(f"Filter {count:,} ids, {name}", ours.seconds, "rbloom", peer.seconds, 2)
        yield Figure("The same: ids wrongly dropped", count - ours.passed, "", at_most=0)
        yield Figure("The same: ids wrongly dropped by rbloom", count - peer.passed, "")
        yield Figure("The same: memory", ours.megabytes, "MB", at_most=235)
    ours, peer = race(count // 1000, PAGE, spread=True)
    yield Race(
        f"Filter {count // 1000:,} ids, {PAGE} at a time", ours.seconds, "rbloom", peer.seconds
    )
    yield from crawl_demo_site(50 if quick else 500)
