import logging
import sqlite3
import traceback
from contextlib import closing

import pytest

from tests.weibo.crawl.support import LAST_DAY
from weipulse.demo.site import serve
from weipulse.demo.site.view import Reply, as_json
from weipulse.errors import PermanentError, WeipulseError
from weipulse.store.weibo_tables import COVERAGE
from weipulse.weibo.crawl.database import database_path
from weipulse.weibo.crawl.steps import forget_user
from weipulse.weibo.storing import forget_user as forget_stored_user


def is_timeline(request):
    return "mymblog" in request.path


@pytest.mark.parametrize(
    ("source", "fault", "advice"),
    [
        ("ajax", "login_address", "Log in to weibo.com"),
        ("ajax", "login_redirect", "Log in to weibo.com"),
        ("ajax", "login_403", "WEIPULSE_COOKIE"),
        ("ajax", "429", "HTTP 429.*few hours"),
        ("mobile", "login_message", "Log in to m.weibo.cn"),
        ("mobile", "captcha", "Solve it in your browser"),
        ("mobile", "432", "HTTP 432.*few hours"),
        ("mobile", "too_frequent", "few hours"),
        ("html", "login_page", "Log in to weibo.cn"),
        ("html", "418", "few hours"),
        ("html", "busy_page", "few hours"),
        ("api", "token_expired", "WEIPULSE_TOKEN"),
        ("api", "api_limit", "10023"),
    ],
)
def test_a_stop_is_explained_and_not_retried(scene, source, fault, advice):
    scene.fail(fault, after=4)
    with pytest.raises(PermanentError, match=advice):
        scene.crawl(source=source)
    assert len(scene.site.requests) == 5
    assert set(scene.stored(COVERAGE)["status"]) == {"blocked"}


def test_a_stop_publishes_what_was_read_and_the_next_run_resumes(scene):
    scene.fail("captcha", when=is_timeline, after=6)
    with pytest.raises(PermanentError, match="next run resumes"):
        scene.crawl()
    coverage = scene.stored(COVERAGE)
    assert set(coverage["status"]) == {"complete", "blocked"}
    assert len(coverage) == 12 * 2
    done = set(coverage.filter(status="complete")["uid"])
    people = [person for person in scene.world.members if person.uid in done]
    assert set(scene.true_events(people=people)) <= set(scene.stored_events())
    scene.mend()
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()
    assert len(scene.pages_asked()) - len(set(scene.pages_asked())) == 1


def test_days_lost_to_a_dead_cookie_are_made_up_by_the_next_daily_run(stage):
    scene = stage(days=5)
    scene.crawl(scene.window(4, days=1))
    scene.site.expire_cookie()
    for back in (3, 2, 1):
        with pytest.raises(PermanentError):
            scene.crawl(scene.window(back, days=1))
    assert scene.statuses(scene.site.seeds[0]) == ["complete", "blocked", "blocked", "blocked"]
    scene.mend()
    scene.crawl(scene.window(days=1))
    assert set(scene.stored(COVERAGE)["status"]) == {"complete"}
    assert scene.stored_events() == scene.true_events()


