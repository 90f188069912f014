"""Read the benchmark data with plain code, so that a fault in textkin's readers cannot flatter a figure."""

import gzip
import json
import os
import sys
import zlib
from pathlib import Path


def path(name: str) -> Path:
    """A file under `TEXTKIN_DATA`, gzipped or not."""
    if "TEXTKIN_DATA" not in os.environ:
        sys.exit("Set TEXTKIN_DATA to the folder of benchmark data. docs/benchmarks.md gives its layout.")
    plain = Path(os.environ["TEXTKIN_DATA"], name)
    return plain if plain.exists() else plain.with_name(plain.name + ".gz")


def lines(name: str) -> list[str]:
    content = path(name).read_bytes()
    return (
        (gzip.decompress(content) if path(name).suffix == ".gz" else content).decode("utf-8").split("\n")[:-1]
    )


def table(name: str) -> dict[str, list[str]]:
    """A TSV or JSON Lines file, by column."""
    if name.endswith(".jsonl"):
        records = list(map(json.loads, lines(name)))
        return {column: [record[column] for record in records] for column in records[0]}
    return {
        column[0]: list(column[1:])
        for column in zip(*(line.split("\t") for line in lines(name)), strict=True)
    }


def rows_where(columns: dict[str, list[str]], wanted: list[bool]) -> dict[str, list[str]]:
    return {
        name: [c for c, keep in zip(cells, wanted, strict=True) if keep] for name, cells in columns.items()
    }


def is_dev(entity: str) -> bool:
    """The matching sets have no splits, so a fixed half of their entities serves for choosing settings."""
    return zlib.crc32(entity.encode()) % 2 == 0
