"""Several weighted columns as one space.

    score = sum of weight * column score / sum of weight

A column that is blank in both rows is left out of both sums, unless it is the main one: two rows with no name
are not the same for sharing a city.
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


def main_column(weights: Sequence[float]) -> int:
    """The heaviest, or the first of those."""
    return int(np.argmax(weights))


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
        self.weights = np.array(weights, np.float64)
        #: For each column and record, whether the record makes that column count.
        self.counted = (records != BLANK).T
        self.counted[main_column(weights)] = True
        self.mutual = all(pairing.mutual for pairing in pairings)
        self.few_pairs = min(pairing.few_pairs for pairing in pairings)
        self.caveat = next((pairing.caveat for pairing in pairings if pairing.caveat), None)
        self.is_slow = any(pairing.is_slow for pairing in pairings)

    def _total_weight(self, queries: Ints, documents: Ints) -> Floats:
        counted = zip(self.weights, self.counted, strict=True)
        return np.asarray(sum(weight * (column[queries] | column[documents]) for weight, column in counted))

    def shares(self, queries: Ints, documents: Ints) -> Floats:
        """What each column's score counts for in each pair: (columns, pairs)."""
        return self.weights[:, None] / self._total_weight(queries, documents)

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        scores = np.stack([column.raw(queries, documents) for column in self.columns])
        return np.asarray((scores * self.shares(queries, documents)).sum(axis=0))

    def grid(self, queries: Ints, documents: Ints) -> Floats:
        total = np.zeros((len(queries), len(documents)), np.float32)
        for column, weight in zip(self.columns, self.weights.tolist(), strict=True):
            total += column.grid(queries, documents) * weight
        total /= self.weights.sum() if self.counted.all() else self._total_weight(queries[:, None], documents)
        return total

    @cached_property
    def _as_one_vector(self) -> CosineSpace | None:
        """Under the sparse cosine, the columns' vectors laid side by side. Their product is the score where
        two records have the same blanks, and more than it elsewhere.
        """
        parts, totals = [], self.weights @ self.counted
        for column, weight in zip(self.columns, self.weights, strict=True):
            space = column.pairing.inner
            if not len(column.pairing.texts):
                continue
            if not isinstance(space, CosineSpace) or not space.rows.row_sums(space.rows.values).all():
                return None
            rows = space.rows.take(np.maximum(column.texts, 0))  # a blank borrows a row, and scales it to 0
            scales = np.sqrt(weight / totals) * (column.texts != BLANK)
            parts.append(rows.with_values(rows.values * rows.per_entry(scales)))
        return CosineSpace(side_by_side(parts))

    def finder(self, documents: Ints, threshold: float) -> Finder:
        if self.is_slow:
            return rescoring_finder(self, self.columns, documents)
        if self._as_one_vector is None:
            return super().finder(documents, threshold)
        # Among documents with the same blanks, the product ranks as the score does.
        patterns = np.unique(self.counted[:, documents], axis=1, return_inverse=True)[1].ravel()
        groups = [np.flatnonzero(patterns == pattern) for pattern in range(patterns.max() + 1)]
        lowest = threshold - 2 * SMALLEST_SCORE
        finders = [self._as_one_vector.finder(documents[group], lowest) for group in groups]

        def find(queries: Ints, k: int | None, before: Ints | None) -> Hits:
            found = []
            for group, by_product in zip(groups, finders, strict=True):
                hits = by_product(queries, k, None if before is None else np.searchsorted(group, before))
                found.append(hits._replace(documents=group[hits.documents]))
            hits = Hits.joined(found)
            return hits._replace(closeness=self.closeness(queries[hits.queries], documents[hits.documents]))

        return find
