"""Find each line's fields. `spans[row, field]` gets a start and an end; zeros if not logged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.formats import NAMES, Layout
from weipulse.weblogs.parsing.memory import (
    COLON,
    COMMA,
    DASH,
    NEWLINE,
    PLUS,
    QUOTE,
    RETURN,
    SPACE,
    TAB,
    byte_at,
    find,
    find_closing_quote,
    hash_ignoring_case,
    is_blank,
    is_digit,
    padded,
    starts_with,
)
from weipulse.weblogs.parsing.names import name_table, number_of

LONGEST_LINE = 1 << 20

_HASH, _OPEN_BRACE, _CLOSE_BRACE, _OPEN_BRACKET = b"#{}["
_FIELDS = len(Field)
# How a field ends: at the first byte of the next text, at all of it, or at a closing quote.
# A layout's last slot has none.
_WORD, _LOOSE, _QUOTED, _CLOSING = range(4)
_SLOT = np.dtype([(name, "i8") for name in ("before", "before_length", "field", "kind", "spaces")])


class Program(NamedTuple):
    """Layouts, one after another, in the form that the kernel runs."""

    slots: np.ndarray
    # The slots hold addresses in this text, which must live as long as they do.
    literals: np.ndarray


def compile_layouts(layouts: Sequence[Layout]) -> Program:
    literals = padded("".join(slot.before for each in layouts for slot in each.slots).encode())
    address = literals.ctypes.data
    rows = []
    for layout in layouts:
        for slot, following in zip(layout.slots, [*layout.slots[1:], None], strict=True):
            if following is None:
                kind = _CLOSING
            elif slot.before.endswith('"') and following.before.startswith('"'):
                kind = _QUOTED
            else:
                kind = _LOOSE if layout.loose else _WORD
            spaces = layout.time_pattern.count(" ") if slot.field == Field.TIME else 0
            length = len(slot.before.encode())
            rows.append((address, length, slot.field, kind, spaces))
            address += length
    return Program(np.array(rows, _SLOT), literals)


def json_key_table() -> np.ndarray:
    """A key's number holds its rank among the keys, and its field."""
    keys = [(name, field) for field, names in NAMES.items() for name in names.split()]
    return name_table({name: rank * _FIELDS + field for rank, (name, field) in enumerate(keys)})


@kernel
def find_lines(start: int, end: int, spans: np.ndarray, verdicts: np.ndarray) -> tuple[int, int]:
    """Fill as many rows as fit. Gives their number, and where the next line starts."""
    row = 0
    while start < end and row < len(spans):
        newline = find(start, end, NEWLINE)
        stop = newline
        while stop > start and byte_at(stop - 1) in (RETURN, SPACE):
            stop -= 1
        # A byte order mark, or the hole that truncating a log in use leaves.
        while start < stop and byte_at(start) in (0, SPACE, 0xEF, 0xBB, 0xBF):
            start += 1
        _clear(spans, row)
        spans[row, Field.LINE, 0], spans[row, Field.LINE, 1] = start, stop
        if newline - start > LONGEST_LINE:
            verdicts[row] = Verdict.TOO_LONG
        elif start == stop or byte_at(start) == _HASH:
            verdicts[row] = Verdict.SKIPPED
        else:
            verdicts[row] = Verdict.UNKNOWN_FORMAT
        start, row = newline + 1, row + 1
    return row, start


@inlined
def _clear(spans: np.ndarray, row: int) -> None:
    for field in range(Field.LINE + 1, _FIELDS):
        spans[row, field, 0] = spans[row, field, 1] = 0


@kernel
def split_by_layouts(slots: np.ndarray, spans: np.ndarray, verdicts: np.ndarray) -> None:
    """The first layout that fits a line is taken."""
    for row in range(len(verdicts)):
        start, end = spans[row, Field.LINE, 0], spans[row, Field.LINE, 1]
        at, index = start, 0
        while verdicts[row] == Verdict.UNKNOWN_FORMAT and index < len(slots):
            slot = slots[index]
            if not _stands_at(slot, at, end):
                while slots[index].kind != _CLOSING:
                    index += 1
                at = start
                _clear(spans, row)
            elif slot.kind == _CLOSING:
                verdicts[row] = Verdict.PAGE
            else:
                spans[row, slot.field, 0] = at = at + slot.before_length
                spans[row, slot.field, 1] = at = _field_end(at, end, slot, slots[index + 1])
            index += 1


