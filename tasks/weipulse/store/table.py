"""The declaration of a stored table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from weipulse.errors import InputError

if TYPE_CHECKING:
    import polars as pl

Keys = Mapping[str, str | int | date]
_KEY_VALUE = re.compile(r"[\w-][\w.-]*")


@dataclass(frozen=True)
class Table:
    """`keys` name the Hive-style folders, such as `site=main/day=2024-03-31`.

    Key columns are not repeated inside the files, so `schema` leaves them out.
    """

    name: str
    keys: tuple[str, ...] = ()
    schema: "Mapping[str, pl.DataType | type[pl.DataType]]" = field(default_factory=dict)

    def folder(self, keys: Keys) -> str:
        if set(keys) != set(self.keys):
            raise TypeError(f"{self.name} is partitioned by {self.keys}, not {tuple(keys)}")
        for name, value in keys.items():
            if not _KEY_VALUE.fullmatch(str(value)):
                raise InputError(f"{value!r} cannot name a {name}: use letters, digits, - and _.")
        return "/".join([self.name, *(f"{name}={keys[name]}" for name in self.keys)])


def keys_of(folder: str) -> dict[str, str]:
    return {name: value for name, _, value in (p.partition("=") for p in folder.split("/")[1:])}
