"""Find a site's stored sessions, and patterns that are true of them now."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from weipulse import __version__
from weipulse.names import site_to_read
from weipulse.patterns import results
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.results import Patterns
from weipulse.patterns.tables import BY_COMMAND, RULES
from weipulse.patterns.thresholds import Share, parse_confidence, parse_support
from weipulse.store import Snapshot
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.window import Window
from weipulse.workspace import Workspace


def choose_site(ws: Workspace, site: str | None) -> str:
    return site_to_read(ws.settings, ws.store.snapshot(), site)


def window_notes(window: Window, *, has_sessions: bool) -> list[str]:
    if not has_sessions:
        return ["Add logs with `weipulse import logs PATH`, or choose other days."]
    if window.cuts_a_day:
        return ["Patterns are mined over whole days, so the times of day were not used."]
    return []


def as_baskets(files: Sequence[str], longest: int | None = None) -> Baskets:
    return Baskets(files, "pages", id_column="session", noun="session", longest=longest)


def stored_days(snapshot: Snapshot, site: str, window: Window) -> Window:
    """Whole days, with each open end closed at the stored sessions, if there are any."""
    days = [part.day for part in snapshot.partitions(TRANSACTIONS, window, site=site) if part.files]
    first = window.first_day or min(days, default=window.last_day)
    last = window.last_day or max(days, default=window.first_day)
    return Window.between(first, last, window.zone)


def links_file(ws: Workspace, site: str) -> Path | None:
    return ws.settings.sites[site].links if site in ws.settings.sites else None


def recipe(ws: Workspace, site: str, support: Share | None, confidence: Share) -> str:
    """A digest of all that a result depends on, besides the sessions."""
    settings, links = ws.settings.patterns, links_file(ws, site)
    ingredients = (
        __version__,
        settings.longest_session if support is None else parse_support(support),
        parse_confidence(confidence),
        (settings.max_length, settings.max_itemsets),
        links.stat().st_mtime_ns if links and links.exists() else None,
    )
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:20]


def current(ws: Workspace, site: str, window: Window) -> Patterns:
    """The patterns of the window's sessions as they are now, mined first if need be."""
    settings = ws.settings.patterns
    wanted = recipe(ws, site, settings.support, settings.confidence)
    with ws.store.lock("patterns"):
        snapshot = ws.store.snapshot()
        window = stored_days(snapshot, site, window)
        for found in results.every(snapshot, site, window):
            if (found.window, found.recipe) == (window, wanted) and not found.is_stale:
                return found
        # Importing the kernels takes longer than reading a result.
        from weipulse.patterns.steps import mine_for_command

        mine_for_command(ws, site, window)
        snapshot = ws.store.snapshot()
    return Patterns(snapshot, snapshot.partitions(RULES, site=site, origin=BY_COMMAND)[0])
