"""The real command, killed again and again while the site misbehaves."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from tests.weibo.crawl.support import LOGIN_CHECKS
from weipulse.demo.site import FAULTS
from weipulse.store.weibo_tables import COVERAGE

BUDGET, PERIOD = 60, 1.0


class Saboteur:
    """Fails one request in 25, never the same one twice, and calls for kills along the way."""

    def __init__(self, chance, kill_at):
        self.chance, self.kill_at = chance, set(kill_at)
        self.failed, self.served, self.count = set(), Counter(), 0
        self.is_time = threading.Event()

    def __call__(self, request):
        self.count += 1
        if self.count in self.kill_at:
            self.is_time.set()
        page = (request.path, *sorted(request.query.items()))
        if request.path in LOGIN_CHECKS:
            return None
        if page not in self.failed and self.chance.random() < 0.04:
            self.failed.add(page)
            return FAULTS[self.chance.choice(["500", "503", "dropped", "empty_object", "not_json"])]
        self.served[page] += 1
        return None


@pytest.mark.parametrize(
    ("users", "kills"), [(150, 5), pytest.param(2000, 20, marks=pytest.mark.drill)]
)
def test_kills_lose_nothing_and_cost_at_most_a_page_each(stage, users, kills):
    scene = stage(users=users, days=1, daily_posts=0.6, hidden=True)
    scene.weibo |= {"account_budget": BUDGET, "budget_seconds": PERIOD, "timeout_seconds": 10}
    chance = random.Random(users)
    # Each member takes two requests or more, so every one of these moments comes.
    moments = [20 * n for n in chance.sample(range(1, users // 10), kills)]
    saboteur = scene.site.interfere = Saboteur(chance, moments)
    command = [sys.executable, "-m", "weipulse", "crawl", "--until", str(scene.last_day), "--json"]
    environment = os.environ | {
        "WEIPULSE_COOKIE": scene.site.cookie,
        "WEIPULSE_WEIBO": json.dumps(scene.weibo),
        "WEIPULSE_GROUPS": json.dumps(scene.groups),
    }

    for _ in range(kills):
        with subprocess.Popen(command, env=environment) as crawler:
            while not saboteur.is_time.wait(0.2):
                assert crawler.poll() is None
            time.sleep(chance.uniform(0, 0.004))
            crawler.kill()
        saboteur.is_time.clear()
    finished = subprocess.run(command, env=environment, capture_output=True, check=True)

    assert scene.stored_events() == scene.true_events()
    assert scene.stored_follows() == scene.true_follows()
    assert dict(scene.stored(COVERAGE)["uid", "status"].rows()) == {
        person.uid: "hidden" if person.hides_timeline else "complete"
        for person in scene.world.members
    }
    assert json.loads(finished.stdout)["groups"][0]["members"] == users
    assert sum(saboteur.served.values()) - len(saboteur.served) <= kills
    times = sorted(request.time for request in scene.site.requests)
    assert min(b - a for a, b in zip(times, times[BUDGET:], strict=False)) >= PERIOD


@pytest.mark.parametrize(
    "victim", ["publishing.add_records", "state.State.clear_staged", "jobs.Jobs.close"]
)
def test_dying_between_the_steps_of_publishing_loses_and_refetches_nothing(
    scene, monkeypatch, victim
):
    with monkeypatch.context() as patch:
        patch.setattr(f"weipulse.weibo.crawl.{victim}", lambda *_, **__: sys.exit(9))
        with pytest.raises(SystemExit):
            scene.crawl()
    result = scene.crawl()
    assert (result["status"], result["requests"]) == ("complete", 0)
    assert scene.stored_events() == scene.true_events()
