"""Find the space-separated words of many texts, and put texts together again from words."""

import numpy as np

from textkin.kernels.compile import kernel
from textkin.kernels.features import HASH_FACTOR, HASH_START
from textkin.support.arrays import Array

SPACE, NEWLINE = 32, 10


@kernel
def find_words(
    points: Array, line_starts: Array, hashes: Array, starts: Array, lengths: Array, counts: Array
) -> int:
    """Record each word's hash and span and each line's number of words; return how many there are.

    Control characters separate words too.
    """
    found, at = 0, np.uint64(line_starts[0])
    for line in range(len(line_starts) - 1):
        first = found
        while at < np.uint64(line_starts[line + 1]):
            start, state = at, HASH_START
            while points[at] > SPACE:
                state = (state ^ np.uint64(points[at])) * HASH_FACTOR
                state ^= state >> np.uint64(29)
                at += np.uint64(1)
            if at > start:
                hashes[found], starts[found], lengths[found] = state, start, at - start
                found += 1
            at += np.uint64(1)
        counts[line] = found - first
    return found


@kernel
def join_words(
    text_starts: Array, words: Array, points: Array, starts: Array, lengths: Array, out: Array
) -> int:
    """Write each text's words, other than empty ones, with spaces between and a newline after."""
    filled = 0
    for text in range(len(text_starts) - 1):
        first = filled
        for place in range(text_starts[text], text_starts[text + 1]):
            word = words[place]
            if lengths[word]:
                for at in range(starts[word], starts[word] + lengths[word]):
                    out[filled] = points[at]
                    filled += 1
                out[filled] = SPACE
                filled += 1
        filled += filled == first
        out[filled - 1] = NEWLINE
    return filled
