"""One map or reduce task, started by `task.sh` and driven by pydoop's pipes.

All work happens inside `map` and `reduce`, since pydoop swallows an error raised in a `close`.
"""

import itertools
import json
import os
import socket
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydoop import sercore
from pydoop.mapreduce import api, connections, pipes

from weipulse.engine.hadoop import wire
from weipulse.engine.hadoop.processor import adopt_compiled_target, python_version
from weipulse.engine.job import Job, Task, job_from_json
from weipulse.engine.output import write_outputs
from weipulse.errors import InputError, PermanentError
from weipulse.store.hdfs import hdfs_at

# `task.sh` opens the socket to Hadoop, and keeps it open until it has reported a failure.
_SOCKET = 3
_VERDICT_FILE = "verdict.json"
_HEARTBEAT_SECONDS = 1.0


@contextmanager
def _fatal() -> Iterator[None]:
    """End the process on any error, before pydoop can take it for the end of the task."""
    try:
        yield
    except BaseException as error:
        traceback.print_exc()
        if isinstance(error, PermanentError):
            verdict = {"bad_input": isinstance(error, InputError), "message": str(error)}
            Path(_VERDICT_FILE).write_text(json.dumps(verdict))
        sys.stderr.flush()
        os._exit(1)


class _Work:
    """What the mapper and the reducer share."""

    def __init__(self, assignment: wire.Assignment) -> None:
        self.assignment = assignment
        copies = {path: os.path.abspath(name) for path, name in assignment.side_data.items()}
        self.task = Task(assignment.partitions, copies)
        self._talking = threading.Lock()

    @contextmanager
    def _started(self, context: Any) -> Iterator[Job]:
        """Hadoop kills a task that stays silent, and one call can rightly take an hour."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(_HEARTBEAT_SECONDS):
                with _fatal(), self._talking:
                    context.progress()

        heartbeat = threading.Thread(target=beat)
        with _fatal():
            attempt = context.job_conf["mapreduce.task.attempt.id"]
            print(f"{attempt} on {socket.gethostname()}", file=sys.stderr)
            heartbeat.start()
            adopt_compiled_target()
            yield job_from_json(self.assignment.job)
            finished.set()
            heartbeat.join()


class _Mapper(_Work):
    def map(self, context: Any) -> None:
        mapper, order = context.get_task_partition(), itertools.count()

        def emit(partition: int, value: bytes) -> None:
            # Hadoop groups by the first field, and sorts a batch's parts together by the second.
            with self._talking:
                context.emit(b"%d\t%08d%012d" % (partition, mapper, next(order)), value)

        with self._started(context) as job:
            work = wire.MapInput.decode(context.get_input_split(raw=True))
            for done, split in enumerate(work.load()):
                context.progress_value = done / len(work.splits)
                for partition, batch in job.map(split, self.task):
                    if not 0 <= partition < self.task.partitions:
                        raise IndexError(f"partition {partition} is not among the job's")
                    for value in wire.batch_values(batch) if batch.num_rows else ():
                        emit(partition, value)
            if self.task.counters:
                emit(0, wire.counters_value(self.task.counters))

    def close(self) -> None:
        pass


class _Reducer(_Work):
    def reduce(self, context: Any) -> None:
        """Called once, with all of the partition's values. Hadoop keeps one attempt's folder."""
        partition, folder = context.get_task_partition(), context.get_work_path()
        counters: Counter[str] = Counter()
        with self._started(context) as job:
            received = wire.batches_in(context.values, counters)
            first = next(received, None)
            if first is not None:
                tables = job.reduce(partition, itertools.chain([first], received), self.task)
                if self.assignment.keeps_tables:
                    filled = ((name, table) for name, table in tables if table.num_rows)
                    wire.write_tables(f"{folder}/{wire.TABLES}/{partition:05}", filled)
                else:
                    write_outputs(folder, partition, tables)
            for _unread in received:
                pass
            counters.update(self.task.counters)
            if counters:
                with hdfs_at(folder).create(f"{folder}/{wire.COUNTERS}/{partition:05}") as file:
                    file.write(json.dumps(counters).encode())

    def close(self) -> None:
        pass


class _WholeInput(api.RecordReader):
    """One record, so that `map` is called once."""

    read = False

    def next(self) -> tuple[None, None]:
        if self.read:
            raise StopIteration
        self.read = True
        return None, None

    def get_progress(self) -> float:
        return float(self.read)


class _ByFirstField(api.Partitioner):
    def partition(self, key: bytes, partitions: int) -> int:
        return int(key.partition(b"\t")[0])


class _NoRecords(api.RecordWriter):
    def emit(self, key: bytes, value: bytes) -> None:
        raise TypeError("reducers write files, not records")


def _connect_early(hdfs: str) -> None:
    """Start the JVM while the job's modules load. A failure shows again at the first real use."""
    with suppress(Exception):
        hdfs_at(hdfs)


def main() -> None:
    assignment = wire.Assignment(**json.load(sys.stdin))
    if assignment.python != python_version():
        raise PermanentError(
            f"{sys.executable} on {socket.gethostname()} is {python_version()}, but jobs need "
            f"{assignment.python}. Name the right one in the `hadoop.python` setting."
        )
    threading.Thread(target=_connect_early, args=[assignment.hdfs], daemon=True).start()
    # Without it pydoop would never answer Hadoop's challenge, and both would wait for ever.
    os.environ["hadoop.pipes.shared.secret.location"] = os.environ["PIPES_SECRET_FILE"]  # noqa: SIM112
    factory = pipes.Factory(
        lambda context: _Mapper(assignment),
        lambda context: _Reducer(assignment),
        partitioner_class=_ByFirstField,
        record_reader_class=_WholeInput,
        record_writer_class=_NoRecords,
    )
    context = pipes.TaskContext(factory, private_encoding=False, auto_serialize=False)
    streams = sercore.FileInStream(_SOCKET), sercore.FileOutStream(_SOCKET)
    for _command in connections.Connection(context, *streams).downlink:
        pass


if __name__ == "__main__":
    with _fatal():
        main()
    # Everything is written; taking down the JVM and the libraries would only cost time.
    os._exit(0)
