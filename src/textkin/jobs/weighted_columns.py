"""Several weighted columns as one space.

    score = sum of weight * column score / sqrt(W_a * W_b)

where a row's W is the total weight of its filled columns. With no blanks that is the weighted mean; a blank
costs less than a disagreement, and identical rows always score 1.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from textkin.methods.pairing import BLANK, Pairing
from textkin.neighbours.hits import SMALLEST_SCORE, Hits, as_scores
from textkin.neighbours.shortlist import rescoring_finder
from textkin.neighbours.space import Finder, Space
from textkin.neighbours.sparse import CosineSpace
from textkin.support.arrays import Floats, Ints
from textkin.support.sparse import side_by_side


class _Column(Space):
    """One column of the records, blanks included."""

    def __init__(self, pairing: Pairing, texts: Ints) -> None:
        self.pairing, self.texts = pairing, texts

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return as_scores(self.pairing.closeness(self.texts[queries], self.texts[documents]))

    def grid(self, queries: Ints, documents: Ints) -> Floats:
        return as_scores(self.pairing.grid(self.texts[queries], self.texts[documents]))

    def finder(self, documents: Ints, threshold: float) -> Finder:
        filled = np.flatnonzero(self.texts[documents] != BLANK)
        find_filled = self.pairing.finder(self.texts[documents[filled]], threshold) if len(filled) else None

        def find(queries: Ints, k: int | None, before: Ints | None) -> Hits:
            asking = np.flatnonzero(self.texts[queries] != BLANK)
            if find_filled is None or not len(asking):
                return Hits.joined([])
            return find_filled(self.texts[queries[asking]], k, None).renumbered(asking, filled)

        return find


class WeightedColumns(Space):
    """`records[i, c]` is record i's text number in column c."""

    def __init__(self, pairings: Sequence[Pairing], weights: Sequence[float], records: Ints) -> None:
        self.columns = [_Column(pairing, texts) for pairing, texts in zip(pairings, records.T, strict=True)]
        filled = (records != BLANK) * np.array(weights, np.float64)
        #: A pair's column score counts by the product of its two records' shares.
        self.shares = np.sqrt(filled / filled.sum(axis=1, keepdims=True)).T
        self.mutual = all(pairing.mutual for pairing in pairings)
        self.few_pairs = min(pairing.few_pairs for pairing in pairings)
        self.caveat = next((pairing.caveat for pairing in pairings if pairing.caveat), None)
        self.is_slow = any(pairing.is_slow for pairing in pairings)

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        total = np.zeros(len(queries))
        for column, shares in zip(self.columns, self.shares, strict=True):
            total += column.raw(queries, documents) * shares[queries] * shares[documents]
        return total

    def grid(self, queries: Ints, documents: Ints) -> Floats:
        total = np.zeros((len(queries), len(documents)), np.float32)
        for column, shares in zip(self.columns, self.shares.astype(np.float32), strict=True):
            total += column.grid(queries, documents) * shares[queries, None] * shares[documents]
        return total

    @cached_property
    def _as_one_vector(self) -> CosineSpace | None:
        """Under the sparse cosine, the score is the cosine of the columns' vectors laid side by side."""
        parts = []
        for column, shares in zip(self.columns, self.shares, strict=True):
            space = column.pairing.inner
            if not len(column.pairing.texts):
                continue
            if not isinstance(space, CosineSpace) or not space.rows.row_sums(space.rows.values).all():
                return None
            rows = space.rows.take(np.maximum(column.texts, 0))  # a blank's share of 0 erases what it borrows
            parts.append(rows.with_values(rows.values * rows.per_entry(shares)))
        return CosineSpace(side_by_side(parts))

    def finder(self, documents: Ints, threshold: float) -> Finder:
        if self.is_slow:
            return rescoring_finder(self, self.columns, documents)
        if self._as_one_vector is None:
            return super().finder(documents, threshold)
        by_cosine = self._as_one_vector.finder(documents, threshold - 2 * SMALLEST_SCORE)

        def find(queries: Ints, k: int | None, before: Ints | None) -> Hits:
            hits = by_cosine(queries, k, before)  # rescored, since columns are rounded one by one
            return hits._replace(closeness=self.closeness(queries[hits.queries], documents[hits.documents]))

        return find
