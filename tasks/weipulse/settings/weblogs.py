"""Settings of one website's logs."""

from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, IPvAnyNetwork

from weipulse.settings.section import HomePath, Section


def _known_zone(zone: str) -> str:
    if zone not in available_timezones():
        raise ValueError(f"{zone!r} is not a time zone such as UTC or Asia/Shanghai")
    return zone


class Site(Section):
    logs: tuple[HomePath, ...] = Field(
        (), description="Log files, folders or patterns such as `/var/log/nginx/access.log*`."
    )
    log_format: str | None = Field(
        None, description="The server's `LogFormat` or `log_format`, if it is not a usual one."
    )
    log_zone: Annotated[str, AfterValidator(_known_zone)] | None = Field(
        None, description="The zone of logged times that have no offset; `zone` if unset."
    )
    log_month: str | None = Field(
        None,
        pattern=r"^\d{4}-(0[1-9]|1[0-2])$",
        description="Such as `2024-03`, for a format whose times leave out the year or the month.",
    )
    hosts: tuple[str, ...] = Field(
        (), description="The site's own host names. Lines that name another host are dropped."
    )
    proxies: tuple[IPvAnyNetwork, ...] = Field(
        (), description="Addresses or networks whose X-Forwarded-For header is believed."
    )
    cookie: str | None = Field(
        None, description="The cookie that identifies a visitor, where the Cookie header is logged."
    )
    url_encoding: Literal["utf-8", "gbk", "big5"] = Field(
        "utf-8", description="What to try for URLs that are not UTF-8: `gbk` or `big5`."
    )
    static_suffixes: tuple[Annotated[str, Field(pattern=r"^\.?[A-Za-z0-9]{1,12}$")], ...] = Field(
        (), description="File endings that are not pages, besides the usual ones."
    )
    ignore_pages: tuple[str, ...] = Field(
        (), description="Pages to drop, such as `/health` or `/api/*`."
    )
    ignore_feeds: bool = Field(
        True, description="Drop feeds such as `/feed/`, and WordPress's background requests."
    )
    drop_parameters: tuple[str, ...] = Field(
        (), description="Query parameters to remove, besides tracking and secrets; `*` is all."
    )
    keep_parameters: tuple[str, ...] = Field(
        (), description="Query parameters that name a page, even if they look like secrets."
    )
    drop_bots: bool = Field(True, description="Drop bots, by their agent and their behaviour.")
    bot_pages_per_minute: int = Field(
        60, ge=1, description="A visitor who asks for more pages in one minute is a bot that day."
    )
    sessions: Literal["gap", "duration", "referrer"] = Field(
        "gap", description="What ends a session: an idle `gap`, its `duration` or a new `referrer`."
    )
    session_minutes: float = Field(
        30, gt=0, le=360, description="The longest pause in a session, or its longest duration."
    )
    complete_paths: bool = Field(True, description="Insert pages revisited with the Back button.")
    links: HomePath | None = Field(
        None, description="A table of the site's links (source, target), for logs with no referrer."
    )
    transactions: Literal["session", "forward", "length", "window"] = Field(
        "session",
        description="One for each `session`, maximal `forward` reference, reference `length` or "
        "time `window`.",
    )
    navigation_share: float = Field(
        0.7, gt=0, lt=1, description="For `length`: the share of views that only lead elsewhere."
    )
    window_minutes: float = Field(10, gt=0, description="For `window`: a transaction's duration.")
