"""Large searches over dense vectors: when to leave out pairs, and how hard to look.

A sample of the job's own queries is searched exactly, under the job's own score, threshold and k. `nprobe`
then rises until the approximate search finds `RECALL` of those pairs, with one standard error to spare.
"""

import math
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textkin.neighbours.dense import MOST_CLUSTERS_SHARE
from textkin.neighbours.hits import Hits
from textkin.neighbours.scorer import (
    MOST_HITS_AT_ONCE,
    Retriever,
    SearchParameters,
    TooManyResults,
    Wrapper,
)
from textkin.support.arrays import Floats, Ints
from textkin.support.errors import arg
from textkin.support.notices import announce, counted, note, warn
from textkin.support.progress import progress
from textkin.support.threads import in_parallel, one_blas_thread, spans

RECALL = 0.98
#: A search is large when it reaches all three. Below them the index and the sample cost what they save.
LARGE_QUERIES, LARGE_DOCUMENTS, LARGE_PAIRS = 20_000, 50_000, 10**10
# The sample grows between these sizes until enough of its rows have a pair.
_SMALLEST_SAMPLE, _LARGEST_SAMPLE, _LARGEST_SAMPLE_SHARE = 1000, 8000, 0.1
_ENOUGH_ROWS, _FEWEST_ROWS = 500, 100
_BATCH = 200
# Not the clusters' seed: in a self-join the sampled rows would be the first centres, and easy to find.
_SEED = 7
_PROBES = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
_PROBES_UNMEASURED = 64


class _SampledRows(NamedTuple):
    #: Places among the job's queries.
    rows: Ints
    truth: Hits


class _Recall(NamedTuple):
    found: int
    pairs: int
    #: For each sampled row that has pairs, the share found. One large group cannot hide misses here.
    shares: Floats

    @property
    def is_measured(self) -> bool:
        return len(self.shares) >= _FEWEST_ROWS

    @property
    def is_enough(self) -> bool:
        if self.found < RECALL * self.pairs:
            return False
        if not self.is_measured:
            return True
        return bool(self.shares.mean() - self.shares.std() / math.sqrt(len(self.shares)) >= RECALL)


class ApproximateWhenLarge(Wrapper):
    """Sends the inner scorer's large searches through faiss, where it has dense vectors."""

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return self.inner.similarity(queries, documents)

    def retriever_for(
        self, queries: Ints, documents: Ints, k: int | None, threshold: float, earlier_only: bool
    ) -> Retriever:
        parameters = SearchParameters()
        is_large = len(queries) >= LARGE_QUERIES and len(documents) >= LARGE_DOCUMENTS
        is_large &= len(queries) * len(documents) >= LARGE_PAIRS
        scorer = self.inner.approximated(parameters) if is_large else None
        if scorer is None or not _has_faiss(len(queries), len(documents)):
            return self.inner.retriever_for(queries, documents, k, threshold, earlier_only)
        find = scorer.retriever(documents, threshold)
        try:
            _Tuner(find, parameters, queries, k, threshold, earlier_only).tune(len(documents))
        except TooManyResults:
            parameters.nprobe = None
            note("So many rows are alike that an index would not help, so the search is exact.")
        return find


def _has_faiss(queries: int, documents: int) -> bool:
    if _would_add_an_openmp():
        announce(
            f"Comparing {queries:,} texts with {documents:,} exactly, since faiss can crash on this system "
            "beside PyTorch or another library that has loaded OpenMP."
        )
        return False
    try:
        import faiss  # noqa: F401
    except ImportError:
        announce(
            f"Comparing {queries:,} texts with {documents:,} exactly. With faiss this would be faster, and "
            "nearly exact: pip install 'textkin[scale]' (in a clone: pip install '.[scale]')."
        )
        return False
    return True


def _would_add_an_openmp() -> bool:
    """faiss's wheels bring their own. LLVM's and Intel's, which macOS and Windows use, abort at a second."""
    from threadpoolctl import threadpool_info

    if platform.system() == "Linux" or "faiss" in sys.modules:
        return False
    return any(library["prefix"] in ("libomp", "libiomp") for library in threadpool_info())


