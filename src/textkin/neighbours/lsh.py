"""Near-duplicate documents by locality-sensitive hashing (Broder 1997; Indyk and Motwani 1998).

Two sets with Jaccard index J agree on a MinHash value with probability J, so on at least one of b bands of r
values with probability 1 - (1 - J^r)^b. Pairs that do are candidates, and each is then scored exactly.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textkin.kernels import minhash as kernels
from textkin.neighbours.hits import Hits, rounded
from textkin.neighbours.scorer import MEASURING_RECALL, MOST_HITS_AT_ONCE, Retriever, Scorer, TooManyResults
from textkin.neighbours.sparse import score_in_chunks
from textkin.support.arrays import Array, Floats, Ints, distinct
from textkin.support.errors import arg
from textkin.support.notices import counted, note
from textkin.support.progress import progress
from textkin.support.sparse import ranges, starts_of
from textkin.support.threads import in_parallel
from textkin.text.characters import UNSPACED_EDGES
from textkin.text.compiled import points_of

#: The least chance that a pair exactly at the threshold becomes a candidate.
RECALL = 0.995
# Recall is measured on so many texts, if they are not too long. One in a crowd of the sample is left out.
_SAMPLE, _CHARACTERS_SAMPLED, _CROWD = 2000, 3_000_000, 20
_FILTER_BITS = np.uint64(22)
_UNSPACED = np.repeat(np.arange(len(UNSPACED_EDGES) + 1) % 2 == 1, np.diff([0, *UNSPACED_EDGES, 0x110000]))
_CHARACTERS_AT_ONCE = 1_000_000
_MOST_CANDIDATES = 8 * MOST_HITS_AT_ONCE


def bands_for(threshold: float, permutations: int) -> tuple[int, int] | None:
    """(b, r) with the longest bands that reach `RECALL`, or None if bands of two values cannot."""
    for rows in range(permutations, 1, -1):
        if 1 - (1 - threshold**rows) ** (permutations // rows) >= RECALL:
            chance = threshold**rows
            return (1 if chance >= RECALL else math.ceil(math.log1p(-RECALL) / math.log1p(-chance))), rows
    return None


def _lengths(texts: list[str]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts)) + 1


def _points(texts: list[str], n: int) -> tuple[Array, Ints, Array, int]:
    return points_of(" ".join([*texts, ""])), starts_of(_lengths(texts)), _UNSPACED, n


def _batches(texts: list[str]) -> list[slice]:
    ends = np.cumsum(_lengths(texts))
    cuts = {
        0,
        *np.searchsorted(ends, np.arange(0, ends.max(initial=0), _CHARACTERS_AT_ONCE)).tolist(),
        len(ends),
    }
    return [slice(*span) for span in pairwise(sorted(cuts))]


def _list_shingles(texts: list[str], n: int) -> tuple[Array, Ints]:
    """All the texts' shingles, and where each text's start."""
    points = _points(texts, n)
    hashes, counts = np.empty(len(points[0]), np.uint64), np.empty(len(texts), np.int64)
    return hashes[: kernels.list_shingles(*points, hashes, counts)], starts_of(counts)


def _score_pairs(texts: list[str], n: int, firsts: Ints, seconds: Ints, out: Floats) -> None:
    own, places = np.unique([firsts, seconds], return_inverse=True)
    chosen = [texts[at] for at in own.tolist()]
    if sum(map(len, chosen)) > 8 * _CHARACTERS_AT_ONCE and len(out) > 1:
        for half in (slice(len(out) // 2), slice(len(out) // 2, None)):
            _score_pairs(texts, n, firsts[half], seconds[half], out[half])
    else:
        a, b = places.reshape(2, -1)
        kernels.jaccard_of_pairs(*_points(chosen, n), a, b, out)


class Banding(NamedTuple):
    """The bands that find the pairs from a threshold up, among normalised texts with shingles of n units."""

    n: int
    threshold: float
    bands: int
    rows: int

    def sign(self, texts: list[str]) -> Array:
        """A key for each text and band. The same text always gets the same keys."""
        size, keys = (2, self.bands * self.rows), np.empty((len(texts), self.bands), np.uint64)
        factors, offsets = np.random.default_rng(0).integers(2**32, size=size, dtype=np.uint32)

        def sign(batch: slice) -> int:
            kernels.band_keys(*_points(texts[batch], self.n), factors | 1, offsets, keys[batch])
            return len(keys[batch])

        with progress("Hashing", len(keys)) as advance:
            for done in in_parallel(sign, _batches(texts)):
                advance(done)
        return keys

    @staticmethod
    def pick_sample(sizes: Ints, room: int = _CHARACTERS_SAMPLED) -> Ints:
        """Evenly spread places among texts of these sizes, which together take about `room` at most."""
        return np.arange(0, len(sizes), max(len(sizes) // _SAMPLE, int(sizes.sum()) // room, 1))

    def measure(self, sample: list[str], texts: list[str], keys: Array) -> tuple[int, int]:
        """How many pairs of a sampled text and another share a band, and how many reach the threshold.

        Args:
            sample: The texts whose pairs are found exactly.
            texts: Those among which they are sought.
            keys: From `sign`, for `texts`.
        """
        shingles, owners, needed = self._prefixes(sample)
        is_listed, shift = np.zeros(2 ** int(_FILTER_BITS), bool), np.uint64(64) - _FILTER_BITS
        is_listed[shingles >> shift] = True
        ours = self.sign(sample)

        def count(batch: slice) -> Ints:
            hashes, starts = _list_shingles(own := texts[batch], self.n)
            at = np.flatnonzero(is_listed[(hashes >> shift).view(np.int64)])
            firsts, ends = (np.searchsorted(shingles, hashes[at], side) for side in ("left", "right"))
            pairs = np.repeat(np.searchsorted(starts, at, "right") - 1, ends - firsts)
            pairs, shared = np.unique(owners[ranges(firsts, ends - firsts)] << 32 | pairs, return_counts=True)
            pairs = pairs[shared >= needed[pairs >> 32]]
            a, b, scores = pairs >> 32, pairs & 0xFFFFFFFF, np.empty(len(pairs))
            _score_pairs(sample + own, self.n, a, b + len(sample), scores)
            is_other = [sample[x] != own[y] for x, y in zip(a.tolist(), b.tolist(), strict=True)]
            close = (rounded(scores) >= self.threshold) & np.array(is_other, bool)
            return np.array([(ours[a[close]] == keys[batch][b[close]]).any(axis=1).sum(), close.sum()])

        found, pairs = sum(in_parallel(count, _batches(texts)), np.zeros(2, np.int64)).tolist()
        return found, pairs

    def _prefixes(self, sample: list[str]) -> tuple[Array, Ints, Ints]:
        """The rarest shingles of each text, sorted, with their texts; and how many a close text must have.

        Such a text lacks at most 1 - threshold of them all, which is prefix filtering.
        """
        hashes, starts = _list_shingles(sample, self.n)
        distinct, numbers = np.unique(hashes, return_inverse=True)
        entries = np.sort(np.repeat(np.arange(len(sample)) << 32, np.diff(starts)) | numbers)
        owners, numbers = np.divmod(entries[np.diff(entries, prepend=-1) != 0], 2**32)
        holders, sizes = np.bincount(numbers)[numbers], np.bincount(owners, minlength=len(sample))
        lacked = ((1 - self.threshold) * sizes + 1e-3).astype(np.int64)
        taken = np.minimum(lacked + 1 + sizes // 10, sizes)
        chosen = np.argsort(owners << 32 | holders, kind="stable")[ranges(starts_of(sizes)[:-1], taken)]
        chosen = chosen[~np.isin(owners[chosen], owners[chosen[holders[chosen] > _CROWD]])]
        chosen = chosen[np.argsort(numbers[chosen])]
        return distinct[numbers[chosen]], owners[chosen], taken - lacked

    def describe(self, sampled: int, found: int, pairs: int) -> str:
        """For the user, from the size of the sample and what `measure` gave."""
        seen = f"it finds {found:,} of the {counted(pairs, 'pair')}, a recall of {found / max(pairs, 1):.1%}"
        return (
            f"The search is approximate: MinHash uses {counted(self.bands, 'band')} of {self.rows} values, "
            f"chosen to find {RECALL:.1%} of the pairs at the threshold. On {sampled:,} sampled rows "
            f"{seen if pairs else 'there is no pair to measure that by'}. Scores are exact. "
            f"To miss nothing, use {arg('exact', True)}."
        )


def _searcher(hashes: Array) -> Callable[[Array], Ints]:
    """`searchsorted` that starts from the top bits, where a whole binary search would miss the cache."""
    bits = max(len(hashes).bit_length() - 4, 1)
    tops = np.arange(2**bits, dtype=np.uint64) << np.uint64(64 - bits)
    directory = np.append(np.searchsorted(hashes, tops), len(hashes))

    def first_at_least(wanted: Array) -> Ints:
        places = np.empty(wanted.size, np.int64)
        kernels.first_at_least(hashes, directory, 64 - bits, wanted.ravel(), places)
        return places

    return first_at_least


class ShingleScorer(Scorer):
    """The Jaccard index of normalised texts' shingles. `exact()` serves where bands would not prune.

    Recall is measured on a sample of the first of `sides`, which are the queries and the documents.
    """

    def __init__(
        self,
        texts: list[str],
        n: int,
        permutations: int,
        exact: Callable[[], Scorer],
        sides: tuple[Ints, Ints],
    ) -> None:
        self.texts, self.n, self.permutations, self._make_exact = texts, n, permutations, exact
        self._sides, self._band_keys = sides, dict[tuple[int, int], Array]()

    @cached_property
    def _exact(self) -> Scorer:
        return self._make_exact()

    def raw(self, queries: Ints, documents: Ints) -> Floats:
        return score_in_chunks(partial(_score_pairs, self.texts, self.n), queries, documents)

    def _sign(self, banding: Banding) -> Array:
        keys, (queries, documents) = banding.sign(self.texts), self._sides
        if MEASURING_RECALL.get():
            sample = [self.texts[at] for at in queries[banding.pick_sample(_lengths(self.texts)[queries])]]
            count = len(documents)  # they come first
            note(banding.describe(len(sample), *banding.measure(sample, self.texts[:count], keys[:count])))
        return keys

    def retriever(self, documents: Ints, threshold: float) -> Retriever:
        if (shape := bands_for(threshold, self.permutations)) is None:
            return self._exact.retriever(documents, threshold)
        if shape not in self._band_keys:
            self._band_keys[shape] = self._sign(Banding(self.n, threshold, *shape))
        keys = self._band_keys[shape]
        # A document's place takes the low bits of its keys, so that one plain sort groups the buckets.
        place_bits = np.uint64(2 ** len(documents).bit_length() - 1)
        places = np.arange(len(documents), dtype=np.uint64)
        buckets = np.sort((keys[documents] & ~place_bits) | places[:, None], axis=None)
        first_at_least = _searcher(buckets)

        def find(queries: Ints, k: int | None, before: Ints | None) -> Hits:
            wanted = keys[queries] & ~place_bits
            limits = np.uint64(len(documents)) if before is None else before.astype(np.uint64)[:, None]
            firsts = first_at_least(wanted)
            sizes = first_at_least(wanted | limits) - firsts
            if sizes.sum() > _MOST_CANDIDATES and len(queries) > 1:
                raise TooManyResults
            asking = np.repeat(np.arange(wanted.size) // wanted.shape[1], sizes)
            found = (buckets[ranges(firsts, sizes)] & place_bits).astype(np.int64)
            asking, found = np.divmod(distinct(asking * len(documents) + found), len(documents))
            return Hits(asking, found, rounded(self.raw(queries[asking], documents[found])))

        return find
