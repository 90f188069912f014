"""Windows over long texts, and batches of equal length run side by side."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from textkin.methods.pretrained.runtime.network import Network
from textkin.support.arrays import Floats
from textkin.support.threads import in_parallel, using_threads

# Ids and token types, special tokens included.
Input = tuple[list[int], list[int]]

_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 16_384
_CHARACTERS_AT_ONCE = 1_000_000
_TEXTS_AT_ONCE = 16_384


def windows(tokens: list[int], room: int, overlap: int = 0) -> list[list[int]]:
    """The fewest windows of at most `room` tokens that cover them all, even so that none is a scrap."""
    if len(tokens) <= room:
        return [tokens]
    span = len(tokens) - overlap
    count = -(-span // (room - overlap))
    cuts = [span * number // count for number in range(count + 1)]
    return [tokens[start : stop + overlap] for start, stop in pairwise(cuts)]


def portions(sizes: Sequence[int]) -> Iterator[slice]:
    """Cut a job, given its texts' lengths, into parts whose tokens are few enough to hold as Python lists."""
    start = held = 0
    for stop, size in enumerate(sizes, 1):
        held += size
        if held >= _CHARACTERS_AT_ONCE or stop - start == _TEXTS_AT_ONCE or stop == len(sizes):
            yield slice(start, stop)
            start, held = stop, 0


def run_batches(
    network: Network,
    inputs: Sequence[Input],
    finish: Callable[[Floats], Floats],
    advance: Callable[[float], None],
) -> list[Floats]:
    """Each input's row of `finish(network's output)`. `advance` is told each share done.

    A batch holds inputs of one length, so no work goes on padding and no text's result depends on another's.
    """
    by_length = defaultdict(list)
    for row, (ids, _) in enumerate(inputs):
        by_length[len(ids)].append(row)
    budget = _GPU_BATCH_TOKENS if network.on_gpu else _CPU_BATCH_TOKENS
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        count = -(-len(rows) // max(1, budget // length))
        batches += [rows[number::count] for number in range(count)]

    def run(rows: list[int]) -> Floats:
        ids, types = (np.array([inputs[row][part] for row in rows], dtype=np.int64) for part in (0, 1))
        return finish(network.run(ids, types))

    tokens = sum(length * len(rows) for length, rows in by_length.items())
    outputs: dict[int, Floats] = {}
    with using_threads(1 if network.is_parallel else None):
        for rows, output in zip(batches, in_parallel(run, batches), strict=True):
            outputs.update(zip(rows, output, strict=True))
            advance(len(rows) * len(inputs[rows[0]][0]) / tokens)
    return [outputs[row] for row in range(len(inputs))]
