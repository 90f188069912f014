"""Read what a model learns from: labelled pairs, a click log or a BEIR folder, with its dev data."""

import re
from dataclasses import replace

import numpy as np

from textkin.evaluation.labels import FEWEST_ROWS, columns_like_labels, label_values, named_label_column
from textkin.evaluation.task_types import AnswerSelection, BinaryPairs, GradedPairs, Retrieval
from textkin.evaluation.tasks import folder_of, has_split, load_task, rows_of_split
from textkin.files.columns import column_list, pair_columns
from textkin.files.names import name_words
from textkin.files.sources import Source, as_table
from textkin.files.table import Table
from textkin.jobs.side import joined_texts
from textkin.methods.examples import Examples
from textkin.support.arrays import Floats
from textkin.support.errors import TextkinError, unknown
from textkin.support.notices import counted, muted, note, warn
from textkin.text.tokens import keys_of
from textkin.training.train import Request

TASKS = ("graded", "binary", "answers", "clicks", "retrieval")
_COUNT_NAME = (
    r"(n |num |number of )?clicks?( count)?|counts?|cnt|freq(uency)?|times|(点击|點擊).*|[次频頻][数數次]"
)
_DESCRIPTIONS = {
    "graded": "rated pair",
    "binary": "yes-or-no pair",
    "answers": "candidate answer",
    "clicks": "true pair",
}


def read_examples(request: Request) -> tuple[Examples, Examples | None]:
    """The training examples, and those of `--dev` or of the folder's dev split."""
    if request.task is not None and request.task not in TASKS:
        raise unknown("task to train on", request.task, TASKS)
    examples = _read(request, request.data, request.split, "train")
    scale = " from {:g} to {:g}".format(*examples.scale) if examples.kind == "graded" else ""
    note(f"Read {counted(len(examples), _DESCRIPTIONS[examples.kind])}{scale} in {examples.name}.")
    if request.dev is not None:
        dev = _read(request, request.dev, None, "dev")
    elif request.folds is None and request.split != "dev" and has_split(request.data, "dev", request.task):
        with muted():
            dev = _read(request, request.data, "dev", "dev")
        if dev.name == examples.name:
            return examples, None
        note(f"Using {dev.name} as dev (--dev overrides this).")
    else:
        return examples, None
    if dev.kind == "graded" == examples.kind:
        (low, high), (dev_low, dev_high) = examples.scale, dev.scale
        dev = replace(dev, scale=examples.scale) if low <= dev_low and dev_high <= high else dev
    if dev.kind == "clicks":
        dev = replace(dev, documents=list(dict.fromkeys(dev.corpus + examples.corpus)))
    known = set(zip(examples.a, examples.b, strict=True))
    if (repeats := sum(pair in known for pair in zip(dev.a, dev.b, strict=True))) > len(dev) / 20:
        warn(f"{repeats:,} of the {len(dev):,} dev pairs are training pairs too, which flatters its figures.")
    return examples, dev


def _read(request: Request, data: Source, split: str | None, usual_split: str) -> Examples:
    if folder_of(data) is None:
        reading = request.read_options
        data = as_table(data, reading, "data") if split is None else rows_of_split(data, split, reading)
        split = None
        if clicks := _click_log(data, request):
            return _without_blanks(clicks)
    elif split is None and has_split(data, "test", request.task):
        split = usual_split  # even where it is missing: the test split is never taken unasked
    task = load_task(
        data,
        kind="retrieval" if request.task == "clicks" else request.task,
        split=split,
        columns=request.columns,
        label=request.label,
        on=request.on,
        reading=request.read_options,
        prefer=(usual_split,),
    )
    if isinstance(task, Retrieval):
        return _without_blanks(_judged_pairs(task))
    if not isinstance(task, GradedPairs | BinaryPairs | AnswerSelection):
        raise TextkinError(
            f"{task.name} holds {task.kind}, and {request.name} learns from pairs. Give it two texts and a "
            "label on each row, a click log or a BEIR folder; `textkin tune` takes links and groups."
        )
    examples = Examples("binary", task.name, task.a, task.b, task.labels, table=task.table, rows=task.rows)
    if isinstance(task, GradedPairs):
        examples = replace(examples, kind="graded", scale=task.scale)
    return _without_blanks(replace(examples, kind="answers") if task.kind == "answers" else examples)


