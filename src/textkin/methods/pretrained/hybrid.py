"""Meaning and spelling together: `static`, or a saved model in its place, blended with a lexical method.

    score = (1 - lexical) * meaning + lexical * max(spelling, apart * max(meaning, 0) ** 2)
    meaning = 1 - (1 - static cosine) ** (1 + 0.4 * apart)

`spelling` is the TF-IDF cosine or, when a query looks for documents, BM25. `apart`, from 0 to 1, is the
squared gap between the two texts' shares of Chinese; within one language it is 0, and this is a weighted
mean. Across languages spelling sees nothing and cosines run lower, so the cosine is lifted and the spelling
score that usually goes with it stands in. Both languages can then share one ranking and one threshold.

BM25 divides by a document's length, so an article that holds the whole query can score less than the cosine
of an unrelated line. A long document's `spelling` is therefore at least half of its coverage: the share of
the query's IDF that occurs in it. Lv and Zhai (2011) bound BM25 from below for the same reason.

Neither part sees word order, or much in a number or a negation. The judge in `sameness` does: it gives the
probability that two sentences say the same, and `sameness.verdicts` says what a score loses by it. In match
and dedupe that probability is the score. Without a judge, or on a text too long for it, a score outside a
search loses 15% when each text has a number that the other lacks, and 15% when only one is negated.
"""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Self, cast

import numpy as np

from textkin.files.model_folder import StoredModel, check_format, is_model
from textkin.methods.base import Judgement, Method, State, Thresholds
from textkin.methods.composite import Composite, Features
from textkin.methods.lexical.bm25 import Bm25
from textkin.methods.lexical.tfidf import Tfidf
from textkin.methods.pretrained.sameness import verdicts
from textkin.methods.pretrained.sameness.judge import Rulings, SentenceJudge, built_in_judge
from textkin.methods.pretrained.static import Static
from textkin.methods.registry import load
from textkin.methods.settings import Range, Settings
from textkin.methods.texts import BLANK, TextPairs, Texts, prepare_texts
from textkin.neighbours.hits import SMALLEST_SCORE
from textkin.support.arrays import Array, Flags, Floats, Ints
from textkin.support.errors import TextkinError
from textkin.text.conflicts import LABELS, conflicts_between

_CHINESE = re.compile("[\u3400-\u9fff]+")
_LATIN = re.compile("[a-z]+")
_LETTERS_PER_CHARACTER = 3  # English takes about three letters for what one Chinese character says
_LIFT = 0.4
_CONTRADICTION_COST = 0.15
_LEXICAL_IN_PAIRS = 0.3
# One vector says little about a long document, so BM25's share rises with their mean length in features.
_DOCUMENT_LENGTHS, _LEXICAL_IN_SEARCH = (100, 600), (0.5, 0.8)
# What coverage is worth, by the document's own length in features.
_LONG_DOCUMENTS, _COVERAGE_WORTH = (600, 1200), (0.0, 0.5)
# A model trained for the job deserves more trust. Chosen with dssm on the dev queries of nfcorpus.
_LEXICAL_BESIDE_TRAINED = 0.4
_LENGTH = "bm25.length"  # an index has this column from bm25 already
_WITHOUT_A_JUDGE = Thresholds(match=0.7, one_to_one=0.45, dedupe=0.75, same=0.7, related=0.45)
_BY_PROBABILITY = Thresholds(match=0.5, one_to_one=0.5, dedupe=0.5, same=0.5, related=0.05)
# A pair that is not put to the judge scores this share of its blend. Typos are close in spelling alone.
_UNJUDGED_SHARE, _SPELLING_WORTH_JUDGING = 0.05, 0.45
_COST_WITH_A_JUDGE = 12


@dataclass(frozen=True)
class HybridSettings(Settings):
    #: The share of spelling. Default: 0.3. In a search it is from 0.5 for short documents to 0.8 for long,
    #: or 0.4 beside a model other than `static`.
    lexical: Annotated[float | None, Range(0, 1)] = None
    #: A saved model of any method, in place of the built-in table.
    model: str | None = None
    #: Whether the judge of sentences is asked. With `model` it never is.
    judge: bool = True

    when_absent = MappingProxyType({"judge": False})


