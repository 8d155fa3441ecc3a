"""A generated community on a local site that answers like Weibo's four interfaces, traps and all."""

from weipulse.demo.site.faults import FAULTS
from weipulse.demo.site.server import Site, serve

__all__ = ["FAULTS", "Site", "serve"]
