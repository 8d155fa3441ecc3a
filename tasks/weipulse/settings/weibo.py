"""Settings of the crawler, and the groups of users that it follows."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator

from weipulse.settings.section import Section

LEAST_PAUSE_SECONDS = 2
MOST_REQUESTS_AN_HOUR = 1000
HOUR = 3600
_PROFILE_ADDRESS = re.compile(r"(?:https?://)?[\w.]*weibo\.(?:com|cn)/(?:u/|profile/)?(\d+)\b.*")


def _uid_of_address(value: Any) -> Any:
    match = isinstance(value, str) and _PROFILE_ADDRESS.fullmatch(value.strip())
    return match[1] if match else value


Uid = Annotated[int, BeforeValidator(_uid_of_address), Field(gt=0, lt=2**63)]
Uids = Annotated[tuple[Uid, ...], BeforeValidator(lambda v: [v] if isinstance(v, int | str) else v)]
SourceName = Literal["ajax", "mobile", "html", "api"]


class WeiboSettings(Section):
    source: Annotated[SourceName, BeforeValidator(lambda name: str(name).lower())] = Field(
        "ajax",
        description="`ajax` (weibo.com), `mobile` (m.weibo.cn), `html` (weibo.cn) or `api` "
        "(the Open API).",
    )
    base_url: str | None = Field(
        None,
        description="A stand-in for Weibo on this machine, such as the demo site. It is crawled "
        "with no pause or budget unless they are set.",
    )
    pause_seconds: float | None = Field(
        None, ge=0, le=600, description="Seconds between requests: 6 if unset, and at least 2."
    )
    account_budget: int | None = Field(
        None, ge=5, description="Requests an hour for the account: 150 if unset, at most 1,000."
    )
    ip_budget: int | None = Field(
        None, ge=5, description="Requests an hour over all sources: 1,000 if unset, and at most."
    )
    budget_seconds: float = Field(
        HOUR, gt=0, le=24 * HOUR, description="The period of both budgets; at least an hour."
    )
    timeout_seconds: float = Field(20, gt=0, le=600, description="Time-out of one request.")
    comments: bool = Field(True, description="Collect the comments on members' posts.")
    reposts: bool = Field(True, description="Collect others' reposts of members' posts.")
    lookback_days: int = Field(
        3, ge=0, le=365, description="Posts this many days old are checked for new responses."
    )
    refresh_days: int = Field(
        7, ge=0, description="Profiles and follow lists are read again after this many days."
    )
    max_pages: int = Field(
        200, ge=1, le=5000, description="Pages read of one timeline, follow list or super topic."
    )
    max_response_pages: int = Field(
        20, ge=1, le=5000, description="Pages read of one post's comments, and of its reposts."
    )

    @field_validator("base_url")
    @classmethod
    def _on_this_machine(cls, url: str | None) -> str | None:
        if not url:
            return None
        parts = urlsplit(url)
        if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost", "::1"):
            raise ValueError("only http://127.0.0.1:PORT can stand in; choose a site by 'source'")
        return f"http://{parts.netloc}"

    @model_validator(mode="after")
    def _gentle_with_weibo(self) -> Self:
        if self.base_url:
            return self
        if self.pause_seconds is not None and self.pause_seconds < LEAST_PAUSE_SECONDS:
            raise ValueError(f"pause_seconds below {LEAST_PAUSE_SECONDS} gets accounts blocked")
        if max(self.account_budget or 0, self.ip_budget or 0) > MOST_REQUESTS_AN_HOUR:
            raise ValueError(f"a budget above {MOST_REQUESTS_AN_HOUR:,} gets accounts blocked")
        if self.budget_seconds < HOUR:
            raise ValueError(f"budget_seconds must be at least {HOUR}")
        return self


class Group(Section):
    """Its members are everyone whom any of `seeds`, `uids` and `super_topic` brings in."""

    seeds: Uids = Field((), description="Uids or profile addresses where the crawl starts.")
    depth: int = Field(
        1, ge=0, le=10, description="Steps along follow lists: 1 adds whom the seeds follow."
    )
    uids: Uids = Field((), description="Members whose follow lists are not followed.")
    super_topic: str | None = Field(
        None, description="The id (`100808…`) or address of a super topic; its authors join."
    )
    max_users: int = Field(1000, ge=1, description="The group stops growing at this size.")
    max_requests: int | None = Field(
        None, ge=5, description="A run stops after this many requests; the next one resumes."
    )

    @field_validator("super_topic")
    @classmethod
    def _topic_id(cls, topic: str | None) -> str | None:
        match = re.search(r"100808[0-9a-f]{32}", (topic or "").lower())
        if topic and not match:
            raise ValueError(
                "paste the super topic's address, which holds 100808 and 32 more signs"
            )
        return match[0] if match else None

    @property
    def is_crawled(self) -> bool:
        return bool(self.seeds or self.uids or self.super_topic)