class Hybrid(Composite[HybridSettings]):
    """Compares meaning and spelling together, in Chinese and English.

    Args:
        **settings: The fields of `HybridSettings`.

    Examples:
        >>> near, far = Hybrid().score(["refund", "refund"], ["退款", "kettle"])
        >>> bool(near > far)
        True
    """

    name = "hybrid"
    cost = 2
    settings_type = HybridSettings
    #: The first three are probabilities.
    thresholds = Thresholds(match=0.5, one_to_one=0.5, dedupe=0.5, same=0.65, related=0.4)
    _judge: SentenceJudge | None = None
    _is_adapted = False
    #: Where the score is a probability, a pair whose blend is lower is not put to the judge.
    _worth_judging = 0.5

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        meaning = Static() if self.settings.model is None else _load_saved_model(self.settings.model)
        self.judges = self.settings.judge and self.settings.model is None
        self._adopt({"static": meaning, "tfidf": Tfidf(), "bm25": Bm25()})
        self.word_lists = meaning.word_lists
        if meaning.thresholds != Static.thresholds:
            lexical = self._lexical_share(searching=False)
            both = [meaning.thresholds, Tfidf.thresholds]
            self.thresholds = Thresholds.mix(both, lambda cuts: np.dot([1 - lexical, lexical], cuts).round(3))
        elif not self.judges:
            self.thresholds = _WITHOUT_A_JUDGE

    def _adopt(self, members: Mapping[str, Method[Any]]) -> None:
        super()._adopt(members)
        self.symmetric, self.drops_tags = members["static"].symmetric, self.judges
        self.cost = _COST_WITH_A_JUDGE if self.judges else Hybrid.cost

    @property
    def _sentence_judge(self) -> SentenceJudge:
        return self._judge or built_in_judge()

    def for_linking(self) -> Self:
        if not self.judges or self.calibrated:
            return self
        twin = copy.copy(self)
        twin.thresholds, twin.calibrated = _BY_PROBABILITY, True
        return twin

    def for_products(self) -> Self:
        return self if self._is_adapted else self.without_judge()

    def without_judge(self) -> Self:
        twin = copy.copy(self)
        twin.judges = twin.calibrated = False
        twin.thresholds = _WITHOUT_A_JUDGE if self.judges else self.thresholds
        return twin

    def adapted_to(
        self, a: Sequence[str], b: Sequence[str], truth: Flags, folds: Ints
    ) -> tuple[Self, Floats]:
        from textkin.methods.pretrained.sameness.adaptation import adapt_judge

        twin, blends = copy.copy(self), self.without_judge().score(a, b)
        prepared = prepare_texts(self, a, b)
        first, second = (
            [prepared.texts.normalised[at] if at != BLANK else "" for at in side] for side in prepared[1:3]
        )
        twin._judge, rulings = adapt_judge(self._sentence_judge, first, second, truth, folds)
        twin._is_adapted = True
        twin._worth_judging = float(np.clip(np.quantile(blends[truth], 0.03), 0.25, self._worth_judging))
        is_judged = (blends >= twin._worth_judging) | (not self.calibrated)
        return twin, np.where(is_judged, verdicts.probabilities(rulings, blends), _UNJUDGED_SHARE * blends)

    def to_stored(self) -> StoredModel:
        """The model is copied in. Its path is kept out of the settings, so that loading does not read it."""
        stored = super().to_stored()
        stored.description["settings"]["model"] = None
        stored.description["state"]["model"] = self.settings.model
        return stored

    def _state(self) -> State:
        state = super()._state()
        if self.judges:  # the judge's table is the member's
            state.values |= {
                "judge": verdicts.FORMAT,
                "calibrated": self.calibrated,
                "floor": self._worth_judging,
                "adapted": self._is_adapted,
            }
            state.arrays |= self._sentence_judge.arrays()
        return state

    def _restore(self, state: State) -> None:
        values = state.values
        self.judges = "judge" in values
        super()._restore(state)
        self.settings = replace(self.settings, model=values.get("model"))
        if self.judges:
            check_format("This model's judge", values["judge"], verdicts.FORMAT)
            self._judge = SentenceJudge.from_arrays(cast(Static, state.parts["static"]).table, state.arrays)
            self.calibrated, self._worth_judging = values["calibrated"], values["floor"]
            self._is_adapted = values["adapted"]

    def scoring_members(self, searching: bool) -> Mapping[str, Method[Any]]:
        return {name: self.members[name] for name in ("static", "bm25" if searching else "tfidf")}

    def row_features(self, texts: Texts) -> Mapping[str, Array]:
        features = {"chinese": chinese_shares(texts.normalised)}
        if texts.searching:  # only documents' lengths matter, and against an index these are all queries
            features[_LENGTH] = self._bm25.lengths(texts) if len(texts.documents) else np.zeros(len(texts))
        return features

    def combine(self, scores: Mapping[str, Floats], pairs: TextPairs) -> Floats:
        """The formula at the top of this file."""
        searching, apart = pairs.texts.searching, _apart(*pairs.feature("chinese"))
        spelling = self._bound_by_coverage(scores["bm25"], pairs) if searching else scores["tfidf"]
        meaning = 1 - np.maximum(1 - scores["static"], 0) ** (1 + _LIFT * apart)
        stand_in, lexical = apart * np.square(np.maximum(meaning, 0)), self._lexical_share(searching)
        blended: Floats = (1 - lexical) * meaning + lexical * np.maximum(spelling, stand_in)
        if searching or not self.judges:
            return blended if searching else blended * _agreement(pairs)
        is_close = (blended >= self._worth_judging) | (spelling >= _SPELLING_WORTH_JUDGING)
        judged, combined = np.flatnonzero(is_close | (not self.calibrated)), _UNJUDGED_SHARE * blended
        rulings = self._rule(pairs.take(judged))
        closeness = blended[judged] * verdicts.share_of_closeness(rulings)
        if len(passed := np.flatnonzero(rulings.passed)):
            closeness[passed] = blended[judged[passed]] * _agreement(pairs.take(judged[passed]))
        combined[judged] = verdicts.probabilities(rulings, closeness) if self.calibrated else closeness
        return combined

    def _rule(self, pairs: TextPairs) -> Rulings:
        """A job asks for its pairs' scores and then for their judgement, so the latest rulings are kept."""
        latest: list[Any] = pairs.texts.cached((self, "rulings"), lambda: [(None, None)])
        asked, (known, rulings) = pairs.read(), latest[0]
        if asked != known:
            rulings = self._sentence_judge.rule(*asked, are_hits=pairs.texts.searching)
            latest[0] = asked, rulings
        return cast(Rulings, rulings)

    def judge_pairs(self, pairs: TextPairs) -> Judgement:
        rulings = self._rule(pairs)
        if pairs.texts.searching:
            return verdicts.judge_hits(rulings)
        conflicts, passed = (
            [LABELS[bits] for bits in verdicts.conflicts(rulings)],
            np.flatnonzero(rulings.passed),
        )
        for at, conflict in zip(passed.tolist(), conflicts_between([pairs.take(passed).read()]), strict=True):
            conflicts[at] = conflict
        if self.calibrated:
            return Judgement(conflicts, pairs.first_stage)
        closeness = pairs.first_stage if len(passed) else np.zeros(len(pairs))
        return Judgement(conflicts, verdicts.probabilities(rulings, closeness))

    def blame_words(self, a: str, b: str, searching: bool) -> dict[str, tuple[list[str], list[str]]]:
        if not self.judges:
            return {}
        rulings = self._sentence_judge.rule([a], [b])
        [bits] = verdicts.conflicts_of_hits(rulings) if searching else verdicts.conflicts(rulings)
        return self._sentence_judge.blame(a, b, bits) if bits else {}

    def _bound_by_coverage(self, bm25: Floats, pairs: TextPairs) -> Floats:
        texts, lengths, both = pairs.texts, pairs.feature(_LENGTH)[1], (pairs.queries, pairs.documents)
        if lengths.max() <= _LONG_DOCUMENTS[0]:
            return bm25
        # With k1 = 0 every count weighs 1, so BM25 is the share of the query's IDF that the document holds.
        scorer = texts.cached(self, lambda: self._bm25.with_settings(k1=0.0).scorer(texts.part("bm25")))
        coverage = scorer.similarity_of(scorer.raw(*both), *both)
        return np.asarray(np.maximum(bm25, np.interp(lengths, _LONG_DOCUMENTS, _COVERAGE_WORTH) * coverage))

    def lower_bounds(self, threshold: float, features: Features) -> Mapping[str, float]:
        """A score is at most the largest of meaning, spelling and what coverage is worth."""
        ours, theirs = features["chinese"]
        by_probability = self.calibrated and _LENGTH not in features
        threshold = self._least_blend(threshold, by_probability)
        cosine = _cosine_for(threshold, _apart(max(ours.max(), theirs.max()), min(ours.min(), theirs.min())))
        bm25 = threshold if threshold > _COVERAGE_WORTH[1] else SMALLEST_SCORE
        tfidf = min(threshold, _SPELLING_WORTH_JUDGING) if by_probability else threshold
        return {"static": float(cosine), "tfidf": tfidf, "bm25": bm25}

    def pair_bounds(self, threshold: float, pairs: TextPairs) -> Floats:
        least = self._least_blend(threshold, self.calibrated and not pairs.texts.searching)
        return _cosine_for(least, _apart(*pairs.feature("chinese")))

    def _least_blend(self, score: float, by_probability: bool) -> float:
        """The blend that a pair needs to reach a score. The judge may find any pair it reads the same."""
        return min(score / _UNJUDGED_SHARE, self._worth_judging) if by_probability else score

    @property
    def _bm25(self) -> Bm25:
        return cast(Bm25, self.members["bm25"])

    @property
    def word_threshold(self) -> float:
        """Two different words earn little for spelling, so only the share of meaning is asked of them."""
        return self.without_judge().thresholds.related * (1 - self._lexical_share(searching=False))

    def _lexical_share(self, searching: bool) -> float:
        if self.settings.lexical is not None:
            return self.settings.lexical
        if not searching:
            return _LEXICAL_IN_PAIRS
        if not isinstance(self.members["static"], Static):
            return _LEXICAL_BESIDE_TRAINED
        return float(np.interp(self._bm25.frequencies.mean_length, _DOCUMENT_LENGTHS, _LEXICAL_IN_SEARCH))


