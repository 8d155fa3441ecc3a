"""A text's nearest examples so far, and their vote.

A candidate is one integer: the bits of its distance (1 - cosine), then its example's number. So
sorting integers ranks neighbours, a tie goes to the earlier example, and shards merge exactly.
"""

from typing import Any, Protocol

import numpy as np

from weipulse.engine.kernels import inlined, kernel

MOST_NEIGHBOURS = 1000
UNCLASSIFIED = -1
# An empty place: infinitely far away.
NOBODY = 0x7F800000 << 32


class Index(Protocol):
    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The k nearest candidates of each query, nearest first."""


@inlined
def candidate(distance: np.float32, example: int) -> int:
    return int(np.int64(np.float32(distance).view(np.int32)) << 32 | example)


@inlined
def distance_of(packed: int) -> np.float32:
    return np.int32(packed >> 32).view(np.float32)


@inlined
def keep_if_nearer(nearest: np.ndarray, offered: int) -> None:
    place = len(nearest) - 1
    if offered < nearest[place]:
        while place and nearest[np.uint32(place - 1)] > offered:
            nearest[np.uint32(place)] = nearest[np.uint32(place - 1)]
            place -= 1
        nearest[place] = offered


def merge(found: list[np.ndarray]) -> np.ndarray:
    if len(found) == 1:
        return found[0]
    return np.ascontiguousarray(np.sort(np.hstack(found), axis=1)[:, : found[0].shape[1]])


def unpack(candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Examples' numbers, and their cosines."""
    return candidates & 0xFFFFFFFF, 1 - (candidates >> 32).astype(np.int32).view(np.float32)


@kernel
def vote(
    candidates: np.ndarray, k: int, labels: np.ndarray, topics: int, squarings: int
) -> tuple[np.ndarray, np.ndarray]:
    """The topic with the largest sum of similarities, and its share of the whole sum."""
    winners = np.full(len(candidates), UNCLASSIFIED, np.int32)
    shares, sums = np.zeros(len(candidates)), np.empty(topics)
    for row in range(len(candidates)):
        sums[:] = 0
        for packed in candidates[row, :k]:
            if packed < NOBODY:
                similarity: Any = max(0.0, 1.0 - distance_of(packed))
                for _ in range(squarings):
                    similarity *= similarity
                sums[labels[packed & 0xFFFFFFFF]] += similarity
        if sums.max() > 0:
            winners[row], shares[row] = sums.argmax(), sums.max() / sums.sum()
    return winners, shares
