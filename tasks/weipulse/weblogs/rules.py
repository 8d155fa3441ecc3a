"""A site's settings as jobs need them: plain values that travel as JSON."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class _Rules:
    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields: dict[str, Any] = json.loads(text)
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})

    @property
    def digest(self) -> str:
        """Stored with each day. Only what is not a default counts, so a release may add fields."""
        defaults = asdict(type(self)())
        chosen = {name: value for name, value in asdict(self).items() if value != defaults[name]}
        return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class ReadingRules(_Rules):
    """What is decided while a line is at hand, and cannot be changed without it."""

    zone: str = "UTC"
    log_format: str | None = None
    log_zone: str | None = None
    log_month: str | None = None
    hosts: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ()
    cookie: str | None = None
    url_encoding: str = "utf-8"
    static_suffixes: tuple[str, ...] = ()
    ignore_pages: tuple[str, ...] = ()
    ignore_feeds: bool = True
    drop_parameters: tuple[str, ...] = ()
    keep_parameters: tuple[str, ...] = ()
    drop_bots: bool = True

    @property
    def meaning(self) -> str:
        """The digest, without the rules that only describe one file or another."""
        return replace(self, log_format=None, log_zone=None, log_month=None).digest


@dataclass(frozen=True)
class SessionRules(_Rules):
    """What is worked out from stored hits, and is worked out again when it changes."""

    zone: str = "UTC"
    drop_bots: bool = True
    bot_pages_per_minute: int = 60
    sessions: str = "gap"
    session_minutes: float = 30
    complete_paths: bool = True
    # A digest of the table of links.
    links: str | None = None
    transactions: str = "session"
    navigation_share: float = 0.7
    window_minutes: float = 10
