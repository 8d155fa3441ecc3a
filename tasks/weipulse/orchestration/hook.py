"""The Weibo login, kept in an Airflow connection."""

import re

from airflow.sdk import BaseHook
from airflow.sdk.exceptions import AirflowNotFoundException
from airflow.sdk.log import mask_secret

# Shorter values, such as "0" or "true", are no secrets, and masking them would garble the log.
_COOKIE_VALUE = re.compile(r"=([^;\s]{8,})")


class WeiboHook(BaseHook):
    conn_name_attr = "weibo_conn_id"
    default_conn_name = "weibo_default"
    conn_type = "weibo"
    hook_name = "Weibo"

    def __init__(self, weibo_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.weibo_conn_id = weibo_conn_id

    def get_secret(self) -> str | None:
        """The cookie or token, masked in logs from now on. None if there is no such connection."""
        try:
            secret = self.get_connection(self.weibo_conn_id).password
        except AirflowNotFoundException:
            return None
        # Airflow masks only the password as a whole, and a request sends it tidied.
        for value in _COOKIE_VALUE.findall(secret or ""):
            mask_secret(value)
        return secret or None
