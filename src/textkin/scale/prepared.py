"""A job's records on disk, each read into tokens once.

They are cut into parts, in their own order. One pass over the parts keeps their tokens and counts their keys.
A second weighs them by the counts of the whole job, and keeps their rows of keys. After that a task can fetch
any records, and judges a pair of them as a job in memory does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np

from textkin.methods.pretrained.static_table import StaticTable
from textkin.records.method import Record
from textkin.records.schema import Field
from textkin.records.table import Records
from textkin.records.tokens import Tokens, join_tokens, pick_tokens
from textkin.scale.counts import SavedCounts, add_up, save_counts
from textkin.scale.fitting import Fitted
from textkin.scale.mapped import map_arrays, save_arrays, split_by_part
from textkin.scale.store import Chunk, ChunkedTable, write_chunk
from textkin.scale.tasks import Arrays, Runner
from textkin.scale.tiles import narrow
from textkin.support.arrays import Array, Ints, first_places
from textkin.support.sparse import SparseRows, stacked

_ROWS = ("starts", "keys", "weights")


@dataclass(frozen=True)
class PreparedRecords:
    """What a task needs to fetch records."""

    fields: tuple[Field, ...]
    fitted: Fitted
    #: The first record of each part, and then the number of records.
    starts: Ints
    counts: tuple[SavedCounts, ...] = ()

    def path(self, kind: str, part: int) -> Path:
        """It names the records, since a resumed job may cut them differently."""
        return self.fitted.folder.path / f"{kind}-{self.starts[part]}-{self.starts[part + 1]}"

    @property
    def meanings(self) -> StaticTable:
        return cast(Record, self.fitted.method).meanings

    @property
    def widths(self) -> list[int]:
        """The number of keys in each of the searches."""
        keys = [counts.keys for counts in self.counts]
        return [keys[0], sum(keys)][: len(keys)]

    def unread(self, records: Ints) -> Records:
        """These rising records, as yet without their tokens."""
        names, folder = [str(at) for at in range(len(self.fields))], self.fitted.folder.path
        chunks = [Chunk(self.path("cells", at).name, names, {}) for at in range(len(self.starts) - 1)]
        cells = ChunkedTable(folder, "the cells", names, True, chunks, self.starts, 0).table(records)
        return Records(self.fields, list(cells.columns.values()), self.meanings)

    def fetch(self, records: Ints) -> Records:
        """These rising records, ready to be compared."""
        fetched, pieces = self.unread(records), []
        fetched.rarities = []
        for field, numbers in enumerate(fetched.value_of):
            own, rarities = records[first_places(numbers)], [np.zeros(0)]
            for part, span in split_by_part(self.starts, own):
                weighed, places = map_arrays(self.path("weighed", part)), own[span] - self.starts[part]
                values = weighed["values"][field, places]
                rarities.append(weighed[f"rarities-{field}"][values])
                if field in fetched.offsets:
                    kept = map_arrays(self.path("tokens", part)) | {"traits": weighed["traits"]}
                    pieces.append(pick_tokens(kept, values + weighed[f"offset-{field}"]))
            fetched.rarities.append(np.concatenate(rarities))
        if pieces:
            fetched.tokens = join_tokens(pieces, self.meanings)
        fetched.traits = fetched.tokens.traits
        return fetched

    def key_rows(self, search: int, records: Ints) -> SparseRows:
        """The rows of keys that these rising records have in one of the searches."""
        width = self.widths[search]
        no_weights: Array = np.zeros(0, np.int16)
        parts = [SparseRows(np.zeros(1, np.int64), np.zeros(0, np.int32), no_weights, width)]
        for part, span in split_by_part(self.starts, records):
            parts.append(self._key_rows_of(search, part).take(records[span] - self.starts[part]))
        return stacked(parts)

    def all_key_rows(self, search: int) -> SparseRows:
        """`key_rows` of every record."""
        return stacked(self._key_rows_of(search, part) for part in range(len(self.starts) - 1))

    def _key_rows_of(self, search: int, part: int) -> SparseRows:
        kept = map_arrays(self.path("weighed", part))
        starts, keys, weights = (kept[f"{name}-{search}"] for name in _ROWS)
        return SparseRows(starts, keys, weights, self.widths[search])


def prepare_records(
    runner: Runner, empty: PreparedRecords, cells: ChunkedTable, rows: Ints, room: int
) -> tuple[PreparedRecords, int]:
    """Make both passes.

    Args:
        runner: Runs a task for each part.
        empty: The parts, as yet without files or counts.
        cells: A column for each field, and the rows of the left table and then the right.
        rows: Each record's row.
        room: The bytes that a task may take.

    Returns:
        The records, and how many entries their rows of keys have in all.
    """
    spans = list(pairwise(empty.starts.tolist()))
    calls = [(first, last, narrow(rows[first:last])) for first, last in spans]
    sizes = [found["sizes"].tolist() for found in runner.map(_read_part, (empty, cells), calls, "Counting")]
    counts = []
    for field in range(len(empty.fields)):
        parts = [SavedCounts(empty.path(f"counts-{field}", at), *own[field]) for at, own in enumerate(sizes)]
        counts.append(add_up(runner, parts, f"counts-{field}", room))
    prepared = replace(empty, counts=tuple(counts))
    return prepared, sum(
        int(found["entries"]) for found in runner.map(_weigh_part, prepared, spans, "Weighing")
    )


def _read_part(job: tuple[PreparedRecords, ChunkedTable], first: int, last: int, rows: Ints) -> Arrays:
    prepared, table = job
    part = int(np.searchsorted(prepared.starts, first))
    cells = list(table.table(rows.astype(np.int64)).columns.values())
    write_chunk(prepared.path("cells", part), cells)
    records = Records(prepared.fields, cells, prepared.meanings)
    save_arrays(prepared.path("tokens", part), records.tokens.arrays())
    saved = [save_counts(prepared.path(f"counts-{at}", part), c) for at, c in enumerate(records.count())]
    return {"sizes": np.array([(counts.texts, counts.keys) for counts in saved])}


def _weigh_part(prepared: PreparedRecords, first: int, last: int) -> Arrays:
    part, records = int(np.searchsorted(prepared.starts, first)), prepared.unread(np.arange(first, last))
    records.tokens = Tokens.from_arrays(map_arrays(prepared.path("tokens", part)))
    records.weigh([counts.load() for counts in prepared.counts])
    arrays: Arrays = {"values": records.value_of, "traits": records.traits}
    arrays |= {f"rarities-{at}": rarities for at, rarities in enumerate(records.rarities)}
    arrays |= {f"offset-{at}": np.array([offset]) for at, offset in records.offsets.items()}
    searches: Sequence[SparseRows] = records.search_rows()
    for at, rows in enumerate(searches):
        arrays |= zip((f"{name}-{at}" for name in _ROWS), (rows.indptr, rows.indices, rows.data), strict=True)
    save_arrays(prepared.path("weighed", part), arrays)
    return {"entries": np.array(sum(len(rows.data) for rows in searches))}
