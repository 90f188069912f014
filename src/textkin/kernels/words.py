"""Find the space-separated words of many texts, and put texts together again from words."""

import numpy as np

from textkin.kernels.compile import kernel
from textkin.kernels.features import HASH_FACTOR, HASH_START
from textkin.support.arrays import Array

SPACE, NEWLINE = 32, 10
_STOP, _LINKS = ord("."), tuple(map(ord, ".-/,"))
_OPENING, _CLOSING = ord("("), tuple(map(ord, ").,;:?!"))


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
def _is_letter(point: int) -> bool:
    return 0x61 <= point <= 0x7A


@kernel
def cut_simple(
    points: Array, starts: Array, lengths: Array, pool: Array, new_starts: Array, new_lengths: Array
) -> None:
    """Write the key of each simple word to `pool`, and give any other word a new length of -1.

    A simple word is lower-case ASCII letters and digits, common Han characters, or letters with single marks
    between them. It may follow an opening bracket and come before closing punctuation.
    """
    filled = 0
    for word in range(len(starts)):
        start, stop = starts[word], starts[word] + lengths[word]
        start += points[start] == _OPENING
        while stop > start and points[stop - 1] in _CLOSING:
            stop -= 1
        latin = han = linked = True
        new_starts[word] = filled
        for at in range(start, stop):
            point = points[at]
            is_link = point in _LINKS and _is_letter(points[at - 1]) and _is_letter(points[at + 1])
            latin &= _is_letter(point) or 0x30 <= point <= 0x39
            han &= 0x4E00 <= point <= 0x9FFF
            linked &= _is_letter(point) or is_link
            # A full stop between two lone letters is dropped, as in `n.v.`; any other link cuts.
            if not (
                is_link
                and point == _STOP
                and not _is_letter(points[at - 2])
                and not _is_letter(points[at + 2])
            ):
                pool[filled] = SPACE if is_link else point
                filled += 1
        new_lengths[word] = filled - new_starts[word] if latin or han or linked else -1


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
