"""Keep the best K hits. A hit is one integer: its rounded score, then its document counted downwards,
so that comparing hits ranks by score and breaks ties by row order.
"""

import numpy as np

from textkin.kernels.compile import as_int, kernel
from textkin.support.arrays import Array

SCALE = 1e6
LAST_DOCUMENT = 2**31 - 1


@kernel
def pack(score: float, document: int) -> int:
    return (as_int(np.rint(score * SCALE)) << 31) | (LAST_DOCUMENT - document)


@kernel
def keep(heap: Array, size: int, hit: int) -> int:
    """Offer a hit to a min-heap that holds `size` hits of at most `len(heap)`; return its new size."""
    if size < len(heap):
        at = size
        while at > 0 and heap[(at - 1) >> 1] > hit:
            heap[at] = heap[(at - 1) >> 1]
            at = (at - 1) >> 1
        heap[at] = hit
        return size + 1
    if hit > heap[0]:
        at = 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            if child + 1 < size and heap[child + 1] < heap[child]:
                child += 1
            if heap[child] >= hit:
                break
            heap[at] = heap[child]
            at = child
        heap[at] = hit
    return size
