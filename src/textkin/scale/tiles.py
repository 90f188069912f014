"""A linker whose texts are on disk.

A search cuts its queries and its documents into parts, and each pair of parts, a tile, is one task that makes
an ordinary `TextLinker` of them. Parts are in block order, so a tile whose parts share no block is skipped.
Under MinHash, the components of `buckets` serve as blocks.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from textkin.files.table import Table
from textkin.jobs.inputs import InputTable
from textkin.jobs.linking import TableLinker
from textkin.jobs.star_clustering import SimilarityLinker
from textkin.jobs.text_linker import TextLinker, records_of
from textkin.methods.base import Method, NoScores
from textkin.methods.settings import Settings
from textkin.methods.texts import Texts
from textkin.neighbours.hits import EQUAL, Hits
from textkin.neighbours.scorer import Scorer, without_measuring_recall
from textkin.records.items import UniqueRecords, renumbered
from textkin.records.linker import RowIds, UniqueIds
from textkin.scale.buckets import BucketSide, find_components
from textkin.scale.budget import LEAST_FOR_TASKS, parts_of
from textkin.scale.fitting import Fitted
from textkin.scale.scan import Input, Normaliser, TextStatistics
from textkin.scale.tasks import Arrays, Runner
from textkin.support.arrays import Floats, Ints, distinct
from textkin.support.errors import TextkinError, arg
from textkin.support.progress import progress

#: A tile with more hits than this gives up, and is asked again a few queries at a time.
_MOST_HITS = 2_000_000
# Of the memory for tasks, a quarter is for links. Each takes 16 bytes while tasks run, and more afterwards.
_BYTES_PER_LINK, _BYTES_PER_MATCH, _BYTES_PER_TILE_HIT = 64, 100, 400
_BYTES_WORTH_BANDING = 2_000_000
_SPLIT = 4
_ROWS_WORTH_SHARING = 5000
_ROWS_ENCODED_AT_ONCE = 10_000


class _Unscored(Method[Settings]):
    """Stands in for the job's method once the scores are known. Conflicts need its word lists alone."""

    name = "unscored"
    settings_type = Settings

    def _space(self, texts: Texts) -> Scorer:
        return NoScores()


@dataclass(frozen=True)
class Job:
    """What a task needs besides its rows."""

    left: Input
    right: Input
    fitted: Fitted

    def reasons(self, sides: Sequence[InputTable], rows: Sequence[Ints], explain: bool) -> TableLinker:
        """What gives some of the job's rows their conflicts and, with `explain`, scores and reasons.

        Args:
            sides: Some rows of the left or only table, and of any right one.
            rows: For each side, which rows of its table those are.
            explain: Whether reasons are wanted.
        """
        left, right = sides[0], sides[1] if sides[1:] else None
        if explain or self.fitted.method.judges:
            return self.fitted.comparison(left, right)
        method = _Unscored()
        method.word_lists = self.fitted.method.word_lists
        return TextLinker(method, left, right, False)


