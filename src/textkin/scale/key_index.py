"""The posting lists of `record` on disk, cut into shards by blocking key.

A task fetches only the stretches of lists that its queries may read, and the rows of what they shortlist. So
the work is linear in the rows, and finds what a search in memory finds. Many queries read most lists between
them, and then a task that has the room loads them all once.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np

from textkin.kernels.candidates import WEIGHT_BITS
from textkin.neighbours.hits import Hits
from textkin.records.search import KeySearch, Search, block_bounds, should_compile
from textkin.scale.budget import parts_of
from textkin.scale.mapped import map_arrays, save_arrays, split_by_part
from textkin.scale.prepared import PreparedRecords
from textkin.scale.tasks import Arrays, Runner, digest
from textkin.scale.tiles import narrow
from textkin.support.arrays import Ints, renumber
from textkin.support.sparse import SparseRows, ranges, starts_of
from textkin.support.threads import in_parallel, spans, thread_count

# In a shard, a posting has its key above it, counted from the shard's first.
_POSTING_BITS, _MOST_KEYS = 32 + WEIGHT_BITS, 2**20
_BYTES_PER_POSTING, _BYTES_PER_ENTRY, _BYTES_PER_HIT = 32, 30, 60
_MOST_QUERIES_AT_ONCE, _QUERIES_IN_A_CHUNK = 50_000, 2000
# Enough to repay loading everything, and not much to do again after a stop.
_QUERIES_IN_A_TASK, _TASKS_PER_WORKER = 300_000, 4
#: An entry of a row and its posting, when all are loaded; and where a row or a list starts.
_BYTES_PER_LOADED, _BYTES_PER_START = 14, 10


@dataclass(frozen=True)
class _Shards:
    records: PreparedRecords
    #: For each search, the first key of each shard, and then the number of keys.
    starts: tuple[Ints, ...]

    def path(self, search: int, shard: int) -> Path:
        first, last = self.starts[search][shard : shard + 2]
        return self.records.fitted.folder.path / f"postings-{search}-{first}-{last}"

    def inverted_path(self, part: int) -> Path:
        return self.records.path(f"inverted-{digest(self.starts)}", part)


class ChunkedIndex:
    """An `Index`.

    Args:
        runner: Runs the tasks.
        records: All the job's records.
        documents: Those that may be found, rising.
        blocks: Each record's block.
        entries: How many keys all the records have, in all the searches.
        room: The bytes that a task may take.
    """

    def __init__(
        self, runner: Runner, records: PreparedRecords, documents: Ints, blocks: Ints, entries: int, room: int
    ) -> None:
        self._runner, self._blocks, self._room = runner, blocks, room
        self._entries_per_record = entries // max(len(blocks), 1) + 1
        counts = [counts.load().document_counts for counts in records.counts]
        starts = (
            self._cut(np.concatenate(counts[:1] if at == 0 else counts)) for at in range(len(records.widths))
        )
        self._shards = shards = _Shards(records, tuple(starts))
        self._entries = entries
        self._loaded = entries * _BYTES_PER_LOADED + (len(blocks) + records.widths[-1]) * _BYTES_PER_START
        cuts, parts = digest(shards.starts), pairwise(records.starts.tolist())
        calls = [
            (cuts, a, b, narrow(documents[slice(*np.searchsorted(documents, (a, b)))] - a)) for a, b in parts
        ]
        list(runner.map(_invert_part, shards, calls, "Indexing"))
        merges = [(at, *span) for at, own in enumerate(shards.starts) for span in pairwise(own.tolist())]
        list(runner.map(_merge_shard, shards, merges, "Indexing"))

    def _cut(self, counts: Ints) -> Ints:
        shards = parts_of(counts * _BYTES_PER_POSTING, self._room, self._runner.slots)
        return np.unique(
            [len(counts), *range(0, len(counts), _MOST_KEYS), *(shard.start for shard in shards)]
        )

    def search(self, queries: Ints, search: Search) -> Iterator[tuple[int, list[Hits]]]:
        starts, per_query = (
            self._shards.records.starts,
            search.depth * len(self._shards.starts) * _BYTES_PER_HIT,
        )
        loads_all = self._loaded <= 0.75 * self._room and len(queries) * search.budget >= self._entries
        if loads_all:
            tasks = _TASKS_PER_WORKER * self._runner.slots  # some rows take twice as long as others
            runs = np.array_split(queries, tasks * (len(queries) // (tasks * _QUERIES_IN_A_TASK) + 1))
        else:
            runs = [queries[span] for _, span in split_by_part(starts, queries)]
        most = max(self._room // 4 // per_query, 1)
        runs = [own[slice(*span)] for own in runs for span in spans(len(own), most)]
        calls = ((search, *map(narrow, (own, *block_bounds(self._blocks, own)))) for own in runs)
        job = self._shards, self._entries_per_record, None if loads_all else self._room // 2
        for own, found in zip(runs, self._runner.map(_search_records, job, calls), strict=True):
            pairs = [found[f"pairs-{at}"].astype(np.int64) for at in range(len(self._shards.starts))]
            yield len(own), [Hits(a, b, found[f"similarity-{at}"]) for at, (a, b) in enumerate(pairs)]


def _invert_part(shards: _Shards, cuts: str, first: int, last: int, documents: Ints) -> Arrays:
    """Keep a part's postings in order of shard."""
    documents, arrays = documents.astype(np.int64) + first, {}
    for search, starts in enumerate(shards.starts):
        rows = shards.records.key_rows(search, documents)
        shard = narrow(np.searchsorted(starts, rows.indices, "right") - 1)
        postings = (rows.indices - starts[shard]) << _POSTING_BITS | rows.data.astype(np.int64)
        postings |= np.repeat(documents << WEIGHT_BITS, rows.lengths)
        arrays[f"postings-{search}"] = postings[np.argsort(shard, kind="stable")]
        arrays[f"starts-{search}"] = starts_of(np.bincount(shard, minlength=len(starts) - 1))
    save_arrays(shards.inverted_path(int(np.searchsorted(shards.records.starts, first))), arrays)
    return {}


