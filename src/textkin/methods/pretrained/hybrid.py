"""Meaning and spelling together: `static` blended with a lexical method.

    score = (1 - lexical) * cosine + lexical * max(spelling, apart * max(cosine, 0) ** 2)

`cosine` is the static one. `spelling` is the TF-IDF cosine or, when a query looks for documents, BM25.
Spelling cannot see that a translation agrees, and a fixed blend would cap one at 1 - lexical. So as far as
two texts' scripts are `apart` (0 to 1, the gap between their shares of Chinese), the spelling score that is
usual at that cosine stands in for it. Texts in both languages can then share one ranking and one threshold.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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

_CHINESE = re.compile("[\u3400-\u9fff]")
_LATIN = re.compile("[a-z]")
_LETTERS_PER_CHARACTER = 3  # English takes about three letters for what one Chinese character says


@dataclass(frozen=True)
class HybridSettings(Settings):
    #: The share of spelling when two texts of one kind are compared.
    lexical: float = 0.35
    #: Its share in a search.
    search_lexical: float = 0.6
    #: A folder from `textkin train static`, in place of the built-in table.
    model: str | None = None

    def __post_init__(self) -> None:
        self.check_range("lexical", 0, 1)
        self.check_range("search_lexical", 0, 1)


class Hybrid(Blend[HybridSettings]):
    name = "hybrid"
    settings_type = HybridSettings
    thresholds = Thresholds(match=0.7, one_to_one=0.4, dedupe=0.7, same=0.75, related=0.35)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._adopt({"static": Static(model=self.settings.model), "tfidf": Tfidf(), "bm25": Bm25()})

    def _space(self, texts: Texts) -> Space:
        lexical = self.settings.search_lexical if texts.searching else self.settings.lexical
        chinese = _chinese_shares(texts.keys)

        def combine(closeness: Floats, queries: Ints, documents: Ints) -> Floats:
            cosine, spelling = closeness
            apart = np.abs(chinese[queries] - chinese[documents])
            usual = np.maximum(cosine, 0) ** 2
            blended: Floats = (1 - lexical) * cosine + lexical * np.maximum(spelling, apart * usual)
            return blended

        names = ("static", "bm25" if texts.searching else "tfidf")
        return BlendSpace([self.members[name]._space(texts) for name in names], combine)


def _chinese_shares(keys: Sequence[str]) -> Floats:
    """How much of each text is Chinese rather than in Latin letters."""
    shares = np.zeros(len(keys))
    for number, key in enumerate(keys):
        if not key.isascii() and (chinese := _LETTERS_PER_CHARACTER * len(_CHINESE.findall(key))):
            shares[number] = chinese / (chinese + len(_LATIN.findall(key)))
    return shares
