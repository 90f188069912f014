"""The backend of the method `record` for tables on disk.

The rows' cells are normalised once, `prepared` reads their records once, and `key_index` searches them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from textkin.files.table import Table
from textkin.jobs.inputs import InputTable
from textkin.jobs.linking import TableLinker
from textkin.jobs.record_linker import RecordLinker
from textkin.methods.base import Method
from textkin.methods.texts import BLANK
from textkin.records.candidates import depth_for
from textkin.records.evidence import Evidence
from textkin.records.judge import Judge
from textkin.records.linkage import Linkage, Survey
from textkin.records.memory import SAMPLE_ROWS, hash_rows, pick_sample
from textkin.records.method import Record
from textkin.records.schema import Field
from textkin.records.table import read_cells
from textkin.records.weights import Correction, FieldWeights
from textkin.scale.budget import BYTES_PER_COMPARED_PAIR, FOR_RECORDS, parts_of
from textkin.scale.fitting import share_model
from textkin.scale.key_index import ChunkedIndex
from textkin.scale.mapped import map_arrays, save_arrays
from textkin.scale.prepared import PreparedRecords, prepare_records
from textkin.scale.run import Run
from textkin.scale.scan import Input, hash_ids, scan_chunks
from textkin.scale.store import Chunk, ChunkedTable, write_chunk
from textkin.scale.tasks import Arrays, Runner
from textkin.scale.tiles import Job, narrow
from textkin.support.arrays import Ints
from textkin.support.progress import progress
from textkin.support.sparse import starts_of
from textkin.text.word_lists import WordLists

_RECORD_OF = "records-of-rows"
# In bytes. Larger parts save no work, and leave more to do again after a stop.
_LARGEST_PART = 400 * 10**6


def sample_store(runner: Runner, store: ChunkedTable, label: str) -> Table:
    """The rows from which a job in memory would choose its fields.

    Args:
        runner: Runs a task for each chunk.
        store: The table.
        label: Tells its tasks from those of the job's other table.
    """
    if len(store) <= SAMPLE_ROWS:
        return store.table(np.arange(len(store)))
    calls = [(label, *span) for span in pairwise(store.starts.tolist())]
    rows = hashes = np.zeros(0, np.int64)
    for found in runner.map(_sample_chunk, store, calls, "Sampling"):
        rows, hashes = np.append(rows, found["rows"]), np.append(hashes, found["hashes"])
        picked = pick_sample(hashes)
        rows, hashes = rows[picked], hashes[picked]
    return store.table(rows)


def _sample_chunk(store: ChunkedTable, label: str, first: int, last: int) -> Arrays:
    hashes = hash_rows(store.table(np.arange(first, last)))
    picked = pick_sample(hashes)
    return {"rows": picked + first, "hashes": hashes[picked]}


@dataclass(frozen=True)
class RecordJob(Job):
    """What a task needs to write rows with their conflicts and reasons."""

    records: PreparedRecords
    strict: bool
    weights: FieldWeights
    shift: float
    lesson: Correction | None

    def reasons(self, sides: Sequence[InputTable], rows: Sequence[Ints], explain: bool) -> TableLinker:
        if not explain:
            record_of = map_arrays(self.fitted.folder.path / _RECORD_OF)["records"]
            ends = [record_of[own + at * len(self.left.store)] for at, own in enumerate(rows)]
            return cast(RecordLinker, _Conflicts(self.fitted.method, sides[0], sides[-1], self.records, ends))
        sides = [replace(side, fields=self.records.fields) for side in sides]
        linker = RecordLinker(self.fitted.method, sides, self.strict, [c.load() for c in self.records.counts])
        linker.weights, linker.shift, linker.lesson = self.weights, self.shift, self.lesson
        return linker


@dataclass(frozen=True)
class _Conflicts:
    """All that a result without reasons asks of its linker. It fetches only the rows that were linked."""

    method: Method[Any]
    left_side: InputTable
    right_side: InputTable
    records: PreparedRecords
    #: For each side, each row's record.
    record_of: list[Ints]

    def conflicts(self, left_rows: Ints, right_rows: Ints) -> list[str]:
        pairs = np.stack([self.record_of[0][left_rows], self.record_of[-1][right_rows]])
        evidence, filled = Evidence.blank(len(left_rows), 0), (pairs != BLANK).all(axis=0)
        if filled.any():
            evidence.conflicts[filled] = _compare_records(self.records, pairs[:, filled])["conflicts"]
        return evidence.name_conflicts()


class ChunkedRecords:
    """A `RecordSource`.

    Args:
        run: The job. Its method is `record`.
        inputs: The left or only table, and any right one.
        fields: What to compare.
        are_paired: Whether each left row is to be compared with one right row alone, with no search.
    """

    def __init__(
        self, run: Run, inputs: Sequence[Input], fields: Sequence[Field], are_paired: bool = False
    ) -> None:
        self.fields: Sequence[Field] = fields
        self.sizes: Sequence[int] = [len(given.store) for given in inputs]
        #: For each table, the bytes that each row takes while it is compared.
        self.costs: list[Ints] = []
        self._run, self._inputs, self._are_paired = run, inputs, are_paired

    def survey(self) -> Survey:
        parts = []
        for given in self._inputs:
            found = scan_chunks(
                self._run.runner, _scan_records, given, self.fields, self._run.method.word_lists
            )
            self.costs.append(FOR_RECORDS.costs(found.pop("sizes")))
            parts.append(Survey(**found))
        return Survey.joined(parts)

    def prepare(self, rows: Ints) -> "ChunkedRecordSet":
        run, fields = self._run, tuple(self.fields)
        queries, searches = int((rows < self.sizes[0]).sum()), min(len(fields), 2)
        pairs = self.sizes[0] if self._are_paired else queries * searches * depth_for(queries)
        run.budget = run.budget.for_records(sum(self.sizes), pairs, len(fields), len(self.sizes) > 1)
        fitted = share_model(run.runner, run.method, "model-0")
        room, costs = run.begin(sum(self.sizes)), np.concatenate(self.costs)[rows]
        parts = parts_of(costs, min(room, _LARGEST_PART), run.runner.slots)
        empty = PreparedRecords(fields, fitted, np.array([0, *(part.stop for part in parts)]))
        self._records, entries = prepare_records(run.runner, empty, self._cells(), rows, room)
        return ChunkedRecordSet(
            run.runner, self._records, narrow(costs), entries, room, run.budget.for_searches(sum(self.sizes))
        )

    def job(self, linkage: Linkage) -> RecordJob:
        """What the output is written from, once `linkage` has been given its pairs."""
        save_arrays(self._run.runner.folder.path / _RECORD_OF, {"records": linkage.record_of})
        learnt = linkage.strict, linkage.weights, linkage.shift, linkage.lesson
        return RecordJob(self._inputs[0], self._inputs[-1], self._records.fitted, self._records, *learnt)

    def _cells(self) -> ChunkedTable:
        names = [str(at) for at in range(len(self.fields))]
        chunks = [
            Chunk(_cells_file(given.label, first), names, {})
            for given in self._inputs
            for first in given.store.starts[:-1].tolist()
        ]
        starts = starts_of(np.concatenate([np.diff(given.store.starts) for given in self._inputs]))
        return ChunkedTable(self._run.runner.folder.path, "the cells", names, True, chunks, starts, 0)


def _cells_file(label: str, first: int) -> str:
    return f"cells-{label}-{first}.rows"


def _scan_records(job: tuple[Input, Sequence[Field], WordLists], label: str, first: int, last: int) -> Arrays:
    given, fields, word_lists = job
    table = given.used_cells(first, last)
    cells = read_cells(fields, table, word_lists, right=label == "right")
    write_chunk(given.store.folder / _cells_file(label, first), [list(column) for column in cells])
    sizes = [len("".join(row).encode("utf-8", "surrogatepass")) for row in zip(*cells, strict=True)]
    survey = Survey.of(fields, cells, list(map(table.texts, given.block_on)))
    return survey._asdict() | {"sizes": np.array(sizes, np.int32)} | hash_ids(given, table)


@dataclass(frozen=True)
class ChunkedRecordSet:
    """A `RecordSet`."""

    runner: Runner
    records: PreparedRecords
    #: The bytes that each record takes in a task, and how many keys they have in all.
    costs: Ints
    entries: int
    task_bytes: int
    search_bytes: int

    def index(self, documents: Ints, blocks: Ints) -> ChunkedIndex:
        return ChunkedIndex(self.runner, self.records, documents, blocks, self.entries, self.search_bytes)

    def compare(self, judge: Judge, left: Ints, right: Ints) -> Evidence:
        """A task for each run of pairs. The tasks use their own copy of the job's judge."""
        evidence, costs = (
            Evidence.blank(len(left), len(self.records.fields)),
            self.costs[right].astype(np.int64),
        )
        costs += self.costs[left] * (np.diff(left, prepend=-1) != 0) + np.int64(BYTES_PER_COMPARED_PAIR)
        runs = list(parts_of(costs, min(self.task_bytes, _LARGEST_PART), self.runner.slots))
        del costs
        calls = ((narrow(np.stack([left[run], right[run]])),) for run in runs)
        with progress("Comparing", len(left)) as advance:
            for run, found in zip(runs, self.runner.map(_compare_records, self.records, calls), strict=True):
                for name, column in evidence._asdict().items():
                    column[run] = found[name]
                advance(run.stop - run.start)
        return evidence


def _compare_records(records: PreparedRecords, pairs: Ints) -> Arrays:
    own, places = np.unique(pairs.ravel(), return_inverse=True)
    judge = cast(Record, records.fitted.method).judge
    return records.fetch(own.astype(np.int64)).compare(judge, *places.reshape(2, -1))._asdict()
