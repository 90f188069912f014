"""The search for each record's closest records, over rows of keys and their posting lists.

It has two steps. `KeySearch.shortlist` reads a bounded number of postings, and `KeySearch.rescore` scores the
best of what those found in full. `MemoryIndex` has every row and list at hand; a job in pieces may fetch only
those that some queries need, and finds the same.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from textkin.kernels.candidates import WEIGHT_BITS, rescore_shortlists, shortlist_documents
from textkin.kernels.on_demand import as_views, compile_if, is_due, is_loaded
from textkin.neighbours.hits import Hits
from textkin.records.blocking import UNIT
from textkin.support.arrays import Array, Ints
from textkin.support.sparse import SparseRows
from textkin.support.threads import in_parallel, spans

#: A budget that no search can spend.
UNLIMITED = 2**40
_LEAST_SIMILARITY = 0.03
_POSTINGS_AT_ONCE = 4_000_000
# A step is a posting that is read. These take as long as loading numba does.
_STEPS_WORTH_COMPILING, _STEPS_PER_QUERY, _SECONDS_PER_STEP, _SECONDS_TO_COMPILE = 1_500_000, 1500, 4e-7, 2


class Search(NamedTuple):
    """How hard to look for candidates."""

    #: The candidates of each row, in each of the searches.
    depth: int
    #: The postings that a row may read.
    budget: int

    @property
    def shortlist(self) -> int:
        """How many rows are scored in full. Sums over rare keys often tie, so fewer would lose links."""
        return max(3 * self.depth, 32)


class Index(Protocol):
    """A job's documents, ready to be searched by their lead and, if there are others, by all their fields."""

    def search(self, queries: Ints, search: Search) -> Iterator[tuple[int, list[Hits]]]:
        """For runs of these rising records: how many, and each search's hits, by query and closest first."""


def should_compile(queries: int, postings: float) -> bool:
    """For a search in which so many queries read so many postings in all."""
    steps = postings + _STEPS_PER_QUERY * queries
    if steps <= _STEPS_WORTH_COMPILING:
        return is_loaded(shortlist_documents)
    return is_due(shortlist_documents, steps * _SECONDS_PER_STEP, _SECONDS_TO_COMPILE)


def documents_of(hits: Array) -> Ints:
    """The documents of the kernels' hits. Where there is no hit, it is -1."""
    return np.where(hits > 0, 0xFFFFFFFF - (hits & 0xFFFFFFFF), -1)


class KeySearch:
    """Runs the kernels for one thread, among so many records and keys."""

    def __init__(self, records: int, keys: int, search: Search, compiled: bool) -> None:
        self._search, self._compiled = search, compiled
        self._sizes, slots = (search.budget, records), 2 ** min(records, 4 * search.budget).bit_length()
        self._sums = np.zeros(slots, np.int64), np.zeros(min(records, search.budget) + 1, np.int64)
        self._spread = np.zeros(keys, np.int16)

    def shortlist(
        self, rows: SparseRows, lists: tuple[Ints, Ints], queries: tuple[Ints, Ints, Ints, Ints]
    ) -> tuple[Array, Ints]:
        """Each query's hits, and their documents if they are to be rescored or else -1.

        The arguments are those of `kernels.candidates.shortlist_documents`.
        """
        count = len(queries[0])
        found = np.zeros((count, self._search.shortlist), np.int64), np.zeros(count, bool)
        own, index, asked, scratch, out = self._for_kernel(_arrays(rows), lists, queries, self._sums, found)
        compile_if(self._compiled, shortlist_documents)(own, index, asked, self._sizes, scratch, out)
        return found[0], np.where(found[1][:, None], documents_of(found[0]), -1)

    def rescore(
        self, ours: SparseRows, theirs: SparseRows, shortlists: tuple[Ints, Array, Ints], queries: Ints
    ) -> Hits:
        """The best hits of these records. The rest is as in `kernels.candidates.rescore_shortlists`."""
        best = np.zeros((len(queries), self._search.depth), np.int64)
        arguments = self._for_kernel(_arrays(ours), _arrays(theirs), shortlists, self._spread, best)
        compile_if(self._compiled, rescore_shortlists)(*arguments)
        good = best >> 32 >= _LEAST_SIMILARITY * UNIT**2
        return Hits(queries[np.nonzero(good)[0]], documents_of(best[good]), (best[good] >> 32) / UNIT**2)

    def find(self, rows: SparseRows, lists: tuple[Ints, Ints], queries: Ints, *bounds: Ints) -> Hits:
        """Both steps, given every record's row and every list. `bounds` are from `block_bounds`."""
        hits, others = self.shortlist(rows, lists, (queries, queries, bounds[0], bounds[1]))
        return self.rescore(rows, rows, (queries, hits, others), queries)

    def _for_kernel(self, *arrays: object) -> Any:
        return arrays if self._compiled else as_views(*arrays)


def _arrays(rows: SparseRows) -> tuple[Array, Array, Array]:
    return rows.indptr, rows.indices, rows.data


def block_bounds(blocks: Ints, records: Ints) -> tuple[Ints, Ints]:
    """The first and the end of the records in each one's block, given every record's, which never falls."""
    return np.searchsorted(blocks, blocks[records]), np.searchsorted(blocks, blocks[records], "right")


class MemoryIndex:
    """An `Index` over `searches`, each of which has a row for every record."""

    def __init__(self, searches: Sequence[SparseRows], documents: Ints, blocks: Ints) -> None:
        self._searches, self._blocks = searches, blocks
        self._lists = list(in_parallel(lambda rows: _invert(rows, documents), list(searches)))

    def search(self, queries: Ints, search: Search) -> Iterator[tuple[int, list[Hits]]]:
        records, local = len(self._blocks), threading.local()
        # The postings that a query would read if it read them all.
        most = sum(np.square(np.diff(starts), dtype=np.float64).sum() for starts, _ in self._lists) / max(
            records, 1
        )
        compiled = should_compile(len(queries), len(queries) * min(most, search.budget))

        def find(span: tuple[int, int]) -> tuple[int, list[Hits]]:
            if not hasattr(local, "search"):
                local.search = KeySearch(
                    records, max(rows.width for rows in self._searches), search, compiled
                )
            own, found = queries[slice(*span)].astype(np.int64), []
            for rows, lists in zip(self._searches, self._lists, strict=True):
                found.append(local.search.find(rows, lists, own, *block_bounds(self._blocks, own)))
            return len(own), found

        at_once = int(np.clip(_POSTINGS_AT_ONCE // (min(most, search.budget) + 1), 100, 4000))
        return in_parallel(find, spans(len(queries), at_once))


def _invert(rows: SparseRows, documents: Ints) -> tuple[Ints, Ints]:
    """Where each key's postings start, and the postings."""
    rows = rows if len(documents) == len(rows) else rows.take(documents)
    bits = int(documents.max(initial=0)).bit_length() + WEIGHT_BITS
    postings = rows.indices.astype(np.int64)
    postings <<= bits
    postings |= np.repeat(documents.astype(np.int64) << WEIGHT_BITS, rows.lengths)
    postings |= _arrays(rows)[2]
    postings.sort()
    starts = np.searchsorted(postings, np.arange(rows.width + 1) << bits)
    postings &= 2**bits - 1
    return starts, postings
