import json
from datetime import UTC, date, datetime

import polars as pl
import pytest

from tests.support import ScrambledRunner, with_runner
from weipulse.activity.results import ranking
from weipulse.activity.steps import count_and_heap, merge_heaps
from weipulse.store.weibo_tables import COVERAGE, EVENTS, MEMBERS, USERS


def rows(table, **columns):
    absent = {name: None for name in table.schema if name not in columns}
    return pl.DataFrame(columns).with_columns(**absent)


def add_events(workspace, day, uids, kind=0, target=None):
    time = datetime(2024, 3, day, 4, tzinfo=UTC)
    with workspace.store.publish() as publication:
        events = rows(EVENTS, uid=uids, time=time, kind=kind, target_uid=target)
        publication.append(EVENTS, {"day": date(2024, 3, day)}, events)


@pytest.fixture
def community(workspace):
    add_events(workspace, 1, [1, 1, 1, 2, 2])
    add_events(workspace, 2, [2, 2, 2, 1, 3])
    add_events(workspace, 2, [3, 5], kind=2, target=1)
    with workspace.store.publish() as publication:
        publication.replace(USERS, {}, rows(USERS, uid=[1, 2], name=["甲", "乙"]))
        publication.replace(MEMBERS, {"group": "fans"}, pl.DataFrame({"uid": [1, 2, 4]}))
        covered = rows(COVERAGE, uid=[1, 2, 4], status=["complete", "capped", "hidden"])
        publication.replace(COVERAGE, {"day": "2024-03-02"}, covered)
    return workspace


def test_a_day_has_names_changes_and_coverage(community):
    found = ranking(community, community.days_ending_on("2024-03-02"))
    assert found.users.select("uid", "name", "total", "change", "coverage").rows() == [
        (2, "乙", 3, 1, "capped"),
        (3, None, 2, None, "unchecked"),
        (1, "甲", 1, -2, "complete"),
        (5, None, 1, None, "unchecked"),
    ]
    assert found.users["relative"].to_list() == pytest.approx([1, 2 / 3, 1 / 3, 1 / 3])
    assert found.noticed.select("uid", "comments").rows() == [(1, 2)]


def test_a_hidden_member_is_listed_as_unknown_and_not_ranked_as_zero(community):
    found = ranking(community, community.days_ending_on("2024-03-02", 2), "fans")
    assert found.users.select("uid", "total").rows() == [(2, 5), (1, 4)]
    assert found.events == 9
    assert found.unsure.select("uid", "coverage").rows() == [
        (1, "partial"),
        (2, "capped"),
        (4, "hidden"),
    ]


def test_a_published_ranking_is_served_until_its_inputs_change(community):
    window = community.days_ending_on("2024-03-02")
    expected = ranking(community, window, "fans")
    scrambled = with_runner(community, ScrambledRunner(300, 3, seed=1))
    counted = json.loads(json.dumps(count_and_heap(scrambled, window, group="fans")))
    assert merge_heaps(scrambled, counted) == merge_heaps(scrambled, counted)
    served = ranking(with_runner(community, None), window, "fans")
    assert served.users.equals(expected.users)
    assert served.noticed.equals(expected.noticed)
    add_events(community, 2, [4] * 9)
    assert ranking(community, window, "fans").users["uid"].to_list() == [4, 2, 1]


def test_the_command(community, cli):
    found = cli("active", "--since", "2024-03-02", "--weights", 1, 1, 5, "--top", 2, "--json").json
    assert [(user["uid"], user["score"]) for user in found["users"]] == [("3", 6), ("5", 5)]
    assert "lower bounds" in cli("active").out
    assert "No posts" in cli("active", "--since", "2030-01-01").out
    refused = cli("active", "--group", "nobody")
    assert (refused.code, "The groups are fans" in refused.err) == (2, True)


def test_an_open_window_is_complete_only_if_every_stored_day_is(community):
    found = ranking(community, community.window())
    assert dict(found.users.select("uid", "coverage").rows())[1] == "partial"


def test_being_noticed_ignores_weights_and_answers_to_oneself(community, cli):
    add_events(community, 2, [1, 1], kind=2, target=1)
    found = cli("active", "--noticed", "--weights", 1, 0, 0, "--json").json["users"]
    assert [(user["uid"], user["total"]) for user in found] == [("1", 2)]
