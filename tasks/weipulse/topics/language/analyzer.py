"""Everything that turns a text into words. A model records it, so training and use agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import as_arrow
from weipulse.engine.kernels import inlined, kernel
from weipulse.errors import InputError, PermanentError
from weipulse.topics.language import hashing
from weipulse.topics.language.cleaning import Cleaner, every_character, standard_cleaner
from weipulse.topics.language.dictionary import (
    FIRST_HAN,
    LAST_HAN,
    is_han,
    jieba_checksum,
    make_dictionary,
)
from weipulse.topics.language.segmenters import (
    SEGMENTERS,
    Segmenter,
    load_segmenter,
    with_frequencies,
)
from weipulse.topics.language.strings import as_texts, from_bytes, to_characters, write_character

SPACE, PUNCTUATION, HAN, LETTER, DIGIT, SYMBOL = range(6)
_LONGEST_EMOTICON = 8


class Tokens(NamedTuple):
    """A batch of cleaned texts. `lengths` is a word's length at its first character, else 0."""

    characters: np.ndarray
    starts: np.ndarray
    kinds: np.ndarray
    lengths: np.ndarray

    def telling_words(self) -> pl.Series:
        """Each text's distinct words, without single characters, numbers and emoticons."""
        return self._replace(lengths=_telling_lengths(self)).words()

    def words(self) -> pl.Series:
        """Each text's list of words."""
        data, word_starts, list_starts = _spell(self)
        words = from_bytes(data, word_starts).to_arrow()
        return pl.Series("words", pa.LargeListArray.from_arrays(as_arrow(list_starts), words))


@dataclass(frozen=True)
class Analyzer:
    cleaner: Cleaner
    # The kind of each code point.
    kinds: np.ndarray
    segmenter: str
    dictionary_checksum: int
    # Users' words of Han characters with their frequencies, and those that hold anything else.
    user_words: dict[str, int]
    phrases: list[str]

    @classmethod
    def standard(
        cls, segmenter: str = "compiled", user_words: Mapping[str, int | None] | None = None
    ) -> "Analyzer":
        if segmenter not in SEGMENTERS:
            raise InputError(f"{segmenter!r} is no segmenter. Use {', '.join(SEGMENTERS)}.")
        cleaner, user_words = standard_cleaner(), user_words or {}
        spellings = cleaner.fold(as_texts(user_words)).str.strip_chars()
        folded = {w: count for w, count in zip(spellings, user_words.values(), strict=True) if w}
        han = with_frequencies({word: count for word, count in folded.items() if is_han(word)})
        phrases = [word for word, count in folded.items() if word not in han and count != 0]
        return cls(cleaner, _character_kinds(), segmenter, jieba_checksum(), han, phrases)

    def tokens(self, texts: pl.Series) -> Tokens:
        characters, starts = to_characters(self.cleaner.clean(texts))
        kinds, lengths, uncut = _find_whole_words(characters, self.kinds, self._phrase_prefixes)
        self.segment(characters, uncut, lengths)
        return Tokens(characters, starts, kinds, lengths)

    @cached_property
    def segment(self) -> Segmenter:
        if self.dictionary_checksum != jieba_checksum():
            raise PermanentError(
                "This model was trained with another version of jieba's dictionary. Install "
                "that version of jieba, or train the model again."
            )
        return load_segmenter(self.segmenter, tuple(self.user_words.items()))

    @cached_property
    def _phrase_prefixes(self) -> np.ndarray:
        if not self.phrases:
            return np.zeros(0, np.uint64)
        return make_dictionary(as_texts(self.phrases), np.ones(len(self.phrases), int)).prefixes


