"""Choose a method and a threshold for the user's own labelled data."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from textkin.files.model_folder import check_model_destination
from textkin.files.sources import Source
from textkin.jobs.options import Columns, MethodSpec, Options, WeightedColumns, method_for, running
from textkin.methods.base import Method
from textkin.methods.tuned import described
from textkin.support.errors import TextkinError
from textkin.support.notices import note, warn
from textkin.support.progress import progress
from textkin.text.word_lists import WordLists
from textkin.training.tuning.candidates import installed_methods
from textkin.training.tuning.loading import load_examples
from textkin.training.tuning.outcome import outcome
from textkin.training.tuning.result import TuneResult
from textkin.training.tuning.selection import Candidate, Selection
from textkin.training.tuning.trials import OutOfTime, run_trial

__all__ = ["TuneResult", "tune"]

BUDGET = 50.0
# What is kept back for the blends, the held-out figures and saving: this, and so many cross-validations.
_SECONDS_KEPT, _VALIDATIONS_KEPT = 1.2, 12
_OUT_OF_TIME = "would not fit in the budget"


def tune(
    labelled: Source,
    *,
    output: str | PathLike[str] | None = None,
    method: MethodSpec | Sequence[MethodSpec] | None = None,
    precision: float | None = None,
    budget: float = BUDGET,
    same_from: float | None = None,
    split: str | None = None,
    columns: Columns | None = None,
    label: str | None = None,
    right: Source | None = None,
    links: Source | None = None,
    on: WeightedColumns | None = None,
    right_on: Columns | None = None,
    id: str | None = None,
    right_id: str | None = None,
    block_on: Columns | None = None,
    right_block_on: Columns | None = None,
    right_sheet: str | None = None,
    one_to_one: bool = False,
    **options: Unpack[Options],
) -> TuneResult:
    """Cross-validate the methods, calibrate the best into a probability, and choose its threshold.

    `labelled` holds labelled pairs, a sheet from `to_label`, rows with their groups, or the left table of
    `links`. `method` names what to try, in place of all that is installed. The threshold is for the best F1,
    or for `precision`. `budget` is in seconds. With `output` the model is saved there.
    """
    started = time.monotonic()
    _check_numbers(precision, budget, same_from)
    if output is not None:
        check_model_destination(Path(output))
    with running("tune", options) as reading:
        word_lists = WordLists.of(options.get("synonyms"), options.get("stopwords"))
        specs = method if isinstance(method, Sequence) and not isinstance(method, str) else [method]
        named = [method_for("tune", spec, options) for spec in specs if spec is not None]
        about = {"split": split, "columns": columns, "label": label, "right": right, "links": links, "on": on}
        about |= {"right_on": right_on, "id": id, "right_id": right_id, "block_on": block_on}
        about |= {"right_block_on": right_block_on, "right_sheet": right_sheet}
        examples = load_examples(labelled, reading, word_lists, same_from, one_to_one, **about)
        if examples.given:
            if not named:
                note("Tuning the method that the sheet was drawn for. --method adds others.")
            methods, skipped = [examples.given[0], *named], dict[str, str]()
        elif named:
            methods, skipped = named, {}
        else:
            methods, skipped = installed_methods(options, examples.pairs.characters)

        selection = Selection(examples)
        skipped = _try_all(selection, methods, named, started + budget) | skipped
        _say_skipped(skipped)
        inputs = [Path(source) for source in (labelled, right, links) if isinstance(source, str | PathLike)]
        result = outcome(selection, precision, skipped, inputs)
    if output is not None:
        result.save(output)
    if (lasted := time.monotonic() - started) > budget:
        cause = (
            "one method always runs" if len(selection.trials) == 1 else "a step was slower than its trial run"
        )
        warn(f"Tuning took {lasted:.1f} s, over the budget of {budget:g} s: {cause}.")
    return result


def _check_numbers(precision: object, budget: object, same_from: object) -> None:
    def is_within(value: object, low: float, high: float) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and low < float(value) <= high

    if precision is not None and not is_within(precision, 0, 1):
        raise TextkinError(f"The precision is a share above 0 and up to 1, such as 0.99, not {precision!r}.")
    if not is_within(budget, 0, math.inf):
        raise TextkinError(f"The budget is a number of seconds above 0, such as 30, not {budget!r}.")
    if same_from is not None and not is_within(same_from, -math.inf, math.inf):
        raise TextkinError(f"same_from is a rating on the labels' scale, such as 4, not {same_from!r}.")


def _try_all(
    selection: Selection,
    methods: list[Method[Any]],
    named: list[Method[Any]],
    deadline: float,
) -> dict[str, str]:
    """Add a trial of each method that there is time for, and say why any other was skipped."""
    examples, skipped = selection.examples, {}
    validations: list[float] = []
    with progress("Trying methods", len(methods)) as advance:
        for method in methods:
            # The first one mostly times the imports.
            validation = statistics.median_low(validations[1:] or [0.0])
            kept = _SECONDS_KEPT + validation * (_VALIDATIONS_KEPT + len(validations) / 2)
            try:
                until = deadline - kept if selection.trials else math.inf
                trial = run_trial(method, examples, until, is_named=method in named)
            except OutOfTime:
                skipped[described(method)] = _OUT_OF_TIME
            except TextkinError as error:
                if method in named or not selection.trials:
                    raise
                skipped[method.spec] = f"failed: {str(error).rstrip('.')}"
            else:
                if examples.given and not selection.trials:
                    trial = replace(trial, scores=examples.given[1])
                names = [earlier.name for earlier in selection.trials]
                if trial.name in names:  # two saved models of one kind
                    trial = replace(trial, name=f"{trial.name} #{len(names) + 1}")
                selection.trials.append(trial)
                began = time.monotonic()
                selection.prepare(Candidate((len(names),)))
                validations.append(time.monotonic() - began)
            advance(1)
    if late := [described(method) for method in named if described(method) in skipped]:
        warn(f"There was no time for {', '.join(late)}. Raise --budget.")
    return skipped


def _say_skipped(skipped: dict[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
        note(f"Skipped {listed}. --method names what to try, and --budget gives more time.")
