"""Handle the words of many texts as arrays, so that Python sees only the few that need it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from textkin.kernels.features import number_hashes
from textkin.kernels.words import NEWLINE, cut_simple, find_words, join_words
from textkin.support.arrays import Array, Ints, first_places
from textkin.support.sparse import starts_of
from textkin.support.threads import in_parallel, spans

_TEXTS_PER_CHUNK = 10_000


class Strings(NamedTuple):
    """Stretches of an array of code points. Those from `of` and `split_words` lie between white space."""

    points: Array
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Strings":
        """A string for each line. An item may hold several lines."""
        points = np.frombuffer("\n".join(["", *lines, ""]).encode("utf-32-le"), np.uint32)
        breaks = np.flatnonzero(points == NEWLINE)
        return cls(points, breaks[:-1] + 1, np.diff(breaks) - 1)

    def joined(self, chosen: Ints, group_starts: Ints) -> list[str]:
        """For each group of the chosen strings, those that are not empty, joined by spaces."""

        def join(span: tuple[int, int]) -> list[str]:
            groups = group_starts[span[0] : span[1] + 1]
            out = np.empty((self.lengths[chosen[groups[0] : groups[-1]]] + 1).sum() + len(groups), np.uint32)
            filled = join_words(groups, chosen, *self, out)
            return str(out[: filled - 1].data, "utf-32-le").split("\n")

        lines: list[str] = []
        for chunk in in_parallel(join, spans(len(group_starts) - 1, _TEXTS_PER_CHUNK)):
            lines += chunk
        return lines

    def listed(self, chosen: Ints) -> list[str]:
        return self.joined(chosen.astype(np.int32), np.arange(len(chosen) + 1))


class Words(NamedTuple):
    distinct: Strings
    #: Every occurrence as a place in `distinct`, and where each text's occurrences start.
    occurrences: Ints
    text_starts: Ints


def numbered_hashes(hashes: Array) -> tuple[Array, Ints]:
    """The distinct hashes in order of first appearance, and each hash's place among them."""
    numbers, room, found = np.empty(len(hashes), np.int32), 2**15, -1
    while found < 0:
        room *= 4
        distinct = np.empty(room, np.uint64)
        found = number_hashes(hashes, np.full(2 * room, -1, np.int32), distinct, numbers)
    return distinct[:found], numbers


def split_words(lines: Sequence[str]) -> Words:
    points, line_starts, _ = Strings.of(lines)
    line_starts = np.append(line_starts, len(points))

    def find(span: tuple[int, int]) -> tuple[Array, Ints, Ints, Ints]:
        chunk = line_starts[span[0] : span[1] + 1]
        room, counts = (chunk[-1] - chunk[0]) // 2, np.empty(len(chunk) - 1, np.int64)
        hashes, starts, lengths = (
            np.empty(room, np.uint64),
            np.empty(room, np.int64),
            np.empty(room, np.int64),
        )
        found = find_words(points, chunk, hashes, starts, lengths, counts)
        return hashes[:found], starts[:found], lengths[:found], counts

    chunks = in_parallel(find, spans(len(line_starts) - 1, _TEXTS_PER_CHUNK) or [(0, 0)])
    hashes, starts, lengths, counts = map(np.concatenate, zip(*chunks, strict=True))
    occurrences = numbered_hashes(hashes)[1]
    firsts = first_places(occurrences)
    return Words(Strings(points, starts[firsts], lengths[firsts]), occurrences, starts_of(counts))


def rewrite_words(lines: Sequence[str], rewrite: Callable[[str], str]) -> list[str]:
    """Each line as the keys of its words, joined by spaces. `rewrite` gives those that are not simple."""
    words, occurrences, text_starts = split_words(lines)
    pool = np.empty(words.lengths.sum(), np.uint32)
    starts, lengths = np.empty_like(words.starts), np.empty_like(words.lengths)
    cut_simple(*words, pool, starts, lengths)
    odd = np.flatnonzero(lengths < 0)
    new = Strings.of(list(map(rewrite, words.listed(odd))))
    starts[odd], lengths[odd] = new.starts + len(pool), new.lengths
    points = np.concatenate([pool, new.points])
    points.flags.writeable = False  # as the other arrays of code points are, so that the kernel compiles once
    return Strings(points, starts, lengths).joined(occurrences, text_starts)
