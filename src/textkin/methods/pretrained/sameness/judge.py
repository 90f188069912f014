"""The judge of sentences. docs/built-in-model.md says how it was trained, and what it gets wrong."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textkin.methods.pretrained.sameness.alignment import Alignment
from textkin.methods.pretrained.sameness.features import Differences
from textkin.methods.pretrained.sameness.lexicon import Lexicon
from textkin.methods.pretrained.sameness.network import embed_words, read_pairs
from textkin.methods.pretrained.sameness.reasons import SETTLED, blame_words, suspect_hits
from textkin.methods.pretrained.sameness.words import Words
from textkin.methods.pretrained.static import built_in_table
from textkin.methods.pretrained.static_table import StaticTable
from textkin.support.arrays import Array, Flags, Floats, Ints
from textkin.support.threads import in_parallel, one_blas_thread, spans
from textkin.text.conflicts import KINDS

JUDGE_FILE = Path(__file__).with_name("judge.npz")
#: A longer text is no sentence, and the judge passes on it.
MOST_WORDS = 100
_MOST_CHARACTERS = 12 * MOST_WORDS
_PAIRS_AT_ONCE, _CELLS_AT_ONCE, _WORDS_AT_ONCE = 4096, 60_000, 2500
_SETTLED_LOGIT, _EQUAL_LOGIT = -2.0, 30.0


class Rulings(NamedTuple):
    #: The log-odds that each pair says the same, or NaN where a text is blank or too long.
    logits: Floats
    #: For each pair, the bits that `reasons` names.
    reasons: Ints

    @property
    def passed(self) -> Flags:
        return np.isnan(self.logits)


class Readings(NamedTuple):
    """What the network makes of pairs, before its last layer weighs that."""

    #: A row for each pair. It is NaN where the judge passes.
    hidden: Floats
    reasons: Ints
    are_equal: Flags

    def rule(self, weights: Floats, bias: Floats) -> Rulings:
        """`weights` and `bias` are the last layer's, or one for each pair."""
        logits = np.einsum("...i,...i->...", self.hidden, weights) + bias
        logits = np.where(self.reasons & SETTLED, np.minimum(logits, _SETTLED_LOGIT), logits)
        return Rulings(np.where(self.are_equal, _EQUAL_LOGIT, logits), self.reasons)


def batches_of(words: Words, left: Ints, right: Ints) -> Iterator[tuple[Ints, Differences]]:
    """The pairs that can be judged, in batches of about one length: their numbers, and their differences."""
    longer, shorter = np.sort([words.lengths[left], words.lengths[right]], axis=0)[::-1]
    waiting = np.flatnonzero((shorter > 0) & (longer <= MOST_WORDS))
    waiting = waiting[np.argsort(-longer[waiting], kind="stable")]
    while len(waiting):
        width = int(longer[waiting[0]])
        batch, waiting = np.split(waiting, [min(_CELLS_AT_ONCE // width**2, _WORDS_AT_ONCE // width)])
        yield batch, Differences(Alignment(words, left[batch], right[batch]))


@dataclass(frozen=True, eq=False)
class SentenceJudge:
    """A network, and the table and lexicon that it was trained with."""

    table: StaticTable
    lexicon: Lexicon
    weights: Mapping[str, Array]

    @classmethod
    def from_arrays(cls, table: StaticTable, arrays: Mapping[str, Array]) -> "SentenceJudge":
        lexicon = Lexicon.from_arrays(table.vocabulary, arrays)
        return cls(table, lexicon, {name: arrays[name] for name in arrays if name not in lexicon.arrays()})

    def arrays(self) -> dict[str, Array]:
        return self.lexicon.arrays() | dict(self.weights)

    def split(self, a: Sequence[str], b: Sequence[str]) -> tuple[Words, Ints, Ints]:
        """The words of pairs of normalised texts, and each pair's two numbers among their texts."""
        numbers: dict[str, int] = {}
        left, right = (np.array([numbers.setdefault(text, len(numbers)) for text in side]) for side in (a, b))
        texts = [self.lexicon.split(text) if len(text) <= _MOST_CHARACTERS else [] for text in numbers]
        return Words(self.lexicon, self.table, texts), left, right

    def read(self, a: Sequence[str], b: Sequence[str], are_hits: bool = False) -> Readings:
        """Align pairs of normalised texts, and run the network on them.

        With `are_hits` only conflicts matter, so it may pass on a pair that shows no reason for one.
        """
        words, left, right = self.split(a, b)
        hidden = np.full((len(a), self.weights["last.weight"].shape[1]), np.nan)
        embedded, reasons = embed_words(self.weights, words), np.zeros(len(a), np.int64)
        for batch, differences in batches_of(words, left, right):
            reasons[batch] = np.bitwise_or.reduce(np.hstack(np.split(blame_words(differences), 2)), axis=1)
            if not are_hits or suspect_hits(reasons[batch]).any():
                hidden[batch] = read_pairs(self.weights, embedded, differences.features())
        return Readings(hidden, reasons, (left == right) & np.array([*map(bool, a)], bool))

    def rule(self, a: Sequence[str], b: Sequence[str], *, are_hits: bool = False) -> Rulings:
        """Judge pairs of normalised texts. `are_hits` is as for `read`."""

        def rule_some(span: tuple[int, int]) -> Rulings:
            readings = self.read(a[slice(*span)], b[slice(*span)], are_hits)
            return readings.rule(self.weights["last.weight"][0], self.weights["last.bias"])

        parts = [Rulings(np.zeros(0), np.zeros(0, np.int64))]
        with one_blas_thread() if len(a) > 1 else nullcontext():  # one pair would not repay finding BLAS
            parts += in_parallel(rule_some, spans(len(a), _PAIRS_AT_ONCE))
        return Rulings(*map(np.concatenate, zip(*parts, strict=True)))

    def blame(self, a: str, b: str, reasons: int) -> dict[str, tuple[list[str], list[str]]]:
        """For each of these reasons, the words of each text that have a part in it."""
        words, left, right = self.split([a], [b])
        found = {}
        for _, differences in batches_of(words, left, right):
            bits, ids = blame_words(differences) & reasons, differences.aligned.ids
            for bit, reason in enumerate(KINDS):
                first, second = (
                    [words.listed[w] for w in ids[row, bits[row] >> bit & 1 > 0]] for row in (0, 1)
                )
                if first or second:
                    found[reason] = first, second
        return found


@cache
def built_in_judge() -> SentenceJudge:
    with np.load(JUDGE_FILE, allow_pickle=False) as stored:
        return SentenceJudge.from_arrays(built_in_table(), dict(stored))
