"""Judge each visitor's day, and cut hits into sessions. Hits come by visitor, then by time."""

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.memory import mix
from weipulse.weblogs.parsing.referrers import NO_REFERRER, OTHER_SITE, THIS_SITE
from weipulse.weblogs.sessions.hits import NO_PAGE

MINUTE = 60_000_000
METHODS = ("gap", "duration", "referrer")
BEHAVIOURS = ("kept", "robots_txt", "bot_read_robots_txt", "bot_too_fast")
KEPT, _ROBOTS_TXT, _READ_ROBOTS_TXT, _TOO_FAST = range(4)
_GAP, _DURATION, _REFERRER = range(3)
# By referrer, a request that has none stays in the session before it for this long.
_FRAME_DELAY = 10_000_000


@inlined
def _end_of_day(user: np.ndarray, day: np.ndarray, start: int) -> int:
    end = start + 1
    while end < len(user) and user[end] == user[start] and day[end] == day[start]:
        end += 1
    return end


@kernel
def judge_behaviour(
    user: np.ndarray,
    day: np.ndarray,
    time: np.ndarray,
    is_robots_txt: np.ndarray,
    drop_bots: bool,
    per_minute: int,
) -> np.ndarray:
    """A visitor who reads robots.txt, or is too fast, is a bot for that day."""
    behaviour, start = np.empty(len(user), np.int8), 0
    while start < len(user):
        end, verdict = _end_of_day(user, day, start), KEPT
        for row in range(start, end if drop_bots else start):
            if is_robots_txt[row]:
                verdict = _READ_ROBOTS_TXT
                break
            if row - per_minute >= start and time[row] - time[row - per_minute] < MINUTE:
                verdict = _TOO_FAST
        for row in range(start, end):
            behaviour[row] = _ROBOTS_TXT if is_robots_txt[row] else verdict
        start = end
    return behaviour


@kernel
def find_breaks(
    user: np.ndarray, day: np.ndarray, time: np.ndarray, midnights: np.ndarray, gap: int
) -> np.ndarray:
    """Which hits begin a new spell of activity. `midnights` is indexed by day.

    A visitor who never pauses in a whole day is cut off at its end. So no session touches three
    days, and a day's sessions follow from its own hits and its neighbours'.
    """
    breaks, start, was_restless = np.empty(len(user), np.bool_), 0, False
    while start < len(user):
        end = _end_of_day(user, day, start)
        is_new = start == 0 or user[start] != user[start - 1]
        breaks[start] = is_new or was_restless or time[start] - time[start - 1] > gap
        was_restless = time[start] - midnights[day[start]] <= gap
        for row in range(start + 1, end):
            breaks[row] = time[row] - time[row - 1] > gap
            was_restless &= not breaks[row]
        start = end
    return breaks


@kernel
def settle_referrers(
    breaks: np.ndarray,
    page: np.ndarray,
    referrer: np.ndarray,
    origin: np.ndarray,
    home: int,
    pages: int,
) -> None:
    """Clear referrers that name the home page of a host which is shown not to be this site's.

    A host is this site's if it referred from a page, other than the home, just visited here.
    """
    seen_in, start = np.full(pages, -1, np.int32), 0
    while start < len(page):
        end, own = start + 1, OTHER_SITE
        while end < len(page) and not breaks[end]:
            end += 1
        for row in range(start, end):
            source = referrer[row]
            if source != NO_PAGE and source != home and seen_in[source] == start:
                own = origin[row] if own == OTHER_SITE else own
            seen_in[page[row]] = start
        for row in range(start, end if own != OTHER_SITE else start):
            if referrer[row] == home and origin[row] != own and origin[row] != THIS_SITE:
                referrer[row] = NO_PAGE
        start = end


@kernel
def number_sessions(
    method: int,
    limit: int,
    breaks: np.ndarray,
    time: np.ndarray,
    page: np.ndarray,
    referrer: np.ndarray,
    origin: np.ndarray,
    pages: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each hit's session, and each session's first hit."""
    session, first = np.empty(len(time), np.int32), np.empty(len(time), np.int64)
    latest_with = np.full(pages, -1, np.int32)
    count = oldest_open = 0
    for row in range(len(time)):
        joined = -1
        if breaks[row]:
            oldest_open = count
        elif method == _GAP or (
            method == _DURATION and time[row] - time[first[count - 1]] <= limit
        ):
            joined = count - 1
        elif method == _REFERRER and origin[row] == NO_REFERRER:
            joined = session[row - 1] if time[row] - time[row - 1] <= _FRAME_DELAY else -1
        elif method == _REFERRER and referrer[row] != NO_PAGE:
            joined = latest_with[referrer[row]]
        if joined < oldest_open:
            first[count], joined, count = row, count, count + 1
        session[row] = latest_with[page[row]] = joined
    return session, first[:count]


@kernel
def session_ids(user: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The same for the same visitor and start, so a session keeps its id when it is mended."""
    ids, twin = np.empty(len(user), np.int64), 0
    for row in range(len(user)):
        is_twin = row > 0 and user[row] == user[row - 1] and start[row] == start[row - 1]
        twin = twin + 1 if is_twin else 0
        ids[row] = mix(user[row] ^ twin, start[row]) & 0x7FFF_FFFF_FFFF_FFFF
    return ids
