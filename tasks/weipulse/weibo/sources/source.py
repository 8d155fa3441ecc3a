"""What the crawler asks of any of Weibo's interfaces."""

import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from pydantic import SecretStr

from weipulse.errors import InputError
from weipulse.weibo.sources.client import Client
from weipulse.weibo.sources.records import Cursor, Event, Page, Span
from weipulse.weibo.sources.signals import read_json

# The cookie was issued to a browser, and the sites serve these pages to browsers only.
_BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0"


class Allowance(NamedTuple):
    """What a site says of its own limits."""

    account_budget: int | None
    ip_budget: int | None
    remaining: int
    reset_seconds: int


class Source(ABC):
    """Each method makes one request, and raises one of `failures` if it brings no page."""

    origin: ClassVar[str]
    variable: ClassVar[str] = "WEIPULSE_COOKIE"
    # The three sites are one account, and so share its budget.
    account: ClassVar[str] = "web"
    # Methods that this interface has no page for.
    lacks: ClassVar[frozenset[str]] = frozenset()
    # What a user who chooses this source should know.
    caveat: ClassVar[str | None] = None

    def __init__(self, client: Client) -> None:
        self._client = client

    @classmethod
    def host(cls) -> str:
        return cls.origin.removeprefix("https://")

    @classmethod
    def headers(cls, secret: SecretStr) -> dict[str, str]:
        cookie = secret.get_secret_value()
        fields = dict(re.findall(r"([^=; ]+)=([^;]*)", cookie))
        if "SUB" not in fields:
            raise InputError(
                f"The cookie has no SUB field, so it is not a login. Log in to {cls.host()} and "
                "copy the whole Cookie header of a request to that site."
            )
        headers = {"Cookie": cookie, "Referer": f"{cls.origin}/", "User-Agent": _BROWSER}
        if "XSRF-TOKEN" in fields:
            headers["X-XSRF-TOKEN"] = fields["XSRF-TOKEN"]
        return headers

    @classmethod
    def how_to_log_in(cls) -> str:
        return f"Log in to {cls.host()} in a browser and copy that site's cookie"

    @abstractmethod
    def check_login(self) -> Allowance | None:
        """Raises LoggedOutError unless the site knows the user."""

    @abstractmethod
    def profile(self, uid: int, cursor: Cursor) -> Page: ...

    @abstractmethod
    def follows(self, uid: int, cursor: Cursor) -> Page: ...

    @abstractmethod
    def timeline(self, uid: int, span: Span, cursor: Cursor) -> Page:
        """From new to old. A source may skip what is later than `span`."""

    @abstractmethod
    def comments(self, post: Event, cursor: Cursor) -> Page:
        """With their replies, in any order."""

    def reposts(self, post: Event, cursor: Cursor) -> Page:
        raise NotImplementedError

    def full_text(self, post: Event, cursor: Cursor) -> Page:
        """The post again, with all of its text."""
        raise NotImplementedError

    def super_topic(self, topic: str, cursor: Cursor) -> Page:
        raise NotImplementedError

    def _json(self, path: str, **query: Any) -> dict[str, Any]:
        return self._client.get(path, query, read_json)
