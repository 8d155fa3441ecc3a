import json
import os
import random
from contextlib import suppress
from datetime import date

import httpx
import pytest

from tests.weibo.sources.support import POST, SPAN, Playback, answering
from weipulse.demo.site import serve
from weipulse.errors import InputError
from weipulse.weibo.crawl.listing import Limits, Listing
from weipulse.weibo.crawl.publishing import staged_events, staged_users
from weipulse.weibo.sources import SOURCES, objects
from weipulse.weibo.sources.client import Client
from weipulse.weibo.sources.failures import FailedError, GarbledError, HiddenError, StopError
from weipulse.weibo.sources.markup import html_to_text
from weipulse.weibo.sources.secret import read_secret

JUNK = [
    None,
    True,
    -1,
    2**70,
    1.5,
    float("inf"),
    "",
    "\ud83d",
    "<?x?><",
    "9" * 5000,
    [],
    [1],
    {},
    {"id": 1},
]
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))


@pytest.mark.parametrize(
    "pasted",
    [
        "SUB=abc; SUBP=d=f",
        "Cookie: SUB=abc;SUBP=d=f;",
        "cookie:SUB=a\r\nbc;\n  SUBP=d=f\n",
        "cookie\nSUB=abc; SUBP=d=f",
        "'Cookie: SUB=abc; SUBP=d=f'",
        'Cookie: "SUB=abc;\u3000SUBP=d=f"',
        "\ufeffCookie：SUB=abc; SUBP=d=f",
    ],
)
def test_a_cookie_is_taken_as_pasted(pasted):
    secret = read_secret(pasted, "UNSET", "weibo.com")
    assert secret.get_secret_value() == "SUB=abc; SUBP=d=f"
    assert "abc" not in repr(secret)


def test_a_shortened_cookie_is_refused_without_being_shown():
    with pytest.raises(InputError, match="shorten") as raised:
        read_secret("SUB=abc…xyz", "UNSET", "weibo.com")
    assert "abc" not in str(raised.value)


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://127.0.0.1:1")
    monkeypatch.delenv("no_proxy", raising=False)
    with pytest.raises(InputError, match="ALL_PROXY"):
        Client("https://127.0.0.1", {}, suppress, timeout=1, backoff=0)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a<br />b &amp; <img alt=[心] src=x> <img alt='图片'>", "a\nb & [心]"),
        ('开头 ...<a href="/status/1">全文</a>', "开头"),
        ("半个\ud83d", "半个"),
        ("1 < 2", "1 < 2"),
        ("a</div>b</span>c", "abc"),
    ],
)
def test_html_becomes_plain_text(markup, text):
    assert html_to_text(markup) == text


def test_a_post_that_quotes_a_failure_is_not_one():
    body = '<div class="c" id="M_J5cVGuUNq"><div>系统繁忙<span class="ct">刚刚</span>'
    assert len(answering("html", body.encode()).timeline(1, SPAN, {}).events) == 1


def test_posts_that_the_user_only_liked_are_not_theirs():
    def post(uid):
        return {"id": POST.id + uid, "user": {"id": uid}, "created_at": "刚刚", "text": "x"}

    body = json.dumps({"ok": 1, "data": {"list": [post(1)] * 6 + [post(2)]}}).encode()
    assert {event.uid for event in answering("ajax", body).timeline(1, SPAN, {}).events} == {1}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("body", [b"", b" ", b"\xff\xfe\x00", b"null", b"[" * 10**5])
def test_an_answer_that_is_no_page_is_called_garbled(source, body):
    with pytest.raises(GarbledError):
        answering(source, body).timeline(1, SPAN, {})


def damaged(body, chance):
    if body.startswith(b"<"):
        start = chance.randrange(len(body))
        return (
            body[:start]
            + chance.choice([b"", b"<?x?>", b"</div>", b"\xff"])
            + body[start + chance.randrange(60) :]
        )

    def damage(value):
        if chance.random() < 0.03:
            return chance.choice(JUNK)
        if isinstance(value, dict):
            return {key: damage(inner) for key, inner in value.items() if chance.random() > 0.01}
        return [damage(inner) for inner in value[:4]] if isinstance(value, list) else value

    return json.dumps(damage(json.loads(body))).encode()


@pytest.mark.parametrize("source", SOURCES)
def test_damaged_answers_give_a_known_failure_or_rows_that_can_be_stored(source):
    chance, pages = random.Random(0), []
    with (
        serve(users=4, last_day=date(2024, 3, 31), daily_posts=3, hidden=False) as site,
        httpx.Client(base_url=site.url, trust_env=False, verify=False) as http,
    ):
        http.headers = {"Cookie": site.cookie, "Referer": site.url}
        answers = {}

        class Damaging(Playback):
            def get(self, path, query, read):
                given = {name: value for name, value in query.items() if value is not None}
                if (key := str((path, given))) not in answers:
                    answers[key] = http.get(path, params=given).content
                return read(200, damaged(answers[key], chance))

        entry = max(site.world.entries.values(), key=lambda entry: len(entry.comments))
        uid, post = site.seeds[0], POST._replace(id=entry.id)
        subjects = {
            **dict.fromkeys(["profile", "follows"], (uid,)),
            **dict.fromkeys(["comments", "reposts", "full_text"], (post,)),
            "timeline": (uid, SPAN),
            "super_topic": (site.super_topic,),
        }
        interface = SOURCES[source](Damaging(None))
        for kind in sorted(subjects.keys() - interface.lacks):
            for _ in range(ROUNDS):
                with suppress(FailedError, HiddenError, StopError, *objects.MISSHAPEN):
                    pages.append(getattr(interface, kind)(*subjects[kind], {}))
    assert len(pages) > 2 * ROUNDS
    for page in pages:
        listing = Listing("timeline", 0)
        listing.advance(page, Limits(5))
        assert Listing.from_row(*listing.to_row()).cursor == listing.cursor
    events = json.loads(json.dumps([event for page in pages for event in page.events]))
    users = json.loads(json.dumps([user for page in pages for user in page.users]))
    assert staged_events(events)["uid"].null_count() == staged_users(users)["uid"].null_count() == 0
