"""What one query makes of every stored row: products, distances and bounds, through `kernels.segments`."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from textkin.index.parts import CODE_STRIDE, LARGEST_CODE, Postings, StoredVectors
from textkin.index.snapshot import Selection, Snapshot
from textkin.methods.base import State
from textkin.methods.lexical.frequencies import PRIOR, Frequencies, Idf, smooth_idf
from textkin.support.arrays import Array, Floats, Ints, distinct
from textkin.support.errors import TextkinError

#: Upper bounds are raised by this much, which covers float32 sums and rounding to six decimals.
SLACK = 1e-5
#: Reading the codes is most of a dense scan, so this many queries share one.
SCANNED_TOGETHER = 4
UNDAMPED = np.zeros(0, np.float32)


def find_highest(values: Floats, selection: Selection, count: int) -> Ints:
    """The docids of the distinct texts whose values are highest above 0, in order."""
    from textkin.kernels.heap import LAST_DOCUMENT
    from textkin.kernels.segments import best_docids

    heap = np.empty(min(count, len(selection.docids)), np.int64)
    hits = heap[: best_docids(values, selection.distinct, heap)]
    hits.sort()
    return LAST_DOCUMENT - (hits[::-1] & LAST_DOCUMENT)


def sparse_products(
    snapshot: Snapshot,
    name: str,
    features: Array,
    weights: Floats,
    gain: float = 1.0,
    damping: Floats = UNDAMPED,
) -> Floats:
    """Every row's dot product with these weights. With a `damping` its counts are saturated, as in BM25."""
    from textkin.kernels.segments import add_postings

    sums = np.zeros(snapshot.size)
    for segment, docids in snapshot:
        add_postings(*segment.part(name, Postings), features, weights, gain, damping[docids], sums[docids])
    return sums


def sparse_distances(snapshot: Snapshot, name: str, features: Array, weights: Floats, power: float) -> Floats:
    """Every row's Minkowski distance: the sums of both sides' powers, corrected where both have a feature."""
    totals = snapshot.column(f"{name}.powers") + (weights.astype(np.float64) ** power).sum()
    for segment, docids in snapshot:
        for feature, ours in zip(features, weights.tolist(), strict=True):
            rows, stored = segment.part(name, Postings).listing(feature)
            theirs = stored.astype(np.float64)
            totals[docids][rows] += np.abs(theirs - ours) ** power - theirs**power - ours**power
    return np.asarray(np.maximum(totals, 0) ** (1 / power))


def stored_vectors(snapshot: Snapshot, name: str, width: int) -> Iterator[tuple[StoredVectors, slice]]:
    """Each segment's dense vectors, with its docids."""
    for segment, docids in snapshot:
        if (vectors := segment.part(name, StoredVectors)).exact.shape[1] != width:
            raise TextkinError(
                "The model now gives vectors of another length than those in the index, so it has been "
                "replaced. Put it back, or run `textkin index refit`."
            )
        yield vectors, docids


def _quantise(queries: Floats, rows: int) -> tuple[Array, float, float]:
    """The queries as int16, in this many rows; what a level is worth; and the most that rounding can cost."""
    sizes, width = np.abs(queries), queries.shape[1]
    # The levels must fit int16, and their product with any codes int32.
    largest = float(sizes.max(initial=0))  # a topic model may have no topics
    step = max(largest / 32_000, float(sizes.sum(axis=1).max()) * LARGEST_CODE / 2**30, 1e-30)
    levels = np.zeros((rows, width + -width % CODE_STRIDE), np.int16)
    levels[: len(queries), :width] = np.rint(queries / step)
    return levels, step, step * width**0.5 + SLACK


def bound_dense_products(snapshot: Snapshot, name: str, queries: Floats) -> Floats:
    """Upper bounds from the int8 codes, a row for each of up to four queries. No vector is longer than 1."""
    from textkin.kernels.segments import bound_four_products, bound_products

    count, width = queries.shape
    levels, step, slack = _quantise(queries, SCANNED_TOGETHER if count > 1 else 1)
    upper_bounds = np.empty((len(levels), snapshot.size))
    for (starts, _, codes, scales), docids in stored_vectors(snapshot, name, width):
        if count > 1 and len(codes) == len(starts) - 1:
            bound_four_products(codes, scales, levels, step, slack, upper_bounds, docids.start)
        else:
            for query, bounds in zip(levels[:count], upper_bounds, strict=False):
                bound_products(starts, codes, scales, query, step, slack, bounds[docids])
    upper_bounds[:count][~queries.any(axis=1)] = 0
    return upper_bounds[:count]


def bound_segment(vectors: StoredVectors, query: Floats) -> Floats:
    """`bound_dense_products` of one query in one segment."""
    from textkin.kernels.segments import bound_products

    (levels, step, slack), bounds = _quantise(query[None], 1), np.empty(len(vectors.starts) - 1)
    bound_products(vectors.starts, vectors.codes, vectors.scales, levels[0], step, slack, bounds)
    return bounds


def compare_dense(snapshot: Snapshot, name: str, query: Floats, order: float, docids: Ints) -> Floats:
    """The query's exact products with these rows if `order` is 0, else its negated distances."""
    from textkin.kernels.segments import compare_vectors

    out, query = np.empty(len(docids)), query.astype(np.float64)
    last = int(docids.max(initial=-1))
    for vectors, span in stored_vectors(snapshot, name, len(query)):
        if span.start <= last:
            compare_vectors(vectors.starts, vectors.exact, query, order, docids, span.start, out)
    return out


class LiveFrequencies:
    """Stands in for `Frequencies`. It counts a feature's documents when asked, so that no write has to."""

    def __init__(self, snapshot: Snapshot, name: str, background: int) -> None:
        self.background = background
        self._spans = [docids for _, docids in snapshot]  # the snapshot holds this, and must not be held back
        self._postings = [segment.part(name, Postings) for segment in snapshot.segments]
        self._counted, self.texts = snapshot.everything.distinct, len(snapshot.everything.docids)
        self._known = [segment.known_counts(name, self._counted[docids]) for segment, docids in snapshot]
        lengths = snapshot.column(f"{name}.length")
        self.mean_length = float(lengths.sum(where=self._counted)) / max(self.texts, 1)

    def _among(self, hashes: Array) -> Frequencies:
        from textkin.kernels.segments import count_postings

        counts = np.zeros(len(hashes), np.int64)
        for docids, postings, known in zip(self._spans, self._postings, self._known, strict=True):
            count_postings(*postings[:3], hashes, self._counted[docids], known, counts)
        seen = counts > 0
        return Frequencies(hashes[seen], counts[seen], self.texts, self.mean_length, self.background)

    def idf(self, hashes: Array, formula: Idf = smooth_idf, prior: float = PRIOR) -> Floats:
        return self._among(np.sort(hashes)).idf(hashes, formula, prior)

    @cached_property
    def _whole(self) -> Frequencies:
        return self._among(distinct(*(postings.hashes for postings in self._postings)))

    @property
    def hashes(self) -> Array:
        return self._whole.hashes

    def as_state(self) -> State:
        return self._whole.as_state()
