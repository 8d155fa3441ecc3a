"""The tables that collection fills, and that rankings and topics read."""

from enum import IntEnum

import polars as pl

from weipulse.store.table import Table
from weipulse.store.times import TIME

# Hold this lock to change any of these tables.
WEIBO_LOCK = "weibo"


class Kind(IntEnum):
    POST = 0
    REPOST = 1
    COMMENT = 2


USERS = Table(
    "users",
    schema={
        "uid": pl.Int64,
        "name": pl.String,
        "gender": pl.String,
        "location": pl.String,
        "description": pl.String,
        "verified": pl.Boolean,
        "followers": pl.Int64,
        "following": pl.Int64,
        "statuses": pl.Int64,
        # When the crawler read the profile; null if it was only imported.
        "seen": TIME,
    },
)

FOLLOWS = Table("follows", schema={"follower": pl.Int64, "followed": pl.Int64})

EVENTS = Table(
    "events",
    keys=("day",),
    schema={
        # Negative for a record that came without Weibo's id.
        "id": pl.Int64,
        # Negative for a user known only by a name or a hash.
        "uid": pl.Int64,
        "time": TIME,
        "kind": pl.Int8,
        "text": pl.String,
        # The post that was reposted or commented on.
        "target_id": pl.Int64,
        "target_uid": pl.Int64,
        "target_text": pl.String,
        "likes": pl.Int64,
        "reposts": pl.Int64,
        "comments": pl.Int64,
    },
)

MEMBERS = Table("members", keys=("group",), schema={"uid": pl.Int64})

STATUSES_WORST_FIRST = ("blocked", "hidden", "capped", "complete")
# How fully a user's own timeline was seen on a day. No row means that nobody looked.
COVERAGE = Table(
    "coverage", keys=("day",), schema={"uid": pl.Int64, "status": pl.String, "reason": pl.String}
)
