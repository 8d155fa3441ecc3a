"""Weibo's four interfaces, each behind `Source`. A source fetches and parses one page at a time."""

from weipulse.weibo.sources.ajax import AjaxSource
from weipulse.weibo.sources.mobile import MobileSource
from weipulse.weibo.sources.open_api import OpenApiSource
from weipulse.weibo.sources.source import Source
from weipulse.weibo.sources.weibo_cn import HtmlSource

SOURCES: dict[str, type[Source]] = {
    "ajax": AjaxSource,
    "mobile": MobileSource,
    "html": HtmlSource,
    "api": OpenApiSource,
}

__all__ = ["SOURCES", "Source"]
