"""Weights as 7-bit integers.

Without VNNI, x86 multiplies bytes with an instruction that adds two products into 16 bits and saturates.
2 * 255 * 63 fits and 2 * 255 * 127 does not, so seven bits give the same sums on every processor.
"""

import numpy as np

from textkin.support.arrays import Floats, Ints

_LARGEST = 63


def quantise(matrix: Floats) -> tuple[Ints, Floats]:
    """Integers and a scale for each column, such that `integers * scales` is close to `matrix`."""
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)
