"""How visitors moved through each website.

Runs every night for the day before, or from the form for any day. See the run's **Results** tab.

**Reads** whatever is new in the logs that `weipulse.toml` names for each site, and the
transactions already stored for the window.

**Writes** page views, sessions and transactions; frequent sets of pages and their rules; and a
report for each site. Running a day again replaces that day's results.

### When it fails

The log of `check_run` lists every cause. Once it is mended, clear the failed task with
*Downstream* ticked. A site that fails keeps its earlier results and does not hold up the others.

| Task | Cause | What to do |
|---|---|---|
| `collect_logs` | A log is missing | Mend the site's `logs` in `weipulse.toml`. |
| `check_logs` | A log cannot be read; the rest were | Mend its permissions, or give `log_format`. |
| `mine_groups` | Too many sets of pages | Run again with a higher minimum support. |
| `audit` | A second miner disagrees | Nothing was published. This is a bug: please report it. |
| any job | The cluster cannot be reached | Run `weipulse doctor`. |
"""

from typing import Any

from airflow.sdk import XComArg, task_group

from weipulse.orchestration import wiring
from weipulse.orchestration.forms import form
from weipulse.orchestration.steps import weblogs
from weipulse.orchestration.wiring import LONG_TIMEOUT, job, step

FORM = form("day", "window", "site", "support", "confidence", "engine")

with wiring.weipulse_dag("weblog_daily", __doc__, wiring.every_day(), FORM):

    @task_group(prefix_group_id=False)
    def each_site(site: XComArg) -> Any:
        collected = step(weblogs.collect_logs, scope=site, execution_timeout=LONG_TIMEOUT)
        uploaded = step(weblogs.upload, collected, scope=site, execution_timeout=LONG_TIMEOUT)
        preprocessed = job(weblogs.preprocess, collected, scope=site)
        sessionised = job(weblogs.sessionise, preprocessed, scope=site)
        counted = job(weblogs.count_items, scope=site)
        mined = job(weblogs.mine_groups, counted, scope=site)
        audited = step(weblogs.audit, mined, scope=site, execution_timeout=LONG_TIMEOUT)
        rules = step(weblogs.rules, audited, scope=site)
        uploaded >> preprocessed
        sessionised >> counted
        reported = rules >> step(weblogs.report, preprocessed, scope=site)
        return [reported, step(weblogs.check_logs, preprocessed, scope=site)]

    sites = step(weblogs.choose_sites)
    each_site.expand(site=sites) >> wiring.apply_retention() >> wiring.check_run()
