"""Who was most active on Weibo, and what they talked about.

Runs every night for the day before, or from the form for any day. See the run's **Results** tab.

**Reads** Weibo, for each group in `weipulse.toml`, with the cookie in the connection
`weibo_default`; exports left in the home's `inbox` folder; and the model from `topics_train`.

**Writes** users, follows, events and coverage; a ranking and a report for everyone and for each
group; and the topic of each post. Running a day again replaces that day's results.

### When it fails

The log of `check_run` lists every cause. Once it is mended, clear the failed task with
*Downstream* ticked. A failed `crawl` or `import_inbox` does not stop the analysis: stored data is
used, the report says that it is incomplete, and the run ends as failed.

| Task | Cause | What to do |
|---|---|---|
| `crawl` | The cookie has expired | Paste a new one under Admin, Connections. The crawl resumes. |
| `crawl` | A captcha or a block | Open Weibo in your browser, and wait until it lets you in. |
| `crawl` | *Up for reschedule* | Nothing. It waits for its request budget, and holds no worker. |
| `import_inbox` | A file cannot be read | Mend the file, or take it out of `inbox`. |
| any job | The cluster cannot be reached | Run `weipulse doctor`. |
"""

from datetime import timedelta
from typing import Any

from airflow.sdk import TriggerRule, XComArg, task_group

from weipulse.orchestration import wiring
from weipulse.orchestration.forms import form
from weipulse.orchestration.steps import weibo
from weipulse.orchestration.wiring import LONG_TIMEOUT, job, step, step_for_each

# The crawler keeps a slow pace. A retry resumes where the time-out struck.
CRAWL_TIMEOUT = timedelta(hours=20)
FORM = form("day", "window", "group", "top", "k", "engine")

with wiring.weipulse_dag("weibo_daily", __doc__, wiring.every_day(), FORM):
    rankings = step(weibo.choose_rankings)
    crawls = step(weibo.choose_crawls, rankings)
    # There is one account and one inbox, however many days a backfill runs at once.
    crawled = step_for_each(
        crawls, weibo.crawl, execution_timeout=CRAWL_TIMEOUT, max_active_tis_per_dag=1
    )
    imported = step(weibo.import_inbox, execution_timeout=LONG_TIMEOUT, max_active_tis_per_dag=1)
    uploaded = step(weibo.upload, execution_timeout=LONG_TIMEOUT, trigger_rule=TriggerRule.ALL_DONE)
    classified = job(weibo.classify)
    rankings >> imported
    [crawled, imported] >> uploaded
    [rankings, uploaded] >> classified

    @task_group(prefix_group_id=False)
    def each_group(group: XComArg) -> Any:
        counted = job(weibo.count_and_heap, scope=group)
        merged = job(weibo.merge_heaps, counted, scope=group)
        reported = step(weibo.report, scope=group)
        uploaded >> counted
        [merged, classified] >> reported
        # If `classify` fails, the report is given up at once, but the run must await the ranking.
        return [merged, reported]

    endings: Any = each_group.expand(group=rankings)
    last_tasks = [*endings, step(weibo.notify_jumps, classified)]
    last_tasks >> wiring.apply_retention() >> wiring.check_run()
