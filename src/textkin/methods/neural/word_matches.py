"""How well each word of one text is matched in the other: attention that needs no training.

It follows Wang, Mi and Ittycheriah, "Sentence Similarity Learning by Lexical Decomposition and Composition",
COLING 2016, where a word's vector is split into a matched and an unmatched part by its best cosine.
"""

import numpy as np

from textkin.support.arrays import Floats, Ints
from textkin.support.threads import spans

#: The numbers that `Matcher` gives for each word.
SIGNS = 5
_COSINES_OF_SENTENCES, _COSINES_AT_ONCE = 2**12, 2**22
_SAME_WORD = 0.999


class Matcher:
    """A word's signs are m, e, (1 - m) r, (1 - e) r and r.

    m is its best cosine with a word of the other text, e is 1 if that is the very word and else 0, and r is
    the length of its vector over a typical word's.
    """

    def __init__(self, table: Floats, typical_length: float) -> None:
        lengths = np.linalg.norm(table, axis=1)
        self.directions = table / np.maximum(lengths, 1e-12)[:, None]
        self.lengths = lengths / np.float32(typical_length)

    def signs(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """(words, SIGNS) for each of two texts, which are given as rows of the table."""
        best = np.concatenate(self._best_cosines(a, b)).clip(0, 1)
        same, lengths = (best > _SAME_WORD).astype(np.float32), self.lengths[np.concatenate([a, b])]
        signs = np.array([best, same, (1 - best) * lengths, (1 - same) * lengths, lengths]).T
        return signs[: len(a)], signs[len(a) :]

    def _best_cosines(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        if len(a) * len(b) <= _COSINES_OF_SENTENCES:
            cosines = self.directions[a] @ self.directions[b].T
            return cosines.max(axis=1), cosines.max(axis=0)
        # Long texts repeat their words, so compare the distinct ones, a block at a time.
        (a, back_to_a), (b, back_to_b) = (np.unique(text, return_inverse=True) for text in (a, b))
        of_a, of_b, others = np.zeros(len(a), np.float32), np.zeros(len(b), np.float32), self.directions[b].T
        for first, last in spans(len(a), max(_COSINES_AT_ONCE // len(b), 1)):
            cosines = self.directions[a[first:last]] @ others
            of_a[first:last], of_b = cosines.max(axis=1), np.maximum(of_b, cosines.max(axis=0))
        return of_a[back_to_a], of_b[back_to_b]
