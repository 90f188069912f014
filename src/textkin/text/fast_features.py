"""Count features with the compiled kernels. Each distinct unit is hashed once, however often it occurs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise

import numpy as np

from textkin.kernels import features as kernels
from textkin.support.arrays import Array, Floats, Ints
from textkin.support.progress import progress
from textkin.support.sparse import SparseRows, starts_of
from textkin.support.threads import in_parallel, spans
from textkin.text.features import Counts, Featuriser, Kind, stems_of
from textkin.text.tokens import UNSPACED_EDGES

_WHOLE_UNIT = 2**40
_OCCURRENCES_PER_CHUNK = 250_000  # small enough to sort within the processor's cache


def count_compiled(featuriser: Featuriser, keys: Sequence[str]) -> Counts:
    distinct_units, units, text_starts = _number_units(featuriser, keys)
    hashes, unit_starts = _hash_units(featuriser, distinct_units)
    unit_sizes = np.diff(unit_starts)
    vocabulary, features = _rarest_first(
        hashes, np.repeat(np.bincount(units, minlength=len(distinct_units)), unit_sizes)
    )
    occurrences = starts_of(unit_sizes[units])[text_starts]

    def count_chunk(span: tuple[int, int]) -> tuple[Ints, Ints, Floats]:
        first, last = span
        size = occurrences[last] - occurrences[first]
        row_starts = np.zeros(last - first + 2, np.int64)
        columns, counts = np.empty(size, np.int32), np.empty(size, np.float32)
        scratch = np.zeros(len(vocabulary) + 1, np.int32), np.empty(size, np.int32)
        kernels.count_features(
            text_starts[first : last + 1], units, unit_starts, features, *scratch, row_starts, columns, counts
        )
        return np.diff(row_starts[:-1]), columns[: row_starts[-1]], counts[: row_starts[-1]]

    # Each chunk walks the vocabulary, so chunks grow with it.
    targets = np.arange(0, occurrences[-1], max(_OCCURRENCES_PER_CHUNK, 2 * len(vocabulary)))
    cuts = sorted({0, *np.searchsorted(occurrences, targets).tolist(), len(keys)})
    chunks = in_parallel(count_chunk, list(pairwise(cuts)) or [(0, 0)])
    lengths, columns, counts = map(np.concatenate, zip(*chunks, strict=True))
    return Counts(SparseRows(starts_of(lengths), columns, counts, len(vocabulary)), vocabulary)


def _number_units(featuriser: Featuriser, keys: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    """The distinct units, every occurrence as a number among them, and where each text's occurrences start."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    occurrences, lengths = [np.zeros(0, np.int32)], []
    with progress("Reading words", len(keys)) as advance:
        for first, last in spans(len(keys), 5000):
            batch = keys[first:last]
            if featuriser.unit == "recipe":
                units = " ".join(batch).split()
                lengths += [key.count(" ") + 1 if key else 0 for key in batch]
            else:
                by_text = list(map(featuriser.units, batch))
                units = [unit for found in by_text for unit in found]
                lengths += map(len, by_text)
            occurrences.append(np.fromiter(map(numbers.__getitem__, units), np.int32, len(units)))
            advance(last - first)
    return list(numbers), np.concatenate(occurrences), starts_of(np.array(lengths, np.int64))


def _code_points(units: Sequence[str]) -> tuple[Array, Ints, Ints]:
    """The units end to end with a space on both sides of each, and their starts and lengths."""
    points = np.frombuffer(f" {' '.join(units)} ".encode("utf-32-le"), np.uint32)
    lengths = np.fromiter(map(len, units), np.int64, len(units))
    return points, starts_of(lengths + 1)[:-1] + 1, lengths


def _hash_grams(units: Sequence[str], n: int, kind: Kind) -> tuple[Array, Ints]:
    points, starts, lengths = _code_points(units)
    unit_starts = starts_of(np.maximum(lengths - n + 1, 1))
    hashes = np.empty(unit_starts[-1], np.uint64)
    kernels.hash_grams(points, starts, lengths, n, int(kind), hashes)
    return hashes, unit_starts


def _hash_units(featuriser: Featuriser, units: Sequence[str]) -> tuple[Array, Ints]:
    if featuriser.unit != "recipe":
        return _hash_grams(units, featuriser.n if featuriser.unit == "char" else _WHOLE_UNIT, Kind.GRAM)
    points, starts, lengths = _code_points(units)
    unspaced = np.searchsorted(UNSPACED_EDGES, points[starts], side="right") % 2 == 1
    words = np.flatnonzero(~unspaced)
    stems = np.zeros(len(units), np.uint64)
    stems[words] = _hash_grams(stems_of([units[at] for at in words.tolist()]), _WHOLE_UNIT, Kind.STEM)[0]
    unit_starts = starts_of(np.where(unspaced, 2 * lengths - 1, lengths + 1))
    hashes = np.empty(unit_starts[-1], np.uint64)
    kernels.hash_recipe(points, starts, lengths, unspaced, stems, hashes)
    return hashes, unit_starts


def _rarest_first(hashes: Array, occurrences: Ints) -> tuple[Array, Ints]:
    """The distinct hashes by rising frequency, then by value, and each hash's place among them."""
    numbers, room, found = np.empty(len(hashes), np.int32), 2**16, -1
    while found < 0:
        room *= 4
        distinct = np.empty(room, np.uint64)
        found = kernels.number_hashes(hashes, np.full(2 * room, -1, np.int32), distinct, numbers)
    totals = np.bincount(numbers, occurrences, found).astype(np.int64)
    by_value = np.argsort(distinct[:found])
    order = by_value[np.sort((totals[by_value] << 32) | np.arange(found)) & (2**32 - 1)]
    places = np.empty(found, np.int32)
    places[order] = np.arange(found)
    return distinct[order], places[numbers]
