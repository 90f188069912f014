"""Candidates among unit vectors, from a faiss inverted file (Jégou, Douze and Schmid 2011).

Documents are clustered, and kept as 4 bits for every 4 dimensions. A query scans the codes of its nearest
clusters. Vectors are rounded to whole numbers, for the reason that `kmeans` gives.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import faiss
import numpy as np

from textkin.neighbours.kmeans import as_whole, find_centres
from textkin.support.arrays import Array, Floats, Ints
from textkin.support.progress import progress
from textkin.support.threads import in_parallel, one_blas_thread, spans

_DIMENSIONS_PER_CODE, _BITS = 4, 4
_POINTS_PER_CLUSTER, _POINTS_FOR_CODES = 40, 4096
_ASSIGNED_AT_ONCE, _ADDED_AT_ONCE = 2048, 32_768
# In a self-join a row wants only the rows before it, so the first quarter, half and so on are indexes too.
_STAGES = 4
_ONE_QUERY_AT_A_TIME = 10  # faiss's name for it; its other scans mix the queries of a batch


def cluster_count(documents: int) -> int:
    return min(2 * math.isqrt(documents), documents)


@contextmanager
def _on_this_thread() -> Iterator[None]:
    """Our pool fills the cores, and unlike OpenMP's it survives a fork."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def _whole(units: Floats) -> Floats:
    """Rounded, and padded to a whole number of codes."""
    whole, spare = as_whole(units), -units.shape[1] % _DIMENSIONS_PER_CODE
    return np.pad(whole, ((0, 0), (0, spare))) if spare else whole


class Clusters:
    """An index of these rows of `vectors`, which are float32 and C-contiguous."""

    def __init__(self, vectors: Floats, documents: Ints) -> None:
        self.vectors, self.documents = vectors, documents.astype(np.int64)
        count = cluster_count(len(documents))
        sample = np.random.default_rng(0).permutation(documents)[: count * _POINTS_PER_CLUSTER]
        points = _whole(vectors[sample])
        width = points.shape[1]
        with one_blas_thread(), _on_this_thread():
            self.centres = find_centres(points, count)
            self._assigner = faiss.IndexFlatIP(width)  # the indexes borrow it
            self._assigner.add(self.centres)
            codes = width // _DIMENSIONS_PER_CODE
            plain = faiss.IndexIVFPQ(self._assigner, width, count, codes, _BITS, faiss.METRIC_INNER_PRODUCT)
            plain.by_residual = False
            plain.pq.cp.min_points_per_centroid = 1  # or faiss prints a warning of its own
            plain.train(points[:_POINTS_FOR_CODES])
            empty = faiss.serialize_index(plain)

            def encoded(span: tuple[int, int]) -> faiss.Index:
                part = faiss.deserialize_index(empty)
                with _on_this_thread():
                    part.add_with_ids(_whole(vectors[documents[slice(*span)]]), np.arange(*span))
                return part

            self._stages: list[faiss.IndexIVFPQFastScan] = []
            with progress("Indexing", len(documents)) as advance:
                for part in in_parallel(encoded, spans(len(documents), _ADDED_AT_ONCE)):
                    advance(part.ntotal)
                    # Merged first and packed after: merging packed indexes corrupts the heap (faiss 1.16).
                    plain.merge_from(part, 0)
                    if plain.ntotal * _STAGES >= (len(self._stages) + 1) * len(documents):
                        self._stages.append(faiss.IndexIVFPQFastScan(plain))
                        self._stages[-1].implem = _ONE_QUERY_AT_A_TIME

    def candidates(self, queries: Floats, before: Ints, nprobe: int, depth: int) -> tuple[Ints, Floats]:
        """For each query, `depth` places among the documents and their float32 cosines.

        Places from the query's `before` on may be left out. Where the clusters hold fewer than `depth`, the
        rest have the cosine -inf.
        """
        queries, places = np.ascontiguousarray(queries, np.float32), np.empty((len(queries), depth), np.int64)
        stages = np.searchsorted([index.ntotal for index in self._stages], before)
        with _on_this_thread():
            for stage in np.unique(stages).tolist():
                asking = stages == stage
                places[asking] = self._scan(self._stages[stage], _whole(queries[asking]), nprobe, depth)
            rows, cosines = self.documents[places], np.empty(places.shape, np.float32)
            arrays = map(faiss.swig_ptr, (cosines, queries, self.vectors, rows))
            faiss.fvec_inner_products_by_idx(*arrays, queries.shape[1], len(queries), depth)  # type: ignore[attr-defined]
        cosines[places < 0] = -np.inf
        return places, cosines

    def _scan(self, index: faiss.IndexIVFPQFastScan, queries: Floats, nprobe: int, depth: int) -> Ints:
        settings = faiss.SearchParametersIVF()
        settings.nprobe = nprobe = min(nprobe, len(self.centres))
        # NumPy picks the nearest clusters three times as fast as faiss does.
        products = queries @ self.centres.T
        nearest = np.argpartition(products, -nprobe, axis=1)[:, -nprobe:]
        order = np.argsort(-np.take_along_axis(products, nearest, axis=1), axis=1)
        nearest = np.take_along_axis(nearest, order, axis=1).astype(np.int64, copy=False)
        products = np.take_along_axis(products, nearest, axis=1)
        shape = len(queries), depth
        estimates, places = np.empty(shape, np.float32), np.empty(shape, np.int64)
        # The Python wrapper takes no settings, and the index's own nprobe is shared between threads.
        arrays: list[Array] = [nearest, products, estimates, places]
        query, *pointers = map(faiss.swig_ptr, [queries, *arrays])
        index.search_preassigned_c(len(queries), query, depth, *pointers, False, settings)  # type: ignore[attr-defined]
        return places
