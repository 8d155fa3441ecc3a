"""Use Airflow's pages as a person does."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.airflow_fixtures import wait_for
from tests.support import require

_PATIENCE_MS = 120_000


class Visitor:
    def __init__(self, airflow, page):
        self.airflow = airflow
        self.page = page
        self.requested = []
        self.dialogs = []
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("dialog", lambda dialog: (self.dialogs.append(dialog.message), dialog.dismiss()))

    @property
    def results(self):
        return self.page.frame_locator("iframe")

    def log_in(self):
        self.page.goto(self.airflow.url)
        self.page.fill("input[name=username]", self.airflow.username)
        self.page.fill("input[name=password]", self.airflow.password)
        self.page.click("button[type=submit]")
        expect(self.page.get_by_role("link", name="Results")).to_be_visible()

    def trigger(self, dag_id, choices=(), **typed):
        """Fill in the DAG's form, and give the run that it starts."""
        known = len(self.airflow.runs(dag_id, "manual"))
        self.page.goto(f"{self.airflow.url}/dags/{dag_id}")
        self.page.get_by_test_id("trigger-dag-button").click()
        for name, value in typed.items():
            field = self.page.locator(f"[name=element_{name}]")
            field.fill(str(value))
            field.blur()
        for name, value in dict(choices).items():
            self.page.locator(f"#element_{name}").click(force=True)
            self.page.get_by_role("option", name=value).click()
        # The form copies its fields into the run's configuration a moment after they change.
        self.page.wait_for_timeout(1000)
        self.page.get_by_test_id("trigger-dag-submit").click()
        return wait_for(lambda: self.airflow.runs(dag_id, "manual")[known:], "the new run")[0]

    def open_results_of(self, run):
        self.page.goto(f"{self.airflow.url}/dags/{run.dag_id}/runs/{run.run_id}")
        self.page.locator("a[href$='/plugin/weipulse-run']").click()
        expect(self.results.locator("h2")).to_be_visible()

    def open_view(self, name):
        self.results.locator(f"nav a[href*='view={name}']").click()
        expect(self.results.locator(f"section#{name}")).to_be_visible()

    def column(self, table, name):
        return self.results.locator(f"#{table} td.{name}").all_inner_texts()

    def figure(self, label):
        found = self.results.locator(
            ".figures div", has=self.results.get_by_text(label, exact=True)
        )
        return found.locator("dd").inner_text()


@contextmanager
def visitor_of(airflow):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "needs Chromium")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            locale="en-US", timezone_id="Asia/Shanghai", viewport={"width": 1500, "height": 1100}
        )
        page.set_default_timeout(_PATIENCE_MS)
        yield Visitor(airflow, page)
        browser.close()
