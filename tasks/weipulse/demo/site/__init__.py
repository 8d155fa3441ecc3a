"""A generated community on a local site that answers as Weibo's four interfaces do."""

from weipulse.demo.site.faults import FAULTS
from weipulse.demo.site.server import Site, serve

__all__ = ["FAULTS", "Site", "serve"]
