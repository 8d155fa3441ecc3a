"""The common and combined formats, which most logs are in, have a quicker kernel of their own.

[host] client ident login [time] "request" status size ["referrer" "agent" ["forwarded"]]
"""

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.memory import (
    COMMA,
    QUOTE,
    SPACE,
    as_word,
    byte_at,
    find,
    find_closing_quote,
    short_word,
)

_OPEN_BRACKET, _CLOSE_BRACKET, _OPEN_BRACE = b"[]{"
_NO_IDENT, _AFTER_TIME, _NEXT_QUOTED = as_word(" - "), as_word('] "'), as_word(' "')
_BETWEEN_QUOTES = as_word('" "')


@kernel
def split_combined(spans: np.ndarray, verdicts: np.ndarray) -> None:
    for row in range(len(verdicts)):
        start, end = spans[row, Field.LINE, 0], spans[row, Field.LINE, 1]
        if verdicts[row] != Verdict.UNKNOWN_FORMAT or byte_at(start) == _OPEN_BRACE:
            continue
        time = find(start + 1, end, _OPEN_BRACKET)
        while time < end and not _opens_time(time, end):
            time = find(time + 1, end, _OPEN_BRACKET)
        time_end = find(time, end, _CLOSE_BRACKET)
        request_end = _end_of_quoted(time_end + 3, end)
        status_end = find(request_end + 2, end, SPACE)
        host_end, client_end, login = _who(start, time - 1)
        if status_end == end or login >= time:
            continue
        rest = find(status_end + 1, end, SPACE)
        if _is_at(rest, end, _NEXT_QUOTED, 2):
            referrer_end = _end_of_quoted(rest + 2, end)
            agent_end = find_closing_quote(referrer_end + 3, end)
            if agent_end == end or not _is_at(referrer_end, end, _BETWEEN_QUOTES, 3):
                continue
            if _is_at(agent_end, end, _BETWEEN_QUOTES, 3):
                forwarded_end = find_closing_quote(agent_end + 3, end)
                if forwarded_end == end:
                    continue
                _put(spans, row, Field.FORWARDED, agent_end + 3, forwarded_end)
            _put(spans, row, Field.REFERRER, rest + 2, referrer_end)
            _put(spans, row, Field.AGENT, referrer_end + 3, agent_end)
        elif find(rest, end, QUOTE) < end:
            # Read as the common format, the line would lose its agent.
            continue
        if host_end > start:
            _put(spans, row, Field.HOST, start, host_end)
        _put(spans, row, Field.CLIENT, host_end + (host_end > start), client_end)
        _put(spans, row, Field.LOGIN, login, time - 1)
        _put(spans, row, Field.TIME, time + 1, time_end)
        _put(spans, row, Field.REQUEST, time_end + 3, request_end)
        _put(spans, row, Field.STATUS, request_end + 2, status_end)
        verdicts[row] = Verdict.PAGE


@inlined
def _put(spans: np.ndarray, row: int, field: int, start: int, end: int) -> None:
    spans[row, field, 0], spans[row, field, 1] = start, end


@inlined
def _is_at(at: int, end: int, word: int, length: int) -> bool:
    return at + length <= end and short_word(at, at + length) == word


@inlined
def _opens_time(at: int, end: int) -> bool:
    """An IPv6 address and a syslog prefix have brackets too."""
    closing = find(at, min(end, at + 64), _CLOSE_BRACKET)
    return byte_at(at - 1) == SPACE and _is_at(closing, end, _AFTER_TIME, 3)


@inlined
def _end_of_quoted(start: int, end: int) -> int:
    """Old servers do not escape quotes, so only one before a space ends the field."""
    at = find_closing_quote(start, end)
    while at < end and byte_at(at + 1) != SPACE:
        at = find_closing_quote(at + 1, end)
    return at


@inlined
def _who(start: int, end: int) -> tuple[int, int, int]:
    """Where the host and the client end, and the login starts; past `end` if there is none.

    The client may be a list of forwarded addresses, and a login may hold spaces.
    """
    first = client_end = find(start, end, SPACE)
    while client_end < end and not _is_at(client_end, end, _NO_IDENT, 3):
        client_end = find(client_end + 1, end, SPACE)
    login = client_end + 3
    if client_end == end:
        second = find(first + 1, end, SPACE)
        third = find(second + 1, end, SPACE)
        client_end, login = (second, third + 1) if third < end else (first, second + 1)
    has_host = first < client_end == find(first + 1, end, SPACE) and byte_at(first - 1) != COMMA
    return first if has_host else start, client_end, login
