"""Figures from folds that played no part in what they measure."""

from dataclasses import dataclass

import numpy as np

from textkin.support.arrays import Floats
from textkin.training.tuning.examples import FOLDS, Examples, f1_of
from textkin.training.tuning.selection import Candidate, Selection

_RESAMPLES = 500


@dataclass(frozen=True)
class HeldOut:
    """Each fold as judged by the method, the calibration and the threshold that the other folds chose."""

    probabilities: Floats
    #: The threshold that each pair met.
    thresholds: Floats
    #: Pairs found rightly, found at all, and there to find: for each group, and in total at each step.
    counts: Floats
    curve: Floats

    @property
    def f1_interval(self) -> tuple[float, float]:
        """95%, by resampling the groups."""
        random, size = np.random.default_rng(0), len(self.counts)
        draws = [np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES)]
        low, high = np.quantile(f1_of(np.array([draw @ self.counts for draw in draws])), [0.025, 0.975])
        return float(low), float(high)


def _judge_fold(
    examples: Examples, probabilities: Floats, by_step: Floats, fold: int, precision: float | None
) -> tuple[float, Floats]:
    """The threshold that the other folds choose, and the counts that it gives this fold's groups."""
    inside = examples.fold_of_group == fold
    curve = by_step[:, ~inside].sum(axis=1)
    threshold = examples.threshold(probabilities, curve, examples.folds != fold, precision)
    return threshold, examples.counts(probabilities, np.array([threshold]), examples.use)[0] * inside[:, None]


def held_out(selection: Selection, precision: float | None) -> HeldOut:
    examples, size = selection.examples, len(selection.folds)
    probabilities, thresholds = np.empty(size), np.empty(size)
    counts, curve = np.zeros((len(examples.fold_of_group), 3)), np.zeros((len(examples.steps), 3))
    for fold in range(FOLDS):
        every = selection.probabilities(selection.fit(selection.choose(fold)[0], fold))
        by_step = examples.counts(every, examples.steps, examples.use)
        inside = selection.folds == fold
        thresholds[inside], fold_counts = _judge_fold(examples, every, by_step, fold, precision)
        probabilities[inside] = every[inside]
        counts += fold_counts
        curve += by_step[:, examples.fold_of_group == fold].sum(axis=1)
    return HeldOut(probabilities, thresholds, counts, curve)


def cross_validated(selection: Selection, candidate: Candidate, precision: float | None) -> Floats:
    """One candidate's pairs found rightly, found at all, and there to find."""
    examples = selection.examples
    probabilities = selection.out_of_fold(candidate, np.arange(len(selection.folds)))
    by_step = examples.counts(probabilities, examples.steps, examples.use)
    folds = [_judge_fold(examples, probabilities, by_step, fold, precision)[1] for fold in range(FOLDS)]
    totals: Floats = np.sum(folds, axis=(0, 1))
    return totals
