"""A ranking of stored events: what to count, and how the counts become rows with names."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from weipulse.activity.boards import EQUAL_WEIGHTS, Board, Weights, scaled_weights
from weipulse.activity.coverage import COMPLETE, UNCHECKED, coverage_marks
from weipulse.activity.scores import ranked
from weipulse.activity.tables import EVERYONE, RANKINGS
from weipulse.names import check_known, known_groups
from weipulse.settings import Settings
from weipulse.store import Snapshot
from weipulse.store.snapshot import files_mark
from weipulse.store.weibo_tables import EVENTS, MEMBERS, USERS
from weipulse.window import Window

# Below this rank in the window before, a user counts as new.
_PREVIOUS_DEPTH = 1000


@dataclass(frozen=True)
class Ranking:
    """`unsure` holds the users, ranked or not, whose timelines were not seen whole."""

    users: pl.DataFrame
    noticed: pl.DataFrame
    unsure: pl.DataFrame
    events: int
    active_users: int


@dataclass(frozen=True)
class Question:
    window: Window
    group: str | None
    top: int
    weights: Weights

    @classmethod
    def asked(
        cls, settings: Settings, window: Window, group: str | None = None, top: int | None = None
    ) -> "Question":
        chosen = settings.activity
        weights = scaled_weights((chosen.post_weight, chosen.repost_weight, chosen.comment_weight))
        return cls(window, group, chosen.top if top is None else top, weights)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"window": self.window.to_json()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Question":
        window = Window.from_json(fields["window"])
        return cls(window, fields["group"], fields["top"], tuple(fields["weights"]))

    @property
    def boards(self) -> tuple[Board, ...]:
        boards = [
            Board.over(self.window, self.top),
            Board.over(self.window, self.top, "noticed", "target_uid"),
        ]
        if before := self.window.before():
            boards.append(Board.over(before, max(_PREVIOUS_DEPTH, self.top), "previous"))
        return tuple(boards)

    @property
    def keys(self) -> dict[str, str] | None:
        """Where the ranking is published; None unless the window is whole days."""
        days = self.window.whole_days
        keys = {
            "group": self.group or EVERYONE,
            "days": str(days),
            "day": str(self.window.last_day),
        }
        return keys if days else None

    def event_files(self, snapshot: Snapshot) -> list[str]:
        start = (self.window.before() or self.window).start
        return snapshot.files(EVENTS, Window(start, self.window.end, self.window.zone))

    def member_files(self, snapshot: Snapshot, settings: Settings) -> tuple[str, ...] | None:
        if self.group is None:
            return None
        check_known("group", self.group, known_groups(settings, snapshot))
        return tuple(snapshot.files(MEMBERS, group=self.group))

    def fingerprint(self, snapshot: Snapshot, settings: Settings) -> str:
        """Changes whenever the counts could: stored files are never changed in place."""
        paths = [*self.event_files(snapshot), *(self.member_files(snapshot, settings) or ())]
        return files_mark([*paths, str(self.weights)])


def counted_rows(question: Question, heaps: pl.DataFrame) -> pl.DataFrame:
    """Both boards, with each active user's change in rank."""
    active, noticed, previous = (
        ranked(heaps, "active", question.weights),
        ranked(heaps, "noticed", EQUAL_WEIGHTS),
        ranked(heaps, "previous", question.weights),
    )
    active = active.join(
        previous.select("uid", previous_rank="rank"), on="uid", how="left", maintain_order="left"
    ).with_columns(change=pl.col("previous_rank") - pl.col("rank"), board=pl.lit("active"))
    return pl.concat([active, noticed.with_columns(board=pl.lit("noticed"))], how="diagonal")


def described(
    question: Question,
    settings: Settings,
    snapshot: Snapshot,
    rows: pl.DataFrame,
    counters: dict[str, int],
) -> Ranking:
    """Add today's names and coverage to counted rows."""
    marks = coverage_marks(snapshot, question.window)
    if question.group:
        members = snapshot.read(MEMBERS, group=question.group).unique()
        group = settings.groups.get(question.group)
        # A member whom the crawl never reached is unknown; an imported one was never promised.
        how: Literal["left", "inner"] = "left" if group and group.is_crawled else "inner"
        marks = members.join(marks, on="uid", how=how).fill_null(UNCHECKED)
    unsure = marks.filter(pl.col("coverage") != COMPLETE).sort("uid")
    names = snapshot.read(USERS, columns=["uid", "name"])
    rows = (
        rows.drop("name", "coverage", strict=False)
        .filter(pl.col("rank") <= question.top)
        .join(names, on="uid", how="left", maintain_order="left")
        .join(marks, on="uid", how="left", maintain_order="left")
        .with_columns(pl.col("coverage").fill_null(UNCHECKED))
        .select(*RANKINGS.schema)
    )
    return Ranking(
        users=rows.filter(board="active").drop("board"),
        noticed=rows.filter(board="noticed").select(
            "rank", "uid", "name", "total", "reposts", "comments"
        ),
        unsure=unsure.join(names, on="uid", how="left", maintain_order="left").select(
            "uid", "name", "coverage"
        ),
        events=counters.get("active_events", 0),
        active_users=counters.get("active_users", 0),
    )
