"""The world as it stands at a moment, and the plumbing that the four interfaces share."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from weipulse.demo.site.world import DAY, Entry, Person, World

T = TypeVar("T")
SUPER_TOPIC = "100808" + "0" * 32


class Reply(NamedTuple):
    body: bytes = b""
    status: int = 200
    location: str | None = None


def as_json(body: Any, status: int = 200) -> Reply:
    return Reply(json.dumps(body, ensure_ascii=False).encode(), status)


class UnseenError(Exception):
    """Something is gone or private. The argument is Weibo's code for that."""


@dataclass(frozen=True)
class View:
    """One request's sight of the world."""

    world: World
    now: float
    query: Mapping[str, str]

    @property
    def page(self) -> int:
        return int(self.query.get("page", 1))

    def paged(self, entries: Sequence[T], size: int) -> Sequence[T]:
        return entries[(self.page - 1) * size : self.page * size]

    def after(self, entries: list[Entry], cursor: str, size: int) -> tuple[list[Entry], int]:
        """The page that follows the id in that parameter, and the next cursor or 0."""
        last = int(self.query.get(cursor) or 0)
        rest = [entry for entry in entries if not last or entry.id < last]
        return rest[:size], rest[size - 1].id if len(rest) > size else 0

    def person(self, uid: str) -> Person:
        if int(uid) not in self.world.people:
            raise UnseenError(20003)
        return self.world.people[int(uid)]

    def entry(self, id_: int | str) -> Entry:
        if int(id_) not in self.world.entries:
            raise UnseenError(20101)
        return self.world.entries[int(id_)]

    def so_far(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.time <= self.now]

    def timeline(self, person: Person) -> list[Entry]:
        if person.hides_timeline:
            raise UnseenError(20112)
        oldest = self.now - 183 * DAY if person.shows_half_a_year else 0
        return [entry for entry in self.so_far(person.timeline) if entry.time > oldest]

    def statuses(self, person: Person) -> int:
        return len(self.so_far(person.timeline)) + len(person.pinned)

    def thread(self, post: Entry) -> list[Entry]:
        """Comments and replies alike, newest first."""
        entries = [entry for top in post.comments for entry in (top, *top.comments)]
        return sorted(self.so_far(entries), key=lambda entry: -entry.id)

    def super_topic(self) -> list[Entry]:
        posts = [e for e in self.world.entries.values() if e.in_super_topic and not e.is_deleted]
        return sorted(self.so_far(posts), key=lambda entry: -entry.id)


# A pattern for the path, and what answers it from a view and the pattern's groups.
Routes = dict[str, Callable[..., Any]]
