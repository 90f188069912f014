"""Match the rows of one table to the rows of another."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from textkin.files.sources import Source, as_table
from textkin.files.table import Table
from textkin.jobs import one_to_one as assignment
from textkin.jobs.comparison import Comparison, Searchable
from textkin.jobs.items import as_row_hits
from textkin.jobs.options import (
    Columns,
    MethodSpec,
    Options,
    WeightedColumns,
    checked_count,
    link_threshold,
    method_for,
    running,
)
from textkin.jobs.results import LinkResult, conflict_remark, count_flagged, spread, without_clashes
from textkin.jobs.side import Side
from textkin.methods.base import Method
from textkin.neighbours.hits import Hits, as_scores, rounded
from textkin.support.arrays import Floats
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, note

if TYPE_CHECKING:
    from textkin.jobs.explanation import Explanation


@dataclass(frozen=True)
class Match:
    """A left row and one of its matches. An unmatched row has None for everything on the right."""

    left_id: str
    right_id: str | None
    score: float | None
    rank: int | None
    #: The lead over the runner-up, or over the threshold when there is none.
    margin: float | None
    conflict: str
    #: Places in the inputs, from 0.
    left_row: int
    right_row: int | None
    explanation: "Explanation | None" = None


class MatchResult(LinkResult[Match]):
    def __init__(
        self,
        comparison: Comparison,
        threshold: float,
        k: int,
        one_to_one: bool,
        explain: bool,
        sources: list[object],
        decided: tuple[Hits, Floats] | None = None,
    ) -> None:
        self._k, self._one_to_one = k, one_to_one
        hits, margins = decided or best_matches(comparison, k, threshold, one_to_one)
        left, right = comparison.left_side, comparison.right_side
        found = np.bincount(hits.queries, minlength=len(left))
        left_rows = np.repeat(np.arange(len(left)), np.maximum(found, 1))
        places = np.flatnonzero(found[left_rows]).tolist()

        def column(values: Any, missing: Any = None) -> list[Any]:
            return spread(values, places, len(left_rows), missing)

        conflicts = comparison.conflicts(hits.queries, hits.documents)
        fields = {
            "left_id": [left.ids[row] for row in left_rows.tolist()],
            "right_id": column([right.ids[row] for row in hits.documents.tolist()]),
            "score": column(as_scores(hits.closeness).tolist()),
            "rank": column((hits.ranks() + 1).tolist()),
            "margin": column(margins.tolist()),
            "conflict": column(conflicts, ""),
            "left_row": left_rows.tolist(),
            "right_row": column(hits.documents.tolist()),
        }
        if explain:
            fields["explanation"] = column(comparison.explain(hits.queries, hits.documents))
        super().__init__(Match, fields, sources)
        self._comparison, self.threshold, self.method = comparison, threshold, comparison.method.spec
        self._accepted = hits._replace(closeness=as_scores(hits.closeness))
        matched = int(np.count_nonzero(found))
        self.summary = match_summary(matched, len(left), self.method, threshold, count_flagged(conflicts))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """(left id, right id) of every match."""
        ids = zip(self._fields["left_id"], self._fields["right_id"], strict=True)
        return [(left, right) for left, right in ids if right is not None]

    def _columns(self) -> dict[str, list[Any]]:
        theirs = {}
        for prefix, side in (("left", self._comparison.left_side), ("right", self._comparison.right_side)):
            rows = self._fields[f"{prefix}_row"]
            for name, cells in side.table.columns.items():
                if not (name == side.id_column and side.has_id_named_id):
                    theirs[f"{prefix}_{name}"] = [None if row is None else cells[row] for row in rows]
        ours = self._own("left_id", "right_id", "score", "rank", "margin", "conflict")
        reasons = {name: ours.pop(name) for name in ("explanation", "highlight") if name in ours}
        return without_clashes(ours, theirs) | theirs | reasons


def match_summary(matched: int, rows: int, method: str, threshold: float, flagged: int) -> str:
    return (
        f"Matched {matched:,} of {counted(rows, 'left row')} with {method} at {threshold:g} or more; "
        f"{rows - matched:,} unmatched." + conflict_remark(flagged, "pair", " (--strict keeps them apart)")
    )


def checked_k(k: int, one_to_one: bool) -> int:
    k = checked_count(k, "k")
    if one_to_one and k > 1:
        raise TextkinError(
            "A one-to-one match gives each row one partner, so k must be 1. Leave out one of the two."
        )
    return k


def match(
    left: Source,
    right: Source,
    *,
    on: WeightedColumns | None = None,
    right_on: Columns | None = None,
    id: str | None = None,
    right_id: str | None = None,
    block_on: Columns | None = None,
    right_block_on: Columns | None = None,
    right_sheet: str | None = None,
    method: MethodSpec | None = None,
    threshold: float | None = None,
    k: int = 1,
    one_to_one: bool = False,
    strict: bool = False,
    explain: bool = False,
    exact: bool = False,
    **options: Unpack[Options],
) -> MatchResult:
    """Find the best `k` right rows for each left row. Each `right_` option defaults to its left twin.

    `exact` forbids the approximate search that a large job with dense vectors or minhash otherwise gets.
    """
    k = checked_k(k, one_to_one)
    with running("match", options) as reading:
        chosen = method_for("match", method, options, exact)
        threshold = match_threshold(threshold, chosen, one_to_one)
        left_side = Side.of(as_table(left, reading, "left"), on, id, block_on)
        right_table = as_table(right, replace(reading, sheet=right_sheet or reading.sheet), "right")
        right_side = side_facing(left_side, right_table, on, id, block_on, right_on, right_id, right_block_on)
        chosen._check_columns(left_side.on)
        comparison = Comparison(chosen, left_side, right_side, strict, exact)
        if comparison.space.caveat:
            note(comparison.space.caveat)
        return MatchResult(comparison, threshold, k, one_to_one, explain, [left, right])


def match_threshold(given: object, method: Method[Any], one_to_one: bool) -> float:
    cuts = method.thresholds
    return link_threshold(given, method, cuts.one_to_one if one_to_one else cuts.match)


def side_facing(
    left: Side,
    table: Table,
    on: WeightedColumns | None,
    id: str | None,
    block_on: Columns | None,
    right_on: Columns | None,
    right_id: str | None,
    right_block_on: Columns | None,
    *,
    is_sample: bool = False,
) -> Side:
    """The right table's side. Each of its options defaults to the left's."""
    right_on = right_on or _same_columns(left, table, named=on is not None)
    right_id = right_id or (id if id and table.find(id) else None)
    right = Side.of(table, right_on, right_id, right_block_on or block_on, "--right-", is_sample=is_sample)
    _check_twins(left, right)
    return right


def _same_columns(left: Side, right: Table, named: bool) -> list[str] | None:
    """The left's text columns if the right has them too; None leaves it to the right's evident column."""
    missing = [name for name in left.on if not right.find(name)]
    if not missing:
        return list(left.on)
    if named and len(right.columns) > 1:
        try:
            right.resolve(missing[0])
        except TextkinError as error:
            raise TextkinError(f"{error} Name the right table's columns with --right-on.") from None
    return None


def _check_twins(left: Side, right: Side) -> None:
    for option, ours, theirs in (("on", left.on, right.on), ("block-on", left.block_on, right.block_on)):
        if len(ours) != len(theirs):
            raise TextkinError(
                f"--{option} names {counted(len(ours), 'column')} and --right-{option} names {len(theirs)}. "
                "They are compared in order, so give the same number to each."
            )
    weights = list(right.on.values())
    if set(weights) != {1} and weights != list(left.on.values()):
        raise TextkinError("Weights belong in --on, and hold for both tables. Remove them from --right-on.")


def best_matches(comparison: Searchable, k: int, threshold: float, one_to_one: bool) -> tuple[Hits, Floats]:
    """Pairs of rows, and each one's margin."""
    left, right = comparison.left, comparison.right
    k = min(k, len(right.of_row))
    depth = assignment.CANDIDATES if one_to_one else k + 1
    candidates = Hits.joined(comparison.neighbours(left.all, right.all, depth, threshold))
    ranked = as_row_hits(candidates, left, right, k + 1)
    if one_to_one:
        hits = assignment.assign(comparison, candidates, threshold)
        rivals = np.searchsorted(ranked.queries, hits.queries)
        rivals += ranked.documents[rivals] == hits.documents
    else:
        chosen = np.flatnonzero(ranked.ranks() < k)
        hits, rivals = ranked.where(chosen), chosen + 1
    has_rival = np.append(ranked.queries, -1)[rivals] == hits.queries
    runner_up = np.where(has_rival, np.append(as_scores(ranked.closeness), 0)[rivals], threshold)
    return hits, rounded(as_scores(hits.closeness) - runner_up)
