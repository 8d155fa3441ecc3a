from urllib.parse import quote

import polars as pl
import pytest
from crawlerdetect import CrawlerDetect
from crawlerdetect.providers import crawlers
from hypothesis import given
from hypothesis import strategies as st

from tests.weblogs.logs import BROWSER, column, line, scan
from weipulse.weblogs.parsing.agents import agent_names, are_bots


def test_each_line_gets_its_reason():
    expected = {
        line("/a.html", status=304): "page",
        line("/report.pdf", status=206): "page",
        line("/v1.2/docs"): "page",
        line("/find?q=a.css"): "page",
        line("/A.JPG;v=1"): "static",
        line("/feed.mine"): "static",
        line(status=302): "redirect",
        line(status=503): "error",
        line(method="POST"): "method",
        line("/robots.txt", status=404): "robots_txt",
        line("/robots.txt.html"): "page",
        line().replace("GET /a HTTP/1.1", r"\x16\x03\x01"): "bad_request",
        line(agent="curl/8.5.0"): "bot_agent",
        line("/api/cart?x=1"): "ignored_page",
        line("/post/feed/"): "ignored_page",
        line("/post/?relatedposts=1"): "ignored_page",
        line("/feed/today"): "page",
        line(agent="-"): "page",
        "WWW.Site.example:443 " + line(): "page",
        "other.example " + line(): "other_host",
    }
    rows = scan(
        list(expected),
        hosts=("site.example",),
        static_suffixes=(".mine",),
        ignore_pages=("/api/*",),
    )
    assert column(rows, "verdict") == list(expected.values())
    assert scan([line(agent="curl/8.5.0")], drop_bots=False)[0]["verdict"] == "page"


SECRETS = """
    access_token=s Password=s %70wd=s PHPSESSID=s sid=s api-key=s X-Amz-Signature=s code=123456
    user[pass]=s user%5Bpin%5D=s to=ann%40example.org from=198.51.100.7 via=2001:db8::7
    next=%2Fin%3Ftoken%3Ds t=9f86d081884c7d659a2feaa0c55ad015 x=eyJhbGciOi.e30.s1g
    r=123e4567-e89b-12d3-a456-426614174000 9f86d081884c7d659a2feaa0
    pw=s;s?s fbclid=1 UTM_Medium=m spm=1.2
"""


def test_secrets_and_tracking_are_removed():
    urls = [f"/p?a=1{separator}{secret}&b=2" for secret in SECRETS.split() for separator in "&;"]
    urls = [url for url in urls if ";9f" not in url] + [
        "/p&token=s?a=1&b=2",
        "/p%3Fkey%3Ds?a=1&b=2",
    ]
    urls += ["/p;jsessionid=s?a=1&b=2#token=s", "/(S(s3cr3t))/p?a=1&&b=2"]
    assert set(column(scan([line(url) for url in urls]), "page")) == {"/p?a=1&b=2"}


def test_parameters_that_name_a_page_stay():
    query = "keyword=茶&author=3&title=how-to-install-python-3-on-ubuntu&p=20240304123456789012&rss"
    assert scan([line(f"/?{query}")])[0]["page"] == f"/?{query}"


@pytest.mark.parametrize(
    ("rules", "page"),
    [
        ({"drop_parameters": ("s*",)}, "/p?id=1"),
        ({"drop_parameters": ("*",), "keep_parameters": ("code",)}, "/p?code=600519"),
    ],
)
def test_parameters_can_be_chosen(rules, page):
    assert scan([line("/p?id=1&sort=up&code=600519")], **rules)[0]["page"] == page


@given(st.text(st.characters(min_codepoint=0xA0, codec="utf-8"), min_size=1), st.binary())
def test_a_url_is_decoded_if_it_is_utf8_and_never_loses_bytes(text, data):
    escaped = text.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
    urls = [f"/{quote(text)}", f"/\\u{escaped}", f"/%FF{quote(data, safe='')}x"]
    assert column(scan([line(url) for url in urls]), "page") == [f"/{text}", f"/{text}", urls[2]]


def test_bots_agree_with_the_librarys_own_check():
    agents = [entry.replace("\\", "").strip("^$") for entry in crawlers.data[::7]]
    agents += [BROWSER, "YandexSearch/1", "YandexImages/3", "Drupal (+http://drupal.org/)", "-"]
    names = agent_names(pl.Series(agents).str.replace_all(" ", "%20"))
    assert are_bots(names).to_list() == list(map(CrawlerDetect().is_crawler, agents))
