"""Find the rows of one table that say the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, cast

import numpy as np

from textkin.files.sources import Source
from textkin.files.table import Table
from textkin.jobs.backend import open_backend
from textkin.jobs.inputs import LinkOptions
from textkin.jobs.linking import TableLinker
from textkin.jobs.merge import (
    SEPARATOR,
    Merged,
    MergePlan,
    count_filled,
    count_left_behind,
    join_members,
    list_data_columns,
    merge_groups,
    plan_merge,
)
from textkin.jobs.options import (
    Columns,
    MethodSpec,
    Options,
    Rules,
    Types,
    WeightedColumns,
    link_threshold,
)
from textkin.jobs.outcome import LinkResult, link_remarks, order_questions
from textkin.jobs.previous import History, PreviousGroups
from textkin.jobs.regrouping import are_parted, choose_centres, find_bridges, find_units, regroup
from textkin.jobs.results import (
    count_flagged,
    find_own_column,
    pandas_index,
    spread,
    without_clashes,
)
from textkin.jobs.rows import MISSING, Rows
from textkin.methods.texts import BLANK
from textkin.neighbours.hits import Hits
from textkin.records.linker import NOTHING_DECIDED, Decided, Groups, Linker, RowIds
from textkin.support.arrays import Flags, Ints, distinct
from textkin.support.errors import TextkinError, arg
from textkin.support.notices import counted

if TYPE_CHECKING:
    from textkin.files.workbook import Worksheet
    from textkin.jobs.explanation import Explanation
    from textkin.jobs.label_sheet import SheetJob

# A sheet to label is drawn from so many of each row's nearest rows.
_NEIGHBOURS_TO_LABEL = 30
_OTHER_VALUE_COLUMNS = ("group", "id", "column", "value")


@dataclass(frozen=True)
class Member:
    """A row and its group. A row with no duplicate is a group of one."""

    id: str
    #: The id of the group's representative, the row to keep; or the name that `previous` gave the group.
    group: str
    keep: bool
    #: Against the member that ties it to the group. A tie from `decisions` or `previous` has 1.
    score: float
    conflict: str
    #: Places in the input, from 0.
    row: int
    group_row: int
    explanation: "Explanation | None" = None
    #: With `previous`: whether that lacks the row, and the other earlier groups that the row fits.
    new: bool | None = None
    bridges: str = ""


class Grouping(NamedTuple):
    """The `Outcome` of a dedupe."""

    threshold: float
    groups: Groups
    doubtful: Hits | None = None
    #: The rows that the result shows, in order. None is all.
    shown: RowIds | None = None
    #: How to build each shown row from its group, if it is not to be shown as it is.
    plan: MergePlan | None = None
    #: The pairs of rows that were decided to be different.
    apart: Hits = Hits.joined([])
    history: History | None = None
    #: Whether the duplicates are left out, and their values with them.
    drops: bool = False

    @classmethod
    def decide(
        cls,
        linker: Linker,
        threshold: float,
        table: Rows | None = None,
        decided: Decided | None = None,
        previous: PreviousGroups | None = None,
    ) -> "Grouping":
        """Group the rows of the linker's table.

        Args:
            linker: Taught by any decisions.
            threshold: The lowest score that joins two rows.
            table: Its cells, by which the most complete rows are kept. None keeps the method's own.
            decided: Pairs that must or must not share a group.
            previous: Groups that stay as they are, unless a decision says otherwise.
        """
        groups = _group_rows(linker, threshold)
        rows, apart = np.arange(len(groups.centres)), (decided or NOTHING_DECIDED).pairs(False)
        labels, tree = groups.centres, Hits(rows, groups.partners, groups.scores)
        old = previous.groups if previous else np.full(len(rows), MISSING)
        if decided or previous:
            units = find_units(linker, decided or NOTHING_DECIDED, old)
            labels, tree = regroup(linker, threshold, groups, units, apart, old != MISSING)
        merits = [previous.precedence] if previous else []
        if table is not None and (names := list_data_columns(table)):
            shared = np.flatnonzero(np.bincount(labels)[labels] > 1)
            merits.append(np.zeros(len(rows), np.int32))
            merits[-1][shared] = table.measure(count_filled, names, shared)
        groups = choose_centres(labels, tree, *merits, groups.centres == rows)
        outcome = cls(threshold, groups, apart=apart)
        if previous:
            renamed = previous.name_groups(groups.centres)
            bridges = find_bridges(linker, threshold, groups.centres, apart, old != MISSING)
            named = previous.name_bridges(bridges, renamed)
            outcome = outcome._replace(history=History(old == MISSING, renamed, named, len(named)))
        bounds = linker.doubt_range(threshold)
        return outcome._replace(doubtful=bounds and outcome.find_doubtful(linker, bounds))

    def find_doubtful(self, linker: Linker, bounds: tuple[float, float]) -> Hits:
        """Of the pairs between two groups, the closest stands for all."""
        items, centres, ties = linker.left, self.groups.centres, self.ties
        found = Hits.joined(linker.neighbours(items.all, items.all, None, bounds[0], earlier_only=True))
        apart = found.renumbered(items.first_rows, items.first_rows)
        is_open = ~self.is_linked(apart) & ~are_parted(apart, centres, self.apart)
        if self.history:
            is_open &= self.history.is_new[apart.queries] | self.history.is_new[apart.documents]
        apart = apart.where(is_open)
        apart = apart.where(np.argsort(-apart.similarity, kind="stable"))
        apart = apart.where(
            np.unique(apart.renumbered(centres, centres).unordered_codes(), return_index=True)[1]
        )
        apart = apart._replace(similarity=linker.scores(apart.queries, apart.documents))
        ties = ties.where(ties.similarity < bounds[1])
        of_items = ties.renumbered(items.of_row, items.of_row).unordered_codes()
        a, b, scores = Hits.joined([ties.where(np.unique(of_items, return_index=True)[1]), apart])
        return order_questions(Hits(np.maximum(a, b), np.minimum(a, b), scores), linker, self.threshold)

    def keep_unique(self) -> "Grouping":
        """The same groups, with only their centres shown."""
        centres = self.groups.centres
        shown, history = np.flatnonzero(centres == np.arange(len(centres))), self.history
        return self._replace(
            shown=shown, plan=None, drops=True, history=history and history.for_centres(centres)
        )

    def merged(self, plan: MergePlan) -> "Grouping":
        """The same groups, each shown as one row."""
        return self.keep_unique()._replace(plan=plan, drops=False)

    @property
    def ties(self) -> Hits:
        """Each duplicate and the row that ties it to its group."""
        copies, _, scores = self.accepted
        return Hits(copies, self.groups.partners[copies], scores)

    @property
    def accepted(self) -> Hits:
        """Each duplicate and its group's centre."""
        centres, _, scores = self.groups
        return Hits(np.arange(len(centres)), centres, scores).where(centres != np.arange(len(centres)))

    @property
    def sheet_job(self) -> "tuple[SheetJob, int]":
        return "dedupe", _NEIGHBOURS_TO_LABEL

    def is_linked(self, pairs: Hits) -> Flags:
        return np.asarray(self.groups.centres[pairs.queries] == self.groups.centres[pairs.documents])

    def rows_needed(self) -> tuple[RowIds, RowIds]:
        (copies, centres, _), partners = self.accepted, self.groups.partners
        if self.plan:
            return centres, copies
        chained = copies[partners[copies] != centres]
        return np.append(copies, chained), np.append(centres, partners[chained])

    def part(self, first: int, last: int) -> tuple["Grouping", tuple[RowIds, ...]]:
        """The rows come with their centres and partners, which are not shown. Merged, a group comes whole."""
        own, centres = np.arange(first, last), self.groups.centres
        shown = own if self.shown is None else self.shown[slice(*np.searchsorted(self.shown, (first, last)))]
        if self.plan:
            own = np.flatnonzero((centres >= first) & (centres < last))
        centres, partners, scores = centres[own], self.groups.partners[own], self.groups.scores[own]
        rows: RowIds = distinct(np.array([first]), own, centres, partners).astype(np.int64)
        places, local = np.searchsorted(rows, own), _alone(len(rows))
        local.centres[places], local.partners[places] = np.searchsorted(rows, [centres, partners])
        local.scores[places] = scores
        history = self.history and self.history.of_rows(rows)
        shown = np.searchsorted(rows, shown)
        return Grouping(self.threshold, local, None, shown, self.plan, history=history, drops=self.drops), (
            rows,
        )

    def to_result(
        self, linker: TableLinker, explain: bool = False, sources: Sequence[object] = ()
    ) -> "DedupeResult":
        side, (centres, partners, scores) = linker.left_side, self.groups
        ids, accepted = side.ids, self.accepted
        rows, copies = np.arange(len(ids)), accepted.queries
        conflicts = linker.conflicts(copies, partners[copies])
        fields: dict[str, list[Any]] = {
            "id": ids,
            "group": self.name_groups(ids, centres.tolist()),
            "keep": (centres == rows).tolist(),
            "score": scores.tolist(),
            "conflict": spread(conflicts, copies.tolist(), len(ids), ""),
            "row": rows.tolist(),
            "group_row": centres.tolist(),
        }
        if explain:
            explanations = linker.explain(copies, partners[copies], scores[copies])
            fields["explanation"] = spread(explanations, copies.tolist(), len(ids))
        if self.history:
            fields["new"] = self.history.is_new.tolist()
            fields["bridges"] = [SEPARATOR.join(self.history.bridges.get(row, ())) for row in range(len(ids))]
        left_behind = count_left_behind(side, accepted) if self.drops else (0, 0)
        if self.shown is not None:
            shown = self.shown.tolist()
            fields = {name: [values[row] for row in shown] for name, values in fields.items()}
        result = DedupeResult(Member, fields, sources, linker, self, (count_flagged(conflicts), *left_behind))
        if sources and (index := pandas_index(sources[0])) is not None:
            result._index = index[fields["row"]]
        return result

    def name_groups(self, ids: Sequence[Any], centres: list[int]) -> list[Any]:
        """Each is named by the id of its kept row, unless an earlier run named it otherwise."""
        if not (renamed := self.history and self.history.names):
            return [ids[centre] for centre in centres]
        return [_like_id(renamed[c], ids[c]) if c in renamed else ids[c] for c in centres]

    def summary(self, rows: int, method: str, counts: Sequence[int]) -> str:
        centres, (flagged, lost, lost_to_blanks) = self.accepted.documents, counts
        text = (
            f"Found {counted(len(centres), 'duplicate')} in {counted(len(distinct(centres)), 'group')} "
            f"among {counted(rows, 'row')} with {method} at {self.threshold:g} or more; "
            f"{rows - len(centres):,} to keep."
        )
        if lost:
            text += (
                f" The dropped rows take with them {counted(lost, 'value')} that the kept rows lack, "
                f"{lost_to_blanks:,} where those are blank; {arg('merge', True)} loses none."
            )
        if self.history:
            is_new, centres = self.history.is_new, self.groups.centres
            placed = int(np.isin(centres[is_new], centres[~is_new]).sum())
            text += f" Of {counted(int(is_new.sum()), 'new row')}, {placed:,} joined earlier groups."
            if bridges := self.history.bridging:
                text += (
                    f" {counted(bridges, 'new row')} would bridge earlier groups, which stay apart: see the "
                    f"column bridges, and join them with {arg('decisions')} if they are the same."
                )
        return text + link_remarks(self, flagged, "duplicate")


