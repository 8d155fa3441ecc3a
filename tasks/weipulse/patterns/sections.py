"""How the sections of a site, its top folders, are visited together."""

import numpy as np
import polars as pl

from weipulse.patterns.baskets import Baskets, count_label_sets
from weipulse.patterns.tables import SECTIONS

_LARGEST_SECTIONS = 24
_FEWEST_TOGETHER = 3
# `/docs/start` and `/docs` are in /docs. A file at the top, such as `/index.html`, is in /.
_SECTION = r"^(/[^/?]+)/|^(/[^/?.]+)(?:\?|$)"


def associate_sections(baskets: Baskets, items: pl.DataFrame, transactions: int) -> pl.DataFrame:
    """Each pair, from its smaller section. Those with most visitors beyond chance come first."""
    folder, bare = (pl.col("item").str.extract(_SECTION, group) for group in (1, 2))
    pages = items.with_columns(section=pl.coalesce(folder, bare, pl.lit("/")))
    sizes = pages.group_by("section").agg(pl.col("count").sum())
    names = sizes.sort("count", "section", descending=[True, False])["section"]
    names = names.head(_LARGEST_SECTIONS)
    if len(names) < 2:
        return pl.DataFrame(schema=SECTIONS.schema)
    pages = pages.join(names.to_frame().with_row_index("label"), on="section")
    held, weights = count_label_sets(baskets, pages["item"].to_arrow(), pages["label"].to_numpy())
    together = (held.T * weights) @ held
    visitors = together.diagonal()
    by_size = np.argsort(visitors, kind="stable")
    small, large = (by_size[side] for side in np.triu_indices(len(names), 1))
    expected = visitors[small] * visitors[large] / transactions
    both = together[small, large]
    pairs = pl.DataFrame(
        {
            "section": names.gather(small),
            "other": names.gather(large),
            "together": both,
            "confidence": both / visitors[small],
            "lift": both / expected,
        }
    )
    return pairs[np.argsort(expected - both, kind="stable")].filter(
        pl.col("together") >= _FEWEST_TOGETHER
    )
