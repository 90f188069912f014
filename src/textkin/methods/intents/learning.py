"""Train a model of intents, or predict each example from the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from textkin.methods.base import Method
from textkin.methods.intents.confidence import Confidence, HeldOut, measure_precision, threshold_for
from textkin.methods.intents.examples import IntentExamples, describe_intents, fold_label
from textkin.methods.intents.features import Features
from textkin.methods.intents.model import THRESHOLD, IntentModel
from textkin.methods.intents.svm import Recipe
from textkin.methods.intents.validation import Validation
from textkin.support.arrays import Floats, Ints
from textkin.support.errors import TextkinError, arg, coded
from textkin.support.notices import counted, warn
from textkin.support.sparse import starts_of
from textkin.text.tokens import normalise_all

MOST_EXAMPLES, MOST_INTENTS = 200_000, 10_000


class _Row(NamedTuple):
    text: str
    intent: int
    #: `example`; `name`, for an intent's label read as an example; or `dev`.
    role: str


@dataclass(frozen=True)
class Learnt:
    model: IntentModel
    recipe: Recipe
    #: The labelled questions that were held out, as models that lacked them scored them.
    held: HeldOut


class Learner:
    """Features and folds of some examples.

    Args:
        examples: What to learn from.
        encoder: A fitted method with dense vectors, beside the built-in table or, if static, in its place.
        dev: Questions to choose and calibrate on, in place of cross-validation.
        seed: Of the folds.
    """

    def __init__(
        self,
        examples: IntentExamples,
        encoder: Method[Any] | None = None,
        dev: IntentExamples | None = None,
        seed: int = 0,
    ) -> None:
        self.examples, self.labels = examples, examples.intents
        _check_size(examples)
        number_of = {fold_label(label): at for at, label in enumerate(self.labels)}
        number_of |= {label: at for at, label in enumerate(self.labels)}
        none = len(self.labels)
        rows = [
            _Row(text, number_of.get(label, number_of.get(fold_label(label), none)), role)
            for given, role in ((examples, "example"), (dev, "dev"))
            for text, label in (zip(given.texts, given.labels, strict=True) if given else ())
        ]
        rows += [_Row(name, number, "name") for number, name in enumerate(describe_intents(self.labels))]
        forms = normalise_all([row.text for row in rows])
        # A repeat would be held out from itself. The first stays, so a dev question that is an example goes.
        places: dict[tuple[str, int], int] = {}
        firsts = [places.setdefault((forms[at], row.intent), at) for at, row in enumerate(rows)]
        kept = [at for at in places.values() if forms[at]]
        self._rows, forms = [rows[at] for at in kept], [forms[at] for at in kept]
        self._row_of_example = np.searchsorted(kept, firsts[: len(examples)])
        self._intents, roles = (np.array([row[field] for row in self._rows]) for field in (1, 2))
        self._is_example = roles == "example"
        taught = [form for form, row in zip(forms, self._rows, strict=True) if row.role != "dev"]
        self._features = Features.fit(taught, encoder)
        self._views = self._features.extract(forms, [row.text for row in self._rows])
        self._folds = Validation(self._views, self._intents, none, roles != "name", roles == "dev", seed)

    def learn(self, precision: float | None = None) -> Learnt:
        """Choose a recipe, calibrate it, and fit it on all the examples."""
        recipe, held = self._folds.choose()
        confidence, curve = self._calibrate(recipe, held)
        design, taught = self._folds.design(recipe.encoder), np.flatnonzero(~self._folds.is_dev)
        svm = design.finish(design.fit(taught, self._intents[taught], len(self.labels) + 1, recipe))
        shown = np.flatnonzero(self._is_example)
        shown = shown[np.argsort(self._intents[shown], kind="stable")]
        model = IntentModel(
            labels=self.labels,
            answers=[self.examples.answers.get(label) for label in self.labels],
            out_of_scope=sorted(self.examples.out_of_scope),
            threshold=THRESHOLD if precision is None else threshold_for(precision, curve),
            examples=[self._rows[at].text for at in shown.tolist()],
            starts=starts_of(np.bincount(self._intents[shown], minlength=len(self.labels) + 1)),
            vectors=self._views.dense["pooled"][shown].astype(np.float16),
            features=self._features,
            svm=svm,
            confidence=confidence,
            precision=curve,
        )
        return Learnt(model, recipe, held)

    def cross_predict(self) -> tuple[Ints, Floats]:
        """The examples that can be held out, and their probabilities when they are."""
        recipe, _ = self._folds.choose()
        folds = list(self._folds.folds(np.ones(len(self._rows), bool), np.inf))
        if not folds:
            raise TextkinError(
                f"Each intent of {self.examples.name} has one example, so none can be held out. Train on it, "
                f"and measure that model on other questions with {arg('method')}."
            )
        parts = [HeldOut(self._folds.score(fold, recipe), self._intents[fold.held]) for fold in folds]
        held = HeldOut.joined(parts)
        confidence, _ = self._calibrate(recipe, held)
        rows = np.concatenate([np.flatnonzero(fold.held) for fold in folds])
        place_of_row = np.full(len(self._rows), -1)
        place_of_row[rows] = np.arange(len(rows))
        places = place_of_row[self._row_of_example]
        return np.flatnonzero(places >= 0), confidence(held.scores)[places[places >= 0]]

    def list_folds(self) -> Iterator[tuple[list[tuple[str, int]], list[str]]]:
        """The folds of `Learnt.held`: the examples of each with their intents, and its held-out questions."""
        for trained, held in self._folds.folds(np.ones(len(self._rows), bool)):
            examples = [(row.text, row.intent) for row in compress(self._rows, trained)]
            yield examples, [row.text for row in compress(self._rows, held)]

    def _calibrate(self, recipe: Recipe, held: HeldOut) -> tuple[Confidence, Floats]:
        if held.in_scope.any():
            held = HeldOut.joined([held, self._folds.hold_out_intents(recipe)])
        confidence = self._folds.usual.refit(held)
        return confidence, measure_precision(held, confidence)


def _check_size(examples: IntentExamples) -> None:
    intents = len(examples.intents)
    if not intents:
        text = f"Every example of {examples.name} is out of scope. Add some that have an intent."
        raise TextkinError(coded("no intents", text, file=examples.name))
    if len(examples) > MOST_EXAMPLES or intents > MOST_INTENTS:
        text = (
            f"{examples.name} has {counted(len(examples), 'example')} of {counted(intents, 'intent')}. "
            f"The limits are {MOST_EXAMPLES:,} and {MOST_INTENTS:,}. Take a sample, or use `textkin search`."
        )
        raise TextkinError(coded("many intents", text, examples=MOST_EXAMPLES, intents=MOST_INTENTS))
    if intents == 1:
        text = f"{examples.name} has only one intent. If that is wrong, name the column with {arg('label')}."
        warn(coded("one intent", text))
