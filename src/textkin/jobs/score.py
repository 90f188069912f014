"""Score a table of pairs."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Unpack

from textkin.files.columns import pair_columns
from textkin.files.sources import Source, as_table
from textkin.files.table import Table
from textkin.jobs.options import Columns, MethodSpec, Options, method_for, running
from textkin.jobs.results import Result, conflict_remark, count_flagged, pandas_index, without_clashes
from textkin.methods.pairing import ScoredPairs, score_pairs
from textkin.methods.tree_source import with_given_trees
from textkin.support.arrays import Floats
from textkin.support.notices import counted
from textkin.text.conflicts import conflicts_between


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    score: float
    conflict: str


class ScoreResult(Result[Pair]):
    #: Every pair's score, in order.
    scores: Floats

    def __init__(self, table: Table, scored: ScoredPairs, source: object) -> None:
        pairing = scored.pairing
        conflicts = conflicts_between([(pairing.left_keys, pairing.right_keys)], pairing.texts.signatures)
        fields = {"a": pairing.left_texts, "b": pairing.right_texts, "score": scored.scores.tolist()}
        super().__init__(Pair, {**fields, "conflict": conflicts}, [source])
        self._index = pandas_index(source)
        self._input, self.scores, self.method = table, scored.scores, pairing.method.spec
        self.summary = score_summary(len(table), self.method, count_flagged(conflicts))

    def _columns(self) -> dict[str, list[Any]]:
        return self._input.columns | without_clashes(self._own("score", "conflict"), self._input.columns)


def score_summary(pairs: int, method: str, flagged: int) -> str:
    return f"Scored {counted(pairs, 'pair')} with {method}.{conflict_remark(flagged, 'pair')}"


def score(
    pairs: Source,
    *,
    columns: Columns | None = None,
    method: MethodSpec | None = None,
    trees: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> ScoreResult:
    """Score each row's two texts. `pairs` is a file, a frame, or a list of (a, b).

    `trees` is a file of the texts' parses, for a Tree-LSTM. Without it, columns such as `parents_a` serve.
    """
    with running("score", options) as reading:
        chosen = method_for("score", method, options)
        chosen._check_columns()
        table = as_table(pairs, reading, "pairs")
        [chosen] = with_given_trees([chosen], [table], trees)
        a, b = pair_columns(table, columns)
        return ScoreResult(table, score_pairs(chosen, table.texts(a), table.texts(b)), pairs)
