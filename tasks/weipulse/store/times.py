"""The type of every stored time."""

import polars as pl

TIME = pl.Datetime("us", "UTC")