@pytest.mark.parametrize("source", ["ajax", "mobile"])
@pytest.mark.parametrize("moment", [2, 5, 21, 34])
def test_the_empty_answers_that_a_dead_cookie_gets_are_not_believed(scene, source, moment):
    def expire(request):
        if len(scene.site.requests) == moment:
            scene.site.expire_cookie()

    scene.site.interfere = expire
    with pytest.raises(PermanentError, match="does not accept the login"):
        scene.crawl(source=source)
    scene.mend()
    assert scene.crawl(source=source)["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


@pytest.mark.parametrize(
    ("fault", "times"),
    [
        ("500", 3),
        ("dropped", 3),
        ("stalled", 1),
        ("temporary_code", 3),
        ("empty_object", 1),
        ("not_json", 1),
    ],
)
def test_passing_faults_are_retried(scene, fault, times):
    scene.weibo["timeout_seconds"] = 1
    scene.fail(fault, when=is_timeline, after=2, times=times)
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


def test_retries_back_off(scene, monkeypatch):
    naps = []
    monkeypatch.setattr("time.sleep", naps.append)
    scene.weibo["pause_seconds"] = 6
    scene.fail("503")
    with pytest.raises(WeipulseError):
        scene.crawl()
    assert [nap for nap in naps if nap >= 6] == [6, 12, 24]


@pytest.mark.parametrize("path", ["mymblog", "buildComments"])
@pytest.mark.parametrize("fault", ["500", "empty_object", as_json({"ok": 1, "data": 7})])
def test_a_page_that_keeps_failing_blocks_its_user_until_a_later_run(scene, path, fault):
    posts = [e for e in scene.world.entries.values() if e.comments and not e.target]
    uid = next(post.author.uid for post in posts if post.time > scene.world.start)
    scene.fail(fault, when=lambda r: path in r.path and r.query["uid"] == str(uid))
    assert scene.crawl()["coverage"] == {"complete": 11, "blocked": 1}
    scene.mend()
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


@pytest.mark.parametrize("when", [lambda request: True, is_timeline])
def test_an_outage_is_an_error_that_may_be_retried(scene, when):
    scene.fail("503", when=when, after=1)
    with pytest.raises(WeipulseError, match="HTTP 503") as raised:
        scene.crawl()
    assert not isinstance(raised.value, PermanentError)
    scene.mend()
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


def test_an_oversized_answer_is_refused(scene):
    uid = str(scene.site.seeds[0])
    scene.fail(Reply(b" " * (17 << 20)), when=lambda r: is_timeline(r) and r.query["uid"] == uid)
    assert "over 16 MB" in scene.crawl()["notes"][0]


def test_a_redirect_is_followed_only_within_the_site(scene):
    scene.groups["all"] = {"uids": scene.site.seeds[:1]}
    with serve(users=1, last_day=LAST_DAY) as elsewhere:
        scene.fail(Reply(status=302, location=f"{elsewhere.url}/"), when=is_timeline)
        assert "a redirect to another site" in scene.crawl()["notes"][0]
    assert not elsewhere.requests
    again = f"/ajax/statuses/mymblog?uid={scene.site.seeds[0]}"
    scene.fail(Reply(status=302, location=again), when=is_timeline, times=1)
    assert scene.crawl()["status"] == "complete"


@pytest.mark.parametrize("source", ["ajax", "api"])
def test_the_secret_reaches_no_log_error_address_or_file(scene, caplog, source):
    caplog.set_level(logging.DEBUG)
    token = scene.site.token
    scene.fail(as_json({"error": f"invalid token {token}", "error_code": 21332}), after=12)
    with pytest.raises(PermanentError) as raised:
        scene.crawl(source=source)
    assert "HTTP Request" in caplog.text
    assert token not in caplog.text + "".join(traceback.format_exception(raised.value))
    assert token not in str([(r.path, r.query) for r in scene.site.requests])
    files = [path for path in scene.home.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in files)


def test_a_forgotten_user_leaves_the_saved_position_and_is_not_crawled_again(scene):
    person = max(scene.world.members[3:], key=lambda person: len(person.timeline))
    scene.fail("captcha", when=is_timeline, after=12)
    with pytest.raises(PermanentError):
        scene.crawl()
    assert str(person.uid).encode() in database_path(scene.home).read_bytes()
    forget_user(scene.ws, person.uid)
    forget_stored_user(scene.ws, person.uid)
    saved = b"".join(path.read_bytes() for path in database_path(scene.home).parent.iterdir())
    assert str(person.uid).encode() not in saved
    scene.mend()
    asked = len(scene.site.requests)
    scene.crawl(again=True)
    assert str(person.uid) not in str(scene.pages_asked(asked))
    assert person.uid not in {row[1] for row in scene.stored_events()} | scene.stored_members()


def test_state_that_is_newer_or_damaged_is_refused_with_the_mend(scene):
    scene.crawl(max_requests=5)
    with closing(sqlite3.connect(database_path(scene.home))) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(PermanentError, match="Upgrade weipulse"):
        scene.crawl()
    database_path(scene.home).write_bytes(b"not a database" * 100)
    with pytest.raises(PermanentError, match="Delete its folder"):
        scene.crawl()
    database_path(scene.home).unlink()
    assert scene.crawl()["status"] == "complete"
