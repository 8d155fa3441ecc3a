"""Say which of the chosen days a table has nothing for."""

from collections.abc import Sequence

from weipulse.report.selection import Selection
from weipulse.store import Partition


def missing_days(selection: Selection, partitions: Sequence[Partition], what: str) -> list[str]:
    days = (selection.last_day - selection.first_day).days + 1
    missing = days - len({partition.day for partition in partitions})
    return [f"No {what} are stored for {missing:,} of these {days:,} days."] if missing else []


def nothing_stored(selection: Selection, every: Sequence[Partition], what: str, advice: str) -> str:
    days = [partition.day for partition in every if partition.files]
    others = f" The stored days run from {min(days)} to {max(days)}." if days else ""
    return f"No data: no {what} are stored for {selection.window}.{others} {advice}"
