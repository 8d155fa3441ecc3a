import lzma
from collections import Counter
from itertools import combinations

import polars as pl

from weipulse.store.weblog_tables import STEPS, TRANSACTIONS


def as_dict(itemsets):
    found = {tuple(items): count for items, count in itemsets.select("items", "count").rows()}
    assert len(found) == len(itemsets)
    return found


def by_definition(baskets, min_count, kind="all", max_length=None):
    """Count every subset of every basket."""
    counts = Counter(
        subset
        for basket in baskets
        for size in range(1, len(set(basket)) + 1)
        for subset in combinations(sorted(set(basket)), size)
    )
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    covered = {
        subset
        for items, count in frequent.items()
        for subset in combinations(items, len(items) - 1)
        if kind == "maximal" or (kind == "closed" and frequent.get(subset) == count)
    }
    return {
        items: count
        for items, count in frequent.items()
        if items not in covered and len(items) <= (max_length or len(items))
    }


def read_benchmark(shared_data, name):
    with lzma.open(shared_data / "fim" / f"{name}.dat.xz", "rt") as lines:
        return [list(map(int, line.split())) for line in lines]


def store_sessions(workspace, sessions, day="2024-03-01", site="main", steps=()):
    """`steps` are rows of source, target, count and linked."""
    rows = {"session": range(1000, 1000 + len(sessions)), "pages": sessions}
    keys = {"site": site, "day": day}
    with workspace.store.publish() as publication:
        publication.replace(TRANSACTIONS, keys, pl.DataFrame(rows, TRANSACTIONS.schema))
        publication.replace(STEPS, keys, pl.DataFrame(list(steps), STEPS.schema, orient="row"))


# Readers of the guide go on to the prices, which they reach only through the home page.
SHOP = (
    [["/docs/guide", "/", "/shop/prices"]] * 20
    + [["/docs/guide"]] * 5
    + [["/", "/blog/news"]] * 30
    + [["/blog/news", "/blog/old"]] * 10
    + [["/"]] * 35
)
SHOP_STEPS = [
    ("/docs/guide", "/", 20, 20),
    ("/", "/shop/prices", 20, 20),
    ("/", "/blog/news", 30, 30),
    ("/blog/news", "/blog/old", 10, 10),
]
