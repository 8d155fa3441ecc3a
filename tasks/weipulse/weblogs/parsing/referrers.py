"""Whose page a referrer is. Only hashes of it go on, so nothing that it holds is stored."""

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.fields import Field
from weipulse.weblogs.parsing.memory import COLON, DOT, find, hash_ignoring_case, is_blank
from weipulse.weblogs.parsing.names import number_of
from weipulse.weblogs.parsing.requests import host_hash, split_url

# A referrer's origin is one of these or, for a host that may be the site's own, a number above.
NO_REFERRER, OTHER_SITE, THIS_SITE = range(3)
_HOST_NUMBERS = 30_000

# Browsers send other sites only `https://host/`, which must not pass for this site's home page.
# A host is foreign if it is one of these, or lies under one.
WELL_KNOWN_SITES = """
    baidu.com bing.com sogou.com so.com sm.cn google.com duckduckgo.com yahoo.com yahoo.co.jp
    yandex.ru yandex.com ecosia.org search.brave.com naver.com weibo.com weibo.cn t.cn qq.com
    zhihu.com douban.com douyin.com toutiao.com bilibili.com xiaohongshu.com facebook.com t.co
    instagram.com twitter.com x.com linkedin.com reddit.com youtube.com pinterest.com github.com
    news.ycombinator.com wikipedia.org chatgpt.com google.com.hk google.com.tw google.co.jp
    google.co.uk google.co.in google.com.au google.com.br google.ca google.de google.fr
"""


@kernel
def read_referrers(
    own_hosts: np.ndarray,
    knows_hosts: bool,
    foreign_hosts: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """Each row's origin. Also narrows the referrer to its path, or to nothing if it is foreign."""
    origins = np.empty(len(rows), np.int16)
    last_name, last_origin = 0, NO_REFERRER
    for index in range(len(rows)):
        row = rows[index]
        start, end = spans[row, Field.REFERRER, 0], spans[row, Field.REFERRER, 1]
        origin, path = NO_REFERRER, end
        if not is_blank(start, end):
            host, host_end, path = split_url(start, end)
            name = host_hash(host, host_end)
            served, served_end = spans[row, Field.HOST, 0], spans[row, Field.HOST, 1]
            is_served = served > 0 and name == host_hash(served, served_end)
            if host == host_end or is_served or number_of(own_hosts, name) >= 0:
                origin = THIS_SITE
            elif name == last_name:
                origin = last_origin
            elif knows_hosts or _lies_under(foreign_hosts, host, host_end):
                origin = OTHER_SITE
            else:
                last_name = name
                origin = last_origin = THIS_SITE + 1 + name % _HOST_NUMBERS
        origins[index] = origin
        spans[row, Field.REFERRER, 0] = path if origin >= THIS_SITE else end
    return origins


@inlined
def _lies_under(hosts: np.ndarray, start: int, end: int) -> bool:
    found, end = False, find(start, end, COLON)
    while start < end and not found:
        found = number_of(hosts, hash_ignoring_case(start, end)) >= 0
        start = find(start, end, DOT) + 1
    return found
