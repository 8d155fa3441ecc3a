from collections import Counter
from datetime import date

import httpx

from weipulse.demo.site import serve
from weipulse.demo.site.world import World
from weipulse.store.weibo_tables import Kind

DAY = date(2024, 3, 31)


def contents(seed):
    entries = World(150, DAY, 7, seed, 1.2).entries.values()
    return [(entry.author.name, entry.time, entry.kind, entry.text) for entry in entries]


def test_a_seed_gives_one_lively_and_plainly_generated_week():
    entries = contents(seed=0)
    assert entries == contents(seed=0) != contents(seed=1)
    by_author = Counter(name for name, *_ in entries)
    assert all(name.startswith("示例用户") for name in by_author)
    assert sum(count for _, count in by_author.most_common(15)) > len(entries) / 3
    assert all(sum(entry[2] == kind for entry in entries) > 300 for kind in Kind)


def test_it_listens_on_loopback_and_wants_the_cookie():
    with (
        serve(users=3, last_day=DAY) as site,
        httpx.Client(base_url=site.url, trust_env=False, verify=False) as http,
    ):
        address = f"/ajax/friendships/friends?uid={site.seeds[0]}"
        assert site.url.startswith("http://127.0.0.1:")
        assert http.get(address).json() == {}
        assert http.get(address, headers={"Cookie": site.cookie}).status_code == 403
        assert http.get(address, headers={"Cookie": site.cookie, "Referer": "/"}).json()["ok"] == 1
