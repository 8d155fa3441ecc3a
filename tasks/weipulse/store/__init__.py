"""Parquet tables on a local disk or HDFS, changed only by atomic publications."""

from typing import TYPE_CHECKING

from weipulse.lazy import lazy_names
from weipulse.store.table import Table

if TYPE_CHECKING:
    from weipulse.store.publication import Publication
    from weipulse.store.snapshot import Partition, Snapshot
    from weipulse.store.store import Store

__all__ = ["Partition", "Publication", "Snapshot", "Store", "Table"]
# Every Hadoop task imports this package for its files, and most of them need no Polars.
__getattr__ = lazy_names(
    __name__,
    {
        "Partition": ".snapshot",
        "Publication": ".publication",
        "Snapshot": ".snapshot",
        "Store": ".store",
    },
)
