"""From a site's name to its settings, and from those to the rules that jobs follow."""

import hashlib
from dataclasses import fields
from typing import Any

from weipulse.errors import InputError
from weipulse.settings import DEFAULT_NAME, Settings
from weipulse.settings.weblogs import Site
from weipulse.weblogs.rules import ReadingRules, SessionRules


def choose_site(settings: Settings, name: str | None) -> str:
    """Without a name: the only site that is configured, or else `main`."""
    if name:
        return name
    if len(settings.sites) > 1 and DEFAULT_NAME not in settings.sites:
        raise InputError(f"Choose a site with --site: {', '.join(settings.sites)}.")
    return next(iter(settings.sites)) if len(settings.sites) == 1 else DEFAULT_NAME


def site_settings(settings: Settings, name: str) -> Site:
    return settings.sites.get(name) or Site()


def reading_rules(settings: Settings, name: str) -> ReadingRules:
    site = site_settings(settings, name)
    proxies = tuple(map(str, site.proxies))
    return ReadingRules(**_values(ReadingRules, site, zone=settings.zone, proxies=proxies))


def session_rules(settings: Settings, name: str) -> SessionRules:
    site = site_settings(settings, name)
    try:
        links = hashlib.sha256(site.links.read_bytes()).hexdigest() if site.links else None
    except OSError as error:
        raise InputError(f"Cannot read the links in {site.links}: {error.strerror}.") from None
    return SessionRules(**_values(SessionRules, site, zone=settings.zone, links=links))


def _values(rules: type, site: Site, **others: Any) -> dict[str, Any]:
    return {each.name: getattr(site, each.name, None) for each in fields(rules)} | others
