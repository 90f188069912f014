"""Find the rows of one table that say the same thing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from textkin.files.sources import Source, as_table
from textkin.files.table import Table
from textkin.jobs.comparison import Comparison, Searchable
from textkin.jobs.grouping import form_groups
from textkin.jobs.options import (
    Columns,
    MethodSpec,
    Options,
    WeightedColumns,
    link_threshold,
    method_for,
    running,
)
from textkin.jobs.results import (
    LinkResult,
    conflict_remark,
    count_flagged,
    pandas_index,
    spread,
    without_clashes,
)
from textkin.jobs.side import Side
from textkin.methods.pairing import BLANK
from textkin.neighbours.hits import Hits
from textkin.support.arrays import Floats, Ints
from textkin.support.notices import counted, note, warn

if TYPE_CHECKING:
    from textkin.jobs.explanation import Explanation

_ENOUGH_TO_JUDGE = 200


@dataclass(frozen=True)
class Member:
    """A row and its group. A row with no duplicate is a group of one."""

    id: str
    #: The id of the group's representative, the row to keep.
    group: str
    keep: bool
    #: Against the representative.
    score: float
    conflict: str
    #: Places in the input, from 0.
    row: int
    group_row: int
    explanation: "Explanation | None" = None


def heads_of_rows(comparison: Searchable, threshold: float) -> tuple[Ints, Floats]:
    """The row that represents each row, and the score against it."""
    items = comparison.left
    heads, scores = np.arange(len(items.of_row)), np.ones(len(items.of_row))
    filled = np.flatnonzero(items.of_row != BLANK)
    item_heads, item_scores = form_groups(comparison, threshold)
    heads[filled] = items.first_rows[item_heads[items.of_row[filled]]]
    scores[filled] = item_scores[items.of_row[filled]]
    return heads, scores


def dedupe_summary(heads: Ints, method: str, threshold: float, flagged: int) -> str:
    claimed = heads[heads != np.arange(len(heads))]
    return (
        f"Found {counted(len(claimed), 'duplicate')} in {counted(len(np.unique(claimed)), 'group')} among "
        f"{counted(len(heads), 'row')} with {method} at {threshold:g} or more; "
        f"{len(heads) - len(claimed):,} to keep."
        + conflict_remark(flagged, "duplicate", " (--strict keeps them apart)")
    )


class DedupeResult(LinkResult[Member]):
    def __init__(
        self,
        comparison: Comparison,
        threshold: float,
        keep_unique: bool,
        explain: bool,
        source: object,
        decided: tuple[Ints, Floats] | None = None,
    ) -> None:
        side = comparison.left_side
        rows = np.arange(len(side))
        heads, scores = decided or heads_of_rows(comparison, threshold)
        copies = np.flatnonzero(heads != rows)
        conflicts = comparison.conflicts(copies, heads[copies])
        fields: dict[str, list[Any]] = {
            "id": side.ids,
            "group": [side.ids[head] for head in heads.tolist()],
            "keep": (heads == rows).tolist(),
            "score": scores.tolist(),
            "conflict": spread(conflicts, copies.tolist(), len(side), ""),
            "row": rows.tolist(),
            "group_row": heads.tolist(),
        }
        if explain:
            fields["explanation"] = spread(
                comparison.explain(copies, heads[copies]), copies.tolist(), len(side)
            )
        self._accepted = Hits(copies, heads[copies], scores[copies])
        if keep_unique:
            kept = np.flatnonzero(heads == rows).tolist()
            fields = {name: [values[row] for row in kept] for name, values in fields.items()}
        super().__init__(Member, fields, [source])
        self._comparison, self.threshold, self.method = comparison, threshold, comparison.method.spec
        if (index := pandas_index(source)) is not None:
            self._index = index[fields["row"]]
        self.summary = dedupe_summary(heads, self.method, threshold, count_flagged(conflicts))

    @property
    def groups(self) -> list[list[str]]:
        """The ids in each group of two or more, the representative first."""
        ids = self._comparison.left_side.ids
        groups: dict[int, list[str]] = {}
        for row, head in zip(self._accepted.queries.tolist(), self._accepted.documents.tolist(), strict=True):
            groups.setdefault(head, [ids[head]]).append(ids[row])
        return list(groups.values())

    def _for_screen(self) -> Table:
        """A screen holds few rows, so the groups come first, each under its representative."""
        heads, keep = np.array(self._fields["group_row"]), np.array(self._fields["keep"])
        order = np.lexsort((~keep, heads, np.bincount(heads)[heads] == 1)).tolist()
        return Table(
            {name: [cells[at] for at in order] for name, cells in super()._for_screen().columns.items()}
        )

    def _columns(self) -> dict[str, list[Any]]:
        side = self._comparison.left_side
        theirs = side.table.columns
        if len(self) < len(side):
            theirs = {name: [cells[row] for row in self._fields["row"]] for name, cells in theirs.items()}
        if side.has_id_named_id and "id" not in theirs:
            theirs = {"id" if name == side.id_column else name: cells for name, cells in theirs.items()}
        ours = self._own(*(() if side.has_id_named_id else ("id",)), "group", "keep", "score", "conflict")
        if side.id_column and side.has_id_named_id:  # of one type with the ids, so that the two compare
            ids = side.table.columns[side.id_column]
            ours["group"] = [ids[row] for row in self._fields["group_row"]]
        return theirs | without_clashes(ours, theirs)


def dedupe(
    table: Source,
    *,
    on: WeightedColumns | None = None,
    id: str | None = None,
    block_on: Columns | None = None,
    method: MethodSpec | None = None,
    threshold: float | None = None,
    keep_unique: bool = False,
    strict: bool = False,
    explain: bool = False,
    exact: bool = False,
    **options: Unpack[Options],
) -> DedupeResult:
    """Group the rows, so that every member reaches the threshold against its group's representative.

    With `keep_unique` only the representatives are returned. `exact` forbids the approximate search that a
    large job with dense vectors or minhash otherwise gets.
    """
    with running("dedupe", options) as reading:
        chosen = method_for("dedupe", method, options, exact)
        by_default = threshold is None
        threshold = link_threshold(threshold, chosen, chosen.thresholds.dedupe)
        side = Side.of(as_table(table, reading, "table"), on, id, block_on)
        chosen._check_columns(side.on)
        comparison = Comparison(chosen, side, None, strict, exact)
        if comparison.space.caveat and not comparison.space.mutual:
            note(comparison.space.caveat)
        result = DedupeResult(comparison, threshold, keep_unique, explain, table)
        if by_default and not chosen.calibrated:
            warn_if_loose(result._accepted.closeness, threshold)
        return result


def warn_if_loose(scores: Floats, threshold: float) -> None:
    """True duplicates gather near 1. A pile just above the threshold is mostly chance likeness."""
    inexact, near = int((scores < 1).sum()), round(threshold + (1 - threshold) / 2, 2)
    weak = int((scores < near).sum())
    if weak >= _ENOUGH_TO_JUDGE and weak > inexact / 2:
        warn(
            f"{weak:,} of the duplicates score under {near:g}, so the default threshold may be too low for "
            f"this table. Check them with --report, try --threshold {near:g}, or use --to-label."
        )
