"""Shingles and their MinHash signatures. `Featuriser("shingle")` is the plain version of the shingles.

Texts arrive as code points, with a space after each text's last token.
"""

import numpy as np

from textkin.kernels.compile import kernel
from textkin.support.arrays import Array

_FACTOR, _OTHER_FACTOR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_SPACE = 32


@kernel
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _OTHER_FACTOR
    return state ^ (state >> np.uint64(31))


@kernel
def _shingles(points: Array, unspaced_edges: Array, n: int, hashes: Array) -> int:
    """Hash one text's runs of n units into `hashes`, and return how many there are."""
    units, state = 0, _FACTOR
    for point in points:
        if point != _SPACE:
            state = _mixed(state, np.uint64(point))
            if point < unspaced_edges[0] or np.searchsorted(unspaced_edges, point, "right") % 2 == 0:
                continue
        if state != _FACTOR:
            hashes[units], state = state, _FACTOR
            units += 1
    width = min(n, units)
    for first in range(units - width + 1):
        state = _FACTOR
        for unit in range(first, first + width):
            state = _mixed(state * _FACTOR, hashes[unit])
        hashes[first] = state
    return units - width + 1


@kernel
def band_keys(
    points: Array, starts: Array, unspaced_edges: Array, n: int, factors: Array, offsets: Array, keys: Array
) -> None:
    """Fill `keys` (texts, bands) with a hash of each band of the signature min(factor * shingle + offset)."""
    hashes = np.empty(np.diff(starts).max(), np.uint64)
    short, rows = np.empty(len(hashes), np.uint32), len(factors) // keys.shape[1]
    for text in range(len(keys)):
        count = _shingles(points[starts[text] : starts[text + 1]], unspaced_edges, n, hashes)
        for at in range(count):
            short[at] = hashes[at] >> np.uint64(32)
        for band in range(keys.shape[1]):
            key = np.uint64(band + 1) * _FACTOR
            for row in range(band * rows, (band + 1) * rows):
                factor, offset, least = factors[row], offsets[row], np.uint32(0xFFFFFFFF)
                for at in range(count):  # kept to 32 bits, so that it compiles to vector instructions
                    least = min(least, np.uint32(np.uint32(factor * short[at]) + offset))
                key = _mixed(key * _FACTOR, np.uint64(least))
            keys[text, band] = key


@kernel
def jaccard_of_pairs(
    points: Array, starts: Array, unspaced_edges: Array, n: int, firsts: Array, seconds: Array, out: Array
) -> None:
    """The exact Jaccard index of each pair of texts' shingle sets."""
    sets, ends = np.empty(len(points), np.uint64), starts[:-1].copy()
    for text in range(len(ends)):
        own = sets[starts[text] : starts[text + 1]]
        own = own[: _shingles(points[starts[text] : starts[text + 1]], unspaced_edges, n, own)]
        own.sort()
        for at in range(len(own)):
            if at == 0 or own[at] != sets[ends[text] - 1]:
                sets[ends[text]] = own[at]
                ends[text] += 1
    for pair in range(len(out)):
        a, b, a_end, b_end = (
            starts[firsts[pair]],
            starts[seconds[pair]],
            ends[firsts[pair]],
            ends[seconds[pair]],
        )
        both, shared = a_end - a + b_end - b, 0
        while a < a_end and b < b_end:
            x, y = sets[a], sets[b]
            shared += x == y
            a += x <= y
            b += y <= x
        out[pair] = shared / (both - shared)
