"""A span of time, and the local days that it touches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from weipulse.errors import InputError

DEFAULT_ZONE = "Asia/Shanghai"
Moment = str | date | datetime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST = datetime(2, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(.*)")


@dataclass(frozen=True)
class Window:
    """From `start` up to but not including `end`. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None
    zone: str = DEFAULT_ZONE

    @classmethod
    def between(
        cls, since: Moment | None, until: Moment | None, zone: str = DEFAULT_ZONE
    ) -> "Window":
        """Both ends are included. Days, and times without an offset, are in `zone`."""
        start = None if since is None else _span(since, zone)[0]
        end = None if until is None else _span(until, zone)[1]
        if start and end and start >= end:
            raise InputError(f"'since' ({since}) is after 'until' ({until}). Swap them.")
        return cls(start, end, zone)

    @classmethod
    def ending_on(cls, day: date | str, days: int = 1, zone: str = DEFAULT_ZONE) -> "Window":
        last = parse_day(day)
        return cls.between(last - timedelta(days=days - 1), last, zone)

    @property
    def first_day(self) -> date | None:
        return self.start.astimezone(ZoneInfo(self.zone)).date() if self.start else None

    @property
    def last_day(self) -> date | None:
        return (self.end - _TICK).astimezone(ZoneInfo(self.zone)).date() if self.end else None

    @property
    def microseconds(self) -> tuple[int, int]:
        """Start and end since the epoch; an open side is the limit of a 64-bit integer."""
        return (
            (self.start - _EPOCH) // _TICK if self.start else -(2**63),
            (self.end - _EPOCH) // _TICK if self.end else 2**63 - 1,
        )

    @property
    def whole_days(self) -> int | None:
        """How many days it holds; None if it is open or cuts a day."""
        first, last = self.first_day, self.last_day
        if first and last and self == Window.between(first, last, self.zone):
            return (last - first).days + 1
        return None

    @property
    def cuts_a_day(self) -> bool:
        return self != Window.between(self.first_day, self.last_day, self.zone)

    def to_json(self) -> list[str | None]:
        return [*(edge.isoformat() if edge else None for edge in (self.start, self.end)), self.zone]

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Window":
        start, end = (datetime.fromisoformat(edge) if edge else None for edge in fields[:2])
        return cls(start, end, fields[2])

    def before(self) -> "Window | None":
        """The window of the same length that ends where this one starts."""
        if self.start is None or self.end is None:
            return None
        if self.end - self.start > self.start - _EARLIEST:
            return None
        # Wall-clock arithmetic keeps whole days whole across a change of the clocks.
        start, end = (edge.astimezone(ZoneInfo(self.zone)) for edge in (self.start, self.end))
        return Window((start - (end - start)).astimezone(UTC), self.start, self.zone)

    def __str__(self) -> str:
        first, last = self.first_day, self.last_day
        if first and last:
            return str(first) if first == last else f"{first} to {last}"
        if first or last:
            return f"since {first}" if first else f"until {last}"
        return "all days"


def today_in(zone: str) -> date:
    return datetime.now(ZoneInfo(zone)).date()


def parse_day(day: date | str) -> date:
    parsed = _parse(day)
    if isinstance(parsed, datetime):
        raise InputError(f"{day} is a time, but a day is needed here, such as 2024-03-31.")
    return parsed


def _parse(moment: Moment) -> date | datetime:
    if not isinstance(moment, str):
        return moment
    text = moment.strip()
    if match := _YEAR_FIRST.fullmatch(text):
        text = "{}-{:0>2}-{:0>2}{}".format(*match.groups())
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{moment!r} is not a day or a time. Write it as 2024-03-31 or '2024-03-31 18:30'."
        ) from None


def _span(moment: Moment, zone: str) -> tuple[datetime, datetime]:
    parsed = _parse(moment)
    if not 1 < parsed.year < 9999:
        raise InputError(f"The year of {moment} is out of range.")
    if isinstance(parsed, datetime):
        instant = (parsed if parsed.tzinfo else parsed.replace(tzinfo=ZoneInfo(zone))).astimezone(
            UTC
        )
        return instant, instant + _TICK
    midnight = datetime.combine(parsed, time(), ZoneInfo(zone))
    return midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC)
