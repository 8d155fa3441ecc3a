"""Exact nearest neighbours among unit vectors of a few dimensions.

The points are cut into small boxes. A query passes over a box only when even its nearest corner
is farther than the k-th neighbour. Both distances are summed in the same order and rounding is
monotonic, so this holds for the computed numbers too, and the result is that of a full scan.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.topics.methods.candidates import NOBODY, candidate, distance_of, keep_if_nearer

_BOX = 64
_HALF = np.float32(0.5)


class DenseIndex(NamedTuple):
    # By box, dimension and place. A box that is not full is padded with NaN.
    boxes: np.ndarray
    examples: np.ndarray
    # By dimension and box.
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray) -> "DenseIndex":
        members = list(_cut(points, np.arange(len(points)))) if len(points) else []
        boxes = np.full((len(members), points.shape[1], _BOX), np.nan, np.float32)
        numbers = np.zeros((len(members), _BOX), np.int64)
        for box, rows in enumerate(members):
            boxes[box, :, : len(rows)], numbers[box, : len(rows)] = points[rows].T, examples[rows]
        return cls(boxes, numbers, np.nanmin(boxes, 2).T.copy(), np.nanmax(boxes, 2).T.copy())

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        return _search(self, queries, k)


def _cut(points: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    if len(rows) <= _BOX:
        yield rows
        return
    values = points[rows, points[rows].var(axis=0).argmax()]
    order = np.argsort(values, kind="stable")
    # Points crowd at the topics' corners, so the mean parts them better than the median would.
    below = np.clip(np.mean(values < values.mean()), 0.1, 0.9) * len(rows)
    edge = _BOX * min(max(1, round(below / _BOX)), (len(rows) - 1) // _BOX)
    yield from _cut(points, rows[order[:edge]])
    yield from _cut(points, rows[order[edge:]])


@inlined
def _measure_boxes(index: DenseIndex, query: np.ndarray, bounds: np.ndarray) -> None:
    bounds[:] = 0
    for dimension, value in enumerate(query):
        for box in range(len(bounds)):
            low, high = index.lows[dimension, box], index.highs[dimension, box]
            gap = value - min(max(value, low), high)
            bounds[box] += _HALF * gap * gap


@inlined
def _scan(
    index: DenseIndex, box: int, query: np.ndarray, distances: np.ndarray, nearest: np.ndarray
) -> None:
    for place in range(_BOX):
        distances[place] = 0
    for dimension, value in enumerate(query):
        for place in range(_BOX):
            gap = value - index.boxes[box, dimension, place]
            distances[place] += _HALF * gap * gap
    limit = distance_of(nearest[-1])
    for place in range(_BOX):
        if distances[place] <= limit:
            keep_if_nearer(nearest, candidate(distances[place], index.examples[box, place]))


@kernel
def _search(index: DenseIndex, queries: np.ndarray, k: int) -> np.ndarray:
    found = np.full((len(queries), k), NOBODY, np.int64)
    bounds, distances = np.empty(len(index.boxes), np.float32), np.empty(_BOX, np.float32)
    waiting = np.empty(len(bounds), np.int64)
    for row in range(len(queries)):
        query, nearest = queries[row], found[row]
        _measure_boxes(index, query, bounds)
        left = len(bounds)
        for box in range(left):
            waiting[box] = candidate(bounds[box], box)
        visited = -1
        while True:
            # Drop the boxes now out of reach, and find the nearest of the others.
            reach, nearest_box, kept = nearest[-1] | 0xFFFFFFFF, NOBODY, 0
            for packed in waiting[:left]:
                is_open = (packed > visited) & (packed <= reach)
                waiting[np.uint32(kept)] = packed
                kept += is_open
                nearest_box = min(nearest_box, packed if is_open else NOBODY)
            if not kept:
                break
            left, visited = kept, nearest_box
            _scan(index, visited & 0xFFFFFFFF, query, distances, nearest)
    return found
