"""Cut completed paths into transactions: sets of pages that belong together."""

import math
from typing import TypeAlias

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.weblogs.rules import SessionRules
from weipulse.weblogs.sessions.paths import Paths
from weipulse.weblogs.sessions.visits import MINUTE

# A transaction repeats the path that leads to it, so a deep path is cut to its last pages.
LONGEST_FORWARD_PATH = 100
# Each transaction's session and where its pages start, and the pages.
Transactions: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]


def cut_transactions(paths: Paths, pages: int, rules: SessionRules) -> Transactions:
    """For `length`, `paths` must be all the sessions of a day, whose mean sets the cut-off."""
    if rules.transactions == "forward":
        return _forward_references(paths.starts, paths.page, pages)
    ends = np.zeros(len(paths.page), np.bool_)
    ends[paths.starts[1:] - 1] = True
    if rules.transactions == "window":
        _end_windows(paths.time, round(rules.window_minutes * MINUTE), ends)
    elif rules.transactions == "length" and not ends.all():
        lengths = np.diff(paths.time, append=0)
        mean = int(lengths[~ends].sum()) / np.count_nonzero(~ends)
        ends |= (lengths > -math.log(1 - rules.navigation_share) * mean) & ~paths.inferred
    return _distinct_pages(paths.starts, paths.page, ends, pages)


@kernel
def _end_windows(time: np.ndarray, window: int, ends: np.ndarray) -> None:
    first = 0
    for row in range(len(time) - 1):
        if ends[row] or time[row + 1] - time[first] > window:
            ends[row], first = True, row + 1


@kernel
def _distinct_pages(
    starts: np.ndarray, page: np.ndarray, ends: np.ndarray, pages: int
) -> Transactions:
    sessions, edges = np.empty(len(page), np.int32), np.zeros(len(page) + 1, np.int32)
    items, seen_in = np.empty(len(page), np.int32), np.full(pages, -1, np.int32)
    count = size = 0
    for session in range(len(starts) - 1):
        for row in range(starts[session], starts[session + 1]):
            if seen_in[page[row]] != count:
                seen_in[page[row]], items[size], size = count, page[row], size + 1
            if ends[row]:
                sessions[count], edges[count + 1], count = session, size, count + 1
    return sessions[:count], edges[: count + 1], items[:size]


@kernel
def _forward_references(starts: np.ndarray, page: np.ndarray, pages: int) -> Transactions:
    """The path at each point where the visitor turns back. A reload is no move."""
    sessions, edges = np.empty(len(page), np.int32), np.zeros(len(page) + 1, np.int32)
    leaves, parent = np.empty(len(page), np.int64), np.empty(len(page), np.int64)
    depths, row_of = np.empty(len(page), np.int32), np.full(pages, -1, np.int64)
    count = 0
    for session in range(len(starts) - 1):
        top, went_forward = -1, False
        for row in range(starts[session], starts[session + 1] + 1):
            is_end = row == starts[session + 1]
            back_to = -1 if is_end else row_of[page[row]]
            if not is_end and back_to < 0:
                parent[row], depths[row] = top, depths[top] + 1 if top >= 0 else 1
                row_of[page[row]], top, went_forward = row, row, True
            elif back_to != top:
                if went_forward:
                    edges[count + 1] = edges[count] + min(depths[top], LONGEST_FORWARD_PATH)
                    sessions[count], leaves[count], count = session, top, count + 1
                while top != back_to:
                    row_of[page[top]], top, went_forward = -1, parent[top], False
    items = np.empty(edges[count], np.int32)
    for index in range(count):
        row = leaves[index]
        for place in range(edges[index + 1] - 1, edges[index] - 1, -1):
            items[place], row = page[row], parent[row]
    return sessions[:count], edges[: count + 1], items
