"""Find and add up a text's rows in the static table.

The plain versions that these must equal are in `static_vocabulary` and `static_table`. A token is known by
its 64-bit hash alone, in an open-addressing table whose length is a power of two.
"""

import numpy as np

from textkin.kernels.compile import compiled, kernel
from textkin.support.arrays import Array

_START, _FACTOR = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_NEWLINE, _SPACE, _HASH_SIGN = 10, 32, np.uint32(35)


@kernel
def _extend(state: np.uint64, point: np.uint32) -> np.uint64:
    state = (state ^ np.uint64(point)) * _FACTOR
    return state ^ (state >> np.uint64(29))


@kernel
def _slot(state: np.uint64, hashes: Array, rows: Array) -> np.int64:
    """Where this hash is, or else the empty place where it belongs."""
    slot = np.int64(state >> np.uint64(32)) & (len(rows) - 1)
    while rows[slot] >= 0 and hashes[slot] != state:
        slot = (slot + 1) & (len(rows) - 1)
    return slot


@kernel
def _add_noise(state: np.uint64, first_row: int, count: int, found: Array, filled: int) -> int:
    found[filled] = first_row + np.int64(state >> np.uint64(32)) % count
    found[filled + 1] = first_row + np.int64(state >> np.uint64(48)) % count
    return filled + 2


@kernel
def index_tokens(points: Array, hashes: Array, rows: Array) -> None:
    """Enter newline-ended tokens into the table. `rows` starts as -1."""
    state, row = _START, 0
    for point in points:
        if point == _NEWLINE:
            slot = _slot(state, hashes, rows)
            hashes[slot], rows[slot] = state, row
            state, row = _START, row + 1
        else:
            state = _extend(state, point)


@kernel
def find_rows(
    points: Array,
    unspaced_edges: Array,
    hashes: Array,
    rows: Array,
    limits: tuple[int, int, int, int, int],
    found: Array,
    starts: Array,
) -> None:
    """Write the rows of newline-ended keys to `found`, and where each key's rows end to `starts[1:]`."""
    tokens, noise_rows, longest_han_word, longest_piece, lone_character_count = limits
    continuing = _extend(_extend(_START, _HASH_SIGN), _HASH_SIGN)
    filled, key, first = 0, 0, 0
    for end in range(len(points)):
        if points[end] != _SPACE and points[end] != _NEWLINE:
            continue
        if points[first] >= unspaced_edges[0] and np.searchsorted(unspaced_edges, points[first], "right") % 2:
            covered = first
            for start in range(first, end):
                state = character = _extend(_START, points[start])
                for at in range(start + 1, min(end, start + longest_han_word)):
                    state = _extend(state, points[at])
                    row = rows[_slot(state, hashes, rows)]
                    if row >= 0:
                        found[filled] = row
                        filled, covered = filled + 1, max(covered, at + 1)
                row = rows[_slot(character, hashes, rows)]
                if row >= 0:
                    for _ in range(1 if start < covered else lone_character_count):
                        found[filled] = row
                        filled += 1
                else:
                    filled = _add_noise(character, tokens, noise_rows, found, filled)
        elif first < end:
            whole = _START
            for at in range(first, end):
                whole = _extend(whole, points[at])
            found[filled] = rows[_slot(whole, hashes, rows)]
            if found[filled] >= 0:
                filled += 1
            else:
                start = first
                while start < end:
                    state, longest, stop = _START if start == first else continuing, -1, start + 1
                    for at in range(start, min(end, start + longest_piece)):
                        state = _extend(state, points[at])
                        row = rows[_slot(state, hashes, rows)]
                        if row >= 0:
                            longest, stop = row, at + 1
                    if longest >= 0:
                        found[filled] = longest
                        filled += 1
                    start = stop
                filled = _add_noise(whole, tokens, noise_rows, found, filled)
        first = end + 1
        if points[end] == _NEWLINE:
            key += 1
            starts[key] = filled


@compiled(fastmath=True)
def add_rows(rows: Array, starts: Array, codes: Array, steps: Array, sums: Array) -> None:
    """Add each text's rows into `sums`. A byte holds two levels: its low half for the first half of a row."""
    half, middle = codes.shape[1], np.float32(7.5)
    for text in range(len(starts) - 1):
        low, high = sums[text, :half], sums[text, half:]
        for at in range(starts[text], starts[text + 1]):
            code, step = codes[rows[at]], steps[rows[at]]
            for column in range(half):
                low[column] += step * (np.float32(np.int32(code[column] & 15)) - middle)
            for column in range(half):
                high[column] += step * (np.float32(np.int32(code[column] >> 4)) - middle)
