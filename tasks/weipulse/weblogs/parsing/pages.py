"""Name the page behind a URL: no tracking, no secrets, and one spelling."""

import re
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import polars as pl

from weipulse.weblogs.rules import ReadingRules

LONGEST_PAGE = 2000

_TRACKING = """
    (utm|pk|mtm|hsa|gad)_[^=]* mc_[ce]id _ga _gl _hs(enc|mi) [a-z]*clid gclsrc [gw]braid
    srsltid igshid mkt_tok spm scm bd_vid hm(sr|pl|cu|kw|ci) isappinstalled share_(source|medium)
    sudaref _ _t
"""
_SECRET_PARTS = """
    token secret passw pwd sess credential signature apikey accesskey privatekey authkey csrf xsrf
    nonce jwt oauth authoriz cookie ticket captcha email openid unionid username bearer saml
"""
_SECRET_WORDS = """
    key auth sid gsid sig sign pass pw code otp pin hash hmac mail phone mobile tel ip user login
    cfid
"""
_UNWANTED_NAME = (
    f"(?i)^({'|'.join(_TRACKING.split())})(=|$)"
    f"|^[^=]*({'|'.join(_SECRET_PARTS.split())})"
    f"|^([^=]*([_.\\[-]|%5B))?({'|'.join(_SECRET_WORDS.split())})(\\]|%5D)?="
)
# Under any name: an e-mail or IP address, a UUID, or a nested query, which may hold anything.
_UNWANTED_VALUE = (
    r"(?i)@|%40|=.*(=|%(25)*3D)|([0-9]{1,3}\.){3}[0-9]{1,3}|(:|%3A){2}"
    r"|([0-9a-f]{1,4}(:|%3A)){7}|[0-9a-f]{8}(-[0-9a-f]{4}){3}"
)
_RANDOM_RUN, _LETTER_AND_DIGIT = "[A-Za-z0-9]{20}|eyJ.*\\.", "[A-Za-z][0-9]|[0-9][A-Za-z]"
# A query that has lost its `?`, `;jsessionid=…`, and ASP.NET's `/(S(…))` in place of a cookie.
_NOT_IN_A_PATH = r"(?:&|%3F|%26|%23)[^/]*(?:=|%3D).*|;[^/;=]*=[^/]*|/\((?:[A-Z]\([^)]*\))+\)"
# What feed readers and a page's own scripts ask for.
_FEEDS = (
    r"/feed/((rss2?|atom|rdf)/?)?($|\?)|/wp-json/|/(xmlrpc|wp-cron|admin-ajax)\.php"
    r"|[?&](feed=(rss|atom|comments)|(relatedposts|cf_action|wc-ajax|rest_route)=)"
)
_HIGH_BYTES = re.compile(r"(?:%[89A-F][0-9A-F](?:%[0-9A-F]{2}|[@-~]))+")


def page_names(urls: pl.Series, rules: ReadingRules) -> pl.Series:
    """`urls` are paths with their queries, as `decode_texts` gives them."""
    urls = urls.rename("url")
    is_plain = ~urls.str.contains("[?#;(=]|%3D") & urls.str.starts_with("/")
    if not is_plain.all():
        others = (~is_plain).arg_true()
        urls = urls.scatter(others, _without_parameters(urls.gather(others), rules))
    if rules.url_encoding != "utf-8":
        encoded = urls.str.contains("%[89A-F]").arg_true()
        decoded = [_decode(url, rules.url_encoding) for url in urls.gather(encoded)]
        urls = urls.scatter(encoded, pl.Series(decoded, dtype=pl.String))
    return urls.str.head(LONGEST_PAGE)


def _without_parameters(urls: pl.Series, rules: ReadingRules) -> pl.Series:
    parameter = pl.element()
    unwanted = (
        (parameter == "")
        | parameter.str.contains(_UNWANTED_NAME)
        | parameter.str.contains(_UNWANTED_VALUE)
        | (parameter.str.contains(_RANDOM_RUN) & parameter.str.contains(_LETTER_AND_DIGIT))
    )
    if rules.drop_parameters:
        unwanted |= parameter.str.contains(_any_of(rules.drop_parameters))
    if rules.keep_parameters:
        unwanted &= ~parameter.str.contains(_any_of(rules.keep_parameters))
    parts = urls.str.split_exact("#", 1).struct[0].str.splitn("?", 2).struct.unnest()
    path = pl.col("field_0").str.replace_all(_NOT_IN_A_PATH, "")
    parameters = (
        pl.col("field_1").str.replace_all(r"[;?]([A-Za-z0-9_%.\[\]-]+=)", "&$1").str.split("&")
    )
    query = parameters.list.filter(~unwanted).list.join("&")
    return parts.select(
        pl.concat_str(
            pl.when(path == "").then(pl.lit("/")).otherwise(path),
            pl.when(query != "").then(query),
            separator="?",
            ignore_nulls=True,
        )
    ).to_series()


def are_ignored(pages: pl.Series, rules: ReadingRules) -> pl.Series:
    escaped = (pl.escape_regex(page).replace(r"\*", ".*") for page in rules.ignore_pages)
    patterns = [rf"^{page}(\?|$)" for page in escaped] + [_FEEDS] * rules.ignore_feeds
    return pages.str.contains("|".join(patterns))


def _any_of(names: tuple[str, ...]) -> str:
    patterns = (pl.escape_regex(name).replace(r"\*", "[^=]*") for name in names)
    return f"(?i)^({'|'.join(patterns)})(=|$)"


def _decode(url: str, encoding: str) -> str:
    with suppress(UnicodeDecodeError):
        return _HIGH_BYTES.sub(lambda run: unquote_to_bytes(run[0]).decode(encoding), url)
    return url
