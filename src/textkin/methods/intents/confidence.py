"""From an SVM's scores to probabilities, among which "none of these intents" is one more class.

    logit of intent c = sharpness * score(c)
    logit of none     = doubt + suspicion * score(out of scope)

The last term is there only if the examples included some that are out of scope. The weights are fitted on
held-out questions, and lean on defaults, which are all that one example an intent has to go by.
"""

from typing import NamedTuple, Self

import numpy as np

from textkin.support.arrays import Flags, Floats, Ints
from textkin.support.logistic import FINE, minimise, softmax
from textkin.support.threads import one_blas_thread

# The share of questions expected to be out of scope: the fewer the intents, the more falls outside them.
_LEAST_OUTSIDE, _MOST_OUTSIDE, _MISSING_INTENTS = 0.03, 0.25, 2
# Fitted on the dev splits of three public sets, cut down to from 3 to 25 intents of from 1 to 8 examples.
_SHARPNESS_OF_ONE, _DOUBT = 46.0, 3.3
# How far each weight is expected to lie from its default, as a share of it.
_SPREADS = np.array([0.2, 0.15, 0.3])
_LEVELS = 200


class HeldOut(NamedTuple):
    """Questions that the model which scored them never saw."""

    #: A column for each intent, and a last one for out of scope, which is 0 without such examples.
    scores: Floats
    #: The right column.
    truth: Ints

    @classmethod
    def joined(cls, parts: "list[HeldOut]") -> Self:
        return cls(np.concatenate([p.scores for p in parts]), np.concatenate([p.truth for p in parts]))

    @property
    def in_scope(self) -> Flags:
        inside: Flags = self.truth < self.scores.shape[1] - 1
        return inside

    @property
    def right(self) -> Flags:
        same: Flags = self.scores[:, :-1].argmax(axis=1) == self.truth
        return same

    def weigh(self) -> Floats:
        """Weights that give the questions out of scope their expected share, however many there are."""
        inside = int(self.in_scope.sum())
        outside = max(len(self.truth) - inside, 1)
        intents = self.scores.shape[1] - 1
        share = np.clip(_MISSING_INTENTS / (intents + _MISSING_INTENTS), _LEAST_OUTSIDE, _MOST_OUTSIDE)
        return np.where(self.in_scope, 1.0, inside / outside * share / (1 - share))


class Confidence(NamedTuple):
    sharpness: float
    doubt: float
    suspicion: float

    @classmethod
    def usual(cls, examples_each: float) -> Self:
        """What suits most sets of intents. With fewer examples all scores are lower, and must count more."""
        sharpness = _SHARPNESS_OF_ONE * min(examples_each, 50) ** -0.3
        return cls(sharpness, _DOUBT, sharpness / 2)

    def __call__(self, scores: Floats) -> Floats:
        """A probability for each column of `HeldOut.scores`."""
        logits = self.sharpness * scores.astype(np.float64)
        logits[:, -1] = self.doubt + self.suspicion * scores[:, -1]
        return softmax(logits)

    def refit(self, held: HeldOut) -> Self:
        """The most probable weights, given the questions and a normal prior around the present ones."""
        start, weights, every = np.array(self), held.weigh(), np.arange(len(held.truth))
        spreads = start * _SPREADS

        def loss(steps: Floats) -> tuple[float, Floats]:
            errors = Confidence(*(start + steps * spreads))(held.scores)
            surprise = -np.log(errors[every, held.truth] + 1e-300) @ weights
            errors[every, held.truth] -= 1
            by_score = weights @ (errors * held.scores)
            slope = np.array([by_score[:-1].sum(), weights @ errors[:, -1], by_score[-1]])
            return surprise + steps @ steps / 2, slope * spreads + steps

        bounds = [(-0.9 / spread, np.inf) for spread in _SPREADS]  # no weight changes its sign
        with one_blas_thread():
            steps = minimise(loss, np.zeros(len(start)), bounds, FINE)
        return type(self)(*(start + steps * spreads).tolist())


def measure_precision(held: HeldOut, confidence: Confidence) -> Floats:
    """The precision to expect of the answers at each of some even thresholds from 0 to 1.

    It is the lower of what the held-out questions showed and of what their probabilities promise, since a few
    questions can all be right by luck. One more question, right at the threshold, stands in where none is.
    """
    thresholds = np.linspace(0, 1, _LEVELS + 1)
    probabilities = confidence(held.scores)[:, :-1].max(axis=1)
    answered = (probabilities >= thresholds[:, None]) * held.weigh()
    right = np.minimum(answered @ held.right, answered @ probabilities)
    precision: Floats = (right + thresholds) / (answered.sum(axis=1) + 1)
    return precision


def threshold_for(precision: float, curve: Floats) -> float:
    """The lowest threshold whose answers are this precise, by a curve from `measure_precision`."""
    return int(np.argmax(curve >= precision)) / (len(curve) - 1)
