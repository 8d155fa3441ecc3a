"""Take a request apart, and decide whether it asks for a page."""

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.memory import (
    BACKSLASH,
    COLON,
    DOT,
    SLASH,
    SPACE,
    ZERO,
    as_word,
    byte_at,
    find,
    hash_ignoring_case,
    is_blank,
    is_digit,
    short_word,
)
from weipulse.weblogs.parsing.names import number_of

STATIC_SUFFIXES = """
    css js mjs map json xml txt wasm webmanifest class swf rss atom gif jpg jpeg png bmp ico svg
    svgz webp avif apng tif tiff heic xbm cur ttf otf eot woff woff2 mp3 mp4 m4a m4s m4v m3u8 ts
    webm ogg ogv wav flv mov avi mpg mpeg vtt zip gz tgz bz2 xz 7z rar tar jar exe dmg apk iso msi
    deb rpm axd
"""

_QUESTION_MARK, _SEMICOLON = b"?;"
_GET, _PROTOCOL, _WWW = as_word("GET"), as_word(" HTTP/"), as_word("www.")
_ROBOTS, _DOT_TXT = as_word("/robots"), as_word(".txt")
_LONGEST_SUFFIX = 12


@kernel
def judge_requests(
    static_suffixes: np.ndarray,
    own_hosts: np.ndarray,
    checks_host: bool,
    spans: np.ndarray,
    verdicts: np.ndarray,
) -> None:
    """Also narrows each target to its path and query."""
    for row in range(len(verdicts)):
        if verdicts[row] != Verdict.PAGE:
            continue
        method, method_end = spans[row, Field.METHOD, 0], spans[row, Field.METHOD, 1]
        start, end = spans[row, Field.TARGET, 0], spans[row, Field.TARGET, 1]
        if spans[row, Field.REQUEST, 0]:
            method, request_end = spans[row, Field.REQUEST, 0], spans[row, Field.REQUEST, 1]
            method_end = find(method, request_end, SPACE)
            start = min(method_end + 1, request_end)
            end = _without_protocol(start, request_end)
            spans[row, Field.QUERY, 0] = spans[row, Field.QUERY, 1] = 0
        host, host_end, path = split_url(start, end)
        spans[row, Field.TARGET, 0], spans[row, Field.TARGET, 1] = path, end
        if host == host_end:
            host, host_end = spans[row, Field.HOST, 0], spans[row, Field.HOST, 1]
        status = _status(spans[row, Field.STATUS, 0], spans[row, Field.STATUS, 1])
        path_end = find(path, find(path, end, _QUESTION_MARK), _SEMICOLON)
        if status < 0:
            verdicts[row] = Verdict.BAD_STATUS
        elif is_blank(start, end) or (path == end and find(start, end, SLASH) == end):
            verdicts[row] = Verdict.BAD_REQUEST
        elif (
            checks_host and host < host_end and number_of(own_hosts, host_hash(host, host_end)) < 0
        ):
            verdicts[row] = Verdict.OTHER_HOST
        elif (
            short_word(path, path_end - 4) == _ROBOTS and short_word(path + 7, path_end) == _DOT_TXT
        ):
            verdicts[row] = Verdict.ROBOTS_TXT
        elif method and short_word(method, method_end) != _GET:
            verdicts[row] = Verdict.METHOD
        elif status >= 400 or status < 200:
            verdicts[row] = Verdict.ERROR
        elif status >= 300 and status != 304:
            verdicts[row] = Verdict.REDIRECT
        elif number_of(static_suffixes, _suffix_hash(path, path_end)) >= 0:
            verdicts[row] = Verdict.STATIC


@inlined
def _without_protocol(start: int, end: int) -> int:
    for at in range(end - 7, max(start - 1, end - 10), -1):
        if short_word(at, at + 6) == _PROTOCOL:
            return at
    return find(start, end, SPACE)


@inlined
def _status(start: int, end: int) -> int:
    """A format that logs no status is taken to log successes."""
    if start == 0:
        return 200
    status = 0 if 0 < end - start <= 3 else -1
    for at in range(start, min(end, start + 3)):
        status = status * 10 + byte_at(at) - ZERO if status >= 0 and is_digit(byte_at(at)) else -1
    return status


@inlined
def _is_slash(byte: int) -> bool:
    """JSON may write a slash as `\\/`."""
    return byte in (SLASH, BACKSLASH)


@inlined
def split_url(start: int, end: int) -> tuple[int, int, int]:
    """The start and end of the host, which may be empty, and the start of the path."""
    slash = find(start, end, SLASH)
    at = slash - (slash > start and slash < end and byte_at(slash - 1) == BACKSLASH)
    if not start < at < end or byte_at(at - 1) != COLON:
        return start, at, at
    while at < end and _is_slash(byte_at(at)):
        at += 1
    path = find(at, find(at, end, SLASH), _QUESTION_MARK)
    path -= path < end and path > at and byte_at(path - 1) == BACKSLASH
    return at, path, path


@inlined
def host_hash(start: int, end: int) -> int:
    """Without the port and a leading `www.`."""
    start += 4 * (short_word(start, min(start + 4, end)) | 0x00202020 == _WWW)
    return hash_ignoring_case(start, find(start, end, COLON))


@inlined
def _suffix_hash(start: int, end: int) -> int:
    for at in range(end - 1, max(start, end - _LONGEST_SUFFIX - 2), -1):
        if byte_at(at) == DOT:
            return hash_ignoring_case(at + 1, end)
    return 0
