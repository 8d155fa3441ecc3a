"""The first heap job in plain pydoop: one `emit` for each event, and a combiner."""

import heapq
import struct

from pydoop.mapreduce import api, pipes

# A user's three counts travel as one number.
BITS = 32
ONE_OF_KIND = [1 << (BITS * kind) for kind in range(3)]


class Mapper(api.Mapper):
    def __init__(self, context):
        super().__init__(context)
        self.start = context.job_conf.get_int("top.start")
        self.end = context.job_conf.get_int("top.end")

    def map(self, context):
        start, end, emit = self.start, self.end, context.emit
        for uid, second, kind in struct.iter_unpack("<qib", context.value):
            if start <= second < end:
                emit(uid, ONE_OF_KIND[kind])


class Combiner(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, sum(context.values))


class Reducer(api.Reducer):
    def __init__(self, context):
        super().__init__(context)
        self.size = context.job_conf.get_int("top.size")
        self.heap = []

    def reduce(self, context):
        packed = sum(context.values)
        counts = [packed >> (BITS * kind) & ((1 << BITS) - 1) for kind in range(3)]
        keep = heapq.heappush if len(self.heap) < self.size else heapq.heappushpop
        keep(self.heap, (sum(counts), -context.key, counts))

    def close(self):
        for _, negated_uid, counts in self.heap:
            self.context.emit(str(-negated_uid), " ".join(map(str, counts)))


def __main__():  # noqa: N807 (the name that pydoop calls)
    pipes.run_task(pipes.Factory(Mapper, reducer_class=Reducer, combiner_class=Combiner))