def _load_saved_model(folder: str) -> Method[Any]:
    if not is_model(path := Path(folder).expanduser()):
        raise TextkinError(f"{folder} is not a saved model. Name a folder written by `textkin train`.")
    return load(path)


def _apart(ours: Floats, theirs: Floats) -> Floats:
    return np.square(ours - theirs)


def _cosine_for(meaning: float, apart: Floats) -> Floats:
    """The cosine that gives this `meaning`."""
    return np.asarray(1 - (1 - meaning) ** (1 / (1 + _LIFT * apart)))


def _agreement(pairs: TextPairs) -> Floats:
    """The share of its score that each pair keeps."""
    signatures, ends = pairs.signatures()
    numbers = [signature.numbers for signature in signatures]
    negated = np.array([signature.negated for signature in signatures], bool)[ends]
    both_count = np.array([*map(bool, numbers)], bool)[ends].all(axis=0)
    contradictions = (negated[0] != negated[1]).astype(np.int64)
    contradictions[both_count] += np.array(
        [
            not (numbers[a] <= numbers[b] or numbers[b] <= numbers[a])
            for a, b in ends[:, both_count].T.tolist()
        ],
        bool,
    )
    return np.asarray(np.power(1 - _CONTRADICTION_COST, contradictions))


def chinese_shares(texts: Sequence[str]) -> Floats:
    """How much of each text is Chinese rather than in Latin letters."""
    shares = np.zeros(len(texts))
    for number, text in enumerate(texts):
        if not text.isascii() and len(rest := _CHINESE.sub("", text)) < len(text):
            chinese = _LETTERS_PER_CHARACTER * (len(text) - len(rest))
            shares[number] = chinese / (chinese + sum(map(len, _LATIN.findall(rest))))
    return shares
