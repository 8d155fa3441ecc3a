"""Times as Weibo, its crawlers and spreadsheets spell them."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import polars as pl

from weipulse.store.times import TIME
from weipulse.weibo.spellings import fill_unparsed

BEIJING = "Asia/Shanghai"
# Anything outside is a misread number or a placeholder.
EARLIEST, LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
RELATIVE = r"^\s*(刚刚|\d+ ?(秒|分钟|小时|天)前|[今昨前]天|\d{1,2}[-月]\d{1,2}(日|\s|$))"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR = r"(?P<day>\d{1,2})", r"(?P<year>\d{4})"
_DAYS = [
    re.compile(pattern + r"(?P<clock>(?:\D.*)?)")
    for pattern in (
        rf"{_YEAR} ?[-/.年] ?(?P<month>\d{{1,2}}) ?[-/.月] ?{_DAY} ?日?",
        rf"{_WEEKDAY}{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    )
]
_SITE = re.compile(rf"{_WEEKDAY}{_MONTH} {_DAY} (?P<clock>\d+:.*) {_YEAR}")
_CLOCK = re.compile(
    r"[t, ]*(?P<half>上午|下午)? ?(?P<hour>\d{1,2})[:时](?P<minute>\d{1,2})分?"
    r"(?::?(?P<second>\d{1,2})(?:[.,](?P<fraction>\d+))?秒?)? ?(?P<suffix>am|pm)? ?"
    r"(?P<utc>z|utc|gmt)?(?:(?P<hours>[+-]\d{1,2}):?(?P<minutes>\d\d)?)?"
)
_AGO = {"秒": 1, "分钟": 60, "小时": 3600, "天": 86400}
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}
_EXCEL_START = date(1899, 12, 30)

_SECONDS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S")
_COARSER = ("%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M", "%Y-%m-%d", "%Y/%m/%d")
_FRACTIONS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_CHINESE = ("%Y年%m月%d日 %H:%M:%S", "%Y年%m月%d日 %H:%M")
_OFFSETS = (*(f"{form}%#z" for form in _FRACTIONS), "%a %b %d %H:%M:%S %z %Y")


def parse_time(value: object, now: datetime | None = None, zone: str = BEIJING) -> datetime | None:
    """The moment in UTC, or None if it is no sure time. "5分钟前" and its like need `now`."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)[:200]).lower().split())
    local = ZoneInfo(zone)
    try:
        if re.fullmatch(r"\d+(\.\d+)?(e\+?\d\d?)?", text):
            moment = _from_number(text, local)
        elif re.match(RELATIVE, text):
            moment = now and _relative(text, now.astimezone(local), local)
        else:
            moment = _from_calendar(text, local)
        return moment.astimezone(UTC) if moment and EARLIEST <= moment < LATEST else None
    except (ValueError, OverflowError):
        return None


def _from_number(text: str, zone: tzinfo) -> datetime | None:
    if digits := re.fullmatch(r"(20\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?", text):
        year, month, day, hour, minute, second = (int(part or 0) for part in digits.groups())
        return datetime(year, month, day, hour, minute, second, tzinfo=zone)
    if "e" in text:  # A spreadsheet has dropped digits.
        return None
    number = float(text)
    if number < 100_000:
        start = datetime.combine(_EXCEL_START, time(), zone)
        return start + timedelta(seconds=round(number * 86400))
    per_second = {13: 10**3, 16: 10**6}.get(len(text.partition(".")[0]), 1)
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=number * 10**6 / per_second)


def _relative(text: str, now: datetime, zone: tzinfo) -> datetime | None:
    # Whole minutes mark the time as rough, so that a source that gives the second wins a merge.
    if text == "刚刚":
        return now.replace(second=0, microsecond=0)
    if ago := re.fullmatch(rf"(\d+) ?({'|'.join(_AGO)})前", text):
        then = now - timedelta(seconds=int(ago[1]) * _AGO[ago[2]])
        return then.replace(second=0, microsecond=0)
    if text[:2] in _DAYS_BACK:
        return _at(now.date() - timedelta(days=_DAYS_BACK[text[:2]]), text[2:], zone)
    match = re.fullmatch(r"(\d+)[-月](\d+)日?(.*)", text)
    if not match:
        return None
    month, day = int(match[1]), int(match[2])
    year = now.year - ((month, day) > (now.month, now.day))
    return _at(date(year, month, day), match[3], zone)


def _from_calendar(text: str, zone: tzinfo) -> datetime | None:
    for pattern in (*_DAYS, _SITE):
        if found := pattern.fullmatch(text):
            name = found["month"]
            number = _MONTHS.index(name) + 1 if name in _MONTHS else int(name)
            return _at(date(int(found["year"]), number, int(found["day"])), found["clock"], zone)
    return None


def _at(day: date, clock: str, zone: tzinfo) -> datetime | None:
    match = _CLOCK.fullmatch(clock or "0:0")
    if not match:
        return None
    hour = int(match["hour"])
    if half := match["half"] or match["suffix"]:
        hour = hour % 12 + 12 * (half in ("下午", "pm"))
    if match["utc"] or match["hours"]:
        hours = match["hours"] or "+0"
        minutes = int(hours[0] + (match["minutes"] or "0"))
        zone = timezone(timedelta(hours=int(hours), minutes=minutes))
    microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
    moment = time(hour, int(match["minute"]), int(match["second"] or 0), microsecond)
    return datetime.combine(day, moment, zone)


def parse_times(texts: pl.Series, zone: str = BEIJING) -> pl.Series:
    """`parse_time` for a column."""
    times = pl.repeat(None, len(texts), dtype=TIME, eager=True)
    rest = texts.drop_nulls()
    for form in (*_SECONDS, *_COARSER, "%s", *_FRACTIONS, *_OFFSETS, *_CHINESE):
        if rest.is_empty():
            return times
        sample = rest.gather_every(len(rest) // 50 + 1)
        if _read_as(sample, form, zone).null_count() == len(sample):
            continue
        if len(rest) == len(texts):
            times = _read_as(texts, form, zone)
        else:
            places = (times.is_null() & texts.is_not_null()).arg_true()
            times = times.scatter(places, _read_as(rest, form, zone))
        rest = texts.filter(times.is_null()).drop_nulls()
    return fill_unparsed(times, texts, lambda text: parse_time(text, None, zone))


def _read_as(texts: pl.Series, form: str, zone: str) -> pl.Series:
    if form == "%s":
        number = texts.cast(pl.Int64, strict=False)
        unit = texts.str.len_bytes().replace_strict({10: 10**6, 13: 10**3}, default=None)
        times = (number * unit).cast(TIME)
    else:
        times = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        if times.null_count() > texts.null_count() and texts.str.ends_with(" ").any():
            return _read_as(texts.str.strip_chars(), form, zone)
        times = times.cast(TIME) if "z" in form else _from_local(times, zone)
    return times.set(~times.is_between(EARLIEST, LATEST, closed="left"), None)


def _from_local(times: pl.Series, zone: str) -> pl.Series:
    if zone == BEIJING:  # Its offset has not changed since 1991, and subtracting is much quicker.
        return (times - timedelta(hours=8)).cast(TIME)
    local = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return local.dt.convert_time_zone("UTC")
