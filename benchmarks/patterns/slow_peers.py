"""mlxtend or Spark on each NAME:COUNT, a JSON line for each. Run as a child, within limits."""

import json
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence

from benchmarks.patterns.data import one_hot, read_baskets, support_of

SECONDS, GIGABYTES = 12, 8
# The seconds and the number of itemsets; None for a run that was stopped.
Outcome = tuple[float, int] | None


def _time_is_up(*_: object) -> None:
    raise TimeoutError


def run_mlxtend(cases: Sequence[tuple[str, int]]) -> Iterator[Outcome]:
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth

    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30, GIGABYTES << 30))
    signal.signal(signal.SIGALRM, _time_is_up)
    fpgrowth(pd.DataFrame([[True]]))
    for name, count in cases:
        matrix, items = one_hot(read_baskets(name))
        frame = pd.DataFrame(matrix.astype(bool).toarray(), columns=items, copy=False)
        started = time.perf_counter()
        signal.alarm(SECONDS)
        try:
            found = fpgrowth(frame, support_of(count, len(frame)), use_colnames=True)
            outcome: Outcome = time.perf_counter() - started, len(found)
        except (TimeoutError, MemoryError):
            outcome = None
        signal.alarm(0)
        yield outcome


def run_spark(cases: Sequence[tuple[str, int]]) -> Iterator[Outcome]:
    import pyarrow as pa
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    options = {"spark.driver.memory": f"{GIGABYTES}g", "spark.driver.maxResultSize": "0"}
    spark = SparkSession.builder.master("local[2]").config(
        map=options | {"spark.ui.enabled": False}
    )
    session = spark.getOrCreate()
    session.sparkContext.setLogLevel("OFF")

    def mine(name: str, count: int) -> Outcome:
        table = pa.table({"items": read_baskets(name)})
        baskets = session.createDataFrame(table).repartition(2).cache()
        miner = FPGrowth(minSupport=support_of(count, baskets.count()))
        stopper = threading.Timer(SECONDS, session.sparkContext.cancelAllJobs)
        started = time.perf_counter()
        stopper.start()
        try:
            found = miner.fit(baskets).freqItemsets.toArrow()
            return time.perf_counter() - started, len(found)
        except Exception:
            if time.perf_counter() - started < SECONDS:
                raise
            return None
        finally:
            stopper.cancel()
            baskets.unpersist()

    mine("msweb", 20)
    for name, count in cases:
        yield mine(name, count)
    session.stop()


if __name__ == "__main__":
    peer, *asked = sys.argv[1:]
    wanted = [(name, int(count)) for name, count in (case.split(":") for case in asked)]
    for result in {"mlxtend": run_mlxtend, "Spark": run_spark}[peer](wanted):
        print(json.dumps(result), flush=True)
