"""What the heap jobs are asked for: one or more rankings, counted in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

from weipulse.errors import InputError
from weipulse.window import Window

# Scores are whole numbers of thousandths, so that ties are exact.
WEIGHT_SCALE = 1000
Weights = tuple[int, int, int]
EQUAL_WEIGHTS = (WEIGHT_SCALE, WEIGHT_SCALE, WEIGHT_SCALE)


class Board(NamedTuple):
    """The `top` values of `column` among events from `start` up to `end`, in microseconds."""

    name: str
    column: str
    start: int
    end: int
    top: int

    @classmethod
    def over(cls, window: Window, top: int, name: str = "active", column: str = "uid") -> "Board":
        if top < 1:
            raise InputError(f"'top' must be at least 1, not {top}.")
        return cls(name, column, *window.microseconds, min(top, 2**62))


def scaled_weights(weights: Sequence[float]) -> Weights:
    if (
        len(weights) != 3
        or not any(weights)
        or not all(0 <= weight <= 1000 and round(weight, 3) == weight for weight in weights)
    ):
        raise InputError(
            "Give three weights, for posts, reposts and comments: from 0 to 1000, not all zero, "
            f"with at most three decimals. Got {', '.join(map(str, weights))}."
        )
    posts, reposts, comments = (round(weight * WEIGHT_SCALE) for weight in weights)
    return posts, reposts, comments
