"""Match the rows of one table to the rows of another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, cast

import numpy as np

from textkin.files.sources import Source
from textkin.files.table import Table
from textkin.jobs import one_to_one as assignment
from textkin.jobs.backend import HasFolder, open_backend
from textkin.jobs.inputs import LinkOptions
from textkin.jobs.linking import TableLinker, suit_to_match
from textkin.jobs.options import (
    Columns,
    MethodSpec,
    Options,
    Types,
    WeightedColumns,
    check_count,
    link_threshold,
)
from textkin.jobs.outcome import LinkResult, link_remarks, order_questions
from textkin.jobs.results import (
    count_flagged,
    spread,
    without_clashes,
)
from textkin.jobs.undecided import UndecidedPairs
from textkin.neighbours.hits import Hits, as_scores, rounded
from textkin.records.items import as_row_hits
from textkin.records.linker import Decided, Linker, RowIds
from textkin.support.arrays import Flags, Floats, distinct
from textkin.support.errors import TextkinError
from textkin.support.notices import counted

if TYPE_CHECKING:
    from textkin.files.workbook import Worksheet
    from textkin.jobs.explanation import Explanation
    from textkin.jobs.label_sheet import SheetJob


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


class Matching(NamedTuple):
    """The `Outcome` of a match."""

    threshold: float
    k: int
    one_to_one: bool
    #: In left order, best first.
    accepted: Hits
    #: For each of those, its lead over the runner-up, and that right row or -1.
    margins: Floats
    runners_up: RowIds
    doubtful: Hits | None = None
    decided: Decided | None = None

    @classmethod
    def decide(
        cls, linker: Linker, threshold: float, k: int, one_to_one: bool, decided: Decided | None = None
    ) -> "Matching":
        """Find the best `k` right rows for each of the linker's left rows. Decided matches come first."""
        searched = linker if decided is None else UndecidedPairs(linker, decided, one_to_one)
        hits, rivals = best_matches(searched, k, threshold, one_to_one)
        hits = hits._replace(similarity=rounded(as_scores(hits.similarity)))
        if decided is not None:
            hits, rivals = _put_first(decided.pairs(True), hits, rivals, k, threshold)
        margins = rounded(hits.similarity - rivals.similarity)
        outcome = cls(threshold, k, one_to_one, hits, margins, rivals.documents, None, decided)
        bounds = linker.doubt_range(threshold)
        return outcome._replace(doubtful=bounds and outcome.find_doubtful(linker, bounds))

    def find_doubtful(self, linker: Linker, bounds: tuple[float, float]) -> Hits:
        searched = linker if self.decided is None else UndecidedPairs(linker, self.decided, self.one_to_one)
        apart, accepted = searched.candidates(1, bounds[0]), self.accepted
        pairs = [accepted.where(accepted.similarity < bounds[1]), apart.where(~self.is_linked(apart))]
        return order_questions(Hits.joined(pairs), linker, self.threshold)

    @property
    def sheet_job(self) -> "tuple[SheetJob, int]":
        return "one_to_one" if self.one_to_one else "match", self.k

    def is_linked(self, pairs: Hits) -> Flags:
        return np.isin(pairs.queries, self.accepted.queries)

    def rows_needed(self) -> tuple[RowIds, RowIds]:
        return self.accepted.queries, self.accepted.documents

    def part(self, first: int, last: int) -> tuple["Matching", tuple[RowIds, ...]]:
        """The left rows come with the right rows that they matched, and without their runners-up."""
        own = np.arange(*np.searchsorted(self.accepted.queries, (first, last)))
        left, right, scores = self.accepted.where(own)
        rows = distinct(right, np.array([0]))  # a side needs a row, even if none was matched
        local = Hits(left - first, np.searchsorted(rows, right), scores)
        part = Matching(
            self.threshold, self.k, self.one_to_one, local, self.margins[own], np.full(len(own), -1)
        )
        return part, (np.arange(first, last), rows)

    def to_result(
        self, linker: TableLinker, explain: bool = False, sources: Sequence[object] = ()
    ) -> "MatchResult":
        hits, left, right = self.accepted, linker.left_side, linker.right_side
        found = np.bincount(hits.queries, minlength=len(left))
        left_rows = np.repeat(np.arange(len(left)), np.maximum(found, 1))
        places = np.flatnonzero(found[left_rows]).tolist()

        def column(values: Any, missing: Any = None) -> list[Any]:
            return spread(values, places, len(left_rows), missing)

        conflicts = linker.conflicts(hits.queries, hits.documents)
        fields = {
            "left_id": [left.ids[row] for row in left_rows.tolist()],
            "right_id": column([right.ids[row] for row in hits.documents.tolist()]),
            "score": column(hits.similarity.tolist()),
            "rank": column((hits.ranks() + 1).tolist()),
            "margin": column(self.margins.tolist()),
            "conflict": column(conflicts, ""),
            "left_row": left_rows.tolist(),
            "right_row": column(hits.documents.tolist()),
        }
        if explain:
            fields["explanation"] = column(linker.explain(*hits))
        return MatchResult(Match, fields, sources, linker, self, (count_flagged(conflicts),))

    def summary(self, rows: int, method: str, counts: Sequence[int]) -> str:
        matched = len(distinct(self.accepted.queries))
        return (
            f"Matched {matched:,} of {counted(rows, 'left row')} with {method} at {self.threshold:g} or "
            f"more; {rows - matched:,} unmatched.{link_remarks(self, counts[0], 'pair')}"
        )