def _merge_shard(shards: _Shards, search: int, first: int, last: int) -> Arrays:
    shard, pieces = int(np.searchsorted(shards.starts[search], first)), []
    for part in range(len(shards.records.starts) - 1):
        kept = map_arrays(shards.inverted_path(part))
        pieces.append(kept[f"postings-{search}"][slice(*kept[f"starts-{search}"][shard : shard + 2])].copy())
    postings = np.concatenate(pieces)
    postings.sort()
    save_arrays(shards.path(search, shard), {"postings": postings})
    return {}


def _search_records(job: tuple[_Shards, int, int | None], search: Search, *numbers: Ints) -> Arrays:
    """`numbers` are the queries, and the first and the end of the records in each one's block.

    The job has the keys of a usual record, and the room for what is fetched or None to load everything.
    """
    (shards, entries, room), asked = job, np.array(numbers, np.int64)
    count, records, result = asked.shape[1], int(shards.records.starts[-1]), Arrays()
    at_once, share = _QUERIES_IN_A_CHUNK, (room or 0) // thread_count()
    if room is not None:
        at_once = share // 2 // (search.shortlist * (entries * _BYTES_PER_ENTRY + _BYTES_PER_HIT))
    at_once = int(np.clip(at_once, 1, min(_MOST_QUERIES_AT_ONCE, count // thread_count() + 1)))
    compiled = should_compile(count, count * min(search.budget, records))

    def find_all(at: int) -> Hits:
        loaded, local = _load_all(shards, at) if room is None else None, threading.local()

        def find(span: tuple[int, int]) -> Hits:
            if not hasattr(local, "kernels"):
                local.kernels = KeySearch(records, shards.records.widths[at], search, compiled)
            if loaded:
                return cast(KeySearch, local.kernels).find(*loaded, *asked[:, slice(*span)].copy())
            return _search_batch(shards, at, asked[:, slice(*span)], local.kernels, search.budget, share)

        return Hits.joined(in_parallel(find, spans(count, at_once)))

    for at, hits in enumerate(map(find_all, range(len(shards.starts)))):
        result |= {f"pairs-{at}": narrow(np.stack(hits[:2])), f"similarity-{at}": hits.similarity}
    return result


def _load_all(shards: _Shards, search: int) -> tuple[SparseRows, tuple[Ints, Ints]]:
    """Every record's row and every list. The rows come first: stacking them takes their room twice."""
    rows, keys = shards.records.all_key_rows(search), shards.starts[search]
    paths = [shards.path(search, shard) for shard in range(len(keys) - 1)]
    ends = starts_of(np.array([len(map_arrays(path)["postings"]) for path in paths], np.int64))
    starts, postings = np.full(rows.width + 1, ends[-1]), np.empty(ends[-1], np.int64)
    for shard, path in enumerate(paths):
        own, heads = map_arrays(path)["postings"], np.arange(keys[shard + 1] - keys[shard]) << _POSTING_BITS
        starts[keys[shard] : keys[shard + 1]] = ends[shard] + np.searchsorted(own, heads)
        np.bitwise_and(own, 2**_POSTING_BITS - 1, out=postings[ends[shard] : ends[shard + 1]])
    return rows, (starts, postings)


def _search_batch(
    shards: _Shards, search: int, asked: Ints, kernels: KeySearch, budget: int, room: int
) -> Hits:
    own, lowest, ends = np.ascontiguousarray(asked)
    ours, rows = shards.records.key_rows(search, own), np.arange(len(own))
    keys, places = np.unique(ours.indices, return_inverse=True)
    most = room // _BYTES_PER_POSTING if len(own) > 1 else None
    lists = _fetch_lists(shards, search, keys, (lowest[0], own[0], own[-1] + 1, ends[-1]), budget, most)
    if lists is None:
        halves = np.array_split(asked, 2, axis=1)
        return Hits.joined([_search_batch(shards, search, half, kernels, budget, room) for half in halves])
    local = SparseRows(ours.indptr, places.astype(np.int32), ours.data, len(keys))
    hits, others = kernels.shortlist(local, lists, (rows, own, lowest, ends))
    del lists
    wanted, found = renumber(others)
    theirs = shards.records.key_rows(search, wanted)
    return kernels.rescore(ours, theirs, (rows, hits, found.astype(np.int64)), own)


def _fetch_lists(
    shards: _Shards, search: int, keys: Ints, marks: tuple[int, ...], budget: int, most: int | None
) -> tuple[Ints, Ints] | None:
    """The lists of these rising keys, or None if they hold more than `most` postings.

    `marks` are the start of the queries' blocks, the first query, the end of the queries, and the end of
    their blocks. A query reads no posting that is more than its budget away from its own place in a list,
    and one more shows it that the list is too long. The rest is left out.
    """
    sizes, pieces, total = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
    for shard, span in split_by_part(shards.starts[search], keys):
        postings = map_arrays(shards.path(search, shard))["postings"]
        heads = (keys[span] - shards.starts[search][shard]) << _POSTING_BITS
        lowest, first, last, end = (np.searchsorted(postings, heads | mark << WEIGHT_BITS) for mark in marks)
        first, last = np.maximum(lowest, first - budget - 1), np.minimum(end, last + budget + 1)
        total += int((last - first).sum())
        if most is not None and total > most:
            return None
        sizes.append(last - first)
        pieces.append(postings[ranges(first, last - first)] & 2**_POSTING_BITS - 1)
    return starts_of(np.concatenate(sizes)), np.concatenate(pieces)
