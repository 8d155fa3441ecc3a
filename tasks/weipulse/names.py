"""The groups and sites of a home: those in its settings, and those that imports have made."""

from collections.abc import Sequence

from weipulse.errors import InputError
from weipulse.settings import DEFAULT_NAME, Settings
from weipulse.store import Snapshot
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.store.weibo_tables import MEMBERS


def known_groups(settings: Settings, snapshot: Snapshot) -> list[str]:
    return sorted(
        {part.keys["group"] for part in snapshot.partitions(MEMBERS)} | {*settings.groups}
    )


def known_sites(settings: Settings, snapshot: Snapshot) -> list[str]:
    return sorted(_stored_sites(snapshot) | {*settings.sites}) or [DEFAULT_NAME]


def check_known(noun: str, name: str | None, known: Sequence[str]) -> None:
    if name and name not in known:
        others = f"The {noun}s are {', '.join(known)}." if known else "None is set up."
        raise InputError(f"There is no {noun} named {name}. {others}")


def site_to_read(settings: Settings, snapshot: Snapshot, name: str | None) -> str:
    """Without a name: the only site that has data, or else `main`."""
    known = known_sites(settings, snapshot)
    check_known("site", name, known)
    likely = sorted(_stored_sites(snapshot)) or known
    if name or len(likely) == 1:
        return name or likely[0]
    if DEFAULT_NAME not in likely:
        raise InputError(f"Choose a site with --site: {', '.join(likely)}.")
    return DEFAULT_NAME


def _stored_sites(snapshot: Snapshot) -> set[str]:
    return {part.keys["site"] for part in snapshot.partitions(TRANSACTIONS)}
