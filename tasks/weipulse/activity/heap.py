"""Keep the best users in a min-heap, whose root is the one to drop next."""

import heapq

import numpy as np
from numpy.typing import NDArray

from weipulse.engine.kernels import kernel


@kernel
def best_users(
    uids: NDArray[np.int64], by_kind: NDArray[np.integer], weights: tuple[int, int, int], most: int
) -> NDArray[np.int64]:
    """The rows that score highest, best first. Ties go to the smaller uid; zero is not ranked."""
    heap = [(0, 0, 0)][:0]
    least = 1
    for row in range(len(uids)):
        posts, reposts, comments = by_kind[row, 0], by_kind[row, 1], by_kind[row, 2]
        score = posts * weights[0] + reposts * weights[1] + comments * weights[2]
        if score < least:
            continue
        entry = (score, ~uids[row], row)
        if len(heap) < most:
            heapq.heappush(heap, entry)
        elif entry > heap[0]:
            heapq.heapreplace(heap, entry)
            least = heap[0][0]
    rows = np.empty(len(heap), np.int64)
    for place in range(len(heap) - 1, -1, -1):
        rows[place] = heapq.heappop(heap)[2]
    return rows
