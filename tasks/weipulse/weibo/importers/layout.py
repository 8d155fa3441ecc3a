"""How one sort of export holds its records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import polars as pl

from weipulse.store.weibo_tables import Kind

PROFILE_FIELDS = (
    "name", "gender", "location", "description", "verified", "followers", "following", "statuses"
)  # fmt: skip

Columns = Mapping[str, str | tuple[str, ...]]
Sort = Literal["events", "users", "follows"]
Mend = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True, eq=False)
class Layout:
    """A table is of this layout if it has every column in `marks`."""

    tool: str
    marks: tuple[str, ...]
    # Each field's column, or several, of which the first with a value counts. The fields are
    # those of `generic.NAMES` and of a profile, `target_bid`, and three other ways to give the
    # user: `url` (an address with the uid in it), `uid_hash` and `uid_name`. `post_id` repeats
    # `id` where that names the post, so that on a comment it is the target.
    columns: Columns
    sort: Sort = "events"
    kind: Kind | None = None
    uid_in_file_name: bool = False
    # Without ids, equal rows are separate records unless the tool is known to repeat itself.
    repeats_rows: bool = False
    # Only for marks that no ordinary table has in any spelling.
    known_however_spaced: bool = False
    # Why none of its rows can be used.
    refusal: str | None = None
    mend_cells: Mend | None = None
    mend_fields: Mend | None = None

    @property
    def names(self) -> set[str]:
        """Of every column that is looked at."""
        choices = ((names,) if isinstance(names, str) else names for names in self.columns.values())
        return set(self.marks).union(*choices)

    def fields(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The cells under their fields' names."""
        cells = self.mend_cells(cells) if self.mend_cells else cells
        usable = {name for name, kind in cells.schema.items() if kind == pl.String}
        fields = {}
        for field, names in self.columns.items():
            choices = (names,) if isinstance(names, str) else names
            if found := [cells[name] for name in choices if name in usable]:
                fields[field] = reduce(pl.Series.fill_null, found)
        return pl.DataFrame(fields, height=len(cells))
