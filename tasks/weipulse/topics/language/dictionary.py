"""jieba's dictionary and hidden Markov model as flat arrays, and users' own dictionaries."""

import re
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from weipulse.engine.kernels import kernel
from weipulse.errors import InputError, PermanentError
from weipulse.text import read_text
from weipulse.topics.language import hashing
from weipulse.topics.language.strings import to_characters

# The characters that jieba segments.
FIRST_HAN, LAST_HAN = 0x4E00, 0x9FD5
STATES = "BMES"
LONGEST_WORD = 100
_IMPOSSIBLE = -3.14e100
_USER_LINE = re.compile(r"(.+?)(?:\s+([0-9]{1,15}))?(?:\s+[a-z]{1,4})?")


class Dictionary(NamedTuple):
    """Every prefix of a word maps to twice its place in `scores`, plus one if it can go on.

    Place 0 is for prefixes that are not words themselves.
    """

    prefixes: np.ndarray
    scores: np.ndarray
    total: float


class MarkovModel(NamedTuple):
    start: np.ndarray
    transition: np.ndarray
    emission: np.ndarray


def is_han(word: str) -> bool:
    return all(FIRST_HAN <= ord(character) <= LAST_HAN for character in word)


def read_user_dictionaries(paths: Iterable[str | Path]) -> dict[str, int | None]:
    """Lines of `word [frequency] [part of speech]`. A word may hold spaces and symbols."""
    words: dict[str, int | None] = {}
    for path in [paths] if isinstance(paths, str | Path) else paths:
        for number, line in enumerate(read_text(Path(path)).splitlines(), start=1):
            if len(line) > LONGEST_WORD:
                raise InputError(
                    f"{path}, line {number}: over {LONGEST_WORD} characters. A user dictionary "
                    "has one word a line, then perhaps a frequency and a part of speech."
                )
            if match := _USER_LINE.fullmatch(line.strip()):
                words[match[1]] = int(match[2]) if match[2] else None
    return words


def _jieba_folder() -> Path:
    # Importing jieba takes longer than reading its files, and warns on current Pythons.
    package = find_spec("jieba")
    if package is None or package.origin is None:
        raise PermanentError("jieba is not installed here. Install weipulse with its dependencies.")
    return Path(package.origin).parent


@cache
def jieba_checksum() -> int:
    return zlib.crc32((_jieba_folder() / "dict.txt").read_bytes())


def jieba_dictionary(added: Mapping[str, int]) -> Dictionary:
    schema = pl.Schema({"word": pl.String, "frequency": pl.Int64, "tag": pl.String})
    known = pl.read_csv(
        _jieba_folder() / "dict.txt", separator=" ", has_header=False, schema=schema
    )
    return make_dictionary(
        pl.concat([known["word"], pl.Series(list(added), dtype=pl.String)]),
        np.concatenate([known["frequency"], np.fromiter(added.values(), np.int64)]),
    )


def make_dictionary(words: pl.Series, frequencies: np.ndarray) -> Dictionary:
    """A later entry replaces an earlier one, and a frequency of zero removes the word."""
    distinct = np.union1d(frequencies, [0])
    total = float(max(1, frequencies.sum()))
    characters, starts = to_characters(words)
    # Words share most of their prefixes, so a table for half of the characters has room to spare.
    prefixes = hashing.new_table((len(characters) - len(words)) // 2 + 1024)
    _add_words(prefixes, characters, starts, np.searchsorted(distinct, frequencies))
    return Dictionary(prefixes, np.log(np.maximum(distinct, 1)) - np.log(total), total)


@kernel
def _add_words(
    prefixes: np.ndarray, characters: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> None:
    for word in range(len(places)):
        hashed, last = hashing.EMPTY_HASH, starts[word + 1] - 2
        for at in range(starts[word], last + 1):
            hashed = hashing.extend(hashed, characters[at])
            entry = max(0, hashing.get(prefixes, hashed))
            hashing.put(prefixes, hashed, entry | 1 if at < last else 2 * places[word] | entry & 1)


def _probabilities(name: str) -> Any:
    spec: Any = spec_from_file_location(name, _jieba_folder() / "finalseg" / f"{name}.py")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.P


@cache
def jieba_markov_model() -> MarkovModel:
    start, moves, emitted = map(_probabilities, ("prob_start", "prob_trans", "prob_emit"))
    emission = np.full((0x10000, len(STATES)), _IMPOSSIBLE)
    for column, state in enumerate(STATES):
        emission[list(map(ord, emitted[state])), column] = list(emitted[state].values())
    return MarkovModel(
        np.array([start[state] for state in STATES]),
        np.array([[moves[old].get(new, _IMPOSSIBLE) for new in STATES] for old in STATES]),
        emission,
    )
