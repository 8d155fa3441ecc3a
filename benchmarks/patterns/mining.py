"""Itemsets and rules beside the peers."""

import gc
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain
from statistics import geometric_mean
from typing import Any

import fim
import numpy as np
import polars as pl
import pyarrow as pa
import rusket
from mlxtend import frequent_patterns as mlxtend

from benchmarks.harness import Figure, Race, best_of, run_command
from benchmarks.patterns import data, slow_peers
from weipulse import association_rules, frequent_itemsets, to_mlxtend

Digest = tuple[int, int]
# A run of milliseconds is often held up by the system clearing fresh memory, on either side.
_SHORT_RUNS = 20


def run(quick: bool) -> Iterator[Race | Figure]:
    tuned: dict[str, tuple[float, int]] = {}
    ratios: dict[str, list[float]] = defaultdict(list)
    for name, counts in (data.QUICK_COUNTS if quick else data.COUNTS).items():
        baskets = data.read_baskets(name)
        column = pl.Series(baskets, dtype=pl.List(pl.Int32))
        # Or every garbage collection in a peer's run would walk the input.
        gc.freeze()
        for count in counts:
            seconds, answer = _ours(column, count, threads=2)
            peer, peer_seconds = _fastest_peer(baskets, count, answer)
            case = f"{name}, count {count:,}"
            yield Race(f"{case}: {answer[0]:,} itemsets", seconds, peer, peer_seconds, 2)
            is_main = count == counts[0]
            ratios["main counts" if is_main else "all other counts"].append(peer_seconds / seconds)
            if count in counts[2:]:
                ratios["untuned counts"].append(peer_seconds / seconds)
            if is_main:
                tuned[f"{name}:{count}"] = seconds, answer[0]
                for label, given, threads in (
                    ("one thread", column, 1),
                    ("Python lists", baskets, 2),
                ):
                    slower, same = _ours(given, count, threads=threads)
                    assert same == answer
                    yield Race(f"{case}, {label}", slower, peer, peer_seconds)
                    ratios[label].append(peer_seconds / slower)
        gc.unfreeze()
    for label, values in ratios.items():
        least = 5 if label.endswith("counts") else None
        yield Figure(f"geometric mean, {label}", geometric_mean(values), "x", at_least=least)
    yield from _other_inputs_and_kinds(quick)
    yield from _slow_peer("mlxtend", 50, tuned)
    yield from _slow_peer("Spark", 20, tuned)
    yield _rules(60 if quick else 5)


def _ours(baskets: Any, count: int, **options: Any) -> tuple[float, Digest]:
    work = partial(frequent_itemsets, baskets, min_count=count, **options)
    seconds, found = best_of(work, _SHORT_RUNS)
    return seconds, data.digest_of_lists(found["items"], found["count"].to_numpy())


def _pyfim(baskets: list[list[Any]], count: int, answer: Digest, target: str) -> dict[str, float]:
    # Without an empty basket, pyfim leaves out the sets that are in every one.
    padded, times = [*baskets, []], {}
    for miner in (fim.fpgrowth, fim.eclat):
        seconds, found = best_of(partial(miner, padded, target=target, supp=-count), 2)
        times[f"pyfim {miner.__name__}"] = seconds
        assert len(found) == answer[0]
    sets, counts = [items for items, _ in found], np.array([count for _, count in found])
    items = np.fromiter(chain.from_iterable(sets), np.int64)
    assert data.digest(items, np.fromiter(map(len, sets), np.int64), counts) == answer
    return times


def _fastest_peer(baskets: list[list[int]], count: int, answer: Digest) -> tuple[str, float]:
    times = _pyfim(baskets, count, answer, "s")
    matrix, items = data.one_hot(baskets)
    support = data.support_of(count, len(baskets))
    work = partial(rusket.fpgrowth, matrix, support, column_names=items.tolist())
    times["rusket"], found = best_of(work, _SHORT_RUNS)
    lists = pl.Series(pa.array(found["itemsets"]).cast(pa.list_(pa.int64())))
    assert data.digest_of_lists(lists, (found["support"] * len(baskets)).round().values) == answer
    return min(times.items(), key=lambda timed: timed[1])


def _other_inputs_and_kinds(quick: bool) -> Iterator[Race]:
    cases = [
        ("bms-webview-2", 16, "strings as items", str, "all"),
        ("retail", 10, "strings as items", str, "all"),
        ("bms-webview-2", 16, "closed", int, "closed"),
        ("chess", 1600, "closed", int, "closed"),
        ("bms-webview-2", 16, "maximal", int, "maximal"),
        ("chess", 1600, "maximal", int, "maximal"),
    ]
    for name, count, label, item, kind in cases[::2] if quick else cases:
        count *= 10 if quick else 1
        baskets = data.read_baskets(name, item)
        seconds, answer = _ours(baskets, count, kind=kind, threads=2)
        times = _pyfim(baskets, count, answer, "s" if kind == "all" else kind[0])
        peer = min(times, key=times.__getitem__)
        yield Race(f"{name}, count {count:,}, {label}", seconds, peer, times[peer])


def _slow_peer(peer: str, target: float, ours: dict[str, tuple[float, int]]) -> Iterator[Race]:
    *_, output = run_command([sys.executable, "-m", slow_peers.__name__, peer, *ours])
    outcomes = map(json.loads, output.splitlines())
    for (case, (seconds, itemsets)), outcome in zip(ours.items(), outcomes, strict=True):
        label = case.replace(":", ", count ")
        if outcome is None:
            yield Race(label, seconds, f"{peer}, stopped", slow_peers.SECONDS)
        else:
            assert outcome[1] == itemsets
            yield Race(label, seconds, peer, outcome[0], target)


def _rules(count: int) -> Race:
    baskets = data.read_baskets("msweb")
    itemsets = frequent_itemsets(baskets, min_count=count)
    # No rule lies exactly on this threshold, where floats could fall on either side.
    confidence = 0.80001
    seconds, ours = best_of(partial(association_rules, itemsets, confidence))
    metrics = ["support", "confidence", "lift", "leverage", "conviction"]
    theirs = partial(mlxtend.association_rules, to_mlxtend(itemsets), len(baskets))
    work = partial(theirs, min_threshold=confidence, return_metrics=metrics)
    peer_seconds, expected = best_of(work, 1, warm_up=False)
    assert np.allclose(np.sort(ours["lift"].to_numpy()), np.sort(expected["lift"]))
    case = f"{len(ours):,} rules from {len(itemsets):,} itemsets of msweb"
    return Race(case, seconds, "mlxtend", peer_seconds, 20)
