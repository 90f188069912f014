"""Differences that barely move a score and yet change the meaning: numbers and negation.

Each key gets a signature, and two texts conflict where their signatures differ. So keeping conflicts apart
is the same as blocking on the signature, and stays exact.
"""

from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

from textkin.text.negation import ENGLISH_NEGATIONS, is_negated
from textkin.text.numbers import NUMBER_WORDS, numbers_in


class Signature(NamedTuple):
    numbers: frozenset[str]
    negated: bool


_TELLING_WORDS = ENGLISH_NEGATIONS | NUMBER_WORDS
_WORDS_WORTH_SIFTING = 20


class KnownSignatures(dict[str, Signature]):
    """Each key's signature, worked out when it is first asked for."""

    def __missing__(self, key: str) -> Signature:
        essence = _essence(key) if key.isascii() else key
        if essence not in self:
            self[essence] = Signature(numbers_in(essence), is_negated(essence))
        return self.setdefault(key, self[essence])


def _essence(key: str) -> str:
    """The words of an English key that can matter: quicker to read, and shared by many keys."""
    words = key.split()
    if _TELLING_WORDS.isdisjoint(words) and len(figures := list(filterfalse(str.isalpha, words))) < 2:
        return "".join(figures)
    if len(words) < _WORDS_WORTH_SIFTING:
        return key
    telling = [at for at, word in enumerate(words) if word in _TELLING_WORDS or not word.isalpha()]
    with_neighbours = {near for at in telling for near in (at - 1, at, at + 1)} - {-1, len(words)}
    return " ".join([words[at] for at in sorted(with_neighbours)])


def signatures_of(keys: Sequence[str]) -> list[Signature]:
    return list(map(KnownSignatures().__getitem__, keys))


_LABELS = ("", "number", "negation", "number,negation")


def conflicts_between(
    columns: Sequence[tuple[Sequence[str], Sequence[str]]], known: KnownSignatures | None = None
) -> list[str]:
    """For pairs of keys in one or more columns: empty, `number`, `negation` or `number,negation`."""
    signatures = KnownSignatures() if known is None else known
    codes = [0] * len(columns[0][0])
    for left, right in columns:
        for pair, (a, b) in enumerate(zip(left, right, strict=True)):
            if a != b and a and b:
                first, second = signatures[a], signatures[b]
                if first != second:
                    codes[pair] |= (first.numbers != second.numbers) | (first.negated != second.negated) << 1
    return [_LABELS[code] for code in codes]
