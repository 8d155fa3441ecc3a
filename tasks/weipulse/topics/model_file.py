"""A model on disk: one zip file of JSON, NumPy arrays and Parquet. Nothing in it is pickled."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from weipulse.errors import InputError, WeipulseError
from weipulse.store.files import open_file
from weipulse.topics.classifier import Classifier
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.cleaning import Cleaner
from weipulse.topics.language.vocabulary import Vocabulary
from weipulse.topics.methods.candidates import Index
from weipulse.topics.methods.catalogue import METHODS
from weipulse.topics.methods.weighting import Weighting

FORMAT_VERSION = 1
_HEADER = "model.json"
# Of models whose header does not say.
_UNSTATED_SQUARINGS = {"learned": 4, "classic": 0, "bayes": 0}


class DamagedModelError(InputError):
    pass


class History(NamedTuple):
    """What a model was trained on: for showing neighbours, and for judging it fairly.

    `examples` has `text` (its start), `topic`, `uid`, `guessed`, `impartial`, `row` and
    `held_out_answer`: the number of the topic that the text got in cross-validation.
    """

    examples: pl.DataFrame
    signatures: np.ndarray


@dataclass(frozen=True)
class Contents:
    about: dict[str, Any]
    classifier: Classifier
    # The examples' points, in order, cut into parts that each fit one task.
    shards: list[np.ndarray]
    yardstick: Weighting
    history: History


def write_model(contents: Contents, file: BinaryIO) -> None:
    classifier = contents.classifier
    header, arrays = _analyzer_parts(classifier.analyzer)
    header |= {
        "about": contents.about,
        "topics": classifier.topics,
        "method": classifier.method,
        "k": classifier.k,
        "squarings": classifier.squarings,
        "calibration": classifier.calibration,
        "shard_sizes": list(map(len, contents.shards)),
    }
    arrays |= {
        "vocabulary/hashes": classifier.vocabulary.hashes,
        "vocabulary/is_evidence": classifier.vocabulary.is_evidence,
        "labels": classifier.labels,
        "signatures": contents.history.signatures,
        **{f"weighting/{name}": array for name, array in classifier.weighting._asdict().items()},
        **{f"yardstick/{name}": array for name, array in contents.yardstick._asdict().items()},
        **{f"shards/{number}": points for number, points in enumerate(contents.shards)},
    }
    with _writing(file, header, arrays) as archive, archive.open("examples.parquet", "w") as member:
        contents.history.examples.write_parquet(member)


def write_analyzer(analyzer: Analyzer, path: str) -> None:
    with open(path, "wb") as file, _writing(file, *_analyzer_parts(analyzer)):
        pass


def _analyzer_parts(analyzer: Analyzer) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    header = {
        "format": FORMAT_VERSION,
        "noise": analyzer.cleaner.noise,
        "segmenter": analyzer.segmenter,
        "dictionary_checksum": analyzer.dictionary_checksum,
        "user_words": analyzer.user_words,
        "phrases": analyzer.phrases,
    }
    return header, {
        "characters/shifts": analyzer.cleaner.shifts,
        "characters/kinds": analyzer.kinds,
    }


@contextmanager
def _writing(
    file: BinaryIO, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header, ensure_ascii=False))
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            # Only the character tables shrink enough to be worth the time.
            if name.startswith("characters/"):
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        yield archive


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.header = json.loads(archive.read(_HEADER))

    def array(self, name: str) -> np.ndarray:
        with self._archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            # Reading to the end checks the checksum, whatever a damaged header said of the size.
            member.read()
        return array

    def weighting(self, name: str) -> Weighting:
        return Weighting(*(self.array(f"{name}/{field}") for field in Weighting._fields))

    def analyzer(self) -> Analyzer:
        names = "segmenter", "dictionary_checksum", "user_words", "phrases"
        cleaner = Cleaner(self.array("characters/shifts"), self.header["noise"])
        return Analyzer(cleaner, self.array("characters/kinds"), *(self.header[n] for n in names))

    def classifier(self) -> Classifier:
        return Classifier(
            self.header["topics"],
            self.header["method"],
            self.header["k"],
            self.header.get("squarings", _UNSTATED_SQUARINGS[self.header["method"]]),
            self.analyzer(),
            Vocabulary(self.array("vocabulary/hashes"), self.array("vocabulary/is_evidence")),
            self.weighting("weighting"),
            self.array("labels"),
            {int(k): curve for k, curve in self.header["calibration"].items()},
        )

    def history(self) -> History:
        examples = pl.read_parquet(self._archive.read("examples.parquet"))
        return History(examples, self.array("signatures"))


@contextmanager
def _reading(path: str) -> Iterator[_Reader]:
    try:
        file = open_file(path)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            reader = _Reader(archive)
            if (version := reader.header["format"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} is a model of format {version}, and this weipulse reads formats up "
                    f"to {FORMAT_VERSION}. Upgrade weipulse."
                )
            yield reader
    except WeipulseError:
        raise
    except _SIGNS_OF_DAMAGE:
        raise DamagedModelError(
            f"{path} is damaged, or is not a topic model. Train it again or, in a home, go back "
            "to the one before with `weipulse topics restore`."
        ) from None


# All that zipfile, NumPy's header parser and json raise for bytes that they do not expect.
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(KeyError, TypeError, ValueError, SyntaxError, tokenize.TokenError),
)


def read_model(path: str) -> Contents:
    with _reading(path) as reader:
        shards = [reader.array(f"shards/{n}") for n in range(len(reader.header["shard_sizes"]))]
        yardstick = reader.weighting("yardstick")
        about = reader.header["about"]
        return Contents(about, reader.classifier(), shards, yardstick, reader.history())


def read_about(path: str) -> dict[str, Any]:
    with _reading(path) as reader:
        return reader.header["about"]


def read_analyzer(path: str) -> Analyzer:
    with _reading(path) as reader:
        return reader.analyzer()


def read_classifier(path: str) -> Classifier:
    with _reading(path) as reader:
        return reader.classifier()


def read_history(path: str) -> History:
    with _reading(path) as reader:
        return reader.history()


def index_shard(method: str, points: np.ndarray, first_example: int) -> Index:
    return METHODS[method].index(points, first_example + np.arange(len(points)))


@dataclass(frozen=True)
class ShardReader:
    """Loads one shard's index, and nothing else of the model."""

    shard: int

    def __call__(self, path: str) -> Index:
        with _reading(path) as reader:
            header, points = reader.header, reader.array(f"shards/{self.shard}")
        return index_shard(header["method"], points, sum(header["shard_sizes"][: self.shard]))
