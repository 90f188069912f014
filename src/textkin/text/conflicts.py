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


class _Signatures(dict[str, Signature]):
    def __missing__(self, key: str) -> Signature:
        essence = key
        if key.isascii() and _TELLING_WORDS.isdisjoint(words := key.split()):
            figures = list(filterfalse(str.isalpha, words))
            if len(figures) < 2:  # only that word can matter, and far fewer keys differ in it
                essence = "".join(figures)
        signature = self[key] = (
            Signature(numbers_in(key), is_negated(key)) if essence == key else self[essence]
        )
        return signature


def signatures_of(keys: Sequence[str]) -> list[Signature]:
    return list(map(_Signatures().__getitem__, keys))


_LABELS = ("", "number", "negation", "number,negation")


def conflicts_between(columns: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[str]:
    """For pairs of keys in one or more columns: empty, `number`, `negation` or `number,negation`."""
    signatures = _Signatures()
    codes = [0] * len(columns[0][0])
    for left, right in columns:
        for pair, (a, b) in enumerate(zip(left, right, strict=True)):
            if a != b and a and b:
                first, second = signatures[a], signatures[b]
                if first != second:
                    codes[pair] |= (first.numbers != second.numbers) | (first.negated != second.negated) << 1
    return [_LABELS[code] for code in codes]
