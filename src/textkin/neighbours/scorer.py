"""The interface between methods and jobs: score pairs of numbered texts, and find the nearest neighbours."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from textkin.neighbours.hits import SMALLEST_SCORE, Hits, rounded
from textkin.support.arrays import Floats, Ints
from textkin.support.sparse import SparseRows
from textkin.support.threads import (
    check_cancelled,
    in_parallel,
    one_blas_thread,
    setting,
    spans,
    thread_count,
)

MOST_HITS_AT_ONCE = 1_000_000
_TILE = 4096
# Many queries share each block of documents while it is in the cache; few keep the progress bar moving.
_PAIRS_IN_A_CHUNK = 10**9
MATRIX_ERROR = 1e-4  # how far a float32 matrix may stray from the pair's own similarity
MEASURING_RECALL = ContextVar("measuring_recall", default=True)


class TooManyResults(Exception):
    """Several queries together have more hits than should be held at once: ask for fewer."""


@dataclass
class SearchParameters:
    """How hard an approximate search looks. Retrievers read it at every call, so it can be tuned later."""

    #: The clusters that each query scans. None is an exact search.
    nprobe: int | None = None


class Retriever(Protocol):
    """Searches one list of documents. `Scorer.retriever` makes it."""

    def __call__(self, queries: Ints, k: int | None, before: Ints | None) -> Hits:
        """The hits of these queries, in any order: at least the best k of each, or all when k is None.

        `before`, given only without k, says that documents from that place on are not wanted. It is a hint.
        """


class Scorer(ABC):
    """Compares the texts of one job, which it knows by number.

    A subclass gives `raw`, and overrides `matrix` or `retriever` if it can do better than scoring every pair.
    The similarity is the score before it is clipped to [0, 1]. Searches rank by it, since `raw` may be a
    distance.
    """

    #: Whether a search finds a pair from either end, so that a self-join need visit it only once.
    mutual: bool = True
    #: Up to this many pairs, scoring them all costs less than building a retriever.
    few_pairs: int = 20_000
    #: Whether it is too slow to score all pairs, so that a search needs a shortlist.
    is_slow: bool = False
    #: What to tell the user when a search is not over all pairs.
    caveat: str | None = None
    #: The sparse vectors whose product is the similarity, if there are any.
    unit_rows: SparseRows | None = None

    @abstractmethod
    def raw(self, queries: Ints, documents: Ints) -> Floats:
        """The method's native value for each pair."""

    def similarity_of(self, raw: Floats, queries: Ints, documents: Ints) -> Floats:
        """Convert the pairs' native values to similarities."""
        return raw

    def similarity(self, queries: Ints, documents: Ints) -> Floats:
        """The similarity of each pair, rounded so that every backend gives the same ties."""
        return rounded(self.similarity_of(self.raw(queries, documents), queries, documents))

    def matrix(self, queries: Ints, documents: Ints) -> Floats:
        """The similarity of every query to every document."""
        pairs = np.repeat(queries, len(documents)), np.tile(documents, len(queries))
        return self.similarity(*pairs).reshape(len(queries), len(documents))

    def retriever(self, documents: Ints, threshold: float) -> Retriever:
        """Prepare to search these documents. It will be called from several threads."""
        return partial(self.scan, documents, threshold)

    def approximated(self, parameters: SearchParameters) -> "Scorer | None":
        """The same scores, with retrievers that may miss pairs by `parameters`. None if there are none."""
        return None

    def retriever_for(
        self, queries: Ints, documents: Ints, k: int | None, threshold: float, earlier_only: bool
    ) -> Retriever:
        """The retriever for one whole search, for a scorer that chooses by the size of it."""
        return self.retriever(documents, threshold)

    def scan(
        self, documents: Ints, threshold: float, queries: Ints, k: int | None, before: Ints | None
    ) -> Hits:
        """Search by brute force. All the queries meet a few documents at a time, so each is read once."""
        cutoffs = np.full((len(queries), 1), threshold, np.float32)
        # The k highest values of each query so far. The lowest of them is a cutoff for the later tiles.
        highest = np.full((len(queries), k), -np.inf, np.float32) if k is not None and k < _TILE else None
        parts, found = [], 0
        for first, last in spans(len(documents) if before is None else int(before.max(initial=0)), _TILE):
            check_cancelled()
            matrix = self.matrix(queries, documents[first:last])
            passing = matrix >= cutoffs - MATRIX_ERROR
            if k is not None and k < last - first and np.count_nonzero(passing) > 2 * k * len(queries):
                cutoffs = np.maximum(cutoffs, np.partition(matrix, -k, axis=1)[:, -k, None])
                passing = matrix >= cutoffs - MATRIX_ERROR
            rows, columns = np.divmod(np.flatnonzero(passing), last - first)
            parts.append(Hits(rows, columns + first, matrix[rows, columns]))
            found += len(rows)
            if highest is not None:
                highest = _highest_with(highest, parts[-1])
                cutoffs = np.maximum(cutoffs, highest[:, :1])
            if k is not None and found > MOST_HITS_AT_ONCE:
                parts = [self.rescore(queries, documents, Hits.joined(parts), k)]
                found = parts[0].size
            if found > MOST_HITS_AT_ONCE and len(queries) > 1:
                raise TooManyResults
        hits = Hits.joined(parts)
        hits = hits.where(hits.similarity >= cutoffs[hits.queries, 0] - 2 * MATRIX_ERROR)
        return self.rescore(queries, documents, hits, k)

    def rescore(self, queries: Ints, documents: Ints, hits: Hits, k: int | None) -> Hits:
        """From hits whose similarity is within `MATRIX_ERROR`, the best with their own similarity."""
        if k is not None and hits.size:
            hits = hits.best(None)
            kth = np.minimum(
                np.searchsorted(hits.queries, hits.queries) + k,
                np.searchsorted(hits.queries, hits.queries, "right"),
            )
            hits = hits.where(hits.similarity >= hits.similarity[kth - 1] - 2 * MATRIX_ERROR)
        hits = hits._replace(similarity=self.similarity(queries[hits.queries], documents[hits.documents]))
        return hits if k is None else hits.best(k)

    def neighbours(
        self, queries: Ints, documents: Ints, k: int | None, threshold: float, *, earlier_only: bool = False
    ) -> Iterator[tuple[int, Hits]]:
        """Stream the best k hits, or all, at or above the threshold: (queries done, their hits).

        `earlier_only` is for a self-join without k, and gives each pair once. A score of 0 is never a hit.
        """
        if not len(queries) or not len(documents):
            return
        threshold = max(threshold, SMALLEST_SCORE)
        k = None if k is None else min(k, len(documents))
        find = self.retriever_for(queries, documents, k, threshold, earlier_only)
        size = min(len(queries) // (4 * thread_count()), _PAIRS_IN_A_CHUNK // len(documents))
        size = int(np.clip(size, 64, 1024))

        def chunks() -> Iterator[tuple[int, int]]:
            first = 0
            while first < len(queries):
                last = min(first + size, len(queries))
                yield first, last
                first = last

        def search(span: tuple[int, int]) -> tuple[int, int, Hits | None]:
            first, last = span
            try:
                hits = find(queries[first:last], k, np.arange(first, last) if earlier_only else None)
            except TooManyResults:
                return first, last, None
            hits = hits._replace(queries=hits.queries + first)
            wanted = hits.similarity >= threshold
            hits = hits.where(wanted & (hits.documents < hits.queries) if earlier_only else wanted)
            return first, last, hits if k is None else hits.best(k)

        def settle(result: tuple[int, int, Hits | None]) -> Iterator[tuple[int, Hits]]:
            # Not recursive: a closure that names itself would keep the retriever's index until a collection.
            nonlocal size
            halves: list[tuple[int, int]] = []
            while True:
                first, last, hits = result
                if hits is None:
                    middle = (first + last) // 2
                    size = max(min(size, middle - first), 1)
                    halves += [(middle, last), (first, middle)]
                else:
                    yield last - first, hits
                if not halves:
                    return
                result = search(halves.pop())

        in_chunks = len(queries) > size
        with one_blas_thread() if in_chunks else nullcontext():
            for result in in_parallel(search, chunks() if in_chunks else list(chunks())):
                yield from settle(result)


class Wrapper(Scorer):
    """The base of a scorer that adjusts another. It searches as the inner one does, and shares its limits."""

    def __init__(self, inner: Scorer) -> None:
        self.inner, self.mutual, self.few_pairs = inner, inner.mutual, inner.few_pairs
        self.is_slow, self.caveat = inner.is_slow, inner.caveat

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return self.inner.raw(queries, documents)

    def retriever(self, documents: Ints, threshold: float) -> Retriever:
        return self.inner.retriever(documents, threshold)

    def approximated(self, parameters: SearchParameters) -> Scorer | None:
        if (inner := self.inner.approximated(parameters)) is None:
            return None
        twin = copy.copy(self)
        twin.inner = inner
        return twin


def _highest_with(highest: Floats, hits: Hits) -> Floats:
    """The highest values of each row and of its hits, the lowest first. The hits are in query order."""
    k, ranks = highest.shape[1], hits.ranks()
    added = np.full((len(highest), ranks.max(initial=0) + 1), -np.inf, np.float32)
    added[hits.queries, ranks] = hits.similarity
    return np.partition(np.hstack([highest, added]), -k, axis=1)[:, -k:]


def without_measuring_recall() -> AbstractContextManager[None]:
    """For the tasks of a job in pieces, which measures the recall of the whole."""
    return setting(MEASURING_RECALL, False)
