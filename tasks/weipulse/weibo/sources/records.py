"""What every source turns its answers into. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Whatever a source needs to ask for the next page, as JSON. The first page has an empty one.
Cursor = dict[str, Any]


class Span(NamedTuple):
    """From `start` up to but not including `end`."""

    start: int
    end: int


class User(NamedTuple):
    uid: int
    name: str | None = None
    gender: str | None = None
    location: str | None = None
    description: str | None = None
    verified: bool | None = None
    followers: int | None = None
    following: int | None = None
    statuses: int | None = None


class Event(NamedTuple):
    """A post, repost or comment: a row of the events table, then what only paging needs."""

    id: int
    uid: int
    time: int
    kind: int
    text: str | None = None
    target_id: int | None = None
    target_uid: int | None = None
    target_text: str | None = None
    likes: int | None = None
    reposts: int | None = None
    comments: int | None = None
    truncated: bool = False
    pinned: bool = False


class Gap(NamedTuple):
    """Why a list was not seen in full. The status is capped, hidden or blocked."""

    status: str
    reason: str


@dataclass
class Page:
    events: list[Event] = field(default_factory=list)
    # The entries of a list of users; in a list of events, their authors.
    users: list[User] = field(default_factory=list)
    next: Cursor | None = None
    # How many entries the site says that the whole list has.
    total: int | None = None
    # In a list that runs from new to old: every entry later than this has now been given.
    reached: int | None = None
    # Applies to whatever lies beyond `reached` when the list ends.
    gap: Gap | None = None
    unreadable: int = 0

    @property
    def is_empty(self) -> bool:
        return not self.events and not self.users
