"""How good the recommendations and link suggestions are, with the default settings."""

import lzma
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import SHARED_DATA, Figure
from benchmarks.patterns import data
from weipulse.patterns.results import Patterns
from weipulse.patterns.sessions import current
from weipulse.store.weblog_tables import STEPS, TRANSACTIONS
from weipulse.workspace import Workspace

_TOP, _SUGGESTIONS = 5, 100


def run(quick: bool) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        rates = hit_rates(Path(folder, "msweb"), 100 if quick else None)
        shares = link_shares(Path(folder, "wikispeedia"))
    for method, rate in rates.items():
        least = 100 * max(rates["popularity"], rates["item-to-item cosine"])
        target = least if method == "weipulse" else None
        yield Figure(f"msweb, hit rate at {_TOP}: {method}", 100 * rate, "%", at_least=target)
    for label, share in shares.items():
        yield Figure(f"Wikispeedia, a tenth of the links hidden: {label}", 100 * share, "%")


def hit_rates(home: Path, users: int | None) -> dict[str, float]:
    training, tested = data.read_baskets("msweb"), data.read_baskets("msweb-test")
    patterns = _mined(home, [[f"/{page}" for page in user] for user in training], [])
    matrix, pages = data.one_hot(training)
    together = (matrix.T.astype(np.float64) @ matrix).toarray()
    visitors = together.diagonal()
    cosine = together / np.sqrt(np.outer(visitors, visitors))

    def best(scores: np.ndarray, seen: Sequence[int]) -> list[int]:
        ranked = pages[np.lexsort((-visitors, -scores))]
        return [page for page in ranked if page not in seen][:_TOP]

    @cache
    def recommended(seen: tuple[int, ...]) -> list[int]:
        found = patterns.recommend([f"/{page}" for page in seen], _TOP)
        return [int(page[1:]) for page in found["page"]]

    draw, hits = random.Random(1), Counter[str]()
    tested = [user for user in tested if len(user) > 1][:users]
    for user in tested:
        hidden = draw.choice(user)
        seen = tuple(page for page in user if page != hidden)
        hits["weipulse"] += hidden in recommended(seen)
        hits["item-to-item cosine"] += hidden in best(cosine[np.isin(pages, seen)].sum(0), seen)
        hits["popularity"] += hidden in best(visitors, seen)
    return {method: count / len(tested) for method, count in hits.items()}


def link_shares(home: Path) -> dict[str, float]:
    """Take the clicks on a tenth of the real links out of the steps, and see if they come back."""
    real = {frozenset(link) for link in _rows("wikispeedia-links")}
    hidden = set(
        map(frozenset, random.Random(1).sample(sorted(map(sorted, real)), len(real) // 10))
    )
    sessions, clicks = [], Counter[tuple[str, str]]()
    for row in _rows("wikispeedia-paths-unfinished"):
        history: list[str] = []
        for page in row[3].split(";"):
            if page == "<":
                history.pop()
                continue
            clicks.update((source, page) for source in history[-1:])
            history.append(page)
        sessions.append(sorted(set(row[3].split(";")) - {"<"}))
    shown = [(*link, n, n) for link, n in clicks.items() if frozenset(link) not in hidden]
    links = _mined(home, sessions, shown).links().head(_SUGGESTIONS)
    suggested = set(map(frozenset, links.select("source", "target").rows()))
    pairs = Counter(frozenset(pair) for pages in sessions for pair in combinations(pages, 2))
    frequent = {pair for pair, count in pairs.items() if count >= 3}
    unlinked = frequent - {frozenset(step[:2]) for step in shown}
    return {
        "hidden links among the first 100 suggestions": len(suggested & hidden) / len(suggested),
        "hidden links among all unlinked frequent pairs": len(unlinked & hidden) / len(unlinked),
        "suggestions whose link exists but was never used": len(suggested & real - hidden)
        / len(suggested),
    }


def _rows(name: str) -> list[list[str]]:
    with lzma.open(SHARED_DATA / "paths" / f"{name}.tsv.xz", "rt") as lines:
        return [line.split() for line in lines if line.strip() and not line.startswith("#")]


def _mined(
    home: Path, sessions: list[list[str]], steps: list[tuple[str, str, int, int]]
) -> Patterns:
    workspace, keys = Workspace.open(home=home), {"site": "main", "day": "2024-03-01"}
    with workspace.store.publish() as publication:
        rows = pl.DataFrame({"session": range(len(sessions)), "pages": sessions})
        publication.replace(TRANSACTIONS, keys, rows)
        publication.replace(STEPS, keys, pl.DataFrame(steps, STEPS.schema, orient="row"))
    return current(workspace, "main", workspace.window())