def cut_into_parts(chosen: Ints, costs: Ints, task_bytes: int, slots: int) -> list[Ints]:
    """Runs of rows with these costs that fit in `task_bytes`, and make enough tiles to keep `slots` busy."""
    if slots > 1 and len(costs) > _ROWS_WORTH_SHARING:
        task_bytes = min(task_bytes, int(costs.sum()) // math.ceil(math.sqrt(2 * slots)) + 1)
    return [chosen[part] for part in parts_of(costs, task_bytes)]


class TileSide(NamedTuple):
    """The queries or the documents of a search."""

    chosen: Ints
    #: The bytes that each of those takes in a task.
    costs: Ints
    #: The block of everything that `chosen` may name.
    blocks: Ints


def plan_tiles(
    queries: TileSide, documents: TileSide | None, task_bytes: int, slots: int
) -> tuple[list[Ints], list[Ints], list[tuple[int, int]]]:
    """Cut a search into tiles. Without `documents`, the queries meet each other, and each pair of parts once.

    Returns:
        The parts of the queries, those of the documents, and the pairs of parts that share a block.
    """

    def cut(side: TileSide, room: int) -> list[Ints]:
        order = np.argsort(side.blocks[side.chosen], kind="stable")
        return cut_into_parts(side.chosen[order], side.costs[order], room, slots)

    if documents is None:  # a table that is its own tile has the whole budget
        asking = searched = cut(queries, task_bytes if queries.costs.sum() <= task_bytes else task_bytes // 2)
    else:  # each side has half, and more if the other needs less
        asking = cut(queries, max(task_bytes - int(documents.costs.sum()), task_bytes // 2))
        searched = cut(documents, max(task_bytes - int(queries.costs.sum()), task_bytes // 2))
    left, right = queries.blocks, (documents or queries).blocks
    tiles = [
        (first, second)
        for first, ours in enumerate(asking)
        for second, theirs in enumerate(searched if documents else searched[: first + 1])
        if left[ours[0]] <= right[theirs[-1]] and right[theirs[0]] <= left[ours[-1]]
    ]
    if documents is None:  # a part against itself is less work, and small tasks are best left for last
        tiles.sort(key=lambda tile: tile[0] == tile[1])
    return asking, searched, tiles


def narrow(numbers: Ints) -> Ints:
    """Numbers from 0 up in the narrowest type, since a task's are hashed and sent through the scheduler."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


class TiledLinker(SimilarityLinker):
    """With one scan, the left table is compared with itself."""

    def __init__(
        self,
        runner: Runner,
        job: Job,
        scans: Sequence[TextStatistics],
        costs: Sequence[Ints],
        task_bytes: int,
    ) -> None:
        self.runner, self.job, self.costs = runner, job, costs
        #: On one machine, the links share the memory with the tasks.
        self._room = math.inf if runner.cluster else max(task_bytes, LEAST_FOR_TASKS)
        self.task_bytes = task_bytes if runner.cluster else task_bytes * 3 // 4
        self._most_hits = min(_MOST_HITS, max(task_bytes, LEAST_FOR_TASKS) // _BYTES_PER_TILE_HIT)
        self._components: dict[float, list[Ints]] = {}
        self.method: Method[Any] = job.fitted.method
        #: Only for what it says of the method, such as whether it is mutual.
        self.scorer = job.fitted.comparison(_side([["text"]] * len(job.left.on), job.left), None).scorer
        columns = zip(*(scan.texts for scan in scans), strict=True)
        records = records_of([renumbered(np.concatenate(c)) for c in columns], list(job.left.on.values()))
        labels = np.concatenate([scan.blocks for scan in scans])
        blocks = np.unique(labels, return_inverse=True)[1] if labels.any() else labels.astype(np.int64)
        rows = len(job.left.store)
        self.left = UniqueRecords.of(records[:rows], blocks[:rows])
        self.right = self.left if len(scans) == 1 else UniqueRecords.of(records[rows:], blocks[rows:])
        if job.fitted.vectors.are_in_use():  # since `space` was made
            self._encode()

    @property
    def most_links(self) -> int:
        return int(min(super().most_links, self._room / _BYTES_PER_LINK))

    def _find_components(self, threshold: float) -> list[Ints] | None:
        """For each table, each item's component, if the method has bands and the table is worth them."""
        is_large = sum(int(costs.sum()) for costs in self.costs) > _BYTES_WORTH_BANDING
        banding = self.method.banding(threshold) if is_large and len(self.job.left.on) == 1 else None
        if banding and threshold not in self._components:
            inputs, items = (self.job.left, self.job.right), (self.left, self.right)
            sides, normaliser = list(map(BucketSide, inputs, items, self.costs)), Normaliser.of(self.method)
            self._components[threshold] = find_components(
                self.runner, banding, normaliser, sides, self.task_bytes
            )
        return self._components.get(threshold)

    def _encode(self) -> None:
        """Before the searches, several of which would otherwise encode the same part at the same time."""
        calls = []
        for is_right, (items, costs) in enumerate(zip((self.left, self.right), self.costs, strict=False)):
            costs = np.maximum(costs[items.first_rows], self.task_bytes // _ROWS_ENCODED_AT_ONCE)
            parts = parts_of(costs, self.task_bytes, self.runner.slots)
            calls += [(bool(is_right), items.first_rows[part]) for part in parts]
        list(self.runner.map(_encode_rows, self.job, calls, "Encoding"))

    def neighbours(
        self,
        queries: UniqueIds,
        documents: UniqueIds,
        k: int | None,
        threshold: float,
        *,
        earlier_only: bool = False,
    ) -> Iterator[Hits]:
        blocks, held = [self.left.blocks, self.right.blocks], 0
        if components := self._find_components(threshold):
            blocks = [components[0], components[-1]]
            is_open = np.isin(blocks[0][queries], blocks[1][documents])
            if self.is_one_table:
                is_open &= np.bincount(blocks[0])[blocks[0][queries]] > 1
                if not earlier_only and len(alone := np.intersect1d(queries[~is_open], documents)):
                    yield Hits(alone, alone, np.full(len(alone), EQUAL))
            queries = queries[is_open]
            documents = documents[np.isin(blocks[1][documents], blocks[0][queries])]
        ours = TileSide(queries, self.costs[0][self.left.first_rows[queries]], blocks[0])
        theirs = TileSide(documents, self.costs[-1][self.right.first_rows[documents]], blocks[1])
        asking, searched, places = plan_tiles(
            ours, None if earlier_only else theirs, self.task_bytes, self.runner.slots
        )
        tiles = [(asking[first], searched[second]) for first, second in places]
        with progress("Comparing", len(tiles)) as advance:
            results = zip(tiles, self._search(tiles, k, threshold, earlier_only), strict=True)
            for _, of_part in groupby(results, key=lambda tile: tile[0][0][0]):
                best = Hits.joined([])
                for _, batches in of_part:
                    for hits in batches:
                        if k is None:
                            yield hits
                        else:
                            best = Hits.joined([best, hits]).best(k)
                    advance(1)
                held += max(best.size - 2 * len(distinct(best.queries)), 0)  # the budget allows for two a row
                if held * _BYTES_PER_MATCH > self._room:
                    raise TextkinError(
                        f"The candidate matches do not fit in {arg('memory')}. Give more, or raise "
                        f"{arg('threshold')}."
                    )
                if best.size:
                    yield best

    def _search(
        self, tiles: Sequence[tuple[Ints, Ints]], k: int | None, threshold: float, earlier_only: bool
    ) -> Iterator[Iterator[Hits]]:
        """For each tile, its hits in batches."""

        def call(ours: Ints, theirs: Ints) -> tuple[object, ...]:
            right = () if earlier_only and ours is theirs else _rows_and_blocks(self.right, theirs)
            return k, threshold, self._most_hits, *_rows_and_blocks(self.left, ours), *right

        def batches(tile: tuple[Ints, Ints], result: Arrays) -> Iterator[Hits]:
            if result:
                hits = Hits(**result).renumbered(*tile)
                yield hits.where(hits.documents < hits.queries) if earlier_only else hits
                return
            smaller = [(ours, tile[1]) for ours in np.array_split(tile[0], _SPLIT) if len(ours)]
            if earlier_only:  # later documents would fill the tile with hits that are then dropped
                smaller = [(ours, theirs[theirs <= ours.max()]) for ours, theirs in smaller]
                smaller = [(ours, theirs) for ours, theirs in smaller if len(theirs)]
            for found in self._search(smaller, k, threshold, earlier_only):
                yield from found

        return map(batches, tiles, self.runner.map(_search_tile, self.job, (call(*tile) for tile in tiles)))

    def scores(self, left_rows: RowIds, right_rows: RowIds) -> Floats:
        """For pairs of rows of the left table."""
        parts = parts_of(self.costs[0][left_rows] + self.costs[0][right_rows], self.task_bytes)
        calls = [(left_rows[part], right_rows[part]) for part in parts]
        found = self.runner.map(_score_pairs, self.job, calls)
        return np.concatenate([np.zeros(0), *(result["scores"] for result in found)])


def _rows_and_blocks(items: UniqueRecords, chosen: Ints) -> tuple[Ints, Ints]:
    return narrow(items.first_rows[chosen]), narrow(items.blocks[chosen])


def _side(columns: Sequence[list[Any]], given: Input, blocks: Ints | None = None) -> InputTable:
    """The compared columns alone, renamed so that none can clash with the column of blocks."""
    on = {str(at): weight for at, weight in enumerate(given.on.values())}
    table = Table(dict(zip(on, columns, strict=True)))
    if blocks is None:
        return InputTable(table, None, [], on, [])
    table.columns["block"] = list(map(str, blocks.tolist()))
    return InputTable(table, None, [], on, ["block"])


def _fetch_side(given: Input, rows: Ints, blocks: Ints | None = None) -> InputTable:
    table = given.store.table(rows.astype(np.int64), list(given.on))
    return _side(list(table.columns.values()), given, blocks)


def _encode_rows(job: Job, is_right: bool, rows: Ints) -> Arrays:
    job.fitted.comparison(_fetch_side(job.right if is_right else job.left, rows), None)
    return {}


def _search_tile(
    job: Job,
    k: int | None,
    threshold: float,
    most_hits: int,
    rows: Ints,
    blocks: Ints,
    other_rows: Ints | None = None,
    other_blocks: Ints | None = None,
) -> Arrays:
    """Each row is a distinct item, so items are places in `rows`. Nothing is returned for too many hits."""
    is_blocked = blocks.any() or (other_blocks is not None and other_blocks.any())
    right = (
        None
        if other_rows is None
        else _fetch_side(job.right, other_rows, other_blocks if is_blocked else None)
    )
    linker = job.fitted.comparison(_fetch_side(job.left, rows, blocks if is_blocked else None), right)
    everything = linker.left.all, linker.right.all
    parts = []
    with without_measuring_recall():
        for hits in linker.neighbours(*everything, k, threshold, earlier_only=right is None):
            parts.append(hits)
            most_hits -= hits.size
            if most_hits < 0 and len(rows) > 1 and (k is None or k > 2):
                return {}
    return Hits.joined(parts)._asdict()


def _score_pairs(job: Job, left_rows: RowIds, right_rows: RowIds) -> Arrays:
    rows, places = np.unique(np.concatenate([left_rows, right_rows]), return_inverse=True)
    linker = job.fitted.comparison(_fetch_side(job.left, rows), None)
    return {"scores": linker.scores(places[: len(left_rows)], places[len(left_rows) :])}
