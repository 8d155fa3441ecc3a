"""The cookie or token, as people paste it."""

import os
import re

from pydantic import SecretStr

from weipulse.errors import InputError

_LABEL = re.compile(r"^(cookie|access_token)(\s*[:：=]|\s)", re.IGNORECASE)


def read_secret(given: str | None, variable: str, site: str) -> SecretStr:
    pasted = (given or os.environ.get(variable, "")).strip("\ufeff'\" \t\r\n")
    # A wrapped line breaks anywhere, and no cookie of Weibo's has a space inside a value.
    secret = "".join(_LABEL.sub("", pasted).split()).strip("'\"").replace(";", "; ").strip("; ")
    if not secret:
        raise InputError(
            f"There is no login for {site}. Put it in the {variable} environment variable or, in "
            "Airflow, in the Weibo connection."
        )
    if not secret.isascii() or not secret.isprintable():
        raise InputError(
            f"The login for {site} holds characters that none has, such as the … with which "
            "browsers shorten long values. Copy all of it again from the raw request headers."
        )
    return SecretStr(secret)
