"""Answers that the real sites give when something is wrong."""

from weipulse.demo.site.view import Reply, as_json
from weipulse.demo.site.weibo_cn import document

# The connection is closed without an answer, at once or after the client has given up.
DROPPED, STALLED = Reply(status=0), Reply(status=1)

FAULTS = {
    "dropped": DROPPED,
    "stalled": STALLED,
    "500": Reply(b"Internal Server Error", 500),
    "503": Reply(b"Service Unavailable", 503),
    "temporary_code": as_json({"error": "System error", "error_code": 10001}, 400),
    "empty_object": as_json({}),
    "not_json": Reply(b"<html><body>Sina Visitor</body></html>"),
    "login_address": as_json({"ok": -100, "url": "https://weibo.com/login.php?url=back"}),
    "login_redirect": Reply(status=302, location="https://passport.weibo.com/visitor/visitor"),
    "login_403": as_json({"ok": 0, "message": "请登录后使用"}, 403),
    "login_message": as_json({"ok": 0, "msg": "请先登录"}),
    "login_page": document("", "登录 - 新浪微博"),
    "token_expired": as_json({"error": "expired_token", "error_code": "21327"}, 403),
    "captcha": as_json(
        {"ok": -100, "errno": "-100", "url": "https://m.weibo.cn/captcha?scene=limit"}
    ),
    "418": Reply(status=418),
    "429": Reply(status=429),
    "432": Reply(status=432),
    "too_frequent": as_json({"ok": 0, "errno": "100005", "msg": "请求过于频繁,歇歇吧"}),
    "busy_page": document('<div class="me">系统繁忙,请稍后再试</div>'),
    "api_limit": as_json({"error": "User requests out of rate limit!", "error_code": 10023}, 403),
}


def for_a_guest(path: str) -> Reply:
    """What each page does without a login. Some only pretend to be empty."""
    if path.endswith(("friendships/friends", "searchProfile", "buildComments")):
        return FAULTS["empty_object"]
    if path == "/api/config":
        return as_json({"ok": 1, "data": {"login": False}})
    if path == "/api/container/getIndex":
        return as_json({"ok": 0, "msg": "这里还没有内容", "data": {"cards": []}})
    if path.endswith("mymblog"):
        return FAULTS["login_403"]
    if path.startswith("/2/"):
        return FAULTS["token_expired"]
    return FAULTS["login_address" if path.startswith("/ajax") else "login_redirect"]
