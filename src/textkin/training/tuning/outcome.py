"""From a finished selection to the model and its figures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from textkin.evaluation.metrics import Agreement, expected_calibration_error
from textkin.methods.base import Thresholds
from textkin.methods.tuned import Tuned, spelt
from textkin.support.arrays import Floats
from textkin.support.notices import warn
from textkin.training.tuning.examples import Examples, Use
from textkin.training.tuning.gold import LinkExamples
from textkin.training.tuning.result import Contender, TuneResult
from textkin.training.tuning.selection import Candidate, Fit, Selection
from textkin.training.tuning.validation import cross_validated, held_out

_JOBS = {"same": "", "match": " for match", "one_to_one": " for match --one-to-one", "dedupe": " for dedupe"}
_LEAST_SKILL = 0.02


def outcome(
    selection: Selection, precision: float | None, skipped: dict[str, str], inputs: list[Path]
) -> TuneResult:
    examples = selection.examples
    chosen, best = selection.choose()
    fit, model = selection.fit(chosen), model_of(selection, chosen, precision)
    threshold: float = getattr(model.thresholds, examples.use)
    own = round(float(fit.calibration.inverse(threshold)), 6) if fit.mixture.is_plain else None

    unseen = held_out(selection, precision)
    right, found, true = unseen.counts.sum(axis=0)
    agreement, interval = Agreement.of_counts(right, found, true), unseen.f1_interval
    total = len(examples.truth) if examples.weights is None else examples.weights.sum() + examples.certain
    _warn_if_weak(examples, unseen.probabilities)

    instead = (
        f" ({_name(selection, best)} did no better beyond noise)"
        if _name(selection, best) != _name(selection, chosen)
        else ""
    )
    alone = f", which is {own:.3f} on the scale of {model.description}" if own is not None else ""
    summary = (
        f"Chose {model.description}{instead} from {examples.amount}. The threshold{_JOBS[examples.use]} is "
        f"{threshold:g}{alone}. On held-out folds: precision {agreement.precision:.3f}, recall "
        f"{agreement.recall:.3f}, F1 {agreement.f1:.3f} (95%: {interval[0]:.3f} to {interval[1]:.3f})."
    )
    if model.on:
        summary += f" It holds for {spelt(model.on)}."
    if examples.given:
        summary += (
            " A sheet cannot show the true pairs that its job never proposes, so recall and F1 may be lower."
        )
    return TuneResult(
        model,
        model.description,
        threshold,
        own,
        *agreement,
        interval,
        None if examples.whole_tables else float(1 - (found + true - 2 * right) / total),
        expected_calibration_error(examples.truth, unseen.probabilities),
        _contenders(selection, chosen, precision),
        skipped,
        summary,
        selection,
        unseen,
        inputs,
    )


def model_of(selection: Selection, candidate: Candidate, precision: float | None) -> Tuned:
    """The candidate, fitted and cut on all the examples."""
    examples, fit = selection.examples, selection.fit(candidate)
    columns = list(zip(*(selection.trials[member].columns for member in fit.members), strict=True))
    model = Tuned.of(columns, fit.mixture, fit.calibration, examples.pairs.left.on)
    model.thresholds = _thresholds(examples, selection.probabilities(fit), model.thresholds, precision)
    return model


def _thresholds(
    examples: Examples, probabilities: Floats, defaults: Thresholds, precision: float | None
) -> Thresholds:
    """`defaults` are the members' own, on the model's scale."""

    def cut(use: Use) -> float:
        curve = examples.counts(probabilities, examples.steps, use).sum(axis=1)
        if precision is not None and use == examples.use:
            _warn_if_out_of_reach(examples, curve, precision)
        return examples.threshold(probabilities, curve, np.ones(len(probabilities), bool), precision)

    tuned = cut(examples.use)
    if isinstance(examples, LinkExamples):
        match = tuned if examples.use == "match" else max(cut("match"), tuned)
        same = cut("same")
        cuts = Thresholds(match, min(cut("one_to_one"), match), same, same, same)
    elif examples.use == "one_to_one":  # competition allows a cut that would be far too low without it
        cuts = Thresholds(*(max(tuned, default) for default in vars(defaults).values()))
        cuts = replace(cuts, one_to_one=tuned)
    else:
        cuts = Thresholds(tuned, tuned, tuned, tuned, tuned)
    return replace(cuts, related=min(defaults.related, cuts.same))


def _warn_if_out_of_reach(examples: Examples, curve: Floats, precision: float) -> None:
    assured = examples.assured_precision(curve)
    if assured.max() < precision:
        right, found, _ = curve[assured.argmax()]
        remedy = "Label more pairs" if right >= precision * found else "Try a stronger --method"
        warn(
            f"These labels cannot show a precision of {precision:g} at any threshold, so the threshold is "
            f"where they show the most, {assured.max():.3f}. {remedy}, or ask for less."
        )


def _warn_if_weak(examples: Examples, probabilities: Floats) -> None:
    def error(guesses: Floats | float) -> float:
        return float(np.average((guesses - examples.truth) ** 2, weights=examples.weights))

    if error(probabilities) > (1 - _LEAST_SKILL) * error(
        np.average(examples.truth, weights=examples.weights)
    ):
        warn(
            f"No method tells the two kinds of pair in {examples.name} apart much better than a guess. "
            "Check that the higher label means the same, or try --method transformer."
        )


def _name(selection: Selection, candidate: Candidate) -> str:
    fit = selection.fit(candidate)
    return fit.mixture.describe([selection.trials[member].name for member in fit.members])


def _speed(selection: Selection, fit: Fit) -> float:
    return len(selection.folds) / sum(selection.trials[member].seconds for member in fit.members)


def _contenders(selection: Selection, chosen: Candidate, precision: float | None) -> list[Contender]:
    found: dict[str, Contender] = {}
    # A blend may come out as one method, or as the other blend, and is then listed once.
    for candidate in dict.fromkeys([chosen, *selection.candidates]):
        name = _name(selection, candidate)
        if name not in found:
            agreement = Agreement.of_counts(*cross_validated(selection, candidate, precision))
            brier, speed = (
                float(selection.brier(candidate).sum()),
                _speed(selection, selection.fit(candidate)),
            )
            found[name] = Contender(name, *agreement, brier, speed, candidate == chosen)
    by_f1 = selection.examples.whole_tables
    return sorted(found.values(), key=lambda contender: -contender.f1 if by_f1 else contender.brier)
