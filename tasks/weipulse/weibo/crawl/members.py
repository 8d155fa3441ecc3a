"""Find a group's members: breadth-first along follow lists, by uid, and in a super topic."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from weipulse.progress import track
from weipulse.settings.weibo import Group
from weipulse.weibo.crawl.reader import Reader
from weipulse.weibo.crawl.seen import SeenIds
from weipulse.weibo.sources.records import Gap, Span


class ListGap(NamedTuple):
    uid: int | None
    list: str
    post_id: int | None
    status: str
    reason: str


@dataclass
class Roster:
    """Filled as the search goes, so a stopped crawl still knows whom it has found."""

    limit: int
    forgotten: Collection[int]
    uids: list[int] = field(default_factory=list)
    gaps: list[ListGap] = field(default_factory=list)
    is_final: bool = False
    is_capped: bool = False
    _seen: SeenIds = field(default_factory=SeenIds)

    def admit(self, uids: Collection[int]) -> list[int]:
        new = [uid for uid in self._seen.add_new(uids) if uid not in self.forgotten]
        admitted = new[: self.limit - len(self.uids)]
        self.uids += admitted
        self.is_capped |= len(admitted) < len(new)
        return admitted

    def note(self, uid: int | None, kind: str, gap: Gap | None, post_id: int | None = None) -> None:
        if gap:
            self.gaps.append(ListGap(uid, kind, post_id, *gap))


def find_members(
    roster: Roster, group: Group, reader: Reader, span: Span, stored: Collection[int]
) -> None:
    seeds = roster.admit(group.seeds)
    roster.admit(group.uids)
    if group.super_topic:
        _admit_authors(roster, reader, group.super_topic, span)
        # Someone who has written there stays a member on the days when they do not.
        roster.admit(stored)
    _walk_follows(roster, reader, seeds, group.depth)
    if roster.is_capped:
        roster.note(
            None, "members", Gap("capped", f"the limit of {roster.limit:,} users was reached")
        )
    roster.is_final = True


def _walk_follows(roster: Roster, reader: Reader, frontier: list[int], depth: int) -> None:
    # Members who came in another way are walked through too, once a follow list leads to them.
    reached = SeenIds()
    reached.add_new(frontier)
    for step in range(1, depth + 1):
        further: list[int] = []
        with track(f"Follow lists, step {step} of {depth}", len(frontier)) as advance:
            for uid in frontier:
                if roster.is_capped:
                    return
                follows = reader.follows(uid)
                roster.note(uid, "follows", follows.gap)
                roster.admit(follows.seen)
                further += [u for u in reached.add_new(follows.seen) if u not in roster.forgotten]
                advance(1)
        frontier = further


def _admit_authors(roster: Roster, reader: Reader, topic: str, span: Span) -> None:
    feed = reader.super_topic(topic, span)
    roster.note(None, "super_topic", feed.gap_since(span.start))
    roster.admit([post.uid for post in feed.posts if post.time >= span.start])
    # Authors can keep such posts off their own timelines, so they are followed up here.
    with track("Super topic", len(feed.posts)) as advance:
        for post in feed.posts:
            for kind, gap in reader.follow_up(post, span).items():
                roster.note(post.uid, kind, gap, post.id)
            advance(1)
