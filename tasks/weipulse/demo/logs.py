"""Generated access logs of a made-up shop: visitors who follow links, their files, and bots."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

HOST = "shop.example.com"
_CATEGORIES = ("tea", "teapots", "cups", "gifts", "snacks", "books")
_HUB_LINKS = {
    "/": [*(f"/shop/{name}/" for name in _CATEGORIES), "/blog/", "/help/", "/membership"],
    "/help/": ["/help/shipping", "/help/returns", "/help/contact"],
    "/help/shipping": ["/help/returns", "/cart"],
    "/help/returns": ["/help/contact", "/help/"],
    "/help/contact": ["/"],
    "/membership": ["/membership/prices", "/"],
    "/membership/prices": ["/membership/join", "/help/"],
    "/membership/join": ["/"],
    "/cart": ["/checkout", "/help/shipping"],
    "/checkout": ["/checkout/done"],
    "/checkout/done": ["/"],
    "/blog/": ["/blog/如何泡茶", "/blog/choosing-a-teapot"],
    "/blog/如何泡茶": ["/blog/", "/"],
    "/blog/choosing-a-teapot": ["/blog/", "/"],
}
# Visitors want these pairs together, though no link joins them: what link suggestions should find.
_ERRANDS = (
    ("/blog/如何泡茶", "/", "/shop/tea/", "/shop/tea/item-1", "/cart", "/checkout"),
    ("/blog/choosing-a-teapot", "/", "/shop/teapots/", "/shop/teapots/item-1"),
    ("/shop/gifts/", "/shop/gifts/item-1", "/", "/help/", "/help/shipping"),
    ("/", "/membership", "/membership/prices", "/help/", "/help/returns"),
)
_SOURCES = ("-", "-", "https://www.baidu.com/", "https://www.google.com/", "https://weibo.com/")
_BROWSERS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{0}.0.{1}.0 Safari/537.36",
    "Mozilla/5.0 (Linux; Android 14; V{1}A) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{0}.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Mobile/15E{0} MicroMessenger/8.0.{1}",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0",
)
_BOTS = (
    "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "python-requests/2.32.3",
)
_FILES = ("/static/site.css?v=12", "/static/app.js?v=12", "/static/logo.svg", "/favicon.ico")
_BUSY_HOURS = np.array([3, 2, 1, 1, 1, 1, 2, 4, 6, 8, 9, 9, 8, 8, 9, 9, 8, 7, 7, 8, 10, 10, 8, 5])
_LINKS_PER_PAGE = 12
_LINES_PER_VISIT = 11
_LAST_SECOND = 86_399


@dataclass(frozen=True)
class _Site:
    urls: pl.Series
    # For each page, where a click leads; a page that is listed twice is twice as likely.
    links: np.ndarray
    errands: np.ndarray


def write_logs(
    folder: Path | str, last_day: date, days: int = 7, lines_per_day: int = 20_000, seed: int = 0
) -> list[Path]:
    """One file a day in the combined format. A busier site has more pages and browsers."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    site = _build_site(max(8, min(lines_per_day // 40, 8000)), np.random.default_rng(seed))
    paths = []
    for day in (last_day - timedelta(days=ago) for ago in reversed(range(days))):
        random = np.random.default_rng([seed, day.toordinal()])
        paths.append(Path(folder) / f"access-{day}.log")
        lines = _as_lines(_requests(site, lines_per_day, random), day)
        lines.write_csv(paths[-1], include_header=False, quote_style="never")
    return paths


def _skewed(random: np.random.Generator, limit: int, size: int | tuple[int, int]) -> np.ndarray:
    """Numbers below `limit`, by Zipf's law."""
    return ((limit + 1) ** random.random(size)).astype(np.int64) - 1


def _build_site(items: int, random: np.random.Generator) -> _Site:
    links = dict(_HUB_LINKS)
    for name in _CATEGORIES:
        shelf = [f"/shop/{name}/item-{number + 1}" for number in range(items)]
        links[f"/shop/{name}/"] = [*shelf[:2], *shelf[:8], "/"]
        for item, related in zip(shelf, _skewed(random, items, (items, 7)), strict=True):
            others = [shelf[index] for index in related if shelf[index] != item]
            links[item] = [f"/shop/{name}/", "/cart", "/", *others]
    number = {page: index for index, page in enumerate(links)}
    table = [[number[to[i % len(to)]] for i in range(_LINKS_PER_PAGE)] for to in links.values()]
    errands = np.full((len(_ERRANDS), max(map(len, _ERRANDS))), -1)
    for row, errand in zip(errands, _ERRANDS, strict=True):
        row[: len(errand)] = [number[page] for page in errand]
    urls = [page.replace("如何泡茶", "%E5%A6%82%E4%BD%95%E6%B3%A1%E8%8C%B6") for page in links]
    return _Site(pl.Series(urls), np.array(table), errands)


