"""Path completion: put back the pages that a visitor went back through, which no server sees."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.referrers import NO_REFERRER
from weipulse.weblogs.sessions.hits import NO_PAGE

# Without a referrer, this many pages back are searched for one with a link.
_FURTHEST_BACK = 50


class Paths(NamedTuple):
    """Sessions one after another, each from `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    page: np.ndarray
    time: np.ndarray
    inferred: np.ndarray
    # Whether the referrer is the page before.
    linked: np.ndarray


def link_keys(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    is_known = (source != NO_PAGE) & (target != NO_PAGE)
    return np.sort(source[is_known].astype(np.int64) << 32 | target[is_known])


@kernel
def complete_paths(
    starts: np.ndarray,
    page: np.ndarray,
    time: np.ndarray,
    referrer: np.ndarray,
    origin: np.ndarray,
    links: np.ndarray,
    pages: int,
    inserts: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Follows the browser's history, as a stack. Gives the fields of `Paths`."""
    # A hit pushes at most two pages, and each is inserted at most once when it is popped.
    room = 4 * len(page)
    path, times, size = np.empty(room, np.int32), np.empty(room, np.int64), 0
    inferred, linked = np.empty(room, np.bool_), np.empty(room, np.bool_)
    new_starts = np.zeros(len(starts), np.int64)
    stack, earlier = np.empty(2 * len(page), np.int32), np.empty(2 * len(page), np.int32)
    depth_of, seen_in = np.full(pages, -1, np.int32), np.full(pages, -1, np.int32)
    for session in range(len(starts) - 1):
        depth = 0
        for row in range(starts[session], starts[session + 1]):
            source, before = referrer[row], size
            if origin[row] == NO_REFERRER and len(links):
                source = _latest_linking(stack, depth, links, page[row])
            is_known = source != NO_PAGE and seen_in[source] == session and source != page[row]
            if inserts and is_known and depth_of[source] < 0:
                # The page has left this history, so it was open in another tab.
                depth = _push(stack, earlier, depth_of, depth, source)
                path[size], size = source, size + 1
            while inserts and is_known and stack[depth - 1] != source:
                depth -= 1
                depth_of[stack[depth]] = earlier[depth]
                path[size], size = stack[depth - 1], size + 1
            for index in range(before, size):
                pause = time[row] - time[row - 1]
                times[index] = time[row - 1] + pause * (index - before + 1) // (size - before + 1)
                inferred[index], linked[index] = True, False
            linked[size] = depth > 0 and path[size - 1] == referrer[row]
            path[size], times[size], inferred[size], size = page[row], time[row], False, size + 1
            seen_in[page[row]] = session
            if depth == 0 or stack[depth - 1] != page[row]:
                depth = _push(stack, earlier, depth_of, depth, page[row])
        for index in range(depth):
            depth_of[stack[index]] = -1
        new_starts[session + 1] = size
    return new_starts, path[:size], times[:size], inferred[:size], linked[:size]


@inlined
def _push(
    stack: np.ndarray, earlier: np.ndarray, depth_of: np.ndarray, depth: int, page: int
) -> int:
    stack[depth], earlier[depth], depth_of[page] = page, depth_of[page], depth
    return depth + 1


@inlined
def _latest_linking(stack: np.ndarray, depth: int, links: np.ndarray, target: int) -> int:
    for index in range(depth - 1, max(-1, depth - 1 - _FURTHEST_BACK), -1):
        wanted, low, high = np.int64(stack[index]) << 32 | target, 0, len(links) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if links[middle] < wanted else (low, middle)
        if links[low] == wanted or stack[index] == target:
            return stack[index]
    return NO_PAGE


def count_steps(paths: Paths) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct step's source, target, count and linked count."""
    is_step = ~paths.inferred[1:] & (paths.page[1:] != paths.page[:-1])
    is_step[paths.starts[1:-1] - 1] = False
    keys = paths.page[:-1].astype(np.int64) << 32 | paths.page[1:] << 1 | paths.linked[1:]
    keys = np.sort(keys[is_step])
    firsts = np.flatnonzero(np.diff(keys >> 1, prepend=-1))
    linked = np.add.reduceat(keys & 1, firsts)
    pairs = keys[firsts]
    return pairs >> 32, pairs >> 1 & 0x7FFF_FFFF, np.diff(firsts, append=len(keys)), linked
