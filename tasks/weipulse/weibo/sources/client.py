"""Requests to one site, paced and retried. The credential goes to no other address."""

import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from weipulse.errors import InputError
from weipulse.weibo.sources.failures import FailedError, TemporaryError
from weipulse.weibo.sources.signals import stop_for_address

T = TypeVar("T")
ATTEMPTS = 4
MAX_ANSWER_BYTES = 16 << 20
_MAX_REDIRECTS = 3

# At the debug level it prints the headers of answers, and these can renew the cookie.
logging.getLogger("httpcore.http11").setLevel(logging.INFO)


class Client:
    """Every request, retries and redirects included, is made inside `turn()`."""

    def __init__(
        self,
        origin: str,
        headers: Mapping[str, str],
        turn: Callable[[], AbstractContextManager[None]],
        timeout: float,
        backoff: float,
    ) -> None:
        self._origin = httpx.URL(origin)
        self._turn = turn
        is_remote = self._origin.scheme == "https"
        try:
            # A stand-in on this machine needs neither a proxy nor the slow-loading certificates.
            self._http = httpx.Client(
                headers=headers, timeout=timeout, trust_env=is_remote, verify=is_remote
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            raise InputError(
                "The proxy settings cannot be used. Write ALL_PROXY and HTTPS_PROXY as http:// or "
                "socks5://, and IPv6 addresses in NO_PROXY without brackets or masks."
            ) from None
        self._retrying = Retrying(
            retry=retry_if_exception_type(TemporaryError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(multiplier=backoff, max=60),
            reraise=True,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, Any], read: Callable[[int, bytes], T]) -> T:
        """`read` gets the status and the body, and may raise a TemporaryError to try again."""
        given = {name: value for name, value in query.items() if value is not None}
        url = self._origin.copy_with(path=path, params=given)
        return self._retrying(lambda: read(*self._follow(url)))

    def _follow(self, url: httpx.URL) -> tuple[int, bytes]:
        for _ in range(_MAX_REDIRECTS + 1):
            response, body = self._request(url)
            if response.next_request is None:
                return response.status_code, body
            url = response.next_request.url
            if stop := stop_for_address(str(url)):
                raise stop
            if (url.scheme, url.netloc) != (self._origin.scheme, self._origin.netloc):
                raise FailedError("a redirect to another site")
        raise FailedError("endless redirects")

    def _request(self, url: httpx.URL) -> tuple[httpx.Response, bytes]:
        body = bytearray()
        try:
            with self._turn(), self._http.stream("GET", url) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise FailedError(f"an answer of over {MAX_ANSWER_BYTES >> 20} MB")
        except httpx.RequestError as error:
            # Only the type is kept, since the library's own message can quote a header.
            raise TemporaryError(type(error).__name__) from None
        return response, bytes(body)
