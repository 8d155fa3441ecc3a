"""The four views. Each is made from a selection, for the live page and the saved file alike."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from weipulse.report.content import View
from weipulse.report.selection import Selection
from weipulse.report.views import patterns, people, topics, visits


class Tab(NamedTuple):
    title: str
    content: Callable[[Selection], View]
    about_site: bool

    def build(self, selection: Selection) -> View:
        return replace(self.content(selection), days=str(selection.window))


TABS = {
    "people": Tab("People", people.build, about_site=False),
    "topics": Tab("Topics", topics.build, about_site=False),
    "visits": Tab("Visits", visits.build, about_site=True),
    "patterns": Tab("Patterns", patterns.build, about_site=True),
}
