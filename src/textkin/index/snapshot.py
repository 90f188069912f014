"""One committed state of an index, as searches see it. A slot is a row's place among all the segments'."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from textkin.index.filters import Condition, matching
from textkin.index.parts import Postings
from textkin.index.segment import Segment
from textkin.index.state import State
from textkin.index.tables import Tables
from textkin.methods.texts import Texts
from textkin.support.arrays import Array, Flags, Ints
from textkin.support.sparse import starts_of

Value = TypeVar("Value")
_MOST_SELECTIONS_KEPT = 32


class Selection:
    """Some documents. Of those that the method cannot tell apart, the first stands for all, as in a job."""

    def __init__(self, views: Array, chosen: Flags) -> None:
        from textkin.kernels.segments import first_copies

        firsts = np.full(len(views), -1, np.int32)
        first_copies(views, chosen, np.full(2 << len(views).bit_length(), -1, np.int32), firsts)
        #: The slots that stand for a distinct text.
        self.distinct: Flags = firsts == np.arange(len(views), dtype=np.int32)
        self.count = int(np.count_nonzero(self.distinct))
        copies = np.flatnonzero(chosen ^ self.distinct)
        self._copies = copies[np.argsort(firsts[copies], kind="stable")]
        self._originals: list[int] = firsts[self._copies].tolist()

    def copies_of(self, slot: int, most: int) -> list[int]:
        """The first later slots with the same text."""
        first, last = bisect_left(self._originals, slot), bisect_right(self._originals, slot)
        return self._copies[first : min(last, first + most)].tolist() if last > first else []


class Snapshot:
    """It never changes, so threads share it and whatever they work out from it."""

    def __init__(self, state: State, segments: Sequence[Segment], tables: Tables) -> None:
        self.state, self.segments = state, segments
        self.live = np.concatenate([np.zeros(0, np.bool_), *map(tables.live_rows, state.segments)])
        self.size = len(self.live)
        starts = starts_of(np.array([segment.rows for segment in segments], np.int64)).tolist()
        self._spans = list(map(slice, starts, starts[1:]))
        self._blanks = tables.blank_numbers(state)
        self._derived: dict[Hashable, Any] = {}
        self._selections: dict[tuple[Condition, ...], Selection] = {}

    def __iter__(self) -> Iterator[tuple[Segment, slice]]:
        """Each segment, with its slots."""
        return zip(self.segments, self._spans, strict=True)

    def derived(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        if key not in self._derived:
            self._derived[key] = work_out()
        return cast(Value, self._derived[key])

    def column(self, name: str) -> Array:
        return self.derived(name, lambda: np.concatenate([s.column(name) for s in self.segments]))

    @property
    def everything(self) -> Selection:
        return self.derived(Selection, lambda: Selection(self.column("view"), self.live))

    def where(self, conditions: tuple[Condition, ...]) -> Selection:
        if not conditions:
            return self.everything
        if (selection := self._selections.get(conditions)) is None:
            meets = [matching(conditions, s.part("metadata", Postings), s.rows) for s in self.segments]
            selection = Selection(self.column("view"), self.live & np.concatenate(meets))
            if len(self._selections) >= _MOST_SELECTIONS_KEPT:
                self._selections.clear()
            self._selections[conditions] = selection
        return selection

    def places(self, slots: Ints) -> Ints:
        """How many documents come before each, blank ones included, which no segment holds."""
        removed = self.derived("removed", lambda: np.flatnonzero(~self.live))
        return slots - removed.searchsorted(slots) + self._blanks.searchsorted(self.column("number")[slots])


@dataclass(frozen=True)
class Corpus:
    """What one search looks through."""

    snapshot: Snapshot
    selection: Selection
    #: The texts of these slots, in order, as the method receives them.
    texts: Callable[[Ints], Texts]
