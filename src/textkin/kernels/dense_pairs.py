"""Products of chosen pairs of dense rows, with no copy of the rows."""

import numpy as np

from textkin.kernels.compile import compiled
from textkin.support.arrays import Array


@compiled(fastmath={"reassoc", "contract"})
def dot_rows(as_queries: Array, as_documents: Array, queries: Array, documents: Array, out: Array) -> None:
    """Summed in float64, so that the order of the sum cannot show in a score."""
    for pair in range(len(queries)):
        a, b, total = as_queries[queries[pair]], as_documents[documents[pair]], 0.0
        for column in range(len(a)):
            total += np.float64(a[column]) * np.float64(b[column])
        out[pair] = total
