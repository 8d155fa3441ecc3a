"""Read logged times by strftime-like patterns."""

from collections.abc import Sequence

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.memory import (
    COLON,
    COMMA,
    DASH,
    DOT,
    PERCENT,
    PLUS,
    SPACE,
    ZERO,
    as_word,
    byte_at,
    is_digit,
    is_letter,
    short_word,
    starts_with,
)

SECOND = 1_000_000
_UNREAD = -1
_LATEST = 4_102_444_800 * SECOND  # The year 2100.
_LONGEST = 64
_ZULU = ord("Z")
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = np.array([as_word(name) for name in _MONTH_NAMES.split()])
_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_YEAR, _SHORT_YEAR, _MONTH, _DAY, _HOUR, _MINUTE, _SECOND, _FRACTION, _OFFSET = b"YymdHMSfz"
_MONTH_NAME, _LONG_MONTH_NAME, _DAY_NAME, _LONG_DAY_NAME, _UNIX, _ANY = b"bBaAs_"


def compile_patterns(patterns: Sequence[str]) -> np.ndarray:
    """A row for each: literal bytes, directives as negative letters, then zeros."""
    table = np.zeros((len(patterns), max(len(text.encode()) for text in patterns) + 1), np.int64)
    for row, pattern in zip(table, patterns, strict=True):
        text = iter(pattern.encode())
        steps = [-next(text) if byte == PERCENT else byte for byte in text]
        row[: len(steps)] = steps
    return table


@kernel
def read_times(
    patterns: np.ndarray,
    year: int,
    month: int,
    spans: np.ndarray,
    verdicts: np.ndarray,
    times: np.ndarray,
    has_offset: np.ndarray,
) -> None:
    """Microseconds since 1970, as if in UTC where there is no offset."""
    # The text last read, since most lines share it. A date that stands apart is joined to it here.
    text = np.zeros(2 * _LONGEST + 16, np.uint8)
    address, length = int(np.int64(text.ctypes.data)), 0
    time, offset_given = _UNREAD, False
    for row in range(len(verdicts)):
        times[row], has_offset[row] = 0, True
        if verdicts[row] != Verdict.PAGE:
            continue
        start, end = spans[row, Field.TIME, 0], spans[row, Field.TIME, 1]
        date_start, date_end = spans[row, Field.DATE, 0], spans[row, Field.DATE, 1]
        if start == end:
            start, end = date_start, date_end
        if not 0 < end - start <= _LONGEST:
            verdicts[row] = Verdict.BAD_TIME
            continue
        is_clock = byte_at(start + 2) == COLON and 0 < date_end - date_start <= _LONGEST
        if is_clock or end - start != length or not starts_with(start, end, address, length):
            length = 0
            for at in range(date_start, date_end + 1 if is_clock else 0):
                text[length], length = byte_at(at), length + 1
            for at in range(start, end):
                text[length], length = byte_at(at), length + 1
            text[length] = 0
            for pattern in range(len(patterns)):
                time, offset_given = _read(
                    patterns, pattern, address, address + length, year, month
                )
                if time != _UNREAD:
                    break
        if 0 <= time < _LATEST:
            times[row], has_offset[row] = time, offset_given
        else:
            verdicts[row] = Verdict.BAD_TIME


@inlined
def _read(
    patterns: np.ndarray, pattern: int, at: int, end: int, year: int, month: int
) -> tuple[int, bool]:
    day, clock, offset_given = 0, 0, False
    for index in range(patterns.shape[1]):
        step, value = patterns[pattern, index], 0
        if step == 0:
            break
        if step > 0 or -step == _ANY:
            value, at = 0 if step < 0 or byte_at(at) == step else _UNREAD, at + 1
        elif -step == _UNIX:
            return _unix_time(at, end), True
        elif -step == _FRACTION:
            value, at = _fraction(at)
            clock += value
        elif -step == _OFFSET:
            offset, after = _offset(at)
            clock, offset_given, at = clock - offset, after > at, after
        elif -step in (_MONTH_NAME, _LONG_MONTH_NAME, _DAY_NAME, _LONG_DAY_NAME):
            month = month if -step in (_DAY_NAME, _LONG_DAY_NAME) else _month_named(at)
            while is_letter(byte_at(at)):
                at += 1
        else:
            value, at = _number(at, 4 if -step == _YEAR else 2)
            year, month, day, clock = _put(-step, value, year, month, day, clock)
        if value == _UNREAD or at > end:
            return _UNREAD, False
    if at != end or not _is_date(year, month, day):
        return _UNREAD, False
    return _days_since_1970(year, month, day) * 86_400 * SECOND + clock, offset_given


@inlined
def _put(
    part: int, value: int, year: int, month: int, day: int, clock: int
) -> tuple[int, int, int, int]:
    if part in (_YEAR, _SHORT_YEAR):
        return value if part == _YEAR else 1969 + (value + 31) % 100, month, day, clock
    if part in (_MONTH, _DAY):
        return (year, value, day, clock) if part == _MONTH else (year, month, value, clock)
    seconds, most = (3600, 23) if part == _HOUR else (60, 59) if part == _MINUTE else (1, 60)
    return year if value <= most else 0, month, day, clock + value * seconds * SECOND


@inlined
def _number(at: int, most_digits: int) -> tuple[int, int]:
    value, start = 0, at
    while at - start < most_digits and is_digit(byte_at(at)):
        value, at = value * 10 + byte_at(at) - ZERO, at + 1
    return value if at > start else _UNREAD, at


@inlined
def _fraction(at: int) -> tuple[int, int]:
    if byte_at(at) not in (DOT, COMMA):
        return 0, at
    value, scale, at = 0, SECOND, at + 1
    while is_digit(byte_at(at)):
        scale //= 10
        value, at = value + scale * (byte_at(at) - ZERO), at + 1
    return value, at


@inlined
def _offset(start: int) -> tuple[int, int]:
    at = start + (byte_at(start) == SPACE)
    if byte_at(at) == _ZULU:
        return 0, at + 1
    if byte_at(at) not in (PLUS, DASH):
        return 0, start
    sign = 1 if byte_at(at) == PLUS else -1
    hours, at = _number(at + 1, 2)
    minutes, at = _number(at + (byte_at(at) == COLON), 2)
    if not 0 <= hours < 24:
        return 0, start
    return sign * (hours * 60 + max(0, minutes)) * 60 * SECOND, at


@inlined
def _unix_time(at: int, end: int) -> int:
    """Seconds, or milliseconds, microseconds or nanoseconds, told apart by their size."""
    value, after = _number(at, 16)
    digits = after - at
    if digits in (9, 10):
        fraction, after = _fraction(after)
        return value * SECOND + fraction if after == end else _UNREAD
    if digits == 13 and after == end:
        return value * 1000
    return value if digits == 16 and end - at in (16, 19) else _UNREAD


@inlined
def _month_named(at: int) -> int:
    name = short_word(at, at + 3) | 0x202020
    for index in range(12):
        if _MONTHS[index] == name:
            return index + 1
    return 0


@inlined
def _is_date(year: int, month: int, day: int) -> bool:
    if year < 1970 or not 1 <= month <= 12:
        return False
    return 1 <= day <= _MONTH_DAYS[month] + (month == 2 and year % 4 == 0)


@inlined
def _days_since_1970(year: int, month: int, day: int) -> int:
    # With years that begin in March, the leap day comes last.
    year, month = (year, month - 3) if month > 2 else (year - 1, month + 9)
    leap_days = year // 4 - year // 100 + year // 400
    return year * 365 + leap_days + (153 * month + 2) // 5 + day - 719_469
