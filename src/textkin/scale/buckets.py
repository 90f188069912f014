"""Which rows MinHash could pair, so that a search in pieces need not try every part against every other.

A task for each part signs its texts, and a task for each band finds the rows that share a bucket. Rows that
are connected through buckets form a component. No pair lies across two, and most rows are alone in theirs.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textkin.records import clustering
from textkin.records.items import UniqueRecords
from textkin.scale.budget import parts_of
from textkin.scale.mapped import map_arrays, save_arrays
from textkin.scale.scan import Input, Normaliser
from textkin.scale.tasks import Arrays, Runner, digest
from textkin.support.arrays import Ints
from textkin.support.notices import note

if TYPE_CHECKING:
    from textkin.neighbours.lsh import Banding

_BYTES_SAMPLED = 6 * 10**6, 25 * 10**6
_ODD = np.uint64(0x9E3779B97F4A7C15)


class BucketSide(NamedTuple):
    given: Input
    items: UniqueRecords
    #: The bytes that each row takes in a task.
    costs: Ints


class _Signing(NamedTuple):
    inputs: list[Input]
    normaliser: Normaliser
    #: Rows of the left table, on which recall is measured.
    sample: Ints

    def read(self, side: int, rows: Ints) -> list[str]:
        given, [name] = self.inputs[side], self.inputs[side].on
        prepared = self.normaliser(given.store.table(rows, [name]).texts(name))
        return [prepared.texts.normalised[at] for at in prepared.left.tolist()]


def find_components(
    runner: Runner, banding: "Banding", normaliser: Normaliser, sides: Sequence[BucketSide], room: int
) -> list[Ints]:
    """For each side, the component of each of its items. It also says what recall a sample shows."""
    rows = sides[0].items.first_rows
    sample = rows[banding.pick_sample(sides[0].costs[rows], int(np.clip(room // 4, *_BYTES_SAMPLED)))]
    calls = [
        (banding, at, side.items.first_rows[part], side.items.blocks[part])
        for at, side in enumerate(sides)
        for part in parts_of(side.costs[side.items.first_rows], room // 2, runner.slots)
    ]
    job = _Signing([side.given for side in sides], normaliser, sample)
    counts = sum(found["recall"] for found in runner.map(_sign_texts, job, calls, "Hashing"))
    note(banding.describe(len(sample), *np.add(counts, [0, 0]).tolist()))
    paths = tuple(_path(job, *call) for call in calls)
    labels: Ints = np.arange(sum(len(side.items) for side in sides))
    for found in runner.map(
        _pair_bucket_mates, paths, [(digest(paths), b) for b in range(banding.bands)], "Grouping"
    ):
        labels = clustering.find_components(len(labels), *labels[found["pairs"]])[labels]
    return [*np.split(labels, [len(sides[0].items)])[: len(sides)]]


def _path(job: _Signing, *call: object) -> Path:
    return job.inputs[0].store.folder / f"bands-{digest(*call)}"


def _sign_texts(job: _Signing, banding: "Banding", side: int, rows: Ints, blocks: Ints) -> Arrays:
    texts = job.read(side, rows)
    keys = banding.sign(texts)
    in_blocks = keys + blocks.astype(np.uint64)[:, None] * _ODD
    save_arrays(_path(job, banding, side, rows, blocks), {"keys": in_blocks.T})
    is_searched = side == len(job.inputs) - 1
    return {
        "recall": np.array(banding.measure(job.read(0, job.sample), texts, keys) if is_searched else (0, 0))
    }


def _pair_bucket_mates(paths: Sequence[Path], name: str, band: int) -> Arrays:
    """Each item with the next one in its bucket."""
    keys = np.concatenate([map_arrays(path)["keys"][band].copy() for path in paths])
    order = np.argsort(keys)
    shared = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    return {"pairs": np.stack([order[shared], order[shared + 1]])}
