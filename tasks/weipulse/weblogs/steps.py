"""The steps from log files to transactions. Each can be run again."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from weipulse.weblogs.files import find_files
from weipulse.weblogs.importing import Import
from weipulse.weblogs.sessions.updating import update_sessions
from weipulse.weblogs.sites import choose_site, site_settings
from weipulse.workspace import Workspace

log = logging.getLogger(__name__)


def collect(ws: Workspace, site: str | None = None) -> dict[str, Any]:
    """Find the site's files that hold something new. `faults` says which cannot be read."""
    site = choose_site(ws.settings, site)
    paths = find_files(site_settings(ws.settings, site).logs)
    plan = Import(ws, site, paths).plan
    for sentence in plan.fault_sentences:
        log.warning(sentence)
    files = sorted(reading.path for reading in plan.readings if reading.ranges)
    return {"site": site, "found": len(paths), "files": files, "faults": plan.fault_sentences}


def preprocess(ws: Workspace, collected: dict[str, Any]) -> dict[str, Any]:
    """Parse and clean the new lines. Files are looked for again, as they may have been rotated."""
    site = collected["site"]
    with ws.store.lock(f"logs-{site}"):
        try:
            return Import(ws, site, find_files(site_settings(ws.settings, site).logs)).run()
        finally:
            ws.runner.discard_uploads(collected["files"])


def sessionise(ws: Workspace, preprocessed: dict[str, Any]) -> dict[str, Any]:
    """Make sessions, paths and transactions for the days that need it."""
    with ws.store.lock(f"logs-{preprocessed['site']}"):
        return update_sessions(ws, preprocessed["site"])


def import_logs(
    ws: Workspace, paths: Sequence[Path | str], site: str | None = None, *, afresh: bool = False
) -> dict[str, Any]:
    """All the steps, for any files. `afresh` replaces what is stored of the site."""
    site = choose_site(ws.settings, site)
    with ws.store.lock(f"logs-{site}"):
        imported = Import(ws, site, find_files(paths), afresh).run()
        return imported | {"days_updated": update_sessions(ws, site)["days"]}
