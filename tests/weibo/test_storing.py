from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weipulse.store.weibo_tables import COVERAGE, EVENTS, FOLLOWS, MEMBERS, USERS, Kind
from weipulse.weibo.identity import stand_in_ids
from weipulse.weibo.ids import id_at, pseudonym_of
from weipulse.weibo.storing import add_records, forget_user
from weipulse.workspace import Workspace

NOON = datetime(2024, 3, 1, 4, 0, 7, tzinfo=UTC)
MIDNIGHT = datetime(2024, 2, 29, 16, tzinfo=UTC)
ID = id_at(NOON)


def event(**fields):
    return {"id": ID, "uid": 1, "time": NOON} | fields


def stored(workspace, *columns):
    return workspace.store.snapshot().read(EVENTS, columns=columns or None).sort(pl.all()).rows()


@pytest.mark.parametrize("step", [1, -1])
def test_the_fuller_copy_of_each_field_wins_in_either_order(workspace, step):
    copies = [
        event(time=MIDNIGHT, text="今天天气很好，出门", likes=9),
        event(time=NOON.replace(second=0), text="今天…", kind=Kind.REPOST, target_id=5),
        event(time=NOON + timedelta(seconds=1), uid=pseudonym_of(1), likes=3),
        event(),
    ]
    added = [add_records(workspace, events=[copy])["events"] for copy in copies[::step]]
    assert added == [1, 0, 0, 0]
    assert stored(workspace, "uid", "time", "kind", "text", "target_id", "likes") == [
        (1, NOON + timedelta(seconds=1), Kind.REPOST, "今天天气很好，出门", 5, 9)
    ]


def test_a_copy_dated_on_another_day_counts_once(workspace):
    add_records(workspace, events=[event(time=MIDNIGHT + timedelta(days=1))])
    assert add_records(workspace, events=[event()])["events"] == 0
    assert stored(workspace, "day", "time") == [(date(2024, 3, 1), NOON)]
    assert len(workspace.store.snapshot().partitions(EVENTS)) == 1


def test_a_time_that_agrees_with_the_id_beats_one_in_the_wrong_zone(workspace):
    minute = NOON.replace(second=0)
    add_records(workspace, events=[event(time=minute), event(time=NOON + timedelta(hours=8))])
    assert stored(workspace, "time") == [(minute,)]


def test_one_id_with_two_users_is_never_merged(workspace):
    assert add_records(workspace, events=[event(uid=1), event(uid=2)])["events"] == 2


@pytest.mark.parametrize("step", [1, -1])
def test_records_without_ids_merge_one_to_one_with_their_real_copies(workspace, step):
    unnamed = [event(id=None, time=NOON.replace(second=0), text="好")] * 3
    real = [event(text="好"), event(id=ID + 1, text="好")]
    for batch in [unnamed, real, unnamed, real][::step]:
        add_records(workspace, events=batch)
    ids = [row[0] for row in stored(workspace, "id")]
    assert ids[0] < 0
    assert ids[1:] == [ID, ID + 1]


def test_stand_in_ids_never_change():
    rows = [(1, NOON, 0, text, None) for text in (None, "今天天气很好", "今天天气很好")]
    events = pl.DataFrame(rows, ["uid", "time", "kind", "text", "target_id"], orient="row")
    assert stand_in_ids(events).to_list() == [
        -3361735311598471799,
        -3885243507971341680,
        -2541758318186952449,
    ]


@given(st.lists(st.text("ab\0好", min_size=1, max_size=20), min_size=1, unique=True))
def test_a_stand_in_id_depends_on_the_whole_text_and_not_on_its_neighbours(texts):
    events = pl.DataFrame({"text": texts, "uid": 1, "time": NOON, "kind": 0, "target_id": 0})
    ids = stand_in_ids(events)
    assert ids.n_unique() == len(texts)
    assert stand_in_ids(events.reverse()).reverse().equals(ids)


def plain_stand_in(text):
    """Of uid 1's first post of this text at noon, by the definition and in Python's integers."""

    def mix(value):
        value %= 2**64
        value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
        return value ^ value >> 31

    data = (text or "").encode()
    total = len(data)
    for place, start in enumerate(range(0, len(data), 8), 1):
        word = int.from_bytes(data[start : start + 8].rjust(8, b"\0"), "little")
        total += mix(word + place * 0x9E3779B97F4A7C15)
    for number in (1, int(NOON.timestamp()) * 10**6, 0, 0):
        total = mix(total + number)
    return -(mix(total) >> 2) - 1


def test_stand_in_ids_of_many_texts_of_every_length_follow_the_definition():
    texts = [None, *(f"{number}{'好 ' * (number % 19)}" for number in range(20_000)), "长" * 50_000]
    events = pl.DataFrame({"text": texts, "uid": 1, "time": NOON, "kind": 0, "target_id": 0})
    assert stand_in_ids(events).to_list() == list(map(plain_stand_in, texts))


def test_a_text_that_was_blanked_leaves_no_trace_in_a_stand_in_id():
    texts = pl.Series(["今天天气很好，出去走走"] * 9000)
    events = pl.DataFrame({"uid": range(9000), "time": NOON, "kind": 0, "target_id": 0})
    blanked = events.with_columns(text=texts.set(events["uid"] > 0, None))
    never_had = events[1:].with_columns(text=pl.lit(None, pl.String))
    assert stand_in_ids(blanked)[1:].equals(stand_in_ids(never_had))


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("甲乙丙")), min_size=1))
def test_each_text_gets_as_many_ids_as_the_file_with_most_of_it_has(rows):
    events = pl.DataFrame(rows, ["file", "text"], orient="row")
    events = events.with_columns(uid=1, time=NOON, kind=0, target_id=0)
    most = {text: max(rows.count((file, text)) for file in range(3)) for text in "甲乙丙"}
    assert stand_in_ids(events).n_unique() == sum(most.values())


