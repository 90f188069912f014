"""The likeness of two words in a hierarchy: the best over their pairs of senses.

Nodes are numbered deepest first, and each lists its ancestors in that order, itself included, with the edges
up to each. So two lists are compared by one merge, and the first common ancestor is the deepest.
"""

import numpy as np

from textkin.kernels.compile import kernel
from textkin.support.arrays import Array

PATH, WU_PALMER, LEACOCK_CHODOROW, LIN = range(4)
_UNCONNECTED = 1 << 30


@kernel
def _distance(starts: Array, ancestors: Array, edges: Array, a: int, b: int) -> int:
    left, right, shortest = starts[a], starts[b], _UNCONNECTED
    while left < starts[a + 1] and right < starts[b + 1]:
        ours, theirs = ancestors[left], ancestors[right]
        if ours == theirs:
            shortest = min(shortest, edges[left] + edges[right])
        left += ours <= theirs
        right += theirs <= ours
    return shortest


@kernel
def _by_common_ancestor(
    starts: Array, ancestors: Array, edges: Array, levels: Array, values: Array, measure: int, a: int, b: int
) -> float:
    left, right, deepest, best = starts[a], starts[b], -1, 0.0
    while left < starts[a + 1] and right < starts[b + 1]:
        ours, theirs = ancestors[left], ancestors[right]
        left += ours <= theirs
        right += theirs <= ours
        if ours != theirs:
            continue
        if measure == LIN:
            if 0 < values[a] + values[b] < np.inf:
                best = max(best, min(2 * values[ours] / (values[a] + values[b]), 1.0))
        elif deepest >= 0 and levels[ours] < levels[deepest]:
            break
        elif deepest < 0 or ours in (a, b):
            deepest = ours
            apart = _distance(starts, ancestors, edges, a, ours) + _distance(
                starts, ancestors, edges, b, ours
            )
            best = max(best, 2 * values[ours] / (apart + 2 * values[ours]))
    return best


@kernel
def word_likeness(
    words: tuple[Array, Array],
    nodes: tuple[Array, Array, Array, Array, Array, Array],
    measure: int,
    floor: float,
    scaled: bool,
    a_words: Array,
    b_words: Array,
    out: Array,
) -> None:
    """A node's value is its depth for Wu-Palmer, twice its hierarchy's depth for Leacock-Chodorow, and its
    information content for Lin. `scaled` brings Leacock-Chodorow into [0, 1], the scale of `floor`.
    """
    sense_starts, senses = words
    starts, ancestors, edges, parts, levels, values = nodes
    for pair in range(len(out)):
        best = 0.0
        for a in senses[sense_starts[a_words[pair]] : sense_starts[a_words[pair] + 1]]:
            for at in range(sense_starts[b_words[pair]], sense_starts[b_words[pair] + 1]):
                b = senses[at]
                if parts[a] != parts[b]:
                    continue
                value, highest = 1.0, 1.0
                if measure in (PATH, LEACOCK_CHODOROW):
                    distance = _distance(starts, ancestors, edges, a, b)
                    if distance == _UNCONNECTED:
                        continue
                    value = 1 / (distance + 1)
                    if measure == LEACOCK_CHODOROW:
                        value, highest = np.log(values[a] * value), np.log(values[a])
                elif a != b:
                    value = _by_common_ancestor(starts, ancestors, edges, levels, values, measure, a, b)
                if value >= floor * highest:
                    best = max(best, value / (highest if scaled else 1.0))
        out[pair] = best