class MatchResult(LinkResult[Match]):
    """The matches of each left row, best first, and one row with no match for each unmatched left row.

    Each has `left_id`, `right_id`, `score`, `rank`, `margin`, `conflict`, `left_row`, `right_row` and
    `explanation`.

    Attributes:
        method: The method that gave the scores, with any settings.
        threshold: The lowest score of a match.
        summary: One line on what was found.

    Examples:
        >>> result = textkin.match(["blue mug", "kettle"], ["teapot", "Blue mug!"], method="edit")
        >>> [(row.left_id, row.right_id, row.score) for row in result]
        [('1', '2', 1.0), ('2', None, None)]
    """

    outcome: Matching

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """(left id, right id) of every match."""
        ids = zip(self._fields["left_id"], self._fields["right_id"], strict=True)
        return [(left, right) for left, right in ids if right is not None]

    def _sheets(self) -> "list[Worksheet]":
        from textkin.files.workbook import Worksheet
        from textkin.jobs.result_sheets import doubtful_sheet, shade_alternate

        rows = np.array(self._fields["left_row"])
        return [
            Worksheet("matches", self._table, shade_alternate(rows) if len(rows) > rows[-1] + 1 else ()),
            doubtful_sheet(self, self.outcome.accepted),
            Worksheet("ids", Table({name: list(self._fields[name]) for name in ("left_id", "right_id")})),
        ]

    def _columns(self) -> dict[str, list[Any]]:
        theirs = {}
        for prefix, side in (("left", self.linker.left_side), ("right", self.linker.right_side)):
            rows = self._fields[f"{prefix}_row"]
            for name, cells in side.table.columns.items():
                if not (name == side.id_column and side.has_id_named_id):
                    theirs[f"{prefix}_{name}"] = [None if row is None else cells[row] for row in rows]
        ours = self._own("left_id", "right_id", "score", "rank", "margin", "conflict")
        reasons = {name: ours.pop(name) for name in ("explanation", "highlight") if name in ours}
        return without_clashes(ours, theirs) | theirs | reasons


def check_k(k: int, one_to_one: bool) -> int:
    """`k` as a whole number, if a match can give each row that many."""
    k = check_count(k, "k")
    if one_to_one and k > 1:
        raise TextkinError(
            "A one-to-one match gives each row one partner, so k must be 1. Leave out one of the two."
        )
    return k


