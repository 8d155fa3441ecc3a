"""A text's terms are its words, and its characters alone and in pairs."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.topics.language import hashing
from weipulse.topics.language.analyzer import DIGIT, HAN, LETTER, SPACE, Tokens

# A term's hash begins with two bits for its sort, so sorted hashes list the words first.
# A FORM is a number, or a pair that holds a digit or a mark: telling of style, not of subject.
WORD, PAIR, FORM, CHARACTER = range(4)
SORT_SHIFT = np.uint64(62)
MOST_REPEATS = 255
_ANY_DIGIT = 0x110000


class Terms(NamedTuple):
    """Each text's distinct terms in order of appearance, and how often each appears in it."""

    starts: np.ndarray
    hashes: np.ndarray
    counts: np.ndarray


@inlined
def _term(hashed: np.uint64, sort: int) -> np.uint64:
    return hashed >> np.uint64(2) | np.uint64(sort) << SORT_SHIFT


@inlined
def _list_terms(tokens: Tokens, start: int, end: int, listed: np.ndarray) -> int:
    characters, _, kinds, lengths = tokens
    found, previous = 0, hashing.EMPTY_HASH
    for at in range(start, end):
        kind, length = kinds[at], lengths[at]
        if length:
            is_number = kind == DIGIT and kinds[at + length - 1] == DIGIT
            word = hashing.hash_span(characters, at, at + length)
            listed[found] = _term(word, FORM if is_number else WORD)
            found += 1
        if kind in (SPACE, LETTER):
            previous = hashing.EMPTY_HASH
            continue
        code = _ANY_DIGIT if kind == DIGIT else characters[at]
        if previous != hashing.EMPTY_HASH:
            is_han = kind == HAN and kinds[at - 1] == HAN
            listed[found] = _term(hashing.extend(previous, code), PAIR if is_han else FORM)
            found += 1
        previous = hashing.extend(hashing.EMPTY_HASH, code)
        listed[found] = _term(previous, CHARACTER)
        found += 1
    return found


@kernel
def find_terms(tokens: Tokens) -> Terms:
    texts, room = len(tokens.starts) - 1, 3 * len(tokens.characters)
    starts = np.zeros(texts + 1, np.int64)
    hashes, counts = np.empty(room, np.uint64), np.empty(room, np.uint8)
    longest = 0
    for text in range(texts):
        longest = max(longest, tokens.starts[text + 1] - tokens.starts[text])
    listed = np.empty(3 * longest, np.uint64)
    # Where each of the text's terms was first seen. Earlier texts' entries read as empty.
    places = np.full(32 * longest, -1, np.int32)
    filled = 0
    for text in range(texts):
        found = _list_terms(tokens, tokens.starts[text], tokens.starts[text + 1], listed)
        first, last_slot = filled, 1
        while last_slot < 5 * found:
            last_slot = 2 * last_slot + 1
        for hashed in listed[:found]:
            slot = np.int64(hashed) & last_slot
            while places[slot] >= first and hashes[places[slot]] != hashed:
                slot = (slot + 1) & last_slot
            if places[slot] < first:
                places[slot], hashes[filled], counts[filled] = filled, hashed, 1
                filled += 1
            elif counts[places[slot]] < MOST_REPEATS:
                counts[places[slot]] += 1
        starts[text + 1] = filled
    return Terms(starts, hashes[:filled], counts[:filled])
