"""Parquet tables on a local disk or HDFS, changed only by atomic publications."""

from weipulse.store.publication import Publication
from weipulse.store.snapshot import Partition, Snapshot
from weipulse.store.store import Store
from weipulse.store.table import Table

__all__ = ["Partition", "Publication", "Snapshot", "Store", "Table"]
