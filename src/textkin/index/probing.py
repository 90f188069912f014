"""The approximate search of a large index: propose a few hundred rows, and score only those, exactly.

Dense vectors are proposed from the clusters nearest to the query (an inverted file), by the signs of their
residuals, much as in RaBitQ (Gao and Long, 2024). Sparse vectors are proposed from the query's rarest
features. Both read a number of rows that grows with the root of the index's size.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from textkin.index import scans
from textkin.index.parts import Clusters, EntriesByRow, Part, Postings, Shortcut, StoredVectors
from textkin.index.segment import Segment
from textkin.index.snapshot import Selection, Snapshot
from textkin.support.arrays import Array, Floats, Ints, distinct

#: A smaller segment is scanned whole.
FEWEST_ROWS = 4096
# Each is for an effort of 1: what is read for each root of the index's size, and the rows then scored.
_VECTORS_READ, _POSTINGS_READ, _DENSE_SCORED, _SPARSE_SCORED = 300, 400, 400, 150
_SCORED_PER_HIT = 3


def build_shortcuts(parts: Mapping[str, Part], rows: int, prefix: str) -> dict[str, Shortcut]:
    """What a segment holds besides these parts, for those whose names start with `prefix`."""
    shortcuts: dict[str, Shortcut] = {}
    for name, part in parts.items() if rows >= FEWEST_ROWS else ():
        if name.startswith(prefix) and isinstance(part, StoredVectors) and part.exact.size:
            shortcuts[f"{name}.clusters"] = Clusters.of(part)
        elif name.startswith(prefix) and isinstance(part, Postings):
            shortcuts[f"{name}.by_row"] = EntriesByRow.of(part, rows)
    return shortcuts


class Probe(NamedTuple):
    """The rows that a search may propose, and how hard it looks. A filter makes it read more."""

    snapshot: Snapshot
    selection: Selection
    effort: float

    def budget(self, per_root: int) -> float:
        size = self.snapshot.size
        return self.effort * per_root * math.sqrt(size) * size / len(self.selection.docids)

    def new_heap(self, scored: int, k: int) -> Ints:
        return np.empty(min(int(self.effort * scored) + _SCORED_PER_HIT * k, self.snapshot.size), np.int64)


def _docids_in(heap: Ints) -> Ints:
    from textkin.kernels.heap import LAST_DOCUMENT

    return distinct(LAST_DOCUMENT - (heap & LAST_DOCUMENT))


def propose_dense(probe: Probe, name: str, query: Floats, k: int) -> Ints:
    """The rising docids whose vectors may have the k highest products with a query no longer than 1."""
    from textkin.kernels.probes import offer_rows, probe_clusters

    snapshot, allowed, part = probe.snapshot, probe.selection.distinct, f"{name}.clusters"
    if not (any(scans.stored_vectors(snapshot, name, len(query))) and query.any()):  # it checks the width
        return np.zeros(0, np.int64)

    def gather() -> tuple[Floats, Floats, Ints]:
        every = [segment.part(part, Clusters) for segment in snapshot.segments if part in segment]
        centres = np.concatenate([np.zeros((0, len(query)), np.float32), *(each.centres for each in every)])
        sizes = np.concatenate([np.zeros(0, np.int64), *(np.diff(each.starts) for each in every)])
        return centres, np.maximum(np.linalg.norm(centres, axis=1), 1e-30), sizes

    centres, lengths, sizes = snapshot.derive(part, gather)
    products = np.einsum("cd,d->c", centres, query)  # without BLAS, whose threads would fight ours
    order, probed = np.argsort(products / -lengths), np.zeros(len(sizes), np.bool_)
    probed[order[: np.cumsum(sizes[order]).searchsorted(probe.budget(_VECTORS_READ + k)) + 1]] = True
    heap, size, first = probe.new_heap(_DENSE_SCORED, k), 0, 0
    for segment, docids in snapshot:
        if part not in segment:
            size = offer_rows(
                scans.bound_segment(segment.part(name, StoredVectors), query),
                allowed,
                docids.start,
                heap,
                size,
            )
            continue
        clusters = segment.part(part, Clusters)
        own, first = slice(first, first + len(clusters.centres)), first + len(clusters.centres)
        asked = query * clusters.spreads, probed[own], products[own]
        size = probe_clusters(*clusters[:4], *asked, allowed, docids.start, heap, size)
    return _docids_in(heap[:size])


class SparseQuery:
    """A query's weighted features, found in each segment. The arguments are those of `sparse_products`."""

    def __init__(
        self, probe: Probe, name: str, features: Array, weights: Floats, gain: float, damping: Floats
    ) -> None:
        from textkin.kernels.probes import find_listings

        order = np.argsort(features)
        self._probe, self._name, self._features, self._weights = probe, name, features[order], weights[order]
        self._gain, self._damping = gain, damping
        self._postings = [segment.part(name, Postings) for segment in probe.snapshot.segments]
        self._spans = np.zeros((len(self._postings), len(features), 2), np.int64)
        for postings, spans in zip(self._postings, self._spans, strict=True):
            find_listings(postings.hashes, postings.starts, self._features, spans)

    def _segments(self) -> Iterator[tuple[tuple[Segment, slice], Postings, Ints]]:
        return zip(self._probe.snapshot, self._postings, self._spans, strict=True)

    def propose(self, k: int) -> Ints:
        """The rising docids that score most by the features that weigh most for each posting read."""
        from textkin.kernels.probes import probe_postings

        probe, counts = self._probe, (self._spans[:, :, 1] - self._spans[:, :, 0]).sum(axis=0)
        heap, size = probe.new_heap(_SPARSE_SCORED, k), 0
        order = np.argsort(-self._weights / np.maximum(counts, 1))
        read = np.cumsum(counts[order])
        # Past the budget, a feature is read only if the rarer ones cannot fill the heap.
        scarce = len(heap) * probe.snapshot.size / len(probe.selection.docids)
        chosen = order[(read <= probe.budget(_POSTINGS_READ + k)) | (read - counts[order] < 4 * scarce)]
        weights = self._weights[chosen]
        sums = np.zeros(max(segment.rows for segment in probe.snapshot.segments), np.float32)
        for (_, docids), postings, spans in self._segments():
            size = probe_postings(
                postings.rows,
                postings.values,
                spans[chosen],
                weights,
                self._gain,
                self._damping[docids],
                sums,
                probe.selection.distinct,
                docids.start,
                heap,
                size,
            )
        return _docids_in(heap[:size])

    def products(self, docids: Ints) -> Floats:
        """The query's exact products with these rows."""
        from textkin.kernels.probes import score_rows
        from textkin.kernels.segments import add_postings

        out, part = np.empty(len(docids)), f"{self._name}.by_row"
        for (segment, own), postings, spans in self._segments():
            weighing = self._weights, self._gain, self._damping[own]
            if part in segment:
                by_row = segment.part(part, EntriesByRow)
                score_rows(
                    by_row.starts, by_row.entries, postings.values, spans, *weighing, docids, own.start, out
                )
            elif (within := (own.start <= docids) & (docids < own.stop)).any():
                sums = np.zeros(segment.rows)
                add_postings(*postings, self._features, *weighing, sums)
                out[within] = sums[docids[within] - own.start]
        return out
