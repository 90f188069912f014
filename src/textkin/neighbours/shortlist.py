"""Search with a scorer that cannot search, by rescoring what other spaces find."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from textkin.neighbours.hits import SMALLEST_SCORE, Hits
from textkin.neighbours.space import GRID_ERROR, Finder, Space
from textkin.support.arrays import Floats, Ints

SHORTLIST = 50
#: From pairs' text numbers to the floor of each, where that can be higher than the one for all pairs.
PairFloors = Callable[[Ints, Ints], Floats]


def rescoring_finder(
    scorer: Space,
    sources: Sequence[Space],
    documents: Ints,
    *,
    floors: Sequence[float] | None = None,
    first_floors: PairFloors | None = None,
) -> Finder:
    """Rescore each source's best documents. A search for all hits takes everything above the source's
    floor instead, where floors are given. `first_floors` then sifts the first source's hits.
    """
    finders: dict[bool, list[Finder]] = {}
    lock = threading.Lock()

    def find(queries: Ints, k: int | None, before: Ints | None) -> Hits:
        by_floor = k is None and floors is not None
        depth = None if by_floor else min(max(SHORTLIST, 2 * (k or 0)), len(documents))
        if depth == len(documents):
            rows, columns = np.divmod(np.arange(len(queries) * depth), depth)
        else:
            with lock:
                if by_floor not in finders:
                    lowest = floors if by_floor and floors else [SMALLEST_SCORE] * len(sources)
                    finders[by_floor] = [s.finder(documents, t) for s, t in zip(sources, lowest, strict=True)]
            found = [source(queries, depth, before if by_floor else None) for source in finders[by_floor]]
            if by_floor and first_floors:
                needed = first_floors(queries[found[0].queries], documents[found[0].documents])
                found[0] = found[0].where(found[0].closeness >= needed - GRID_ERROR)
            rows, columns, _ = Hits.joined(hits.best(depth) if depth else hits for hits in found).distinct()
        if before is not None:
            wanted = columns < before[rows]
            rows, columns = rows[wanted], columns[wanted]
        return Hits(rows, columns, scorer.closeness(queries[rows], documents[columns]))

    return find


class PairSpace(Space):
    """A scorer of pairs, whose searches rescore a shortlist from another space."""

    mutual = False
    is_slow = True
    few_pairs = SHORTLIST**2

    def __init__(
        self,
        raw: Callable[[Ints, Ints], Floats],
        closeness_of: Callable[[Floats], Floats],
        source: Callable[[], Space],
        caveat: str,
    ) -> None:
        self._raw, self._closeness_of, self._source, self.caveat = raw, closeness_of, source, caveat

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return self._raw(queries, documents) if len(queries) else np.zeros(0)

    def closeness_of(self, raw: Floats, queries: Ints, documents: Ints) -> Floats:
        return self._closeness_of(raw)

    def finder(self, documents: Ints, threshold: float) -> Finder:
        return rescoring_finder(self, [self._source()] if len(documents) > SHORTLIST else [], documents)
