"""What there is to measure: a type for each kind of labelled data."""

from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

import numpy as np

from textkin.evaluation.labels import FEWEST_ROWS
from textkin.files.table import Table
from textkin.jobs.options import Columns, WeightedColumns
from textkin.jobs.side import Side
from textkin.support.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Pairs:
    """Labelled pairs of texts. Rows with a blank label are already left out."""

    kind: ClassVar[str]
    #: What messages call the data.
    name: str
    a: list[str]
    b: list[str]
    labels: Floats
    #: The table that they came from, and each pair's row in it, from 0.
    table: Table = field(repr=False)
    rows: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self.a)

    @property
    def skipped(self) -> int:
        return len(self.table) - len(self)


@dataclass(frozen=True)
class GradedPairs(Pairs):
    kind = "graded"

    @property
    def scale(self) -> tuple[float, float]:
        """The ends of the labels' scale: the whole numbers at or just beyond the lowest and the highest."""
        return float(np.floor(self.labels.min())), float(np.ceil(self.labels.max()))


@dataclass(frozen=True)
class WordPairs(GradedPairs):
    kind = "words"


@dataclass(frozen=True)
class BinaryPairs(Pairs):
    kind = "binary"

    @property
    def truth(self) -> Flags:
        return self.labels > 0


@dataclass(frozen=True)
class AnswerSelection(Pairs):
    """`a` holds questions and `b` their candidate answers. A label above 0 marks a right one."""

    kind = "answers"
    #: Each pair's question, numbered from 0.
    questions: Ints

    @property
    def truth(self) -> Flags:
        return self.labels > 0


@dataclass(frozen=True)
class Retrieval:
    kind: ClassVar[str] = "retrieval"
    name: str
    corpus: Side
    #: The queries that have a relevant document, and for each the grades by document id.
    queries: list[str]
    grades: list[dict[str, float]]
    skipped: int = 0


@dataclass(frozen=True)
class GoldLinks:
    """Every true match between two tables. A left row in no link has no match."""

    kind: ClassVar[str] = "links"
    name: str
    left: Side
    right: Side
    #: The links, each once, as rows from 0.
    left_rows: Ints
    right_rows: Ints
    skipped: int = 0

    def holds(self, left_rows: Ints, right_rows: Ints) -> Flags:
        """Which of these pairs of rows are true matches."""
        width = len(self.right)
        return np.isin(
            left_rows.astype(np.int64) * width + right_rows, self.left_rows * width + self.right_rows
        )


@dataclass(frozen=True)
class GoldGroups:
    kind: ClassVar[str] = "groups"
    name: str
    records: Side
    #: Each row's true group, numbered from 0. A row with no duplicate is a group of one.
    clusters: Ints
    skipped: int = 0

    def holds(self, left_rows: Ints, right_rows: Ints) -> Flags:
        """Which of these pairs of rows are true duplicates."""
        same: Flags = self.clusters[left_rows] == self.clusters[right_rows]
        return same


@dataclass(frozen=True)
class Analogies:
    """a is to b as c is to d."""

    kind: ClassVar[str] = "analogies"
    name: str
    questions: list[tuple[str, ...]]
    #: Each question's section, or an empty text.
    sections: list[str]
    skipped: int = 0


Task: TypeAlias = GradedPairs | BinaryPairs | AnswerSelection | Retrieval | GoldLinks | GoldGroups | Analogies
KINDS = ("graded", "binary", "answers", "words", "analogies", "retrieval", "links", "groups")


@dataclass(frozen=True)
class Hints:
    """What the user said about the data. None leaves it to be recognised."""

    kind: str | None = None
    columns: Columns | None = None
    label: str | None = None
    on: WeightedColumns | None = None
    right_on: Columns | None = None
    id: str | None = None
    right_id: str | None = None
    block_on: Columns | None = None
    right_block_on: Columns | None = None
    fewest: int = FEWEST_ROWS
