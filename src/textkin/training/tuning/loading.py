"""From whatever the user has labelled to examples."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from textkin.evaluation.task_types import AnswerSelection, GoldGroups, GoldLinks, GradedPairs, Pairs
from textkin.evaluation.tasks import load_task
from textkin.files.options import ReadOptions
from textkin.files.sources import Source, as_table
from textkin.files.streams import STDIN, local_path
from textkin.jobs.label_sheet import key_column
from textkin.jobs.to_label import FEWEST_LABELS
from textkin.support.errors import TextkinError
from textkin.support.notices import note
from textkin.text.word_lists import WordLists
from textkin.training.tuning.examples import Examples, check_classes, labelled_pairs
from textkin.training.tuning.gold import group_examples, link_examples
from textkin.training.tuning.ratings import as_truth
from textkin.training.tuning.rows import RowPairs
from textkin.training.tuning.sheet import sheet_examples

_MOST_PAIRS = 50_000


def load_examples(
    data: Source,
    reading: ReadOptions,
    word_lists: WordLists,
    same_from: float | None,
    one_to_one: bool,
    **about: Any,
) -> Examples:
    """`about` holds the options of `load_task` that say how to read the data."""
    path = local_path(os.fspath(data)) if isinstance(data, str | os.PathLike) else None
    if about["links"] is None and (
        path is None or str(path) == STDIN or (path.exists() and not path.is_dir())
    ):
        data = table = as_table(data, reading, "the labelled data")
        if keys := key_column(table):
            given = about | {"label": None, "synonyms or --stopwords": word_lists or None}
            _refuse(given | {"one_to_one": one_to_one or None}, f"{table.source}, whose job has settled that")
            sheet = None if path is None or str(path) == STDIN else Path(path)
            return sheet_examples(table, keys, sheet, about["label"], same_from)
    task = load_task(data, reading=reading, fewest=FEWEST_LABELS, prefer=("train", "dev"), **about)
    if not isinstance(task, GoldLinks):
        _refuse({"one_to_one": one_to_one or None}, f"{task.name}, which holds no links between two tables")
    if isinstance(task, Pairs):
        return _pair_examples(task, word_lists, same_from)
    _refuse({"same_from": same_from}, f"{task.name}, which holds no ratings")
    if isinstance(task, GoldLinks):
        return link_examples(task, word_lists, one_to_one)
    if isinstance(task, GoldGroups):
        return group_examples(task, word_lists)
    raise TextkinError(
        f"tune learns from labelled pairs, gold links or gold groups, and {task.name} holds the task "
        f"{task.kind}. Compare methods on it with `textkin eval`."
    )


def _refuse(options: dict[str, Any], data: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise TextkinError(f"--{name.replace('_', '-')} does not apply to {data}. Leave it out.")


def _pair_examples(task: Pairs, word_lists: WordLists, same_from: float | None) -> Examples:
    graded = isinstance(task, GradedPairs) or (isinstance(task, AnswerSelection) and task.labels.max() > 1)
    truth = as_truth(task.labels, not graded, same_from, task.name)
    pairs = RowPairs.of_texts({"text": 1.0}, [task.a], [task.b])
    if len(truth) > _MOST_PAIRS:
        note(f"Tuning on a random {_MOST_PAIRS:,} of the {len(truth):,} pairs; more would change nothing.")
        sample = np.sort(np.random.default_rng(0).permutation(len(truth))[:_MOST_PAIRS])
        pairs, truth = pairs.only(sample), truth[sample]
    check_classes(truth, task.name, "Label more pairs" + (", or move --same-from." if graded else "."))
    texts = pairs.distinct_texts(word_lists)
    if (texts.blank[texts.a] | texts.blank[texts.b]).all():
        raise TextkinError(f"Every pair of {task.name} has a blank text. Name the texts with --columns A,B.")
    return labelled_pairs(task.name, pairs, texts, truth)
