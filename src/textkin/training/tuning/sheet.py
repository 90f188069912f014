"""Read back a sheet from `--to-label`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from textkin.evaluation.labels import named_label_column, parse_labels
from textkin.files.table import Table
from textkin.jobs.label_sheet import KEY, LABEL_COLUMN, load_state
from textkin.jobs.to_label import FEWEST_LABELS
from textkin.support.arrays import Flags, Floats, Ints
from textkin.support.errors import TextkinError, listing
from textkin.support.notices import counted, warn
from textkin.training.tuning.examples import Examples, check_classes, labelled_pairs
from textkin.training.tuning.ratings import as_truth
from textkin.training.tuning.rows import RowPairs

_PAIRS_IN_STRATUM = 4


def sheet_examples(
    table: Table, keys: str, path: Path | None, label: str | None, same_from: float | None
) -> Examples:
    column = (
        table.resolve(label) if label else table.find(LABEL_COLUMN) or named_label_column(table, scores=False)
    )
    if column is None:
        raise TextkinError(
            f"{table.source} has lost its column {LABEL_COLUMN!r}. Name the one that holds the labels with "
            f"--label. Choose from: {listing(table.columns)}."
        )
    where = f"column {column!r} of {table.source}"
    labels = parse_labels(table.columns[column], where, fewest=FEWEST_LABELS)

    token, places, truth = _by_place(
        table, keys, labels.rows, as_truth(labels.values, labels.binary, same_from, where)
    )
    state = load_state(token, path)
    if places.min() < 0 or places.max() >= len(state.scores):
        raise TextkinError(
            f"{table.source} has a key in column {keys!r} that its job did not write. Undo the edit."
        )
    check_classes(truth, table.source, "Label more of the sheet, or write a longer one.")
    if len(places) < FEWEST_LABELS:
        raise TextkinError(
            f"Too few labels: {table.source} has {counted(len(places), 'distinct labelled pair')}. "
            f"Label at least {FEWEST_LABELS}."
        )
    scores = state.scores[places]
    _warn_of_gaps(scores, state.scores)
    pairs = RowPairs.of_texts(state.on, state.left, state.right).only(places)
    texts = pairs.distinct_texts(state.scorer.word_lists)
    return replace(
        labelled_pairs(table.source, pairs, texts, truth),
        weights=sampling_weights(scores, state.population),
        certain=state.equal,
        use=state.job,
        given=(state.scorer, scores),
    )


def _by_place(table: Table, keys: str, rows: Ints, truth: Flags) -> tuple[str, Ints, Flags]:
    """The job's token, and the labels in the order that the job wrote their pairs, each once."""
    written = table.texts(keys)
    found: dict[tuple[str, int], tuple[int, bool]] = {}
    for row, same in zip(rows.tolist(), truth.tolist(), strict=True):
        key = KEY.fullmatch(written[row].strip().lower())
        if key is None:
            raise TextkinError(
                f"Row {row + 1:,} of {table.source} has a label, but {written[row]!r} in column {keys!r} "
                "is not one of the sheet's keys. Restore the key, or clear the label."
            )
        first, earlier = found.setdefault((key[1], int(key[2]) - 1), (row, same))
        if earlier != same:
            raise TextkinError(
                f"Rows {first + 1:,} and {row + 1:,} of {table.source} are one pair with opposite labels. "
                "Remove one."
            )
    if len({token for token, _ in found}) > 1:
        raise TextkinError(
            f"{table.source} mixes the rows of several jobs' sheets. Tune on one sheet at a time."
        )
    ordered = sorted(found)
    return (
        ordered[0][0],
        np.array([place for _, place in ordered]),
        np.array([found[key][1] for key in ordered]),
    )


def sampling_weights(scores: Floats, population: Floats) -> Floats:
    """How many of the job's pairs each labelled one stands for, among those of a like score.

    It rests on the rows that have a label, not on how they were drawn, so it holds for a half-done sheet.
    """
    ordered = np.sort(scores)
    ends = np.arange(_PAIRS_IN_STRATUM, len(scores) - _PAIRS_IN_STRATUM + 1, _PAIRS_IN_STRATUM)
    ends = ends[ordered[ends - 1] < ordered[ends]]
    edges = (ordered[ends - 1] + ordered[ends]) / 2
    strata = np.searchsorted(edges, scores)
    labelled = np.bincount(strata)
    sizes = np.bincount(np.searchsorted(edges, population), minlength=len(labelled))
    weights: Floats = (np.maximum(sizes, labelled) / labelled)[strata]
    return weights


def _warn_of_gaps(labelled: Floats, offered: Floats) -> None:
    outside = int(((offered < labelled.min()) | (offered > labelled.max())).sum())
    if outside > len(offered) / 4:
        warn(
            f"Only pairs that score {labelled.min():.2f} to {labelled.max():.2f} are labelled, and "
            f"{counted(outside, 'pair')} of the sheet lie outside that. The figures may be far off; "
            "label some of them."
        )
