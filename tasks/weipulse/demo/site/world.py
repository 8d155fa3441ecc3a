"""The people and posts of the demo site. All are generated, and the same for the same seed."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import accumulate

from weipulse.demo.posts import TOPICS, generate_posts
from weipulse.store.weibo_tables import Kind
from weipulse.weibo.ids import id_at
from weipulse.window import Window

DAY = 24 * 3600
SHORT_TEXT = 140
_FIRST_UID = 9_900_000_001
_SEEDS = 3
_EARLIER_DAYS = 3
_BUSYNESS_BY_HOUR = (3, 1, 1, 1, 1, 1, 2, 4, 6, 6, 6, 7, 9, 7, 5, 5, 6, 7, 8, 9, 11, 12, 10, 6)
_REMARKS = (
    "说得对[赞]",
    "学到了",
    "等一个后续",
    "同感 & 支持",
    "真的假的<吃惊>",
    "先收藏",
    "哈哈哈哈",
)


@dataclass(eq=False)
class Entry:
    """A post, a repost or a comment."""

    id: int
    author: "Person"
    time: int
    kind: Kind
    text: str
    likes: int
    target: "Entry | None" = None
    is_deleted: bool = False
    in_super_topic: bool = False
    # Newest first. A post's comments are its top-level ones, and a comment's are its replies.
    comments: list["Entry"] = field(default_factory=list, repr=False)
    reposts: list["Entry"] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class Person:
    uid: int
    name: str
    fans: int = 0
    follows: list["Person"] = field(default_factory=list, repr=False)
    # Newest first, without what is pinned.
    timeline: list[Entry] = field(default_factory=list, repr=False)
    pinned: list[Entry] = field(default_factory=list, repr=False)
    hides_timeline: bool = False
    hides_follows: bool = False
    shows_half_a_year: bool = False


class World:
    """Every member is within two follows of a seed. Outsiders only respond to members' posts."""

    def __init__(
        self, users: int, last_day: date | str, days: int, seed: int, daily_posts: float
    ) -> None:
        self._chance = random.Random(seed)
        self.start, self.end = (t // 10**6 for t in Window.ending_on(last_day, days).microseconds)
        everyone = [Person(_FIRST_UID + n, f"示例用户{n + 1}") for n in range(users + users // 8)]
        self.people = {person.uid: person for person in everyone}
        self.members = everyone[:users]
        self.seeds = everyone[: min(_SEEDS, users)]
        self.entries: dict[int, Entry] = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        for text, topic in zip(*generate_posts(3000, seed), strict=True):
            self._texts[topic].append(text)
        ranks = self._chance.sample(range(len(everyone)), len(everyone))
        self._everyone = everyone
        self._zeal = list(accumulate(1 / (rank + 2) ** 0.9 for rank in ranks))
        self._link_follows()
        for start in range(self.start - _EARLIER_DAYS * DAY, self.end, DAY):
            self._write_day(start, round(users * daily_posts * self._chance.uniform(0.8, 1.2)))
        self._pin_old_posts()
        self._sort_lists()

    def hide_some(self) -> None:
        """A few private timelines, and one private follow list that leads to no one new."""
        ordinary = self.members[len(self.seeds) + self._hubs :]
        for person in ordinary[:: max(len(ordinary) // 3, 40)]:
            person.hides_timeline = True
        if ordinary:
            ordinary[-1].hides_follows = True
            if ordinary[-1] not in self.seeds[0].follows:
                self.seeds[0].follows.append(ordinary[-1])
                ordinary[-1].fans += 1

    def _link_follows(self) -> None:
        others = self.members[len(self.seeds) :]
        self._hubs = math.isqrt(len(others))
        hubs = others[: self._hubs]
        for leaders, led in ((self.seeds, hubs), (hubs, others[self._hubs :])):
            for place, person in enumerate(led):
                leaders[place % len(leaders)].follows.append(person)
        for person in self.members:
            liked = self._somebody(self._chance.randint(0, 6), members_only=True)
            person.follows = [p for p in dict.fromkeys(person.follows + liked) if p is not person]
            for followed in person.follows:
                followed.fans += 1

    def _write_day(self, start: int, posts: int) -> None:
        chance = self._chance
        interest = [len(self._texts[topic]) * chance.uniform(0.7, 1.3) for topic in TOPICS]
        if start == self.end - DAY or chance.random() < 0.2:
            interest[chance.randrange(len(TOPICS))] += sum(interest) / 3
        for author in self._somebody(posts, members_only=True):
            hour = chance.choices(range(24), _BUSYNESS_BY_HOUR)[0]
            texts = self._texts[chance.choices(TOPICS, interest)[0]]
            text = " ".join(chance.choices(texts, k=6 if chance.random() < 0.03 else 1))
            post = self._add(author, start + hour * 3600 + chance.randrange(3600), Kind.POST, text)
            post.in_super_topic = chance.random() < 0.1
            post.is_deleted = chance.random() < 0.02
            if not post.is_deleted:
                author.timeline.append(post)
            self._respond_to(post)

    def _respond_to(self, post: Entry) -> None:
        chance = self._chance
        for person in self._somebody(self._audience(0.5 if post.is_deleted else 0.12)):
            text = chance.choice(("转发微博", chance.choice(_REMARKS)))
            repost = self._add(person, self._soon_after(post), Kind.REPOST, text, post)
            post.reposts.append(repost)
            person.timeline.append(repost)
        for person in self._somebody(0 if post.is_deleted else self._audience(0.22)):
            time, text = self._soon_after(post), chance.choice(_REMARKS)
            comment = self._add(person, time, Kind.COMMENT, text, post)
            first = post.comments[0] if post.comments else None
            is_reply = first and first.time < time and chance.random() < 0.4
            (first if first and is_reply else post).comments.append(comment)

    def _pin_old_posts(self) -> None:
        for person in self.members[::5]:
            ages = (400, 30)[: self._chance.randint(1, 2)]
            person.pinned = [
                self._add(person, self.start - age * DAY, Kind.POST, "置顶：欢迎来到示例主页")
                for age in ages
            ]

    def _sort_lists(self) -> None:
        lists = [person.timeline for person in self._everyone]
        lists += [some for e in self.entries.values() for some in (e.comments, e.reposts)]
        for entries in lists:
            entries.sort(key=lambda entry: -entry.id)

    def _add(
        self, author: Person, time: int, kind: Kind, text: str, target: Entry | None = None
    ) -> Entry:
        id_ = id_at(datetime.fromtimestamp(time, UTC), len(self.entries) % 2**22)
        likes = int(self._chance.paretovariate(1.2)) - 1
        self.entries[id_] = Entry(id_, author, time, kind, text, likes, target)
        return self.entries[id_]

    def _somebody(self, count: int, members_only: bool = False) -> list[Person]:
        zeal = self._zeal[: len(self.members)] if members_only else self._zeal
        people = self.members if members_only else self._everyone
        return self._chance.choices(people, cum_weights=zeal, k=count)

    def _audience(self, share_answered: float) -> int:
        is_answered = self._chance.random() < share_answered
        return min(int(self._chance.paretovariate(0.9)), 60) if is_answered else 0

    def _soon_after(self, post: Entry) -> int:
        return post.time + 1 + min(int(self._chance.expovariate(1 / 20_000)), 2 * DAY)
