"""Weights as bytes that no processor overflows on.

Without VNNI, x86 multiplies unsigned bytes by signed ones with an instruction that adds the products of two
neighbouring inputs into 16 bits, and saturates. The usual remedy is 7-bit weights. It is enough that no two
neighbours sum beyond 128, as 255 * 128 fits, and that leaves the weights about half a bit more.
"""

import numpy as np

from textkin.support.arrays import Floats, Ints

_LARGEST = 127  # rounding both neighbours can add 1


def quantise(matrix: Floats) -> tuple[Ints, Floats]:
    """Integers and a scale for each column of [inputs, outputs], with `integers * scales` near `matrix`."""
    alone, with_next = np.abs(matrix).max(axis=0), np.abs(matrix[1:] + matrix[:-1]).max(axis=0, initial=1e-12)
    scales = np.maximum(alone, with_next) / _LARGEST
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)
