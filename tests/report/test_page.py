import io
import shutil
from pathlib import Path

import lxml.html
import openpyxl
import polars as pl
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from tests.small_home import BUSIEST, SCRIPT
from tests.support import require
from weipulse.report.views import TABS
from weipulse.report.web import create_app

DAYS = {"since": "2024-03-01", "until": "2024-03-03"}


@pytest.fixture
def client(analysed):
    return TestClient(create_app([]))


def view(client, name, **query):
    response = client.get("/", params={"view": name, **query})
    assert response.status_code == 200, response.text
    return lxml.html.fromstring(response.text)


def column(page, table, name):
    headings = page.xpath(f"//*[@id='{table}']//th//text()")
    cells = page.xpath(f"//*[@id='{table}']//tr/td[{headings.index(name) + 1}]")
    return [cell.text_content().strip() for cell in cells]


def test_the_page_shows_what_the_commands_give(client, cli):
    flags = ["--since", DAYS["since"], "--until", DAYS["until"], "--json"]
    users = cli("active", *flags).json["users"]
    people = view(client, "people", **DAYS)
    assert column(people, "people-users", "uid") == [user["uid"] for user in users]
    assert column(people, "people-users", "total") == [str(user["total"]) for user in users]
    funnel = column(view(client, "visits", **DAYS), "visits-funnel", "lines")
    assert sum(int(n.replace(",", "")) for n in funnel) == cli("sessions", *flags).json["lines"]
    assert sum(map(int, column(view(client, "topics", **DAYS), "topics-shares", "posts"))) == 240
    offered = cli("recommend", "/", *flags).json["recommendations"]
    patterns = view(client, "patterns", pages="/", **DAYS)
    assert column(patterns, "patterns-recommender", "page") == [row["page"] for row in offered]


@pytest.mark.parametrize("name", TABS)
def test_hostile_text_stays_text(client, name):
    page = view(client, name, pages=f"</textarea>{SCRIPT}", **DAYS)
    assert len(page.xpath("//script")) == 1
    assert (SCRIPT in page.text_content()) == (name != "visits")


@pytest.mark.parametrize("name", TABS)
def test_a_day_with_no_data_says_so_and_what_to_do(client, name):
    (empty,) = view(client, name, until="2024-05-01").find_class("empty")
    assert empty.text_content().startswith("No data")
    assert empty.xpath("code")


def test_every_download_link_works_and_holds_no_formula(client):
    links = [link for name in TABS for link in view(client, name, **DAYS).xpath("//a[@download]")]
    files = {link.get("href").partition("?")[0]: client.get(link.get("href")) for link in links}
    assert {response.status_code for response in files.values()} == {200}
    assert pl.read_csv(files["download/users.csv"].content)["name"][0] == f"'={SCRIPT}"
    sheet = openpyxl.load_workbook(io.BytesIO(files["download/users.xlsx"].content)).active
    assert [(c.value, c.data_type) for c in sheet[2][1:3]] == [
        (str(BUSIEST), "s"),
        (f"={SCRIPT}", "s"),
    ]


def test_a_runs_tab_shows_its_days_and_what_it_missed(client):
    page = view(client, "people", dag="weibo_daily", run="manual 1")
    assert page.xpath("//input[@type='date']/@value") == list(DAYS.values())
    assert "A captcha." in page.get_element_by_id("incomplete").text_content()
    assert "A captcha." in view(client, "people").text_content()
    assert "no results yet" in view(client, "people", dag="weibo_daily", run="other").text_content()


@pytest.mark.parametrize(
    "query", [{"since": "soon"}, {"group": SCRIPT}, {"top": "0"}, {"view": "x"}, {"site": "../x"}]
)
def test_a_bad_address_gets_a_message(client, query):
    response = client.get("/", params=query)
    assert response.status_code == 400
    assert SCRIPT not in response.text


def test_an_empty_home_gives_a_report_that_says_so(cli):
    page = lxml.html.parse(cli("report", "--json").json["report"]).getroot()
    assert [empty.text_content()[:7] for empty in page.find_class("empty")] == ["No data"] * 4


@pytest.mark.browser
def test_the_saved_file_works_offline(analysed, cli, tmp_path):
    require(shutil.which("chromium"), "needs Chromium")
    path = Path(cli("report", "--since", DAYS["since"], "--json").json["report"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        seen = []
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.on("dialog", lambda dialog: seen.append(dialog.message))
        page.goto(path.as_uri())
        assert page.locator("h2").count() == len(TABS)
        page.click("#patterns-rules th.lift")
        lifts = [float(t) for t in page.locator("#patterns-rules td.lift").all_inner_texts()]
        assert len(set(lifts)) > 3
        assert lifts == sorted(lifts, reverse=True)
        assert seen == [path.as_uri()]
        with page.expect_download() as download:
            page.click("#people-users a[download$='.csv']")
        assert pl.read_csv(download.value.path())["uid"][0] == BUSIEST


def test_the_report_brings_a_new_group_and_longer_days_up_to_date(analysed, home, cli):
    cli("import", "weibo", home / "inputs" / "posts.csv", "--group", "late")
    assert (
        "present members" in view(TestClient(create_app([])), "topics", group="late").text_content()
    )
    path = cli("report", "--since", "2024-02-29", "--group", "late", "--json").json["report"]
    page = lxml.html.parse(path).getroot()
    assert column(page, "topics-posts", "uid")
    assert "Mined from 2024-02-29 to 2024-03-03" in page.text_content()
