"""Single values in an answer: ids, counts, times, and the notices that replace a removed post."""

import re
from datetime import UTC, datetime

from weipulse.weibo.counts import parse_count
from weipulse.weibo.dates import RELATIVE, parse_time
from weipulse.weibo.ids import id_at, parse_id

_NOTICE = re.compile(r"(抱歉[，,].{0,20}微博|[此该]微博(已|因|不))")
_LANDMARK = datetime(2020, 1, 1, tzinfo=UTC)
_IDS_A_SECOND = id_at(_LANDMARK.replace(second=1)) - id_at(_LANDMARK)


def read_id(value: object) -> int:
    id_ = value if type(value) is int and 0 < value < 2**63 else parse_id(value)
    if id_ is None:
        raise ValueError("not an id")
    return id_


def read_count(value: object) -> int | None:
    if value is None or (type(value) is int and 0 <= value < 2**63):
        return value
    return parse_count(value)


def read_time(shown: str, id_: int) -> int:
    """The time as shown. Where that is rough or relative, the id tells it, whatever our clock."""
    shown = shown.partition("\xa0")[0].partition("来自")[0].strip()
    in_id = int(_LANDMARK.timestamp()) + (id_ - id_at(_LANDMARK)) // _IDS_A_SECOND
    if re.match(RELATIVE, shown) and len(str(id_)) == 16:
        return in_id
    seconds = _seconds(shown)
    precision = {0: 24 * 3600, 1: 60}.get(shown.count(":"), 1)
    return in_id if 0 <= in_id - seconds < precision else seconds


def is_removal_notice(text: str) -> bool:
    return len(text) < 100 and bool(_NOTICE.match(text))


def _seconds(shown: str) -> int:
    time = parse_time(shown[:60])
    if time is None:
        raise ValueError("not a time")
    return int(time.timestamp())
