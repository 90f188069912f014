"""Meaning and spelling together: `static` blended with a lexical method.

    score = (1 - lexical) * meaning + lexical * max(spelling, apart * max(meaning, 0) ** 2)
    meaning = 1 - (1 - static cosine) ** (1 + 0.4 * apart)

`spelling` is the TF-IDF cosine or, when a query looks for documents, BM25. `apart`, from 0 to 1, is the
squared gap between the two texts' shares of Chinese; within one language it is 0, and this is a weighted
mean. Across languages spelling sees nothing and cosines run lower, so the cosine is lifted and the spelling
score that usually goes with it stands in. Both languages can then share one ranking and one threshold.

Neither part sees much in a number or a negation. So outside a search the score loses 15% when each text has a
number that the other lacks, and 15% when only one is negated.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from textkin.methods.base import Thresholds
from textkin.methods.blend import Blend, BlendSpace
from textkin.methods.lexical.bm25 import Bm25
from textkin.methods.lexical.tfidf import Tfidf
from textkin.methods.pretrained.static import Static
from textkin.methods.settings import Settings
from textkin.methods.texts import Texts
from textkin.neighbours.space import Space
from textkin.support.arrays import Floats, Ints
from textkin.text.conflicts import Signature, signatures_of

_CHINESE = re.compile("[\u3400-\u9fff]")
_LATIN = re.compile("[a-z]")
_LETTERS_PER_CHARACTER = 3  # English takes about three letters for what one Chinese character says
_LIFT = 0.4
_CONTRADICTION_COST = 0.15
_LEXICAL_IN_PAIRS = 0.3
# One vector says little about a long document, so BM25's share rises with their mean length in features.
_DOCUMENT_LENGTHS, _LEXICAL_IN_SEARCH = (100, 600), (0.5, 0.8)


@dataclass(frozen=True)
class HybridSettings(Settings):
    #: The share of spelling. Default: 0.3, and in a search from 0.5 for short documents to 0.8 for long.
    lexical: float | None = None
    #: A folder from `textkin train static`, in place of the built-in table.
    model: str | None = None

    def __post_init__(self) -> None:
        if self.lexical is not None:
            self.check_range("lexical", 0, 1)


class Hybrid(Blend[HybridSettings]):
    name = "hybrid"
    settings_type = HybridSettings
    thresholds = Thresholds(match=0.7, one_to_one=0.5, dedupe=0.75, same=0.7, related=0.4)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._adopt({"static": Static(model=self.settings.model), "tfidf": Tfidf(), "bm25": Bm25()})

    def _space(self, texts: Texts) -> Space:
        lexical, chinese = self._lexical_share(texts.searching), chinese_shares(texts.keys)
        signatures = None if texts.searching else signatures_of(texts.keys)

        def combine(closeness: Floats, queries: Ints, documents: Ints) -> Floats:
            blended = blend(closeness, chinese[queries] - chinese[documents], lexical)
            return blended if signatures is None else blended * _agreement(signatures, queries, documents)

        def floors(threshold: float) -> list[float]:
            """A score is at most the larger of meaning and spelling."""
            return [1 - (1 - threshold) ** (1 / (1 + _LIFT * float(np.ptp(chinese)) ** 2)), threshold]

        names = ("static", "bm25" if texts.searching else "tfidf")
        return BlendSpace([self.members[name]._space(texts) for name in names], combine, floors)

    @property
    def _word_threshold(self) -> float:
        """Two different words earn little for spelling, so only the share of meaning is asked of them."""
        return self.thresholds.related * (1 - self._lexical_share(searching=False))

    def _lexical_share(self, searching: bool) -> float:
        if self.settings.lexical is not None:
            return self.settings.lexical
        if not searching:
            return _LEXICAL_IN_PAIRS
        mean_length = cast(Bm25, self.members["bm25"]).frequencies.mean_length
        return float(np.interp(mean_length, _DOCUMENT_LENGTHS, _LEXICAL_IN_SEARCH))


def blend(closeness: Floats, chinese_gaps: Floats, lexical: float) -> Floats:
    """The formula above. `closeness` has a row of static cosines and a row of spelling scores."""
    cosine, spelling = closeness
    apart = np.square(chinese_gaps)
    meaning = 1 - (1 - cosine) ** (1 + _LIFT * apart)
    stand_in = apart * np.square(np.maximum(meaning, 0))
    blended: Floats = (1 - lexical) * meaning + lexical * np.maximum(spelling, stand_in)
    return blended


def _agreement(signatures: Sequence[Signature], queries: Ints, documents: Ints) -> Floats:
    """The share of its score that each pair keeps."""
    contradictions = [
        (a.negated != b.negated) + (not (a.numbers <= b.numbers or b.numbers <= a.numbers))
        for a, b in zip(
            *(map(signatures.__getitem__, side.tolist()) for side in (queries, documents)), strict=True
        )
    ]
    return np.power(1 - _CONTRADICTION_COST, contradictions)


def chinese_shares(keys: Sequence[str]) -> Floats:
    """How much of each text is Chinese rather than in Latin letters."""
    shares = np.zeros(len(keys))
    for number, key in enumerate(keys):
        if not key.isascii() and (chinese := _LETTERS_PER_CHARACTER * len(_CHINESE.findall(key))):
            shares[number] = chinese / (chinese + len(_LATIN.findall(key)))
    return shares