def _page_views(site: _Site, visits: int, random: np.random.Generator) -> pl.DataFrame:
    """Every visit takes its next step at once, until all have left."""
    visitor = random.integers(0, visits * 4, visits)
    hour = random.choice(24, visits, p=_BUSY_HOURS / _BUSY_HOURS.sum())
    second = hour * 3600 + random.integers(0, 3600, visits)
    errand = site.errands[random.integers(0, len(site.errands), visits)]
    errand[random.random(visits) > 0.25] = -1
    landing = np.where(random.random(visits) < 0.3, 0, random.integers(0, len(site.urls), visits))
    page = np.where(errand[:, 0] >= 0, errand[:, 0], landing)
    referrer = np.full(visits, -1)
    present = np.ones(visits, bool)
    views = []
    for step in range(1, 30):
        columns = {"visitor": visitor, "second": second, "page": page, "referrer": referrer}
        views.append(pl.DataFrame({name: values[present] for name, values in columns.items()}))
        planned = errand[:, step] if step < errand.shape[1] else np.full(visits, -1)
        went_back = (planned < 0) & (referrer >= 0) & (random.random(visits) < 0.2)
        referrer = np.where(went_back, referrer, page)
        clicked = site.links[referrer, random.integers(0, _LINKS_PER_PAGE, visits)]
        page = np.where(planned >= 0, planned, clicked)
        second = second + 2 + random.exponential(45, visits).astype(np.int64)
        present &= random.random(visits) < np.where(planned >= 0, 0.92, 0.7)
    return pl.concat(views)


def _requests(site: _Site, lines: int, random: np.random.Generator) -> pl.DataFrame:
    views = _page_views(site, max(1, lines // _LINES_PER_VISIT), random)
    views = views.filter(pl.col("second") <= _LAST_SECOND).head(lines)

    def pick(values: tuple[str, ...] | pl.Series, count: int) -> pl.Series:
        return pl.Series(values).gather(random.integers(0, len(values), count))

    def chance(share: float, count: int) -> pl.Series:
        return pl.Series(random.random(count) < share)

    count = views.height
    landed = pl.col("referrer") < 0
    click = pl.Series(random.integers(0, 1 << 60, count)).cast(pl.String)
    campaign = pl.when(landed & chance(0.1, count)).then("?utm_source=weibo&gclid=" + click)
    came_from = f"https://{HOST}" + site.urls.gather(views["referrer"].clip(0))
    pages = views.select(
        "visitor",
        "second",
        agent=_agents(views["visitor"].to_numpy(), lines),
        method=pl.lit("GET"),
        url=site.urls.gather(views["page"]) + campaign.fill_null(""),
        status=pl.lit(200),
        referrer=pl.when(landed).then(pick(_SOURCES, count)).otherwise(came_from),
    )
    crawls = (lines - count) // 8
    crawler = random.integers(0, 30, crawls)
    bots = pl.DataFrame({"visitor": -1 - crawler}).with_columns(
        second=random.integers(0, _LAST_SECOND, crawls),
        agent=pl.Series(_BOTS).gather(crawler % len(_BOTS)),
        method=pl.lit("GET"),
        url=pl.when(chance(0.02, crawls))
        .then(pl.lit("/robots.txt"))
        .otherwise(pick(site.urls, crawls)),
        status=pl.lit(200),
        referrer=pl.lit("-"),
    )
    rest = lines - count - crawls
    posted = chance(0.04, rest)
    embedded = pages[random.integers(0, count, rest)].with_columns(
        method=pl.when(posted).then(pl.lit("POST")).otherwise("method"),
        url=pl.when(posted)
        .then(pl.lit("/api/cart"))
        .when(chance(0.5, rest))
        .then(pick(_FILES, rest))
        .otherwise("/images" + pick(site.urls, rest).str.strip_suffix("/") + "/photo.jpg"),
        status=pl.Series(random.choice([200, 304, 404], rest, p=[0.8, 0.17, 0.03]), dtype=pl.Int32),
        referrer=f"https://{HOST}" + pl.col("url"),
    )
    requests = pl.concat([pages, embedded, bots]).sort("second", maintain_order=True)
    return requests.with_columns(size=random.integers(200, 90_000, lines))


def _agents(visitors: np.ndarray, lines: int) -> pl.Series:
    """A visitor keeps one browser, and a few browsers are most of the traffic."""
    kinds = max(20, min(lines // 50, 6000))
    agents = [_BROWSERS[n % 4].format(131 - n // 4 % 40, 2000 + n // 160) for n in range(kinds)]
    share = visitors * 0.6180339887498949 % 1
    return pl.Series(agents).gather((kinds**share).astype(np.int64) - 1)


def _as_lines(requests: pl.DataFrame, day: date) -> pl.DataFrame:
    # 198.18.0.0/15 and 2001:db8::/32 are set aside for tests and examples.
    number = pl.col("visitor") * 40_503 % (1 << 17)
    v4 = pl.format("198.{}.{}.{}", 18 + number // 65_536, number // 256 % 256, number % 256)
    v6 = pl.format("2001:db8:{}::{}", number // 1000, number % 1000)
    clock = (pl.col("second") * 1_000_000_000).cast(pl.Time).dt.to_string("%H:%M:%S")
    stamp = pl.select(pl.lit(day).dt.to_string("%d/%b/%Y")).item()
    return requests.select(
        pl.format(
            f'{{}} - - [{stamp}:{{}} +0800] "{{}} {{}} HTTP/1.1" {{}} {{}} "{{}}" "{{}}"',
            pl.when(pl.col("visitor") % 7 == 0).then(v6).otherwise(v4),
            clock,
            *("method", "url", "status", "size", "referrer", "agent"),
        )
    )
