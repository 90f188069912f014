"""The distinct words of some texts, as arrays."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from textkin.methods.pretrained.sameness.lexicon import NO_WORD, STEPS_PER_NAT, Lexicon, WordClass, hash_of
from textkin.methods.pretrained.static_table import StaticTable
from textkin.methods.pretrained.static_vocabulary import LONGEST_HAN_WORD
from textkin.support.arrays import Floats, Ints
from textkin.support.sparse import starts_of
from textkin.text.characters import is_unspaced

_NUMBER = re.compile(r"-?[\d./]+").fullmatch
_NEGATED = re.compile("(?:un|dis|non|anti|mis|de|i[nmlr])([a-z]{4,})").fullmatch
_RAREST = 17 * STEPS_PER_NAT


def unit(vectors: Floats) -> Floats:
    """Unlike `unit_rows`, it leaves a vector that is only rounding error near 0. The judge learnt so."""
    scaled: Floats = vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 1e-12)[..., None]
    return scaled


def _class_by_form(word: str, listed: int) -> int:
    if word.isalpha():
        return listed
    if _NUMBER(word):
        return WordClass.NUMBER
    return WordClass.CODE if any(map(str.isalnum, word)) else listed or WordClass.UNIT


class Words:
    """Word 0 is the empty word, which pads a text.

    Attributes:
        listed: The words.
        rows: Each one's row of the table, or -1.
        directions: Its unit vector.
        weights: The length of its vector, which says how much it tells.
        spellings, sounds, lemmas: `hash_of` the word, of its pinyin and of its lemma, each as two rows.
        unprefixed: The hash of the word without a negating prefix, or -1.
        characters: The code points of a Chinese word, padded with zeros.
    """

    def __init__(self, lexicon: Lexicon, table: StaticTable, texts: Sequence[Sequence[str]]) -> None:
        numbers = {"": 0}
        self._occurrences = np.array([0, *(numbers.setdefault(w, len(numbers)) for w in chain(*texts))])
        self.lengths = np.array([*map(len, texts)], np.int64)
        self._starts = starts_of(self.lengths) + 1
        self.lexicon, self.listed = lexicon, list(numbers)
        self.rows = np.array([lexicon.vocabulary.rows.get(word, -1) for word in self.listed])
        # In double precision, so that a pair's batch, which sets the order of sums, leaves its score alone.
        vectors = table.sums_plainly(self.listed).astype(np.float64)
        self.weights, self.directions = np.linalg.norm(vectors, axis=1), unit(vectors)
        rarities = np.where(self.rows < 0, NO_WORD, lexicon.rarities[self.rows])
        self.is_known = rarities != NO_WORD
        self.rarities = (np.minimum(rarities, _RAREST) / _RAREST).astype(np.float32)
        classes = np.where(self.rows < 0, 0, lexicon.classes[self.rows]).tolist()
        self.classes = np.array([0, *map(_class_by_form, self.listed[1:], classes[1:])])
        self.pinyin = [*map(lexicon.sound_of, self.listed)]
        self.spellings = np.array([*map(hash_of, self.listed)]).T
        self.sounds = self._rehash(self.pinyin)
        self.lemmas = self._rehash([*map(lexicon.lemma_of, self.listed)])
        self.unprefixed = np.array(
            [hash_of(found[1])[0] if found else -1 for found in map(_NEGATED, self.listed)]
        )
        chinese = [word if word and is_unspaced(word[0]) else "" for word in self.listed]
        self.characters = np.array(chinese, f"U{LONGEST_HAN_WORD}").view(np.int32).reshape(len(chinese), -1)
        self.sizes = np.array([*map(len, self.listed)])

    def _rehash(self, forms: list[str]) -> Ints:
        hashes = self.spellings.copy()
        for number, (word, form) in enumerate(zip(self.listed, forms, strict=True)):
            if form != word:
                hashes[:, number] = hash_of(form)
        return hashes

    def padded(self, texts: Ints) -> Ints:
        """A row of word numbers for each text."""
        places = np.arange(self.lengths[texts].max())
        inside = places < self.lengths[texts, None]
        return self._occurrences[(self._starts[texts, None] + places) * inside]
