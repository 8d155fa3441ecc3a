"""Serve the demo site on loopback."""

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from weipulse.demo.site import ajax, mobile, open_api, weibo_cn
from weipulse.demo.site.faults import DROPPED, STALLED, for_a_guest
from weipulse.demo.site.view import SUPER_TOPIC, Reply, UnseenError, View, as_json
from weipulse.demo.site.world import World

_ROUTES = ajax.ROUTES | mobile.ROUTES | open_api.ROUTES | weibo_cn.ROUTES


class Request(NamedTuple):
    time: float
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]


class Site:
    """Set `interfere` to answer some requests with a fault, and `now` to stop the clock."""

    super_topic = SUPER_TOPIC

    def __init__(self, world: World) -> None:
        self.world = world
        self.url = ""
        self.seeds = [person.uid for person in world.seeds]
        self.token = secrets.token_hex(16)
        self.cookie = f"SUB={self.token}; SUBP=demo"
        self.requests: list[Request] = []
        self.interfere: Callable[[Request], Reply | None] = lambda request: None
        self.now: float | None = None
        self._is_logged_in = True

    def expire_cookie(self) -> None:
        self._is_logged_in = False

    def renew_cookie(self) -> None:
        self._is_logged_in = True

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        if fault := self.interfere(request):
            return fault
        login = request.headers.get("Cookie") or request.headers.get("Authorization") or ""
        if not self._is_logged_in or self.token not in login:
            return for_a_guest(request.path)
        if request.path.startswith("/ajax") and "Referer" not in request.headers:
            return Reply(status=403)
        return self._page(request)

    def _page(self, request: Request) -> Reply:
        view = View(self.world, self.now or request.time, request.query)
        for pattern, route in _ROUTES.items():
            if match := re.fullmatch(pattern, request.path):
                try:
                    page = route(view, *match.groups())
                except UnseenError as unseen:
                    if pattern in weibo_cn.ROUTES:
                        return weibo_cn.document('<div class="me">User does not exists!</div>')
                    return as_json({"ok": 0, "error_code": unseen.args[0]})
                return page if isinstance(page, Reply) else as_json(page)
        return Reply(status=404)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    site: Site

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        reply = self.site.answer(Request(time.time(), address.path, query, dict(self.headers)))
        if reply in (DROPPED, STALLED):
            if reply == STALLED:
                self.rfile.read(1)
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def serve(
    *,
    users: int = 150,
    last_day: date | str,
    days: int = 7,
    seed: int = 0,
    daily_posts: float = 1.2,
    hidden: bool = True,
) -> Iterator[Site]:
    """`daily_posts` is the mean for a member. `hidden` makes a few lists private."""
    site = Site(World(users, last_day, days, seed, daily_posts))
    if hidden:
        site.world.hide_some()
    handler = type("Handler", (_Handler,), {"site": site})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