def _group_rows(linker: Linker, threshold: float) -> Groups:
    """The method's own groups, of rows."""
    items = linker.left
    filled = np.flatnonzero(items.of_row != BLANK)
    groups, own = _alone(len(items.of_row)), items.of_row[filled]
    centres, partners, scores = linker.group(threshold)
    groups.centres[filled], groups.partners[filled] = (
        items.first_rows[at[own]] for at in (centres, partners)
    )
    groups.scores[filled] = scores[own]
    return groups


def _like_id(name: str, id: object) -> object:
    """A group's name is a number where the ids are, so that the two compare."""
    return int(name) if isinstance(id, int) and re.fullmatch("0|[1-9][0-9]{0,17}", name) else name


def _alone(rows: int) -> Groups:
    return Groups(np.arange(rows), np.arange(rows), np.ones(rows))


class DedupeResult(LinkResult[Member]):
    """The rows of a table, each with its group.

    Each has `id`, `group`, `keep`, `score`, `conflict`, `row`, `group_row`, `explanation`, `new` and
    `bridges`.

    Attributes:
        method: The method that gave the scores, with any settings.
        threshold: The lowest score that joined two rows.
        summary: One line on what was found.

    Examples:
        >>> result = textkin.dedupe(["blue mug", "kettle", "Blue mug!"], method="edit")
        >>> [(row.id, row.group, row.keep) for row in result]
        [('1', '1', True), ('2', '2', True), ('3', '1', False)]
    """

    outcome: Grouping

    @property
    def groups(self) -> list[list[str]]:
        """The ids in each group of two or more, the representative first."""
        ids = self.linker.left_side.ids
        groups: dict[int, list[str]] = {}
        for row, centre in zip(*(ends.tolist() for ends in self.outcome.accepted[:2]), strict=True):
            groups.setdefault(centre, [ids[centre]]).append(ids[row])
        return list(groups.values())

    def _order_for_reading(self) -> tuple[Ints, int]:
        """The groups first, each under its kept row; and how many of the shown rows are in groups."""
        centres, keep = np.array(self._fields["group_row"], np.int64), np.array(self._fields["keep"], bool)
        is_alone = np.bincount(self.outcome.groups.centres)[centres] == 1
        return np.lexsort((~keep, centres, is_alone)), int((~is_alone).sum())

    def _for_screen(self) -> Table:
        return super()._for_screen().take(self._order_for_reading()[0])

    def _sheets(self) -> "list[Worksheet]":
        from textkin.files.workbook import Worksheet
        from textkin.jobs.result_sheets import doubtful_sheet, shade_alternate, shorten_lists

        outcome, ids, (order, grouped) = self.outcome, self.linker.left_side.ids, self._order_for_reading()
        centres = outcome.groups.centres.tolist()
        id_map = {"id": ids, "group": outcome.name_groups(ids, centres), "kept_id": [ids[c] for c in centres]}
        others = [doubtful_sheet(self, outcome.ties), Worksheet("ids", Table(id_map))]
        table = self._table.take(order)
        if outcome.plan:
            for ours, sheet in (("members", "ids"), ("other_values", "other values")):
                name = find_own_column(table.columns, ours) or ours
                table.columns[name] = shorten_lists(table.columns[name], sheet)
            listed = zip(self._fields["group"], self._merged.others, strict=True)
            cells = [(group, ids[row], name, text) for group, found in listed for name, text, row in found]
            columns = {name: [row[at] for row in cells] for at, name in enumerate(_OTHER_VALUE_COLUMNS)}
            others.append(Worksheet("other values", Table(columns)))
        shaded = shade_alternate(np.array(self._fields["group_row"])[order[:grouped]])
        return [Worksheet("groups", table, shaded), *others]

    @cached_property
    def _members(self) -> list[list[int]]:
        """The rows of each shown group, the kept one first."""
        groups = {row: [row] for row in self._fields["row"]}
        for row, centre in zip(*(ends.tolist() for ends in self.outcome.accepted[:2]), strict=True):
            groups.get(centre, []).append(row)
        return list(groups.values())

    @cached_property
    def _merged(self) -> Merged:
        return merge_groups(self.linker.left_side, self._members, cast(MergePlan, self.outcome.plan))

    def _columns(self) -> dict[str, list[Any]]:
        side, outcome = self.linker.left_side, self.outcome
        theirs = side.table.columns
        if outcome.plan:
            theirs = self._merged.columns
        elif len(self) < len(side):
            theirs = side.table.take(self._fields["row"]).columns
        if side.has_id_named_id and "id" not in theirs:
            theirs = {"id" if name == side.id_column else name: cells for name, cells in theirs.items()}
        # Of one type with the ids, so that the two compare.
        ids = side.table.columns[side.id_column] if side.id_column and side.has_id_named_id else side.ids
        group = {"group": outcome.name_groups(ids, list(self._fields["group_row"]))}
        if outcome.plan:
            return without_clashes(group, theirs) | theirs | without_clashes(self._account(), theirs)
        names = *(() if side.has_id_named_id else ("id",)), "group", "keep", "score", "conflict"
        ours = self._own(*names, *(("new", "bridges") if outcome.history else ())) | group
        return theirs | without_clashes(ours, theirs)

    def _account(self) -> dict[str, list[Any]]:
        """What went into each merged row."""
        ids, merged = self.linker.left_side.ids, self._merged
        columns = {
            "members": [join_members(ids[row] for row in sorted(rows)) for rows in self._members],
            "disagreements": list(map(SEPARATOR.join, merged.disagreements)),
            "other_values": [
                SEPARATOR.join(f"{name}: {text} (id {ids[row]})" for name, text, row in found)
                for found in merged.others
            ],
        }
        return columns | ({"bridges": list(self._fields["bridges"])} if self.outcome.history else {})


