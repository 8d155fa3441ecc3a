"""What Airflow learns of weipulse through the `apache_airflow_provider` entry point."""

from typing import Any

from weipulse import __version__


def provider_info() -> dict[str, Any]:
    return {
        "package-name": "weipulse",
        "name": "weipulse",
        "description": "Daily Weibo activity, topics and web usage patterns.",
        "versions": [__version__],
        "connection-types": [
            {
                "connection-type": "weibo",
                "hook-class-name": "weipulse.orchestration.hook.WeiboHook",
                "hook-name": "Weibo",
                # Airflow masks a password everywhere, but not an extra named "cookie".
                "ui-field-behaviour": {
                    "hidden-fields": ["host", "login", "port", "schema", "extra"],
                    "relabeling": {"password": "Cookie or token"},
                    "placeholders": {"password": "SUB=...; SUBP=..."},
                },
            }
        ],
    }
