"""Tell bots by their agent, with CrawlerDetect's list run by Polars on whole columns."""

import re
from functools import cache

import polars as pl
from crawlerdetect.providers import crawlers, exclusions

# Browsers that people use, whose names hold a word from the list.
_ALSO_EXCLUDED = ("Sogou(?:MSE|MobileBrowser|Search)", "SogouWebView", "Baiduboxapp")
_PLAIN_TEXT = re.compile(r"(?:[\w !\"#%&',/:;<=>@`~-]|\\\W)+", re.ASCII)


def agent_names(decoded: pl.Series) -> pl.Series:
    """W3C logs write a space as +, and CloudFront as %20 or %2520."""
    return decoded.str.replace_many(["%2520", "%20", "+"], [" "])


def are_bots(agents: pl.Series) -> pl.Series:
    excluded, words, pattern, lookarounds = _patterns()
    rest = agents.str.strip_chars().str.replace_all(excluded, "")
    # Without their version numbers, thousands of agents are a few hundred.
    distinct = rest.unique()
    found = distinct.str.contains_any(words, ascii_case_insensitive=True)
    found |= distinct.str.contains(pattern)
    for start, exact in lookarounds:
        suspects = (distinct.str.contains(start) & ~found).arg_true()
        found = found.scatter(suspects, [bool(exact.search(distinct[row])) for row in suspects])
    return rest.is_in(distinct.filter(found).implode())


@cache
def _patterns() -> tuple[str, list[str], str, list[tuple[str, re.Pattern[str]]]]:
    """Most entries are plain words, which need no regular expression to be compiled."""
    words, patterns, lookarounds = [], [], []
    for entry in crawlers.data:
        entry = entry.replace(r"\+", " ")
        if _PLAIN_TEXT.fullmatch(entry):
            words.append(entry.replace("\\", ""))
        elif lookaround := re.search(r"\(\?<?[!=][^)]*\)", entry):
            start = f"(?i){entry.replace(lookaround[0], '')}"
            lookarounds.append((start, re.compile(entry, re.IGNORECASE)))
        else:
            patterns.append(entry.removeprefix(r"[a-z0-9\-_]*"))
    return _any_of([*_ALSO_EXCLUDED, *exclusions.data]), words, _any_of(patterns), lookarounds


def _any_of(patterns: list[str]) -> str:
    return "(?i)" + "|".join(patterns).replace(r"\d", "[0-9]")