def match(
    left: Source,
    right: Source | HasFolder,
    *,
    on: WeightedColumns | None = None,
    right_on: Columns | None = None,
    id: str | None = None,
    right_id: str | None = None,
    block_on: Columns | None = None,
    right_block_on: Columns | None = None,
    right_sheet: str | None = None,
    types: Types | None = None,
    method: MethodSpec | None = None,
    threshold: float | None = None,
    k: int = 1,
    one_to_one: bool = False,
    decisions: Source | None = None,
    strict: bool = False,
    explain: bool = False,
    exact: bool = False,
    **options: Unpack[Options],
) -> MatchResult:
    """Find the rows of `right` that stand for the same thing as each row of `left`.

    Args:
        left: A path, a list of texts or of dicts, a dict of columns, or a pandas or Polars frame.
        right: The table to look in, or an `Index` or its folder. An index retrieves each row's candidates
            and scores them with its own method, reading the columns of `on` as one text.
        on: The columns to compare, with any weights: `"name:2,city"`, a list or a dict. None chooses.
        right_on: The right table's columns, in the order of `on`, if their names differ.
        id: The column of ids. None takes the evident one, if any. Otherwise, as with "", rows count from 1.
        right_id: The right table's, if its name differs.
        block_on: Columns in which two rows must be equal.
        right_block_on: The right table's, if their names differ.
        right_sheet: The right workbook's sheet, if it is not `sheet`.
        types: For `record`, the kinds of columns in place of the detected ones, as `{"tel": "phone"}`.
        method: A name, a saved model's folder or a `Method`. None is `record`, or an index's own.
        threshold: The lowest score of a match. None is the method's own.
        k: The most matches for each left row.
        one_to_one: Whether to use each right row at most once.
        decisions: Pairs that always match or never do: a table or a list of `(left id, right id, label)`, 1
            for the same and 0 for different. `record` also learns from them.
        strict: Whether to keep apart rows that differ in any number, or in negation.
        explain: Whether to give the reasons for each match.
        exact: Whether to forbid the shortcuts that a large job's search otherwise takes.
        **options: `synonyms`, `stopwords`, `threads`, and how to read a file: `encoding`, `delimiter`,
            `sheet`, `header` and `quotes`.

    Returns:
        A `Match` for each match, and one with no right row for each unmatched left row.

    Examples:
        >>> ours = {"id": ["a", "b"], "name": ["Kestrel Foods Ltd", "Marigold Steel"]}
        >>> theirs = {"id": ["x", "y"], "name": ["Okonkwo Freight", "KESTREL FOODS LIMITED"]}
        >>> textkin.match(ours, theirs).pairs
        [('a', 'y')]
    """
    k, of_right = check_k(k, one_to_one), (right_on, right_id, right_block_on, right_sheet)
    with open_backend("match", {"left": left, "right": right}, method, options, exact) as backend:
        backend.method = suit_to_match(backend.method, backend.table, on)
        cuts = backend.method.thresholds
        threshold = link_threshold(threshold, backend.method, cuts.one_to_one if one_to_one else cuts.match)
        chosen = LinkOptions(on, id, block_on, types, strict, exact, *of_right, k, one_to_one)
        backend.take_corrections(decisions)
        tables = backend.open_tables(chosen)
        decided = backend.decisions.resolve(tables, one_to_one)
        linker = backend.link(tables, chosen, threshold, decided)
        outcome = Matching.decide(linker, threshold, k, one_to_one, decided)
        return cast(MatchResult, backend.deliver(linker, outcome, explain))


def best_matches(linker: Linker, k: int, threshold: float, one_to_one: bool) -> tuple[Hits, Hits]:
    """The matches as pairs of rows, and each one's runner-up. One that has none has -1 and the threshold."""
    left, right = linker.left, linker.right
    k = min(k, len(right.of_row))
    depth = assignment.CANDIDATES if one_to_one else k + 1
    candidates = Hits.joined(linker.neighbours(left.all, right.all, depth, threshold))
    ranked = as_row_hits(candidates, left, right, k + 1)
    if one_to_one:
        hits = assignment.assign(linker, candidates, threshold)
        rivals = np.searchsorted(ranked.queries, hits.queries)
        rivals += ranked.documents[rivals] == hits.documents
    else:
        chosen = np.flatnonzero(ranked.ranks() < k)
        hits, rivals = ranked.where(chosen), chosen + 1
    has_rival = np.append(ranked.queries, -1)[rivals] == hits.queries
    rows = np.where(has_rival, np.append(ranked.documents, -1)[rivals], -1)
    scores = np.where(has_rival, np.append(as_scores(ranked.similarity), 0)[rivals], threshold)
    return hits, Hits(hits.queries, rows, scores)


def _put_first(decided: Hits, hits: Hits, rivals: Hits, k: int, threshold: float) -> tuple[Hits, Hits]:
    """Add the decided matches to those of `best_matches`, which fill what is left of each row's k places."""
    best = np.searchsorted(hits.queries, decided.queries)
    best[np.append(hits.queries, -1)[best] != decided.queries] = hits.size
    theirs = Hits(
        decided.queries, np.append(hits.documents, -1)[best], np.append(hits.similarity, threshold)[best]
    )
    order = np.argsort(np.append(decided.queries, hits.queries), kind="stable")
    hits, rivals = (Hits.joined(parts).where(order) for parts in ([decided, hits], [theirs, rivals]))
    kept = (order < decided.size) | (hits.ranks() < k)
    return hits.where(kept), rivals.where(kept)
