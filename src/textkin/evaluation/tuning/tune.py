"""Choose a method and a threshold for the user's own labelled data."""

import math
from collections.abc import Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from textkin.evaluation.evaluate import load_methods
from textkin.evaluation.runs import say_once
from textkin.evaluation.task_types import DataOptions
from textkin.evaluation.tuning.loading import Labelled, load_labelled
from textkin.evaluation.tuning.record_tuning import tune_record
from textkin.evaluation.tuning.result import Finalist, TuneResult, finish_selection, warn_if_weak
from textkin.evaluation.tuning.selection import ModelSelection
from textkin.evaluation.tuning.sheet import LabelledSheet
from textkin.evaluation.tuning.trials import (
    describe_failure,
    list_ready_methods,
    run_trials,
)
from textkin.files.model_folder import check_model_destination
from textkin.files.sources import Source
from textkin.jobs.inputs import check_types_are_read
from textkin.jobs.options import Columns, MethodSpec, Options, Types, WeightedColumns, method_for, start_job
from textkin.methods.base import Method
from textkin.records.method import Record
from textkin.support.errors import TextkinError, arg
from textkin.support.notices import note
from textkin.support.threads import one_blas_thread
from textkin.text.word_lists import WordLists


def tune(
    labelled: Source,
    *,
    output: str | PathLike[str] | None = None,
    method: MethodSpec | Sequence[MethodSpec] | None = None,
    precision: float | None = None,
    budget: float = 50.0,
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
    types: Types | None = None,
    one_to_one: bool = False,
    **options: Unpack[Options],
) -> TuneResult:
    """Learn from labelled data which method to use, what its scores mean, and where to cut.

    Methods of texts are cross-validated, and the best is calibrated into a probability. `record` learns its
    judge and the weights of its fields.

    Args:
        labelled: Labelled pairs of texts or of records, a sheet from `to_label`, rows with their groups,
            or the left table of `links`.
        output: A folder to save the model in.
        method: What to try, in place of all that is installed and suits the data.
        precision: The precision to cut for. None cuts for the best F1.
        budget: About how many seconds the methods of texts may take, by an estimate from their declared
            costs and the data's size. The first method and the jobs' defaults run whatever it is.
        same_from: For ratings, the lowest that means the same. None takes the upper half of the scale.
        split: A folder's split. None is train, else dev.
        columns: The two texts, or the two ids of `links`.
        label: The column of labels or of groups.
        right: The table that `links` match against. Without it they are duplicates within `labelled`.
        links: Every true match, as pairs of ids.
        on: The columns to compare, with any weights. None chooses as the job would.
        right_on: The right table's, if their names differ.
        id: The column of ids.
        right_id: The right table's, if its name differs.
        block_on: Columns in which two rows must be equal.
        right_block_on: The right table's, if their names differ.
        right_sheet: The right workbook's sheet, if it is not `sheet`.
        types: For `record`, the kinds of columns in place of the detected ones, as `{"tel": "phone"}`.
        one_to_one: Whether `links` are for a one-to-one match.
        **options: `synonyms`, `stopwords`, `threads`, and how to read a file: `encoding`, `delimiter`,
            `sheet`, `header` and `quotes`.

    Returns:
        The model, with its threshold and its cross-validated figures. The same data gives the same model.

    Examples:
        >>> import textkin
        >>> towns = ["Oslo", "Leeds", "Porto", "Quito", "Perth", "Turin"]
        >>> pairs = [(f"{a} Bakery", f"{b} Bakers", int(a == b)) for a in towns for b in towns]
        >>> result = textkin.tune(pairs, method=["tfidf", "edit"])
        >>> textkin.compare("Derby Bakery", "Derby Bakers", result.model).verdict
        'same'
    """
    _check_numbers(precision, budget, same_from)
    if output is not None:
        check_model_destination(Path(output))
    # Its matrices are small. On a busy machine BLAS threads would spend far longer waiting than working.
    with start_job("tune", options) as reading, say_once(), one_blas_thread():
        hints = DataOptions.pick(locals(), reading=reading)
        if named := [each for _, each in load_methods(method, options)]:
            check_types_are_read(types, named)
        word_lists = WordLists.of(options.get("synonyms"), options.get("stopwords"))
        data = load_labelled(labelled, hints, word_lists, same_from)
        finalists, skipped = _find_finalists(data, named, options, precision, budget)
        _say_skipped(skipped)
        result = TuneResult(finalists, skipped, [labelled, right, links])
        warn_if_weak(result)
    if output is not None:
        result.save(output)
    return result


def _find_finalists(
    data: Labelled, named: list[Method[Any]], options: Options, precision: float | None, budget: float
) -> tuple[list[Finalist], dict[str, str]]:
    """The tuned `record` and the best of the methods of texts, where they suit; and what was skipped."""
    records = [method for method in named if method.reads_records]
    texts = [method for method in named if not method.reads_records]
    if len(records) > 1:
        raise TextkinError("record is tuned from one start. Name it, or one model of it, once.")
    is_sheet = isinstance(data, LabelledSheet)
    if is_sheet and not named:
        note(f"Tuning the method that the sheet was drawn for. {arg('method')} adds others.")
    tries_texts = bool(texts) or ((is_sheet or not named) and data.suits_texts)
    finalists, skipped = [], {}
    if records or ((is_sheet or not named) and data.suits_record):
        start = cast(Record, records[0] if records else method_for("tune", "record", options))
        try:
            finalists.append(tune_record(data.for_record(start), precision))
        except TextkinError as error:
            if records or is_sheet or not tries_texts:
                raise
            skipped["record"] = describe_failure(error)
    elif not (named or is_sheet):
        skipped["record"] = "is not meant for sentences"
    if not tries_texts:
        return finalists, skipped
    try:
        examples = data.for_texts()
    except TextkinError as error:
        if texts or not finalists:
            raise
        return finalists, {"the methods of texts": describe_failure(error)}
    methods, unready = ([examples.given[0], *texts] if examples.given else texts), dict[str, str]()
    if not methods:
        methods, unready = list_ready_methods(options, examples.pairs.characters)
    trials, untried = run_trials(methods, texts, examples, budget)
    finalists.append(finish_selection(ModelSelection(examples, trials), precision))
    return finalists, untried | skipped | unready


def _check_numbers(precision: object, budget: object, same_from: object) -> None:
    def is_within(value: object, low: float, high: float) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and low < float(value) <= high

    if precision is not None and not is_within(precision, 0, 1):
        raise TextkinError(f"The precision is a share above 0 and up to 1, such as 0.99, not {precision!r}.")
    if not is_within(budget, 0, math.inf):
        raise TextkinError(f"The budget is a number of seconds above 0, such as 30, not {budget!r}.")
    if same_from is not None and not is_within(same_from, -math.inf, math.inf):
        raise TextkinError(f"same_from is a rating on the labels' scale, such as 4, not {same_from!r}.")


def _say_skipped(skipped: dict[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
        note(f"Skipped {listed}. {arg('method')} names what to try, and {arg('budget')} gives more time.")
