"""The array types that pass between layers, and small helpers on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def first_places(numbers: Ints) -> Ints:
    """Find where each number first appears.

    Args:
        numbers: Counted from 0 in order of first appearance. -1 is skipped.

    Examples:
        >>> first_places(np.array([0, -1, 0, 1])).tolist()
        [0, 3]
    """
    highest = np.maximum.accumulate(numbers)
    return np.flatnonzero(np.concatenate([highest[:1] >= 0, highest[1:] != highest[:-1]]))


def distinct(*arrays: Ints) -> Ints:
    """List the numbers in some arrays, each once and rising. It sorts: `np.unique` hashes, far more slowly.

    Args:
        *arrays: One or more, each flat.

    Examples:
        >>> distinct(np.array([5, 2, 5]), np.array([2, 3])).tolist()
        [2, 3, 5]
    """
    numbers = np.concatenate(arrays)
    numbers.sort()
    return np.asarray(numbers[np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)]])


def are_among(numbers: Ints, ordered: Ints) -> Flags:
    """Tell which numbers a sorted array has.

    Args:
        numbers: What to look for.
        ordered: Rising.

    Examples:
        >>> are_among(np.array([9, 2]), np.array([2, 5])).tolist()
        [False, True]
    """
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    return np.asarray(ordered[np.minimum(np.searchsorted(ordered, numbers), len(ordered) - 1)] == numbers)


def renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """Close the gaps between numbers, without a sort.

    Args:
        numbers: Counted from 0. -1 is skipped, and stays.

    Returns:
        Those that occur, rising, and each number's place among them.

    Examples:
        >>> [each.tolist() for each in renumber(np.array([7, -1, 2, 7]))]
        [[2, 7], [1, -1, 0, 1]]
    """
    is_used = np.zeros(int(numbers.max(initial=-1)) + 2, bool)
    is_used[numbers] = True
    places = np.cumsum(is_used, dtype=np.int32) - 1
    places[-1] = -1
    return np.flatnonzero(is_used[:-1]), places[numbers]


def sums_at(places: Ints, amounts: Floats, length: int) -> Floats:
    """Add up amounts by place.

    Args:
        places: Each amount's place.
        amounts: What to add.
        length: The number of places.

    Examples:
        >>> sums_at(np.array([0, 0]), np.array([1.0, 2.0]), 2).tolist()
        [3.0, 0.0]
    """
    return np.bincount(places, amounts, length).astype(np.float64, copy=False)


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays so.

    Args:
        vectors: A matrix.

    Examples:
        >>> unit_rows(np.array([[3.0, 4.0], [0.0, 0.0]])).tolist()
        [[0.6, 0.8], [0.0, 0.0]]
    """
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
