"""Each row's closest rows through an inverted index, at a bounded cost. It runs both plainly and compiled.

Rows are sparse, with whole-number weights and their rarest key first: (starts, keys, weights).
"""

from textkin.kernels.on_demand import prefetch
from textkin.support.arrays import Array

#: A posting is a document, and in this many low bits its weight.
WEIGHT_BITS = 11
_WEIGHT, _LOW = 2**WEIGHT_BITS - 1, 2**32 - 1
# Odd, and it scatters a run of documents over the table.
_STRIDE = 0x3779B9
_KEYS_IN_A_LINE = 16


def _bisect(postings: Array, low: int, high: int, document: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if postings[middle] >> WEIGHT_BITS < document:
            low = middle + 1
        else:
            high = middle
    return low


def _insert(best: Array, query: int, size: int, hit: int) -> int:
    """Keep the best in falling order, ties going to the earlier document. Returns the new size."""
    room = best.shape[1]
    at = min(size, room - 1)
    if size < room or hit > best[query, at]:
        while at and hit > best[query, at - 1]:
            best[query, at] = best[query, at - 1]
            at -= 1
        best[query, at] = hit
    return min(size + 1, room)


def shortlist_documents(
    rows: tuple[Array, Array, Array],
    index: tuple[Array, Array],
    queries: tuple[Array, Array, Array, Array],
    sizes: tuple[int, int],
    scratch: tuple[Array, Array],
    found: tuple[Array, Array],
) -> None:
    """Read the lists of each query's rarest keys until the budget is spent, and keep the best documents.

    Args:
        rows: Those of the queries.
        index: Where each key's postings start, and the postings, in order of document.
        queries: Their rows, their own numbers, and the first and the end of the documents that each may find.
        sizes: The postings that one query may read, and the number of documents.
        scratch: A hash table of zeros, and room for one more document than a query can read. The table's size
            is a power of two, over the budget or the documents. Unlike a sum for each, it can stay in cache.
        found: For each query its hits, which start as 0, and whether it left a list unread. A hit is a sum
            in the high half, and its document counted downwards in the low.
    """
    (starts, keys, weights), (list_starts, postings) = rows, index
    (table, touched), (best, is_cut_short), (budget, documents) = scratch, found, sizes
    # Here and below, the compiler is shown that an index is not negative, so that it need not check.
    mask, stride = len(table) - 1 & _LOW, 1 if len(table) >= documents else _STRIDE
    for query in range(len(queries[0])):
        row, own, lowest, end = queries[0][query], queries[1][query], queries[2][query], queries[3][query]
        count, room = 0, budget
        # Lists lie far apart, so those of the coming queries are asked for now.
        if query + 2 < len(queries[0]):
            for entry in range(starts[queries[0][query + 2]], starts[queries[0][query + 2] + 1]):
                prefetch(list_starts, keys[entry])
            for entry in range(starts[queries[0][query + 1]], starts[queries[0][query + 1] + 1]):
                prefetch(postings, list_starts[keys[entry]])
        for entry in range(starts[row], starts[row + 1]):
            first, last, weight = list_starts[keys[entry]], list_starts[keys[entry] + 1], weights[entry]
            if end - lowest < documents:
                first = _bisect(postings, first, last, lowest)
                last = _bisect(postings, first, last, end)
            if last - first > room:
                is_cut_short[query] = True
                if count > 1:
                    continue
                # Nothing rarer is shared. Rows are in order of their text, so those next to it are likeliest.
                middle = _bisect(postings, first, last, own)
                first, last = max(first, middle - room // 2), min(last, middle + room // 2)
            room -= last - first
            for at in range(max(first, 0), last):
                document, product = postings[at] >> WEIGHT_BITS, weight * (postings[at] & _WEIGHT)
                slot, name = document * stride & mask, _LOW - document
                hit = table[slot]
                while min(hit, (hit ^ name) & _LOW):  # filled, and by another document: one rare branch
                    slot = slot + 1 & mask
                    hit = table[slot]
                touched[count & _LOW] = slot
                count += hit == 0
                table[slot] = (hit | name) + (product << 32)
        size, least = 0, 0
        for at in range(count):
            slot = touched[at] & mask
            hit, table[slot] = table[slot], 0
            if hit > least and hit & _LOW != _LOW - own:
                size = _insert(best, query, size, hit)
                least = best[query, size - 1] if size == best.shape[1] else 0


def rescore_shortlists(
    ours: tuple[Array, Array, Array],
    theirs: tuple[Array, Array, Array],
    shortlists: tuple[Array, Array, Array],
    spread: Array,
    best: Array,
) -> None:
    """Keep each query's best hits by their whole dot products.

    Args:
        ours: The rows of the queries.
        theirs: The rows of the documents.
        shortlists: The queries' rows, their hits, and each hit's row, or -1 if its sum is whole already.
        spread: Zeros for each key.
        best: Zeros, for each query's hits.
    """
    (starts, keys, weights), (other_starts, other_keys, other_weights) = ours, theirs
    rows, hits, others = shortlists
    for query in range(len(rows)):
        for at in range(hits.shape[1] if query + 2 < len(rows) else 0):
            prefetch(other_starts, max(others[query + 2, at], 0))
            first = other_starts[max(others[query + 1, at], 0)]
            prefetch(other_keys, first)
            prefetch(other_keys, first + _KEYS_IN_A_LINE)
            prefetch(other_weights, first)
        for entry in range(starts[rows[query]], starts[rows[query] + 1]):
            spread[keys[entry]] = weights[entry]
        size = 0
        for at in range(hits.shape[1]):
            score, other = hits[query, at] >> 32, others[query, at]
            if other >= 0:
                score = 0
                for entry in range(max(other_starts[other], 0), other_starts[other + 1]):
                    score += spread[other_keys[entry] & _LOW] * other_weights[entry]
            if score:
                size = _insert(best, query, size, score << 32 | hits[query, at] & _LOW)
        for entry in range(starts[rows[query]], starts[rows[query] + 1]):
            spread[keys[entry]] = 0