@cache
def _character_kinds() -> np.ndarray:
    characters = every_character()
    kinds = np.full(len(characters), SPACE, np.uint8)
    # A later pattern wins. Scripts without spaces count a character as a word, as emoji do.
    for kind, pattern in (
        (PUNCTUATION, r"[\p{P}\p{S}]"),
        (LETTER, r"[\p{L}\p{M}]"),
        (DIGIT, r"\p{Nd}"),
        (SYMBOL, r"[\p{So}\p{Han}\p{Hiragana}\p{Katakana}--\p{P}]"),
    ):
        kinds[characters.str.contains(pattern).to_numpy()] = kind
    kinds[FIRST_HAN : LAST_HAN + 1] = HAN
    return kinds


@inlined
def _is_alphanumeric(kind: int) -> bool:
    return kind in (LETTER, DIGIT)


@inlined
def _phrase_length(prefixes: np.ndarray, characters: np.ndarray, kinds: np.ndarray, at: int) -> int:
    """The longest of the user's phrases that starts here and does not end inside a word."""
    hashed, longest = hashing.EMPTY_HASH, 0
    for last in range(at, len(characters) - 1):
        hashed = hashing.extend(hashed, characters[last])
        entry = hashing.get(prefixes, hashed)
        if entry == hashing.ABSENT:
            break
        if entry > 1 and not (kinds[last] == LETTER and kinds[last + 1] == LETTER):
            longest = last + 1 - at
    return longest


@inlined
def _emoticon_length(characters: np.ndarray, kinds: np.ndarray, at: int) -> int:
    end = at + 1
    while end - at <= _LONGEST_EMOTICON and kinds[end] in (HAN, LETTER, DIGIT):
        end += 1
    return end + 1 - at if end > at + 1 and characters[end] == ord("]") else 0


@kernel
def _find_whole_words(
    characters: np.ndarray, kind_table: np.ndarray, phrase_prefixes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Phrases, emoticons, emoji and Latin words; what is left of Han is for the segmenter."""
    kinds = np.empty(len(characters), np.uint8)
    for at, code in enumerate(characters):
        kinds[at] = kind_table[code] if code < len(kind_table) else SYMBOL
    lengths, uncut = np.zeros(len(characters), np.int32), np.zeros(len(characters), np.bool_)
    at = 0
    while at < len(characters):
        length = 0
        if len(phrase_prefixes):
            length = _phrase_length(phrase_prefixes, characters, kinds, at)
        if length:
            pass
        elif kinds[at] == HAN:
            uncut[at] = True
        elif characters[at] == ord("["):
            length = _emoticon_length(characters, kinds, at)
        elif kinds[at] == SYMBOL:
            length = 1
        else:
            while _is_alphanumeric(kinds[at + length]):
                length += 1
        lengths[at] = length
        at += max(1, length)
    return kinds, lengths, uncut


@kernel
def _telling_lengths(tokens: Tokens) -> np.ndarray:
    characters, starts, kinds, lengths = tokens
    kept = np.zeros_like(lengths)
    # For each word, the last text that it was seen in.
    last_seen = np.zeros(1 << int(np.log2(len(characters) + 1) + 1), np.uint64)
    for text in range(len(starts) - 1):
        for at in range(starts[text], starts[text + 1]):
            end = at + lengths[at]
            if lengths[at] < 2 or characters[at] == ord("["):
                continue
            if kinds[at] != DIGIT or kinds[end - 1] != DIGIT:
                hashed = hashing.hash_span(characters, at, end)
                if hashing.get(last_seen, hashed) != text:
                    hashing.put(last_seen, hashed, text)
                    kept[at] = lengths[at]
    return kept


@kernel
def _spell(tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    characters, starts, _, lengths = tokens
    data = np.empty(4 * len(characters), np.uint8)
    word_starts = np.zeros(len(characters) + 1, np.int64)
    list_starts = np.zeros(len(starts), np.int64)
    filled = words = 0
    for text in range(len(starts) - 1):
        for start in range(starts[text], starts[text + 1]):
            if lengths[start]:
                for at in range(start, start + lengths[start]):
                    filled = write_character(data, filled, characters[at])
                words += 1
                word_starts[words] = filled
        list_starts[text + 1] = words
    return data[:filled], word_starts[: words + 1], list_starts
