"""From a merged heap to the rows that people read."""

import polars as pl

from weipulse.activity.boards import WEIGHT_SCALE, Weights


def ranked(heaps: pl.DataFrame, board: str, weights: Weights) -> pl.DataFrame:
    posts, reposts, comments = pl.col("posts"), pl.col("reposts"), pl.col("comments")
    score = posts * weights[0] + reposts * weights[1] + comments * weights[2]
    return heaps.filter(board=board).select(
        pl.int_range(1, pl.len() + 1, dtype=pl.Int64).alias("rank"),
        "uid",
        (posts + reposts + comments).alias("total"),
        "posts",
        "reposts",
        "comments",
        (score / WEIGHT_SCALE).alias("score"),
        (score / score.max()).alias("relative"),
    )
