"""How `--memory` is shared out. The constants are fitted to the peaks that benchmarks/scale.py measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textkin.support.arrays import Ints
from textkin.support.errors import TextkinError

_UNITS = {"m": 10**6, "g": 10**9, "t": 10**12, "mi": 2**20, "gi": 2**30, "ti": 2**40}
#: Python, the libraries and the compiled kernels.
_FIXED = 300 * 10**6
_LEAST_FOR_TASKS = 50 * 10**6
#: What the coordinating process keeps of a row: its item, its block, its group and so on.
_NUMBERS_PER_ROW = 160
# What a row takes while it is compared. A dense vector costs the same however short the text.
_PER_BYTE, _PER_TEXT, _PER_VECTOR = 32, 1100, 5000


def parse_memory(given: object) -> int:
    """Bytes, from `2GB`, `500 MB`, `1.5GiB` or a number of bytes."""
    if type(given) is int:
        return given
    if found := re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)\s*([mgt]i?)b?\s*", str(given).lower()):
        return int(float(found[1]) * _UNITS[found[2]])
    raise TextkinError(f"--memory is a size with its unit, such as 2GB or 500MB, not {given!r}.")


@dataclass(frozen=True)
class Budget:
    memory: int
    #: Whether tasks share their process with the numbers of every row.
    is_local: bool

    def for_tasks(self, rows: int = 0) -> int:
        """The bytes that one task may take, in a job of so many rows."""
        held = _FIXED + _NUMBERS_PER_ROW * rows * self.is_local
        if self.memory < held + _LEAST_FOR_TASKS:
            least = -(-(held + _LEAST_FOR_TASKS) // 10**6)
            raise TextkinError(
                f"--memory is too small{f' for {rows:,} rows' if rows else ''}. Give at least {least}MB."
            )
        return self.memory - held

    @property
    def piece_size(self) -> int:
        """The characters that are read at a time."""
        return int(np.clip(self.for_tasks() // 400, 2**19, 2**24))


def costs_of(sizes: Ints, columns: int, is_lexical: bool) -> Ints:
    """The bytes that it takes to compare rows whose texts have these sizes."""
    return sizes.astype(np.int64) * _PER_BYTE + columns * (_PER_TEXT + (0 if is_lexical else _PER_VECTOR))


def parts_of(costs: Ints, room: int, at_least: int = 1) -> Iterator[slice]:
    """Runs of about equal cost, which is at most about `room`."""
    if len(costs):
        ends = np.cumsum(costs)
        count = max(-(-int(ends[-1]) // room), at_least)
        cuts = np.flatnonzero(np.diff(((ends - 1) * (count / ends[-1])).astype(np.int64))) + 1
        yield from map(slice, [0, *cuts.tolist()], [*cuts.tolist(), len(costs)])
