"""Adds weipulse's results page to Airflow: an entry in the navigation, and a tab on each run."""

from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import conf

PREFIX = "/weipulse"
# The page shows what these found, so a reader must be allowed to see both.
SHOWN_DAGS = ("weibo_daily", "weblog_daily")
# Airflow may be served under a path, behind a proxy.
PAGE = f"{urlsplit(conf.get('api', 'base_url', fallback='')).path.rstrip('/')}{PREFIX}/"


class WeipulseResults(AirflowPlugin):
    name = "weipulse"
    external_views = [  # noqa: RUF012
        {"name": "Results", "destination": "nav", "url_route": "weipulse", "href": PAGE},
        {
            "name": "Results",
            "destination": "dag_run",
            "url_route": "weipulse-run",
            "href": PAGE + "?dag={DAG_ID}&run={RUN_ID}",
        },
    ]

    @cached_property
    def fastapi_apps(self) -> list[dict[str, Any]]:  # type: ignore[override]
        """Built on demand: every task loads the plugins, and only the API server needs this."""
        from airflow.api_fastapi.core_api.security import requires_access_dag
        from fastapi import Depends

        from weipulse.report.web import create_app

        # Airflow does not guard a plugin's routes by itself.
        guards = [Depends(requires_access_dag("GET", param_dag_id=dag)) for dag in SHOWN_DAGS]
        app = create_app(guards)
        return [{"name": "weipulse", "url_prefix": PREFIX, "app": app}]
