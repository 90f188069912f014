"""The array types that pass between layers, and small helpers on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def first_places(numbers: Ints) -> Ints:
    """Where each number first appears, given numbers that are counted in that order. -1 is skipped."""
    highest = np.maximum.accumulate(numbers)
    return np.flatnonzero(np.concatenate([highest[:1] >= 0, highest[1:] != highest[:-1]]))


def sums_at(places: Ints, amounts: Floats, length: int) -> Floats:
    """For each place below `length`, the total of the amounts given for it."""
    return np.bincount(places, amounts, length).astype(np.float64, copy=False)
