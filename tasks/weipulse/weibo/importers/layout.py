"""How one sort of export holds its records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from weipulse.store.weibo_tables import Kind

PROFILE_FIELDS = (
    "name", "gender", "location", "description", "verified", "followers", "following", "statuses"
)  # fmt: skip
# What a layout can say of a row. `url` is any address with the uid in it.
FIELDS = (
    *("uid", "url", "uid_hash", "uid_name", "id", "bid", "time", "date", "text"),
    *("kind", "is_original", "is_repost", "target_id", "target_bid", "target_uid", "target_text"),
    *("likes", "reposts", "comments", "follower", "followed", *PROFILE_FIELDS),
)

Sort = Literal["events", "users", "follows"]
Mend = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True, eq=False)
class Layout:
    """A table is of this layout if it has every column in `marks`."""

    tool: str
    marks: tuple[str, ...]
    # Each field's column, or several, of which the first with a value counts.
    columns: Mapping[str, str | tuple[str, ...]]
    sort: Sort = "events"
    kind: Kind | None = None
    uid_in_file_name: bool = False
    # Without ids, equal rows are separate records unless the tool is known to repeat itself.
    repeats_rows: bool = False
    # Why none of its rows can be used.
    refusal: str | None = None
    mend_cells: Mend | None = None
    mend_fields: Mend | None = None

    def column_names(self, field: str) -> tuple[str, ...]:
        names = self.columns[field]
        return (names,) if isinstance(names, str) else names

    def fields(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The cells under their fields' names."""
        cells = self.mend_cells(cells) if self.mend_cells else cells
        usable = {column.name: column for column in cells if column.dtype == pl.String}
        fields = {}
        for field in self.columns:
            found = [usable[name] for name in self.column_names(field) if name in usable]
            if found:
                fields[field] = found[0] if len(found) == 1 else pl.coalesce(*found, eager=True)
        return pl.DataFrame(fields, height=len(cells))
