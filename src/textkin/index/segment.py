"""A segment: what a method made of a run of documents. It is written once and never changed.

Its bytes are an 8-byte length, a JSON header of that length, and arrays that each start at a multiple of 64.
The header gives each array's place, type, shape and CRC-32, and the index's state holds the header's own.
"""

import json
import math
import mmap
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from textkin.index.errors import IndexDamagedError, damaged
from textkin.index.parts import (
    PART_TYPES,
    Clusters,
    Column,
    EntriesByRow,
    Part,
    Postings,
    Shortcut,
    StoredVectors,
)
from textkin.support.arrays import Array, Flags, Ints, distinct
from textkin.support.sparse import ranges

#: The number of each row's passage, or 0 for a whole document. A segment with no passage lacks the column.
PASSAGE_COLUMN = "passage"
_ALIGNMENT = 64
_KIND_OF = {part_type: kind for kind, part_type in PART_TYPES.items()}
PartType = TypeVar("PartType", Column, Postings, StoredVectors, EntriesByRow, Clusters)


class PackedSegment(NamedTuple):
    pieces: list[bytes | memoryview]
    size: int
    checksum: int


def _padding(size: int) -> bytes:
    return bytes(-size % _ALIGNMENT)


def pack(parts: Mapping[str, Part | Shortcut]) -> PackedSegment:
    pieces: list[bytes | memoryview] = []
    layout, size = {}, 0
    for name, part in parts.items():
        arrays = []
        for array in part:
            content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            arrays.append([size, array.dtype.str, array.shape, zlib.crc32(content)])
            pieces += [content, _padding(len(content))]
            size += len(content) + len(pieces[-1])
        layout[name] = [_KIND_OF[type(part)], arrays]
    header = json.dumps(layout, separators=(",", ":")).encode()
    front = len(header).to_bytes(8, "little") + header + _padding(8 + len(header))
    return PackedSegment([front, *pieces], len(front) + size, zlib.crc32(header))


def damaged_segment(folder: Path, name: str, cause: str) -> IndexDamagedError:
    remedy = "The documents are stored apart from it, so `textkin index refit` rebuilds it."
    return damaged(folder, f"{name} {cause}", remedy)


class Lookup:
    """Finds the rows that hold a hash in one column. A segment never changes, so this outlasts writes."""

    def __init__(self, hashes: Array) -> None:
        self._rows = np.argsort(hashes)
        self._sorted = hashes[self._rows]
        self._shared: WeakKeyDictionary[Lookup, tuple[Ints, Ints]] = WeakKeyDictionary()

    def find(self, wanted: Array) -> tuple[Ints, Ints]:
        """Every match, as a place in `wanted` and a row."""
        firsts = self._sorted.searchsorted(wanted)
        counts = self._sorted.searchsorted(wanted, "right") - firsts
        if not counts.any():
            return firsts[:0], firsts[:0]
        return np.repeat(np.arange(len(wanted)), counts), self._rows[ranges(firsts, counts)]

    @cached_property
    def repeated(self) -> Ints:
        """The rows whose hash another row has too. A row may be listed twice."""
        places = np.flatnonzero(self._sorted[1:] == self._sorted[:-1])
        return self._rows.take(np.concatenate([places, places + 1]))

    def shared_with(self, other: "Lookup") -> tuple[Ints, Ints]:
        """Our rows whose hash the other has, and its rows whose hash we have."""
        if (rows := self._shared.get(other)) is None:
            hashes = distinct(self._sorted)
            places, theirs = other.find(hashes)
            rows = self._shared[other] = self.find(hashes[distinct(places)])[1], theirs
        return rows


class Segment:
    """Each part is checked when it is first used, so that opening reads next to nothing."""

    def __init__(self, folder: Path, name: str, rows: int, checksum: int, content: Any) -> None:
        self.folder, self.name, self.rows = folder, name, rows
        self._map, whole = content, memoryview(content)
        end = 8 + int.from_bytes(whole[:8], "little")
        if zlib.crc32(whole[8:end]) != checksum:
            raise damaged_segment(folder, name, "is not as it was written")
        self._layout: dict[str, Any] = json.loads(bytes(whole[8:end]))
        self._content = whole[end + -end % _ALIGNMENT :]
        self._parts: dict[str, Part | Shortcut] = {}
        self._counts: dict[str, tuple[Flags, Ints]] = {}
        self._lookups: dict[str, Lookup] = {}

    def part(self, name: str, part_type: type[PartType]) -> PartType:
        return cast(PartType, self._parts.get(name) or self._read(name))

    def __contains__(self, name: str) -> bool:
        return name in self._layout

    def column(self, name: str) -> Array:
        if name == PASSAGE_COLUMN and name not in self:
            return np.zeros(self.rows, np.int32)
        return self.part(name, Column).values

    def lookup(self, name: str) -> Lookup:
        return self._lookups.get(name) or self._lookups.setdefault(name, Lookup(self.column(name)))

    def parts(self) -> dict[str, Part]:
        """Check them all, and give those that are no shortcuts."""
        every = {name: self._parts.get(name) or self._read(name) for name in self._layout}
        return {name: part for name, part in every.items() if isinstance(part, Part)}

    def known_counts(self, name: str, counted: Flags) -> Ints:
        """Where `count_postings` remembers its work. It outlasts writes that leave these rows as they are."""
        known = self._counts.get(name)
        if known is None or not np.array_equal(known[0], counted):
            counts = np.full(len(self.part(name, Postings).hashes), -1, np.int32)
            known = self._counts[name] = counted.copy(), counts
        return known[1]

    def release(self) -> None:
        """Give back the memory of the pages read so far. They are read again as they are needed."""
        if hasattr(self._map, "madvise"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def _read(self, name: str) -> Part | Shortcut:
        kind, layouts = self._layout[name]
        arrays = []
        for start, dtype, shape, checksum in layouts:
            content = self._content[start : start + math.prod(shape) * np.dtype(dtype).itemsize]
            if zlib.crc32(content) != checksum:
                raise damaged_segment(self.folder, self.name, "is not as it was written")
            arrays.append(np.frombuffer(content, dtype).reshape(shape))
        part = self._parts[name] = self._check_fit(PART_TYPES[kind](*arrays))
        return part

    def _check_fit(self, part: Part | Shortcut) -> Part | Shortcut:
        if not part.fits(self.rows):  # the kernels check no bounds
            raise damaged_segment(self.folder, self.name, "holds arrays that do not fit together")
        return part


def merge(sources: Sequence[Mapping[str, Part]], kept: Sequence[Flags]) -> dict[str, Part]:
    """The kept rows of these segments, in order."""
    if any(PASSAGE_COLUMN in source for source in sources):
        whole = [{PASSAGE_COLUMN: Column(np.zeros(len(keep), np.int32))} for keep in kept]
        sources = [{**default, **source} for default, source in zip(whole, sources, strict=True)]
    return {
        name: part.merge(cast(Any, [source[name] for source in sources]), kept)
        for name, part in sources[0].items()
    }
