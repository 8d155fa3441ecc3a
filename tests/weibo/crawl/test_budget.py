import time
from datetime import datetime
from itertools import pairwise

import pytest
from filelock import FileLock

from weipulse.demo.site.view import as_json
from weipulse.errors import InputError
from weipulse.settings import load_settings
from weipulse.settings.weibo import WeiboSettings
from weipulse.store.weibo_tables import COVERAGE
from weipulse.weibo.crawl.budget import Budget
from weipulse.weibo.crawl.database import open_database


@pytest.fixture
def clock(monkeypatch):
    """Sleeping moves the clock on, and takes no time."""
    real_time, slept = time.time, []
    monkeypatch.setattr(time, "time", lambda: real_time() + sum(slept))
    monkeypatch.setattr(time, "sleep", slept.append)


def shortest_period_of(count, times):
    return min(later - earlier for earlier, later in zip(times, times[count:], strict=False))


def spend(home, settings, accounts):
    """One request for each account named, each from a new connection as after a restart."""
    times = []
    for account in accounts:
        with open_database(home) as db, Budget(db, settings, account, lambda _: None).turn():
            times.append(time.time())
    return times


def test_the_defaults_for_the_real_sites_are_slow_and_survive_restarts(home, clock):
    times = spend(home, WeiboSettings(), ["web"] * 155)
    assert min(later - earlier for earlier, later in pairwise(times)) >= 6
    assert 3600 <= shortest_period_of(150, times) < 3700


def test_the_ip_budget_binds_all_accounts(home, clock):
    times = spend(home, WeiboSettings(account_budget=20, ip_budget=30), ["web", "api"] * 20)
    assert shortest_period_of(30, times) >= 3600 > shortest_period_of(29, times)


@pytest.mark.parametrize(
    "weibo",
    [
        {"pause_seconds": 0},
        {"account_budget": 5000},
        {"ip_budget": 5000},
        {"budget_seconds": 60},
        {"base_url": "https://weibo.com", "pause_seconds": 0},
        {"base_url": "http://127.0.0.1@example.com"},
        {"base_url": "http://127.0.0.1.example.com"},
    ],
)
def test_only_a_site_on_this_machine_may_be_hurried(home, weibo):
    with pytest.raises(InputError, match="weibo"):
        load_settings(weibo=weibo)


def test_a_crawl_sleeps_through_a_spent_budget(scene, clock, caplog):
    scene.weibo["account_budget"] = 25
    assert scene.crawl()["status"] == "complete"
    assert shortest_period_of(25, [request.time for request in scene.site.requests]) >= 3600
    assert "budget is spent for 60 min" in caplog.text


@pytest.mark.parametrize("budget", [5, 25])
def test_without_waiting_it_says_when_to_come_back(scene, clock, budget):
    scene.groups["all"]["depth"] = 1
    scene.weibo["account_budget"] = budget
    result = scene.crawl(wait=False)
    assert result["status"] == "waiting"
    assert "capped" in scene.stored(COVERAGE)["status"]
    while "resume_at" in result:
        time.sleep(datetime.fromisoformat(result["resume_at"]).timestamp() - time.time() + 1)
        result = scene.crawl(wait=False)
    assert result["status"] == "complete"
    assert result["requests"] == len(scene.site.requests)
    assert shortest_period_of(budget, [request.time for request in scene.site.requests]) >= 3600
    assert len(set(scene.pages_asked())) == len(scene.pages_asked())


def test_the_open_apis_own_figures_are_obeyed(scene):
    def count_down(request):
        left = {"remaining_user_hits": 4 - len(scene.pages_asked()), "remaining_ip_hits": 900}
        if "rate_limit" in request.path:
            return as_json(left | {"reset_time_in_seconds": 1234})
        return None

    scene.site.interfere = count_down
    result = scene.crawl(source="api", wait=False)
    resume_at = datetime.fromisoformat(result["resume_at"]).timestamp()
    assert len(scene.pages_asked()) <= 4
    assert 1234 <= resume_at - scene.site.requests[0].time < 1834


def test_a_second_crawl_of_the_home_waits_its_turn(scene):
    with FileLock(scene.home / "crawl" / "crawl.lock"):
        assert scene.crawl(wait=False)["status"] == "waiting"
    assert not scene.site.requests