copies = st.fixed_dictionaries(
    {
        "id": st.integers(ID, ID + 3),
        "uid": st.just(1),
        "time": st.sampled_from([NOON, MIDNIGHT, NOON + timedelta(days=1, seconds=1)]),
        "kind": st.sampled_from([None, 0, 1]),
        "text": st.sampled_from([None, "甲", "乙", "甲乙"]),
        "likes": st.none() | st.integers(0, 3),
    }
)


@settings(max_examples=15)
@given(st.lists(st.lists(copies, min_size=1, max_size=4), min_size=2, max_size=3))
def test_batches_in_any_order_give_what_one_batch_gives(batches):
    everything = [copy for batch in batches for copy in batch]
    results = []
    for order in (batches, batches[::-1], [everything]):
        with TemporaryDirectory() as home:
            workspace = Workspace.open(home=Path(home))
            added = sum(add_records(workspace, events=batch)["events"] for batch in order)
            results.append(stored(workspace))
        assert added == len(results[-1]) == len({copy["id"] for copy in everything})
    assert results[0] == results[1] == results[2]


def test_only_days_that_gain_are_written_and_a_repeat_publishes_nothing(workspace):
    first = {
        "events": [event()],
        "follows": [{"follower": 1, "followed": 2}],
        "members": {"g": [1]},
    }
    add_records(workspace, **first)
    before = workspace.store.snapshot()
    assert add_records(workspace, **first) == {"events": 0, "users": 0, "follows": 0}
    assert workspace.store.snapshot().version == before.version
    tomorrow = NOON + timedelta(days=1)
    add_records(workspace, events=[event(), event(id=id_at(tomorrow), time=tomorrow)])
    assert workspace.store.snapshot().partitions(EVENTS)[0] == before.partitions(EVENTS)[0]


def test_a_day_does_not_gather_files_without_end(workspace):
    for serial in range(12):
        add_records(workspace, events=[event(id=ID + serial)])
    assert stored(workspace, "id") == [(ID + serial,) for serial in range(12)]
    assert len(workspace.store.snapshot().files(EVENTS)) <= 8


def test_a_crawled_profile_beats_an_older_one_and_any_import(workspace):
    add_records(workspace, users=[{"uid": 1, "name": "旧", "followers": 50, "location": "北京"}])
    add_records(workspace, users=[{"uid": 1, "name": "新", "followers": 40}])
    add_records(workspace, users=[{"uid": 1, "followers": 99, "gender": "f", "seen": None}])
    users = workspace.store.snapshot().read(
        USERS, None, ["name", "followers", "location", "gender"]
    )
    assert users.rows() == [("新", 40, "北京", "f")]


def test_members_are_added_or_replaced(workspace):
    add_records(workspace, members={"g": [1, 2]})
    add_records(workspace, members={"g": {3}})
    assert workspace.store.snapshot().read(MEMBERS)["uid"].to_list() == [1, 2, 3]
    add_records(workspace, members={"g": [2]}, replace_members=True)
    assert workspace.store.snapshot().read(MEMBERS)["uid"].to_list() == [2]


def test_complete_coverage_is_never_lowered(workspace):
    for statuses in (("complete", "blocked"), ("blocked", "capped")):
        rows = [{"day": NOON.date(), "uid": u, "status": s} for u, s in enumerate(statuses)]
        add_records(workspace, coverage=rows)
    assert workspace.store.snapshot().read(COVERAGE)["status"].to_list() == ["complete", "capped"]


def test_a_forgotten_user_is_erased_from_every_file_and_stays_out(workspace):
    records = {
        "events": [
            event(uid=7, text="私事"),
            event(id=ID + 1, kind=1, target_id=ID, target_uid=7, target_text="私事"),
            event(id=ID + 2, uid=pseudonym_of(7), text="私事", time=NOON + timedelta(days=1)),
        ],
        "users": [{"uid": 7, "name": "私事"}, {"uid": 1}],
        "follows": [{"follower": 1, "followed": 7}, {"follower": 1, "followed": 2}],
        "members": {"g": [1, 7]},
        "coverage": [{"day": NOON.date(), "uid": 7, "status": "complete"}],
    }
    add_records(workspace, **records)
    add_records(workspace, events=[event(id=ID + 3, kind=1, target_id=ID, target_text="私事")])
    assert forget_user(workspace, 7) == {
        "events": 2, "quotations": 2, "users": 1, "follows": 1, "members": 1, "coverage": 1
    }  # fmt: skip
    assert add_records(workspace, **records) == {"events": 0, "users": 0, "follows": 0}
    assert stored(workspace, "id", "target_uid") == [(ID + 1, None), (ID + 3, None)]
    for table in (EVENTS, USERS, FOLLOWS, MEMBERS, COVERAGE):
        for path in Path(workspace.store.root, table.name).rglob("*.parquet*"):
            assert not {7, "私事"} & {cell for row in pl.read_parquet(path).rows() for cell in row}
