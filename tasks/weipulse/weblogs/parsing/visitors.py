"""Who sent a request: a login, a cookie or an address, which leaves here only as a keyed hash."""

import ipaddress
from collections.abc import Sequence

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field
from weipulse.weblogs.parsing.memory import (
    COLON,
    COMMA,
    DOT,
    EQUALS,
    PERCENT,
    PLUS,
    QUOTE,
    SPACE,
    ZERO,
    byte_at,
    find,
    hash_bytes,
    hash_ignoring_case,
    hex_digit,
    is_blank,
    is_digit,
    starts_with,
)

# An address is the two halves of its IPv6 form. Other identities take a high half that no client
# has, since these lie in the multicast range.
NAME, LOGIN, COOKIE = -1, -2, -3
_IPV4_PREFIX = 0xFFFF << 32
_SHORTEST_ADDRESS = len("1.2.3.4")
_OPEN_BRACKET, _CLOSE_BRACKET, _SEMICOLON = b"[];"


def network_table(networks: Sequence[str]) -> np.ndarray:
    """For each network, the halves of its address and then of its mask."""
    halves = []
    for network in map(ipaddress.ip_network, networks):
        address = int(network.network_address) | (_IPV4_PREFIX if network.version == 4 else 0)
        mask = (1 << 128) - 1 - int(network.hostmask)
        halves += [*divmod(address, 1 << 64), *divmod(mask, 1 << 64)]
    return np.array(halves, np.uint64).view(np.int64).reshape(-1, 4)


@kernel
def identify(
    proxies: np.ndarray,
    cookie_name: np.ndarray,
    is_one_cookie: bool,
    spans: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The halves of each row's identity, and how many rows log a forwarded address."""
    high, low = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    name, forwarded = int(np.int64(cookie_name.ctypes.data)), 0
    for index in range(len(rows)):
        row = rows[index]
        login, login_end = spans[row, Field.LOGIN, 0], spans[row, Field.LOGIN, 1]
        cookie, cookie_end = spans[row, Field.COOKIE, 0], spans[row, Field.COOKIE, 1]
        if not is_one_cookie:
            cookie, cookie_end = _cookie_value(cookie, cookie_end, name, len(cookie_name))
        # Apache writes an empty login as two quotes.
        if not is_blank(login, login_end) and byte_at(login) != QUOTE:
            high[index], low[index] = LOGIN, hash_bytes(login, login_end, 0)
        elif not is_blank(cookie, cookie_end):
            high[index], low[index] = COOKIE, hash_bytes(cookie, cookie_end, 0)
        else:
            high[index], low[index] = _client(proxies, spans, row)
            start, end = spans[row, Field.FORWARDED, 0], spans[row, Field.FORWARDED, 1]
            forwarded += spans[row, Field.CLIENT, 0] > 0 and end - start >= _SHORTEST_ADDRESS
    return high, low, forwarded


@inlined
def _cookie_value(at: int, end: int, name: int, name_length: int) -> tuple[int, int]:
    while at < end and name_length:
        stop = find(at, end, _SEMICOLON)
        if starts_with(at, stop, name, name_length) and byte_at(at + name_length) == EQUALS:
            return min(at + name_length + 1, stop), stop
        at = stop + 1
        # W3C logs write the space after a semicolon as + or %20.
        if at < end and byte_at(at) in (SPACE, PLUS, PERCENT):
            at += 3 if byte_at(at) == PERCENT else 1
    return 0, 0


@inlined
def _client(proxies: np.ndarray, spans: np.ndarray, row: int) -> tuple[int, int]:
    """Walk back from the peer through the forwarded addresses, while each is a declared proxy."""
    high, low = NAME, 0
    for field in range(Field.CLIENT, Field.FORWARDED + 1):
        first, end = spans[row, field, 0], spans[row, field, 1]
        while end > first:
            start = end
            while start > first and byte_at(start - 1) not in (SPACE, COMMA, PLUS):
                start -= 1
            if not is_blank(start, end):
                high, low = _address(start, end)
                if not _is_among(proxies, high, low):
                    return high, low
            end = start - 1
    return high, low


@inlined
def _is_among(networks: np.ndarray, high: int, low: int) -> bool:
    found = False
    for row in range(len(networks)):
        is_inside = high & networks[row, 2] == networks[row, 0]
        found |= is_inside and low & networks[row, 3] == networks[row, 1] and high != NAME
    return found


@inlined
def _address(start: int, end: int) -> tuple[int, int]:
    if byte_at(start) == _OPEN_BRACKET:
        start, end = start + 1, find(start, end, _CLOSE_BRACKET)
    colon = find(start, end, COLON)
    if find(colon + 1, end, COLON) < end:
        return _ipv6(start, end)
    number = _ipv4(start, colon)
    return (0, _IPV4_PREFIX | number) if number >= 0 else (NAME, hash_ignoring_case(start, colon))


@inlined
def _ipv4(start: int, end: int) -> int:
    number, part, dots = 0, 0, 0
    for at in range(start, end):
        if is_digit(byte_at(at)):
            part = part * 10 + byte_at(at) - ZERO
        elif byte_at(at) == DOT:
            number, part, dots = number << 8 | part, 0, dots + 1
        else:
            return -1
        if part > 255:
            return -1
    return number << 8 | part if dots == 3 else -1


@inlined
def _ipv6(start: int, end: int) -> tuple[int, int]:
    # Groups go into the head until `::`, and are shifted into the tail after it.
    head_high, head_low, high, low = 0, 0, 0, 0
    groups, after_gap, at = 0, False, start
    while at < end and groups < 8:
        stop = find(at, end, COLON)
        if find(at, stop, DOT) < stop:
            mapped = _ipv4(at, stop)
            if mapped >= 0:
                return 0, _IPV4_PREFIX | mapped
        group = 0
        for digit in range(at, stop):
            if hex_digit(byte_at(digit)) < 0 or stop - at > 4:
                # A port written without brackets, as load balancers do.
                if stop == end and groups > 1 and is_digit(byte_at(at)):
                    return head_high | high, head_low | low
                return NAME, hash_ignoring_case(start, end)
            group = group << 4 | hex_digit(byte_at(digit))
        if at == stop:
            after_gap = True
        elif after_gap:
            high, low = high << 16 | (low >> 48 & 0xFFFF), low << 16 | group
        elif groups < 4:
            head_high |= group << 16 * (3 - groups)
        else:
            head_low |= group << 16 * (7 - groups)
        groups, at = groups + (at < stop), stop + 1
    return head_high | high, head_low | low