@dataclass
class _Tuner:
    find: Retriever
    parameters: SearchParameters
    queries: Ints
    k: int | None
    threshold: float
    earlier_only: bool

    def tune(self, documents: int) -> None:
        """Leave `nprobe` at the least that reaches the recall, or at an exact search, and say which."""
        from textkin.neighbours.clusters import cluster_count

        self._prepare()
        with one_blas_thread():
            sample = list(self._exact_sample())
        clusters, rows = cluster_count(documents), sum(len(batch.rows) for batch in sample)
        steps = [nprobe for nprobe in _PROBES if nprobe <= MOST_CLUSTERS_SHARE * clusters] or [_PROBES[0]]
        self.parameters.nprobe = steps[0]
        self._prepare()
        with one_blas_thread(), progress("Tuning the search", len(steps)) as advance:
            for nprobe in steps:
                self.parameters.nprobe = nprobe
                recall = self._recall(sample)
                advance(1)
                if recall.is_enough and (recall.is_measured or nprobe >= min(_PROBES_UNMEASURED, steps[-1])):
                    warn(_report(recall, rows, nprobe, clusters))
                    return
        self.parameters.nprobe = None
        note(
            f"On {rows:,} sampled rows faiss finds {recall.found:,} of {counted(recall.pairs, 'pair')}, and "
            f"{recall.shares.mean():.1%} of the average row's. That leaves no safe margin over a recall of "
            f"{RECALL:.0%}, so the search is exact."
        )

    def _prepare(self) -> None:
        """Retrievers build their indexes on first use. That belongs on this thread, where Ctrl-C acts."""
        self.find(self.queries[:1], self.k, None)

    def _pairs(self, rows: Ints) -> Hits:
        """What the job would keep, less the equal texts, which are found without any search."""
        hits = self.find(self.queries[rows], self.k, rows if self.earlier_only else None)
        if self.earlier_only:
            hits = hits.where(hits.documents < rows[hits.queries])
        hits = hits.where(hits.similarity >= self.threshold).best(self.k)
        return hits.where(np.isfinite(hits.similarity))

    def _exact_sample(self) -> Iterator[_SampledRows]:
        size = int(np.clip(_LARGEST_SAMPLE_SHARE * len(self.queries), _SMALLEST_SAMPLE, _LARGEST_SAMPLE))
        if self.earlier_only:  # a row then has half of its pairs, at half the cost
            size *= 2
        drawn = np.random.default_rng(_SEED).permutation(len(self.queries))[:size]
        step = max(min(_BATCH, _BATCH * _BATCH // (self.k or 1)), 1)
        # A batch reads the documents up to its last row, so each round is sorted, and is sampled whole.
        round_size = _SMALLEST_SAMPLE if self.earlier_only else step
        rounds = [np.sort(drawn[slice(*span)]) for span in spans(len(drawn), round_size)]
        batches = [rows[slice(*span)] for rows in rounds for span in spans(len(rows), step)]
        rows = with_pairs = pairs = 0
        with progress("Sampling", len(drawn)) as advance:
            for batch in in_parallel(lambda batch: _SampledRows(batch, self._pairs(batch)), batches):
                yield batch
                advance(len(batch.rows))
                rows, pairs = rows + len(batch.rows), pairs + batch.truth.size
                with_pairs += len(np.unique(batch.truth.queries))
                is_enough = rows >= _SMALLEST_SAMPLE and with_pairs >= _ENOUGH_ROWS
                if pairs > MOST_HITS_AT_ONCE or (is_enough and rows % round_size == 0):
                    return

    def _recall(self, sample: list[_SampledRows]) -> _Recall:
        def counts(batch: _SampledRows) -> Ints:
            """Pairs found and pairs wanted, for each row that has any."""
            rows, places, wanted = np.unique(batch.truth.queries, return_inverse=True, return_counts=True)
            if not len(rows):
                return np.zeros((2, 0), np.int64)
            hits = self._pairs(batch.rows[rows])
            is_found = np.isin((places << 32) | batch.truth.documents, (hits.queries << 32) | hits.documents)
            return np.stack([np.bincount(places[is_found], minlength=len(rows)), wanted])

        found, wanted = np.concatenate(list(in_parallel(counts, sample)), axis=1)
        return _Recall(int(found.sum()), int(wanted.sum()), found / wanted)


def _report(recall: _Recall, rows: int, nprobe: int, clusters: int) -> str:
    if recall.is_measured:
        share = math.floor(1000 * recall.found / recall.pairs) / 1000  # never rounded up to 100%
        measured = (
            f"On {rows:,} sampled rows it finds {recall.found:,} of the {recall.pairs:,} pairs that an exact "
            f"search does: recall {share:.1%}."
        )
    else:
        measured = (
            f"Its recall is not known: {rows:,} sampled rows have {counted(recall.pairs, 'pair')}, in too "
            "few rows to measure it" + (f" (it finds {recall.found:,})." if recall.pairs else ".")
        )
    return (
        f"This job is large, so the search is approximate (faiss, {nprobe} of {clusters:,} clusters). "
        f"{measured} Scores are exact. To miss nothing, use {arg('exact', True)}."
    )
