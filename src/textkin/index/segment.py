"""A segment: what a method made of a run of documents. It is written once and never changed.

Its bytes are an 8-byte length, a JSON header of that length, and arrays that each start at a multiple of 64.
The header gives each array's place, type, shape and CRC-32, and the index's state holds the header's own.
"""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from textkin.index.errors import IndexDamagedError, damaged
from textkin.index.lookup import Lookup
from textkin.index.parts import PART_TYPES, Column, Part, Postings, Vectors
from textkin.support.arrays import Array, Flags

_ALIGNMENT = 64
_KIND_OF = {part_type: kind for kind, part_type in PART_TYPES.items()}
PartType = TypeVar("PartType", Column, Postings, Vectors)


class Packed(NamedTuple):
    pieces: list[bytes | memoryview]
    size: int
    checksum: int


def _padding(size: int) -> bytes:
    return bytes(-size % _ALIGNMENT)


def packed(parts: Mapping[str, Part]) -> Packed:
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
    return Packed([front, *pieces], len(front) + size, zlib.crc32(header))


def damaged_segment(folder: Path, name: str, cause: str) -> IndexDamagedError:
    remedy = "The documents are stored apart from it, so `textkin index refit` rebuilds it."
    return damaged(folder, f"{name} {cause}", remedy)


class Segment:
    """Each part is checked when it is first used, so that opening reads next to nothing."""

    def __init__(self, folder: Path, name: str, rows: int, checksum: int, content: Any) -> None:
        self.folder, self.name, self.rows = folder, name, rows
        whole = memoryview(content)
        end = 8 + int.from_bytes(whole[:8], "little")
        if zlib.crc32(whole[8:end]) != checksum:
            raise damaged_segment(folder, name, "is not as it was written")
        self._layout: dict[str, Any] = json.loads(bytes(whole[8:end]))
        self._content = whole[end + -end % _ALIGNMENT :]
        self._parts: dict[str, Part] = {}
        self._lookups: dict[str, Lookup] = {}

    def part(self, name: str, part_type: type[PartType]) -> PartType:
        return cast(PartType, self._parts.get(name) or self._read(name))

    def column(self, name: str) -> Array:
        return self.part(name, Column).values

    def lookup(self, name: str) -> Lookup:
        return self._lookups.get(name) or self._lookups.setdefault(name, Lookup(self.column(name)))

    def parts(self) -> dict[str, Part]:
        return {name: self._parts.get(name) or self._read(name) for name in self._layout}

    def _read(self, name: str) -> Part:
        kind, layouts = self._layout[name]
        arrays = []
        for start, dtype, shape, checksum in layouts:
            content = self._content[start : start + math.prod(shape) * np.dtype(dtype).itemsize]
            if zlib.crc32(content) != checksum:
                raise damaged_segment(self.folder, self.name, "is not as it was written")
            arrays.append(np.frombuffer(content, dtype).reshape(shape))
        part = self._parts[name] = self._fitting(PART_TYPES[kind](*arrays))
        return part

    def _fitting(self, part: Part) -> Part:
        if not part.fits(self.rows):  # the kernels check no bounds
            raise damaged_segment(self.folder, self.name, "holds arrays that do not fit together")
        return part


def merged(sources: Sequence[Mapping[str, Part]], kept: Sequence[Flags]) -> dict[str, Part]:
    """The kept rows of these segments, in order."""
    return {
        name: part.merged(cast(Any, [source[name] for source in sources]), kept)
        for name, part in sources[0].items()
    }