def _click_log(table: Table, request: Request) -> Examples | None:
    """The pairs of a table that has counts, no labels, or only the label 1."""
    if request.task not in (None, "clicks"):
        return None
    if len(table.columns) < 2:
        distil = " To distil plain texts, name a --teacher." if request.name == "static" else ""
        raise TextkinError(
            f"{table.source} has one column, and {request.name} learns from pairs. Give it two texts on each "
            f"row, with a label unless all the pairs are true ones.{distil}"
        )
    texts = column_list(table, request.columns, "--columns") if request.columns is not None else []
    named = table.resolve(request.label) if request.label is not None else named_label_column(table, texts)
    counts = (name for name in table.columns if re.fullmatch(_COUNT_NAME, " ".join(name_words(name))))
    column = named or next(counts, None)
    is_count = request.task == "clicks" or (column is not None and named is None)
    column = column or next(iter(columns_like_labels(table, texts)), None)
    values: Floats = np.ones(len(table))
    if column is not None:
        values = label_values(table.columns[column], f"column {column!r} of {table.source}")
        if not is_count and not (values == 1).all():
            return None
    if len(negative := np.flatnonzero(values < 0)):
        raise TextkinError(
            f"Row {negative[0] + 1:,} of {table.source} has the count {values[negative[0]]:g}. "
            "Correct it, or name the column with --label if it holds ratings."
        )
    others = Table(
        {n: cells for n, cells in table.columns.items() if n != column}, table.source, table.headed
    )
    first, second = pair_columns(table if texts else others, request.columns)
    rows = np.flatnonzero(values != 0)
    weighted = f", counted by {column!r}" if is_count and column else ""
    note(f"Taking each row of {table.source} as a true pair of {first!r} and {second!r}{weighted}.")
    if len(rows) < len(table):
        note(
            f"Texts with a count of 0 serve only as wrong partners: {counted(len(table) - len(rows), 'row')}."
        )
    a, b = ([cells[row] for row in rows.tolist()] for cells in map(table.texts, (first, second)))
    documents = list(dict.fromkeys(table.texts(second)))
    counted_once = np.nan_to_num(values[rows], nan=1.0)
    return Examples("clicks", table.source, a, b, counted_once, documents=documents, table=table, rows=rows)


def _judged_pairs(task: Retrieval) -> Examples:
    texts = joined_texts(task.corpus)
    text_of = dict(zip(task.corpus.ids, texts, strict=True))
    judged = [
        (query, text_of[document], grade)
        for query, grades in zip(task.queries, task.grades, strict=True)
        for document, grade in grades.items()
        if document in text_of
    ]
    a, b, grades = zip(*judged, strict=True)
    return Examples("clicks", task.name, [*a], [*b], np.array(grades), documents=list(dict.fromkeys(texts)))


def _without_blanks(examples: Examples) -> Examples:
    distinct = list(dict.fromkeys([*examples.a, *examples.b, *examples.documents]))
    blank = {text for text, key in zip(distinct, keys_of(distinct), strict=True) if not key}
    kept = np.flatnonzero(
        [a not in blank and b not in blank for a, b in zip(examples.a, examples.b, strict=True)]
    )
    if len(kept) < len(examples):
        warn(f"Left out {counted(len(examples) - len(kept), 'pair')} of {examples.name} with a blank text.")
    if len(kept) < FEWEST_ROWS:
        raise TextkinError(
            f"Too few pairs: {examples.name} has {len(kept):,}. Give at least {FEWEST_ROWS}, and thousands "
            "for a good model."
        )
    return replace(examples.take(kept), documents=[text for text in examples.documents if text not in blank])