def dedupe(
    table: Source,
    *,
    on: WeightedColumns | None = None,
    id: str | None = None,
    block_on: Columns | None = None,
    types: Types | None = None,
    method: MethodSpec | None = None,
    threshold: float | None = None,
    keep_unique: bool = False,
    merge: bool = False,
    merge_rules: Rules | None = None,
    decisions: Source | None = None,
    previous: Source | None = None,
    strict: bool = False,
    explain: bool = False,
    exact: bool = False,
    **options: Unpack[Options],
) -> DedupeResult:
    """Group the rows of one table that stand for the same thing.

    Args:
        table: A path, a list of texts or of dicts, a dict of columns, or a pandas or Polars frame.
        on: The columns to compare, with any weights: `"name:2,city"`, a list or a dict. None chooses.
        id: The column of ids. None takes the evident one, if any. Otherwise, as with "", rows count from 1.
        block_on: Columns in which two rows must be equal.
        types: For `record`, the kinds of columns in place of the detected ones, as `{"tel": "phone"}`.
        method: A name, a saved model's folder or a `Method`. None is `record`.
        threshold: The lowest score that joins two rows. None is the method's own.
        keep_unique: Whether to return only each group's representative, its most complete row.
        merge: Whether the table has one row for each group, built from its members, with no value lost.
        merge_rules: How to choose columns' values, as `{"phone": "joined"}`: `fullest` (the default),
            `frequent`, `kept`, `joined`, `newest:COLUMN`, `oldest:COLUMN` or `source:COLUMN=BEST,NEXT`.
            The column `*` is every other. They imply `merge`.
        decisions: Pairs that always share a group or never do: a table or a list of `(id, id, label)`, 1 for
            the same and 0 for different. `record` also learns from them.
        previous: An earlier result's file or table, with any edits. Its groups and their names are kept.
        strict: Whether to keep apart rows that differ in any number, or in negation.
        explain: Whether to give the reasons for each duplicate.
        exact: Whether to forbid the shortcuts that a large job's search otherwise takes.
        **options: `synonyms`, `stopwords`, `threads`, and how to read a file: `encoding`, `delimiter`,
            `sheet`, `header` and `quotes`.

    Returns:
        A `Member` for each row, in order; with `keep_unique` or `merge`, for each representative.

    Examples:
        >>> names = ["Kestrel Foods Ltd", "Marigold Steel", "KESTREL FOODS LIMITED"]
        >>> textkin.dedupe({"id": ["a", "b", "c"], "name": names}).groups
        [['a', 'c']]
    """
    merge = merge or bool(merge_rules)
    if merge and explain:
        raise TextkinError(
            f"{arg('explain', True)} gives each duplicate's reasons, and {arg('merge', True)} shows no "
            "duplicates. Leave out one of the two."
        )
    with open_backend("dedupe", {"table": table}, method, options, exact) as backend:
        threshold = link_threshold(threshold, backend.method, backend.method.thresholds.dedupe)
        chosen = LinkOptions(on, id, block_on, types, strict, exact)
        backend.take_corrections(decisions, previous)
        [rows] = backend.open_tables(chosen)
        plan, decided = plan_merge(rows, merge_rules) if merge else None, backend.decisions.resolve([rows])
        earlier = None if previous is None else PreviousGroups.read(backend.open_previous(previous), rows)
        linker = backend.link([rows], chosen, threshold, decided)
        outcome = Grouping.decide(linker, threshold, rows, decided, earlier)
        outcome = outcome.merged(plan) if plan else outcome.keep_unique() if keep_unique else outcome
        return cast(DedupeResult, backend.deliver(linker, outcome, explain))
