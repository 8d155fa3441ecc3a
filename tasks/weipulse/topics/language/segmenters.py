"""Cut runs of Han characters into words, with jieba, with rjieba, or with jieba's method compiled.

The libraries make a Python string of every word and hold the interpreter's lock meanwhile, so
they use one core. The compiled segmenter gives jieba's words on every core.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
import polars as pl

from weipulse.engine.kernels import inlined, kernel
from weipulse.topics.language import hashing
from weipulse.topics.language.dictionary import (
    Dictionary,
    MarkovModel,
    jieba_dictionary,
    jieba_markov_model,
)
from weipulse.topics.language.strings import LONGEST_TEXT, to_characters

SEGMENTERS = ("compiled", "rjieba", "jieba")
# Given characters and which of them to cut, writes each word's length at its first character.
Segmenter: TypeAlias = Callable[[np.ndarray, np.ndarray, np.ndarray], None]
_BEGIN, _MIDDLE, _END, _SINGLE = range(4)
# The two states that can come before each. On a tie jieba takes the first.
_EARLIER = ((_SINGLE, _END), (_MIDDLE, _BEGIN), (_MIDDLE, _BEGIN), (_SINGLE, _END))


@lru_cache(maxsize=3)
def load_segmenter(name: str, user_words: tuple[tuple[str, int], ...]) -> Segmenter:
    if name == "compiled":
        return partial(_segment, jieba_dictionary(dict(user_words)), jieba_markov_model())
    if name == "rjieba":
        from rjieba import Jieba

        library = Jieba()
    else:
        with warnings.catch_warnings(action="ignore"):
            from jieba import Tokenizer

        library = Tokenizer()
        # Left to itself, jieba keeps a cache in the temporary folder that all users share.
        library.FREQ, library.total = library.gen_pfdict(library.get_dict_file())
        library.initialized = True
    for word, frequency in user_words:
        library.add_word(word, frequency, None)
    return partial(_segment_with_library, library.cut)


def with_frequencies(words: Mapping[str, int | None]) -> dict[str, int]:
    """A word with no frequency gets the least that keeps it whole, as in jieba."""
    given = {word: frequency for word, frequency in words.items() if frequency is not None}
    if len(given) == len(words):
        return given
    dictionary = jieba_dictionary(given)
    characters, starts = to_characters(pl.Series(list(words)))
    scores = _best_scores(dictionary, characters, starts)
    return {
        word: given.get(word, round(math.exp(score) * dictionary.total) + 1)
        for word, score in zip(words, scores, strict=True)
    }


def _segment_with_library(
    cut: Callable[[str], list[str]], characters: np.ndarray, uncut: np.ndarray, lengths: np.ndarray
) -> None:
    runs = np.where(uncut, characters, ord("\n")).astype("<u4").tobytes().decode("utf-32-le")
    found = np.fromiter(map(len, cut(runs)), np.int64)
    starts = np.cumsum(found) - found
    lengths[starts[uncut[starts]]] = found[uncut[starts]]


@inlined
def _best_route(
    dictionary: Dictionary, run: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> None:
    """For each position, the likeliest way to cut the rest, and the length of its first word."""
    prefixes, word_scores = dictionary.prefixes, dictionary.scores
    scores[len(run)] = 0.0
    for start in range(len(run) - 1, -1, -1):
        best, step, hashed = -np.inf, 0, hashing.EMPTY_HASH
        for at in range(start, len(run)):
            hashed = hashing.extend(hashed, run[at])
            entry = hashing.get(prefixes, hashed)
            if entry > 1:
                score = word_scores[entry >> 1] + scores[at + 1]
                if score >= best:
                    best, step = score, at + 1 - start
            if entry == hashing.ABSENT or not entry & 1:
                break
        scores[start] = best if step else word_scores[0] + scores[start + 1]
        steps[start] = max(1, step)


@inlined
def _fetch_ahead(prefixes: np.ndarray, characters: np.ndarray, start: int, end: int) -> None:
    """The dictionary is larger than the cache, so ask early for what each position will need."""
    for at in range(start, min(end, len(characters) - 2)):
        single = hashing.extend(hashing.EMPTY_HASH, characters[at])
        pair = hashing.extend(single, characters[at + 1])
        hashing.fetch(prefixes, single)
        hashing.fetch(prefixes, pair)
        hashing.fetch(prefixes, hashing.extend(pair, characters[at + 2]))


@inlined
def _likelier(first: float, second: float) -> tuple[float, bool]:
    return max(first, second), second > first


@inlined
def _guess_words(
    model: MarkovModel, run: np.ndarray, lengths: np.ndarray, came: np.ndarray
) -> None:
    """Viterbi's algorithm. Each bit of `came` says which of a state's `_EARLIER` led to it."""
    move, emit = model.transition, model.emission
    begin = model.start[_BEGIN] + emit[run[0], _BEGIN]
    middle = model.start[_MIDDLE] + emit[run[0], _MIDDLE]
    end = model.start[_END] + emit[run[0], _END]
    single = model.start[_SINGLE] + emit[run[0], _SINGLE]
    for at in range(1, len(run)):
        seen = emit[run[at], _BEGIN]
        new_begin, to_begin = _likelier(
            single + move[_SINGLE, _BEGIN] + seen, end + move[_END, _BEGIN] + seen
        )
        seen = emit[run[at], _MIDDLE]
        new_middle, to_middle = _likelier(
            middle + move[_MIDDLE, _MIDDLE] + seen, begin + move[_BEGIN, _MIDDLE] + seen
        )
        seen = emit[run[at], _END]
        new_end, to_end = _likelier(
            middle + move[_MIDDLE, _END] + seen, begin + move[_BEGIN, _END] + seen
        )
        seen = emit[run[at], _SINGLE]
        single, to_single = _likelier(
            single + move[_SINGLE, _SINGLE] + seen, end + move[_END, _SINGLE] + seen
        )
        begin, middle, end = new_begin, new_middle, new_end
        came[at] = to_begin | to_middle << _MIDDLE | to_end << _END | to_single << _SINGLE
    state, word_end = _END if end > single else _SINGLE, len(run)
    for at in range(len(run) - 1, -1, -1):
        if state in (_BEGIN, _SINGLE) or at == 0:
            lengths[at], word_end = word_end - at, at
        state = _EARLIER[state][came[at] >> state & 1]


@kernel
def _segment(
    dictionary: Dictionary,
    model: MarkovModel,
    characters: np.ndarray,
    uncut: np.ndarray,
    lengths: np.ndarray,
) -> None:
    room = min(len(characters), LONGEST_TEXT) + 1
    scores, steps, came = np.empty(room), np.empty(room, np.int32), np.zeros(room, np.uint8)
    start = 0
    while start < len(characters):
        end = start
        while uncut[end]:
            end += 1
        if end > start:
            _fetch_ahead(dictionary.prefixes, characters, start, end)
            _best_route(dictionary, characters[start:end], scores, steps)
        at = start
        while at < end:
            stop = at
            while stop < end and steps[stop - start] == 1:
                stop += 1
            # Characters left on their own may spell a word that the dictionary lacks.
            if stop - at < 2:
                lengths[at] = steps[at - start]
                stop = at + lengths[at]
            elif hashing.get(dictionary.prefixes, hashing.hash_span(characters, at, stop)) > 1:
                lengths[at:stop] = 1
            else:
                _guess_words(model, characters[at:stop], lengths[at:stop], came)
            at = stop
        start = end + 1


@kernel
def _best_scores(dictionary: Dictionary, characters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    scores, steps = np.empty(len(characters)), np.empty(len(characters), np.int32)
    best = np.empty(len(starts) - 1)
    for word in range(len(best)):
        _best_route(dictionary, characters[starts[word] : starts[word + 1] - 1], scores, steps)
        best[word] = scores[0]
    return best