@inlined
def _stands_at(slot: np.record, at: int, end: int) -> bool:
    """Whether the text before the slot's field is there."""
    return starts_with(at, end, slot.before, slot.before_length)


@inlined
def _field_end(at: int, end: int, slot: np.record, following: np.record) -> int:
    if slot.kind == _QUOTED:
        at = find_closing_quote(at, end)
        # Old servers do not escape quotes.
        while at < end and not _stands_at(following, at, end):
            at = find_closing_quote(at + 1, end)
        return at
    if following.before_length == 0:
        return end
    for _ in range(slot.spaces):
        at = min(find(at, end, SPACE) + 1, end)
    while True:
        at = find(at, end, byte_at(following.before))
        if slot.kind == _WORD or at == end:
            return at
        if _stands_at(following, at, end) and not _goes_on(at, slot):
            return at
        at += 1


@inlined
def _goes_on(at: int, slot: np.record) -> bool:
    """The space in `10:00:00 +0800` or in `192.0.2.1, 192.0.2.2` does not end the field."""
    if byte_at(at) != SPACE:
        return False
    if slot.field == Field.TIME:
        return byte_at(at + 1) in (PLUS, DASH) and is_digit(byte_at(at + 2))
    return slot.field != Field.CLIENT and byte_at(at - 1) == COMMA


@kernel
def split_columns(columns: np.ndarray, spans: np.ndarray, verdicts: np.ndarray) -> None:
    """W3C: values between tabs, or else between spaces, perhaps in quotes."""
    for row in range(len(verdicts)):
        if verdicts[row] != Verdict.UNKNOWN_FORMAT:
            continue
        at, end = spans[row, Field.LINE, 0], spans[row, Field.LINE, 1]
        separator = TAB if find(at, end, TAB) < end else SPACE
        found = 0
        while at < end and found < len(columns):
            quoted = byte_at(at) == QUOTE
            stop = find_closing_quote(at + 1, end) if quoted else find(at, end, separator)
            spans[row, columns[found], 0], spans[row, columns[found], 1] = at + quoted, stop
            at, found = stop + quoted + 1, found + 1
            while at < end and byte_at(at) == SPACE:
                at += 1
        if found == len(columns):
            verdicts[row] = Verdict.PAGE
        else:
            _clear(spans, row)


@kernel
def split_json(keys: np.ndarray, spans: np.ndarray, verdicts: np.ndarray) -> None:
    """Known keys at any depth. The shallowest wins, so a request's header cannot pose as one."""
    best = np.empty(_FIELDS, np.int64)
    for row in range(len(verdicts)):
        at, end = spans[row, Field.LINE, 0], spans[row, Field.LINE, 1]
        if verdicts[row] != Verdict.UNKNOWN_FORMAT or byte_at(at) != _OPEN_BRACE:
            continue
        best[:] = 1 << 62
        depth = 0
        while at < end:
            byte, at = byte_at(at), at + 1
            depth += (byte == _OPEN_BRACE) - (byte == _CLOSE_BRACE)
            if byte != QUOTE:
                continue
            key_end = find_closing_quote(at, end)
            number = number_of(keys, hash_ignoring_case(at, key_end))
            start, stop, at = _json_value(key_end + 1, end)
            rank, field = (depth << 32) + number, number % _FIELDS
            if number >= 0 and not is_blank(start, stop) and rank < best[field]:
                best[field], spans[row, field, 0], spans[row, field, 1] = rank, start, stop
        if depth == 0 and (spans[row, Field.REQUEST, 0] or spans[row, Field.TARGET, 0]):
            verdicts[row] = Verdict.PAGE
        else:
            _clear(spans, row)


@inlined
def _json_value(at: int, end: int) -> tuple[int, int, int]:
    """The span of a key's value, or of the first in its list, and where to go on from."""
    while at < end and byte_at(at) == SPACE:
        at += 1
    if at >= end or byte_at(at) != COLON:
        return 0, 0, at
    while at < end and byte_at(at) in (COLON, SPACE, _OPEN_BRACKET):
        at += 1
    if at < end and byte_at(at) == QUOTE:
        stop = find_closing_quote(at + 1, end)
        return at + 1, stop, stop + 1
    stop = at
    while stop < end and byte_at(stop) not in (COMMA, SPACE, _OPEN_BRACE, _CLOSE_BRACE):
        stop += 1
    is_number = stop > at and is_digit(byte_at(at))
    return (at, stop, stop) if is_number else (0, 0, stop)
