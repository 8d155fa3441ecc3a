"""Jobs that workers import, so nothing here may need pytest."""

import os
import signal
import sys
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from weipulse.engine import FileRange, Job, Split
from weipulse.engine.lines import read_lines
from weipulse.errors import InputError, PermanentError
from weipulse.store.files import open_file

COUNTS = pa.schema({"word": pa.large_string(), "count": pa.int64()})


def attempt():
    """This task's attempt, such as `1700000000000_0001_m_000000_0`, from how YARN started it."""
    return Path("launch_container.sh").read_text().partition(" attempt_")[2].split()[0]


def _read_words(path):
    with open_file(path) as file:
        return set(file.read().decode().split())


def _words_in(piece):
    split = Split((piece,))
    if isinstance(piece, FileRange) and piece.tag == "text":
        chunks = read_lines(piece.path, piece.start, piece.end, 999)
        return [word for _, chunk in chunks for word in str(chunk, "utf-8").split()]
    return [word for batch in split.batches(["word"]) for word in batch["word"].to_pylist()]


@dataclass(frozen=True)
class CountWords(Job):
    """`faults` pairs a moment with what then happens.

    The `wait` fault shows itself in the local folder `meeting`, and holds until `go` is there.
    """

    stop_words: tuple[str, ...] = ()
    faults: tuple[tuple[str, str], ...] = ()
    meeting: str = ""
    fixed_partitions: int | None = None

    @property
    def partitions(self):
        return self.fixed_partitions

    @property
    def side_data(self):
        return self.stop_words

    def map(self, split, task):
        self._reach("map")
        stopped = set().union(*(task.load(path, _read_words) for path in self.stop_words))
        words = [word for piece in split.pieces for word in _words_in(piece)]
        task.count("words 词", len(words))
        dealt = {}
        for word in words:
            if word not in stopped:
                # The last of several partitions is left empty.
                partition = zlib.crc32(word.encode()) % max(1, task.partitions - 1)
                dealt.setdefault(partition, []).append(word)
        for partition, some in dealt.items():
            yield partition, pa.record_batch({"word": some}, metadata={"for": str(partition)})
        self._reach("after map")

    def reduce(self, partition, batches, task):
        counts = Counter()
        for batch in batches:
            assert batch.schema.metadata == {b"for": str(partition).encode()}
            counts.update(batch["word"].to_pylist())
        task.count("reduced")
        for name, is_long in (("short", False), ("long/种类=长", True)):
            words = sorted(word for word in counts if (len(word) > 3) == is_long)
            yield name, pa.table([words, [counts[word] for word in words]], schema=COUNTS)
        self._reach("after reduce")

    def _reach(self, moment):
        for fault in (fault for when, fault in self.faults if when == moment):
            if fault == "bug":
                raise ZeroDivisionError(f"a bug {moment}")
            if fault == "permanent":
                raise PermanentError("It cannot work: 不行")
            if fault == "bad input":
                raise InputError("Mend the file.")
            if fault == "exit":
                sys.exit(0)
            if fault == "die once" and attempt().endswith("_0"):
                os.kill(os.getpid(), signal.SIGKILL)
            if fault == "wait" or (fault == "straggle" and attempt().endswith("m_000000_0")):
                self._wait(moment)
            if fault.startswith("sleep"):
                time.sleep(int(fault.split()[1]))

    def _wait(self, moment):
        Path(self.meeting, f"{moment}-{os.getpid()}").write_text(os.getcwd())
        while not Path(self.meeting, "go").exists() and Path(self.meeting).exists():
            time.sleep(0.1)


@dataclass(frozen=True)
class CountWordsInSmallSplits(CountWords):
    split_bytes = 100_000


@dataclass(frozen=True)
class LookAround(Job):
    """Imports `modules`, and tells which of `paths` exist and where each module was found."""

    modules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    def map(self, split, task):
        for name in self.modules:
            import_module(name)
        files = [getattr(module, "__file__", None) or "" for module in sys.modules.values()]
        seen = [path for path in self.paths if os.path.exists(path)]
        yield (
            0,
            pa.record_batch({"modules": [files], "seen": pa.array([seen], pa.list_(pa.string()))}),
        )

    def reduce(self, partition, batches, task):
        yield "found", pa.Table.from_batches(list(batches))
