"""Tell from a status, a redirect or an error body what has gone wrong."""

import json
from typing import Any

from weipulse.weibo.sources.failures import (
    BlockedError,
    CaptchaError,
    FailedError,
    GarbledError,
    HiddenError,
    LoggedOutError,
    StopError,
    TemporaryError,
)

_BLOCKING_STATUSES = (403, 414, 418, 429, 432)
_LOGIN_ADDRESSES = ("passport.", "login.sina.", "/login", "/newlogin", "/sso/signin")
_CODES: dict[str, type[Exception]] = {
    code: failure
    for failure, codes in (
        (LoggedOutError, "10006 20033 21301 21314 21315 21316 21317 21327 21332"),
        (CaptchaError, "20031"),
        (BlockedError, "10004 10022 10023 10024 100005"),
        (TemporaryError, "10001 10002 10003 10009 10010"),
    )
    for code in codes.split()
}
_HIDDEN_CODES = {
    "20003": "the account is gone",
    "20101": "the post is gone",
    "20112": "the author hides it",
    **dict.fromkeys(("10005", "10014", "21335"), "the Open API does not give it to this app"),
}
_PHRASES: dict[str, type[Exception]] = {
    "请登录": LoggedOutError,
    "请先登录": LoggedOutError,
    "未登录": LoggedOutError,
    "过于频繁": BlockedError,
}
_HIDDEN_PHRASES = {
    "博主设置": "the author hides it",
    "查看权限": "the author hides it",
    "不存在": "it is gone",
}
_EMPTY_PHRASES = ("还没有", "暂无数据", "快来发表")


def stop_for_address(address: str) -> StopError | None:
    """The site signals a captcha and a dead login alike: only where it points differs."""
    place = address.partition("?")[0]
    if "captcha" in place or "geetest" in place:
        return CaptchaError("a captcha page")
    if any(part in place for part in _LOGIN_ADDRESSES):
        return LoggedOutError("a login page")
    return None


def check_status(status: int) -> None:
    if status in _BLOCKING_STATUSES:
        raise BlockedError(f"HTTP {status}")
    if status == 401:
        raise LoggedOutError("HTTP 401")
    if status >= 500 or status == 408:
        raise TemporaryError(f"HTTP {status}")
    if status != 200:
        raise FailedError(f"HTTP {status}")


def read_json(status: int, body: bytes) -> dict[str, Any]:
    """The answer's object, which is {} where the site says that there is nothing."""
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or not answer:
        if status == 403 and "请登录".encode() in body:
            raise LoggedOutError("HTTP 403")
        check_status(status)
        raise GarbledError("an answer that is empty or not JSON")
    message = str(answer.get("msg") or answer.get("message") or "")
    _check_body(answer, message)
    check_status(status)
    if answer.get("ok", 1) == 1 and "error_code" not in answer:
        return answer
    if any(phrase in message for phrase in _EMPTY_PHRASES):
        return {}
    raise GarbledError("an error that is not known")


def _check_body(answer: dict[str, Any], message: str) -> None:
    if answer.get("ok") == -100:
        raise stop_for_address(str(answer.get("url"))) or LoggedOutError("code -100")
    code = str(answer.get("error_code") or answer.get("errno"))
    if code in _CODES:
        raise _CODES[code](f"code {code}")
    if code in _HIDDEN_CODES:
        raise HiddenError(_HIDDEN_CODES[code])
    for phrase, failure in _PHRASES.items():
        if phrase in message:
            raise failure(phrase)
    for phrase, reason in _HIDDEN_PHRASES.items():
        if phrase in message and not answer.get("users") and not answer.get("data"):
            raise HiddenError(reason)
