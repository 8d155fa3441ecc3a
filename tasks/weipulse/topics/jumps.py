"""Find the days on which a topic's share rose beyond its usual variation."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

BASELINE_DAYS = 28
_LEAST_BASELINE_DAYS = 5
_LEAST_POSTS_A_DAY = 20
_LEAST_RISE = 0.03
JUMPS = pl.Schema(
    {
        "day": pl.Date,
        "topic": pl.String,
        "posts": pl.Int64,
        "share": pl.Float64,
        "usual": pl.Float64,
    }
)


def find_jumps(daily: pl.DataFrame, models: Mapping[date, str]) -> pl.DataFrame:
    """`daily` has `day`, `topic` and `posts`. Only days classified by one model are compared."""
    busy = daily.filter(pl.sum("posts").over("day") >= _LEAST_POSTS_A_DAY)
    if busy.is_empty():
        return JUMPS.to_frame()
    days, topics = (busy[name].unique().sort() for name in ("day", "topic"))
    posts = np.zeros((len(days), len(topics)), np.int64)
    posts[days.search_sorted(busy["day"]), topics.search_sorted(busy["topic"])] = busy["posts"]
    totals, numbers = posts.sum(axis=1), days.to_physical().to_numpy()
    shares, model = posts / totals[:, None], np.array([models[day] for day in days])
    # On this scale, chance alone gives any share of n posts the variance 1 / 4n.
    steadied, chance = np.arcsin(np.sqrt(shares)), 1 / (4 * totals)
    found = []
    for today, day in enumerate(days):
        start = np.searchsorted(numbers, numbers[today] - BASELINE_DAYS)
        before = start + np.flatnonzero(model[start:today] == model[today])
        if len(before) < _LEAST_BASELINE_DAYS:
            continue
        beyond_chance = np.maximum(0, steadied[before].var(axis=0, ddof=1) - chance[before].mean())
        spread = np.sqrt(beyond_chance + chance[today] + chance[before].mean() / len(before))
        # A short history gives a poor idea of the spread, so it takes more to stand out from.
        limit = steadied[before].mean(axis=0) + (4 + 8 / len(before)) * spread
        usual = posts[before].sum(axis=0) / totals[before].sum()
        jumped = (steadied[today] > limit) & (shares[today] - usual >= _LEAST_RISE)
        found += [
            (day, topics[at], posts[today, at], shares[today, at], usual[at])
            for at in np.flatnonzero(jumped).tolist()
        ]
    return pl.DataFrame(found, JUMPS, orient="row")
