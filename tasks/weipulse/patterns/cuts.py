"""Cut work into pieces for threads."""

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel


@kernel
def even_cuts(ends: Array, pieces: int) -> Array:
    """Where to cut things that end at `ends` into pieces of about one size, some perhaps empty."""
    total = ends[-1] if len(ends) else 0
    cuts = np.searchsorted(ends, np.arange(pieces + 1) * total // pieces, "right")
    cuts[0] = 0
    return cuts
