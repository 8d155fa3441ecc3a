"""The first heap job on YARN, from submission to finish, with its input already on HDFS. All jobs
run on one cluster of two workers with one task each, and must agree on the top ten. weipulse reads
Parquet. The peers read packed binary records, which spares them all parsing: a Java job with a
combiner, a sort buffer that never spills early and the JVM options that suit each size; and a
pydoop job with a combiner that emits one record at a time. Tiny jobs are the best of three runs,
the others one run after them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.activity import SINCE, UNTIL, generate
from benchmarks.hadoop import peers
from benchmarks.hadoop.bed import Bed, running_bed
from benchmarks.harness import Figure, Race, best_of
from weipulse.activity.boards import Board
from weipulse.activity.jobs import HEAP_SCHEMA, HEAPS, CountAndHeap
from weipulse.window import Window

WINDOW = Window.between(SINCE, UNTIL)


def with_weipulse(bed: Bed, events: str) -> peers.Top:
    job = CountAndHeap((Board.over(WINDOW, peers.TOP),))
    heaps = bed.runner.run(job, [events]).read(HEAPS, HEAP_SCHEMA).drop_columns("board")
    return peers.best_of_heaps(tuple(row.values()) for row in heaps.to_pylist())


def race(bed: Bed, path: Path, peer: peers.Peer, runs: int) -> tuple[float, float]:
    parquet, packed = bed.put(path), bed.put(peers.as_packed_records(path))
    seconds, ours = best_of(partial(with_weipulse, bed, parquet), runs, warm_up=runs > 1)
    peer_seconds, theirs = best_of(partial(peer, bed, packed, WINDOW), runs, warm_up=False)
    assert ours, "no events fell in the window"
    assert ours == theirs, f"{ours} != {theirs}"
    return seconds, peer_seconds


def run(quick: bool) -> Iterator[Race | Figure]:
    java, pydoop = "Java with a combiner", "pydoop, a record at a time"
    with running_bed() as bed:
        peers.java_jar(bed)
        seconds, peer_seconds = race(
            bed, generate(1000, 100, "usual"), peers.java, 1 if quick else 3
        )
        yield Race("1,000 events", seconds, java, peer_seconds, target=1 / 1.3)
        for events, name, peer, target in [
            (50_000_000, java, peers.java, None),
            (200_000_000, java, peers.java, 3),
            (50_000_000, pydoop, peers.pydoop, 10),
        ][1 if quick else 0 :]:
            events, users = (100_000, 5000) if quick else (events, 5_000_000)
            seconds, peer_seconds = race(bed, generate(events, users, "usual"), peer, runs=1)
            yield Race(f"{events:,} events of {users:,} users", seconds, name, peer_seconds, target)
