"""The plain text of a post's HTML."""

import re
from collections.abc import Callable
from typing import Any

from lxml import etree

_EMOTICON = re.compile(r"\[[^\[\]]+\]")
_READ_MORE = re.compile(r"\s*\.{3}\s*(全文|展开)$")
_UNPAIRED_OR_INVISIBLE = re.compile("[\ud800-\udfff\u200b\x00]")


def parse_html(markup: bytes) -> Any:
    """The root element, or None if there is no content."""
    return etree.fromstring(markup, etree.HTMLParser(encoding="utf-8", remove_comments=True))


def tidy(text: str) -> str:
    """The site cuts long posts anywhere, even between the two halves of an emoji."""
    return _READ_MORE.sub("", _UNPAIRED_OR_INVISIBLE.sub("", text).replace("\xa0", " ").strip())


def text_of(element: Any, until: Callable[[Any], bool] = lambda _: False) -> str:
    """The text before the first inner element that `until` accepts, with emoticons as [names]."""
    pieces = []
    for action, node in etree.iterwalk(element, events=("start", "end")):
        if action == "end":
            pieces.append("" if node is element else node.tail or "")
        elif node is not element and until(node):
            break
        elif node.tag == "br":
            pieces.append("\n")
        elif _EMOTICON.fullmatch(node.get("alt", "")):
            pieces.append(node.get("alt"))
        else:
            pieces.append(node.text or "")
    return tidy("".join(pieces))


def html_to_text(markup: str) -> str:
    if "<" not in markup and "&" not in markup:
        return tidy(markup)
    root = parse_html(f"<div>{markup}</div>".encode(errors="ignore"))
    return "" if root is None else text_of(root)
