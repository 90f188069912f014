"""Dense vectors, searched exactly in blocks."""

import numpy as np

from textkin.neighbours.metrics import Metric
from textkin.neighbours.space import Space
from textkin.support.arrays import Floats, Ints
from textkin.support.threads import spans


class DenseSpace(Space):
    """Row i of each array is text i in that role. Hamming compares signs."""

    def __init__(self, as_queries: Floats, as_documents: Floats, metric: Metric) -> None:
        self.metric = metric
        self.mutual = as_queries is as_documents
        self.as_queries = self._prepared(as_queries)
        self.as_documents = self.as_queries if self.mutual else self._prepared(as_documents)
        self._last_taken: tuple[Ints, Floats] = (np.zeros(0, np.int64), self.as_documents[:0])

    def _prepared(self, vectors: Floats) -> Floats:
        if self.metric.name == "hamming":
            return (vectors > 0).astype(np.float32)
        return vectors if self.metric.is_distance else self.metric.directions(vectors)

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        raw = np.zeros(len(queries))
        for first, last in spans(len(queries), 2048):
            a, b = self.as_queries[queries[first:last]], self.as_documents[documents[first:last]]
            if self.metric.is_distance:
                raw[first:last] = self.metric.between(a, b)
            else:
                raw[first:last] = np.clip(np.einsum("ij,ij->i", a, b, dtype=np.float64), -1, 1)
        return raw

    def closeness_of(self, raw: Floats, queries: Ints, documents: Ints) -> Floats:
        return self.metric.closeness_of(raw)

    def _documents(self, documents: Ints) -> Floats:
        """A search asks for the same documents, or the first of them, block after block: copy them once."""
        taken, vectors = self._last_taken
        if not np.array_equal(taken[: len(documents)], documents):
            vectors = self.as_documents[documents]
            self._last_taken = (documents, vectors)
        return vectors[: len(documents)]

    def grid(self, queries: Ints, documents: Ints) -> Floats:
        a, b = self.as_queries[queries], self._documents(documents)
        if not self.metric.is_distance:
            return a @ b.T
        from scipy.spatial.distance import cdist

        # Between vectors of 0 and 1, Hamming is Manhattan.
        return self.metric.closeness_of(cdist(a, b, "minkowski", p=self.metric.order or 1))
