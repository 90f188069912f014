"""Find the rows that hold a hash. A segment never changes, so what is worked out here outlasts writes."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from textkin.support.arrays import Array, Ints
from textkin.support.sparse import ranges


class Lookup:
    """One column of hashes, sorted."""

    def __init__(self, hashes: Array) -> None:
        self._rows = np.argsort(hashes)
        self._sorted = hashes[self._rows]
        self._shared: WeakKeyDictionary[Lookup, tuple[Ints, Ints]] = WeakKeyDictionary()

    def find(self, wanted: Array) -> tuple[Ints, Ints]:
        """Every match, as a place in `wanted` and a row."""
        firsts = self._sorted.searchsorted(wanted)
        counts = self._sorted.searchsorted(wanted, "right") - firsts
        if not counts.any():
            return firsts[:0], firsts[:0]
        return np.repeat(np.arange(len(wanted)), counts), self._rows[ranges(firsts, counts)]

    @cached_property
    def repeated(self) -> Ints:
        """The rows whose hash another row has too. A row may be listed twice."""
        places = np.flatnonzero(self._sorted[1:] == self._sorted[:-1])
        return self._rows.take(np.concatenate([places, places + 1]))

    def shared_with(self, other: "Lookup") -> tuple[Ints, Ints]:
        """Our rows whose hash the other has, and its rows whose hash we have."""
        if (rows := self._shared.get(other)) is None:
            distinct = np.unique(self._sorted)
            places, theirs = other.find(distinct)
            rows = self._shared[other] = self.find(distinct[np.unique(places)])[1], theirs
        return rows
