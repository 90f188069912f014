"""A lower bound on the cost of moving one text's words onto another's."""

import numpy as np

from textkin.kernels.compile import compiled
from textkin.support.arrays import Array

_FAR = np.float32(1e6)


@compiled(fastmath=True)
def transport_bounds(
    bags: tuple[Array, Array, Array], query: int, documents: Array, places: Array, costs: Array, out: Array
) -> None:
    """`costs[places[word], i]` is at most the cost between that word and the query's i-th.

    Mass that two texts share stays where it is. For the rest, any u and v with u_i + v_j <= c_ij give the
    bound a.u + b.v. Taking u as the row minima alone is the relaxed WMD; v then adds what the columns still
    need. The same is done columns first, and the greater is kept.
    """
    starts, words, masses = bags
    first, size = starts[query], starts[query + 1] - starts[query]
    ours, theirs = np.zeros(size), np.zeros(len(places))
    barred = np.zeros(size, np.float32)
    row_minima, row_rests = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for at in range(len(documents)):
        start, length = starts[documents[at]], starts[documents[at] + 1] - starts[documents[at]]
        for i in range(size):
            ours[i] = masses[first + i]
        i = 0
        for j in range(length):
            theirs[j] = masses[start + j]
            while i < size and words[first + i] < words[start + j]:
                i += 1
            if i < size and words[first + i] == words[start + j]:
                shared = min(ours[i], theirs[j])
                ours[i] -= shared
                theirs[j] -= shared
        for i in range(size):
            barred[i] = 0 if ours[i] > 0 else _FAR
            row_minima[i] = row_rests[i] = _FAR
        rows_first = columns_first = 0.0
        for j in range(length):
            if theirs[j] > 0:
                place, least = places[words[start + j]], _FAR
                for i in range(size):
                    least = min(least, costs[place, i] + barred[i])
                    row_minima[i] = min(row_minima[i], costs[place, i])
                for i in range(size):
                    row_rests[i] = min(row_rests[i], costs[place, i] - least)
                columns_first += theirs[j] * least
        for j in range(length):
            if theirs[j] > 0:
                place, least = places[words[start + j]], _FAR
                for i in range(size):
                    least = min(least, costs[place, i] - row_minima[i] + barred[i])
                rows_first += theirs[j] * least
        for i in range(size):
            rows_first += ours[i] * row_minima[i]
            columns_first += ours[i] * row_rests[i]
        out[at] = max(rows_first, columns_first)
