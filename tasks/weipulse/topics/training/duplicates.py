"""Find near-duplicates by MinHash, and keep them on one side of every split."""

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.topics.language.terms import PAIR, SORT_SHIFT, Terms
from weipulse.topics.methods.examples import FOLDS

# Stored models hold signatures, so these must never change.
_BANDS, _BAND_WIDTH = 20, 3
SIGNATURE_WIDTH = _BANDS * _BAND_WIDTH
_MULTIPLIERS = np.array([pow(0x9E3779B1, n + 1, 2**32) for n in range(SIGNATURE_WIDTH)], np.uint32)
# Every place in the signature of a text with no word.
NO_WORDS = 0xFFFF
# Texts that share about this much of their words and pairs are near-duplicates.
_ALIKE = 0.55


@kernel
def signatures(terms: Terms) -> np.ndarray:
    found = np.empty((len(terms.starts) - 1, SIGNATURE_WIDTH), np.uint16)
    least = np.empty(SIGNATURE_WIDTH, np.uint32)
    for text in range(len(found)):
        least[:] = 0xFFFFFFFF
        for hashed in terms.hashes[terms.starts[text] : terms.starts[text + 1]]:
            if hashed >> SORT_SHIFT <= PAIR:
                for place in range(SIGNATURE_WIDTH):
                    mixed = np.uint32(np.uint32(hashed) * _MULTIPLIERS[place])
                    least[place] = min(least[place], mixed)
        for place in range(SIGNATURE_WIDTH):
            found[text, place] = least[place] >> 4
    return found


def fingerprints(signed: np.ndarray) -> np.ndarray:
    """One number for each signature, or part of one."""
    combined = np.zeros(len(signed), np.uint64)
    for column in signed.T:
        combined = (combined + column) * np.uint64(0x9E3779B97F4A7C15)
    return combined


def group_alike(signed: np.ndarray) -> np.ndarray:
    """For each text, the first of the texts that a chain of near-duplicates joins it to."""
    groups = np.arange(len(signed))
    for band in np.split(signed, _BANDS, axis=1):
        keys = fingerprints(band)
        _join_alike(signed, keys, np.argsort(keys, kind="stable"), groups)
    while not np.array_equal(groups, higher := groups[groups]):
        groups = higher
    return groups


@kernel
def _join_alike(
    signed: np.ndarray, keys: np.ndarray, order: np.ndarray, parents: np.ndarray
) -> None:
    def root(text: int) -> int:
        while parents[text] != text:
            parents[text] = parents[parents[text]]
            text = parents[text]
        return text

    for place, text in enumerate(order):
        # A crowded band is searched only so far back; other bands find what this one misses.
        for other in order[max(0, place - 8) : place]:
            if keys[other] == keys[text]:
                agreed = 0
                for column in range(SIGNATURE_WIDTH):
                    agreed += signed[text, column] == signed[other, column]
                if agreed >= _ALIKE * SIGNATURE_WIDTH:
                    first, second = root(text), root(other)
                    parents[max(first, second)] = min(first, second)


def deal_folds(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Deal each topic's groups round the folds, the largest first."""
    firsts, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(0).permutation(len(firsts))
    folds = np.empty(len(firsts), np.int8)
    folds[np.lexsort((shuffled, -sizes, labels[firsts]))] = np.arange(len(firsts)) % FOLDS
    return folds[members]


def resemble_any(signed: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which texts have a near-duplicate among the others."""
    return group_alike(np.concatenate([others, signed]))[len(others) :] < len(others)
