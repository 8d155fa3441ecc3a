"""Sessions and transactions in plain Python, from requests that are already parsed."""

from collections import defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

DAY = 86_400


class Request(NamedTuple):
    time: int
    client: str
    page: str
    referrer: str = "-"
    status: int = 200


def sessions(requests, method="gap", limit=1800, per_minute=60):
    by_client = defaultdict(list)
    for request in sorted(requests):
        is_page = request.status == 200 and not request.page.endswith(".css")
        if is_page or request.page == "/robots.txt":
            by_client[request.client].append(request)
    found = []
    for hits in by_client.values():
        for spell in _spells(_without_bots(hits, per_minute), limit):
            found += _cut(spell, method, limit)
    return found


def _without_bots(hits, per_minute):
    days = [list(day) for _, day in groupby(hits, lambda hit: hit.time // DAY)]
    return [
        day
        for day in days
        if all(hit.page != "/robots.txt" for hit in day)
        and all(b.time - a.time >= 60 for a, b in zip(day, day[per_minute:], strict=False))
    ]


def _spells(days, limit):
    spells, restless = [], False
    for day in days:
        for hit in _referrers_first(day):
            if restless or not spells or hit.time - spells[-1][-1].time > limit:
                spells.append([])
            spells[-1].append(hit)
            restless = False
        times = [day[0].time // DAY * DAY, *(hit.time for hit in day)]
        restless = all(b - a <= limit for a, b in pairwise(times))
    return spells


def _referrers_first(hits):
    for _, tied in groupby(hits, lambda hit: hit.time):
        tied = list(tied)
        while tied:
            pages = {hit.page for hit in tied}
            free = (hit for hit in tied if hit.referrer not in pages - {hit.page})
            yield tied.pop(tied.index(next(free, tied[0])))


def _cut(spell, method, limit):
    made, latest_with, last, current = [], {}, None, None
    for hit in spell:
        if method == "referrer" and hit.referrer != "-":
            current = latest_with.get(hit.referrer)
        elif method == "referrer" and last and hit.time - last.time > 10:
            current = None
        if current is None or (method == "duration" and hit.time - current[0].time > limit):
            made.append(current := [])
        current.append(hit)
        latest_with[hit.page], last = current, hit
    return made


def completed(session):
    """Pages, with inferred ones in brackets."""
    path, history = [], []
    for hit in session:
        if hit.referrer != hit.page and hit.referrer in path:
            if hit.referrer not in history:
                history.append(hit.referrer)
                path.append(f"({hit.referrer})")
            while history[-1] != hit.referrer:
                history.pop()
                path.append(f"({history[-1]})")
        path.append(hit.page)
        history += [] if history[-1:] == [hit.page] else [hit.page]
    return path


def forward_references(path):
    found, trail, went_forward = [], [], False
    for page, _ in groupby(page.strip("()") for page in path):
        if page in trail:
            found += [trail] if went_forward else []
            trail, went_forward = trail[: trail.index(page) + 1], False
        else:
            trail, went_forward = [*trail, page], True
    return [*found, trail] if went_forward else found
