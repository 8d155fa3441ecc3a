"""A site's reading rules, compiled into the tables that the kernels take."""

from functools import lru_cache

import numpy as np

from weipulse.errors import InputError
from weipulse.weblogs.parsing import formats, referrers, requests, splitting, times, visitors
from weipulse.weblogs.parsing.blocks import Tables
from weipulse.weblogs.parsing.memory import padded
from weipulse.weblogs.parsing.names import name_set
from weipulse.weblogs.rules import ReadingRules


class CompiledRules:
    def __init__(self, rules: ReadingRules) -> None:
        pasted = (rules.log_format or "").strip()
        self.header = pasted if pasted.startswith(formats.W3C_HEADER) else ""
        if self.header:
            formats.w3c_columns(self.header)
        custom = [formats.custom_layout(pasted)] if pasted and not self.header else []
        patterns = [layout.time_pattern for layout in custom if layout.time_pattern]
        for pattern in patterns:
            _check_dated(pattern, rules)
        self.custom = splitting.compile_layouts(custom) if custom else None
        self.presets = splitting.compile_layouts(formats.presets())
        self.json_keys = splitting.json_key_table()
        year, month = map(int, (rules.log_month or "0-0").split("-"))
        suffixes = (suffix.lstrip(".") for suffix in rules.static_suffixes)
        self.tables = Tables(
            time_patterns=times.compile_patterns([*patterns, *formats.TIME_PATTERNS]),
            year=year,
            month=month,
            static_suffixes=name_set([*requests.STATIC_SUFFIXES.split(), *suffixes]),
            own_hosts=name_set(host.lower().removeprefix("www.") for host in rules.hosts),
            knows_hosts=bool(rules.hosts),
            foreign_hosts=name_set(referrers.WELL_KNOWN_SITES.split()),
            proxies=visitors.network_table(rules.proxies),
            cookie_name=padded((rules.cookie or "").encode()),
            is_one_cookie=any(layout.names_cookie for layout in custom),
        )


compile_rules = lru_cache(maxsize=8)(CompiledRules)


def _check_dated(pattern: str, rules: ReadingRules) -> None:
    parts = {part[:1] for part in pattern.split("%")[1:]}
    if not (rules.log_month or "s" in parts or (parts & set("Yy") and parts & set("mbB"))):
        raise InputError(
            f"Times written as {pattern} do not say their year and month. Give them with "
            "--month or the log_month setting, such as 2024-03."
        )


@lru_cache(maxsize=64)
def compile_header(header: str) -> np.ndarray:
    return np.array(formats.w3c_columns(header), np.int64)
