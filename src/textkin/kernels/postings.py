"""Search by dot product over an inverted index, a term at a time."""

import numpy as np

from textkin.kernels.compile import as_int, compiled, kernel
from textkin.kernels.heap import SCALE, keep, pack
from textkin.support.arrays import Array


@kernel
def invert(
    starts: Array,
    columns: Array,
    values: Array,
    documents: Array,
    list_starts: Array,
    listed: Array,
    weights: Array,
) -> None:
    """Fill each feature's list of documents and weights. `list_starts` is width + 2 zeros."""
    for row in documents:
        for entry in range(starts[row], starts[row + 1]):
            list_starts[columns[entry] + 2] += 1
    for feature in range(2, len(list_starts)):
        list_starts[feature] += list_starts[feature - 1]
    for document in range(len(documents)):
        for entry in range(starts[documents[document]], starts[documents[document] + 1]):
            at = list_starts[columns[entry] + 1]
            listed[at], weights[at] = document, values[entry]
            list_starts[columns[entry] + 1] += 1


@compiled(fastmath={"contract"})
def search_postings(
    query_rows: tuple[Array, Array, Array],
    index: tuple[Array, Array, Array, Array],
    queries: Array,
    threshold: float,
    sums: Array,
    heap: Array,
    hit_queries: Array,
    hits: Array,
) -> int:
    """Find each query's documents, the best `len(heap)` or else all; return how many, or -1 if too many.

    The commonest features, the last columns, are held as dense rows, which add up several times faster.
    """
    starts, columns, values = query_rows
    list_starts, listed, weights, common = index
    first_common = len(list_starts) - 2 - len(common)
    k, filled = len(heap), 0
    for number in range(len(queries)):
        for document in range(len(sums)):
            sums[document] = 0
        for entry in range(starts[queries[number]], starts[queries[number] + 1]):
            feature, value = columns[entry], np.float64(values[entry])
            if feature >= first_common:
                dense = common[feature - first_common]
                for document in range(len(sums)):
                    sums[document] += value * dense[document]
            else:
                for at in range(np.uint64(list_starts[feature]), np.uint64(list_starts[feature + 1])):
                    sums[listed[at]] += value * weights[at]
        floor, size = threshold, as_int(0)
        for document in range(len(sums)):
            if sums[document] >= floor:
                hit = pack(sums[document], document)
                if k:
                    size = keep(heap, size, hit)
                    if size == k:
                        floor = (heap[0] >> 31) / SCALE
                elif filled == len(hits):
                    return -1
                else:
                    hit_queries[filled], hits[filled] = number, hit
                    filled += 1
        if filled + size > len(hits):
            return -1
        for place in range(size):
            hit_queries[filled], hits[filled] = number, heap[place]
            filled += 1
    return filled
