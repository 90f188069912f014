"""Reading and writing Parquet, with the extra `[parquet]`."""

import datetime
from pathlib import Path
from types import ModuleType
from typing import Any

from textkin.files import limits
from textkin.files.names import distinct
from textkin.files.table import Table, cell_text, encodable
from textkin.support.errors import TextkinError, require
from textkin.support.notices import note


def require_pyarrow() -> tuple[ModuleType, ModuleType]:
    """`pyarrow` and `pyarrow.parquet`."""
    return require("pyarrow", "parquet", "Parquet"), require("pyarrow.parquet", "parquet", "Parquet")


def parse_parquet(data: bytes, source: str) -> Table:
    """Every column, as Python values."""
    arrow, parquet = require_pyarrow()
    try:
        metadata = parquet.read_metadata(arrow.BufferReader(data))
        limits.check_shape(metadata.num_rows, metadata.num_columns, source)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_expansion(sum(group.total_byte_size for group in groups), len(data), source)
        # Kept as a dictionary, a text that fills a million rows is held once.
        texts = [field.name for field in metadata.schema.to_arrow_schema() if field.type == arrow.string()]
        stored = parquet.ParquetFile(arrow.BufferReader(data), read_dictionary=texts).read(use_threads=False)
        columns = [column_cells(column, arrow) for column in stored.columns]
        return Table(dict(zip(distinct(stored.column_names, source), columns, strict=True)), source)
    except TextkinError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError, LookupError) as error:
        raise TextkinError(f"{source} is not a sound Parquet file ({error}). Export it again.") from error


def write_parquet(table: Table, path: Path) -> None:
    """A column whose cells share no Parquet type is written as text."""
    arrow, parquet = require_pyarrow()
    arrays = [_array(name, cells, arrow) for name, cells in table.columns.items()]
    with path.open("wb") as file:
        parquet.write_table(arrow.table(arrays, names=list(map(encodable, table.columns))), file)


def column_cells(column: Any, arrow: ModuleType) -> list[Any]:
    cells: list[Any] = []
    for chunk in column.chunks:
        if arrow.types.is_dictionary(chunk.type):
            values = chunk.dictionary.to_pylist()
            cells += [None if index is None else values[index] for index in chunk.indices.to_pylist()]
            continue
        try:
            cells += chunk.to_pylist()
        except (ValueError, OverflowError):
            # Nanoseconds and years past 9999 do not fit Python's datetime.
            cells += chunk.cast(arrow.string()).to_pylist()
    return cells


def _array(name: str, cells: list[Any], arrow: ModuleType) -> Any:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime.date, datetime.datetime}:
        # Left to itself pyarrow would drop the times.
        midnight = datetime.time()
        cells = [datetime.datetime.combine(c, midnight) if type(c) is datetime.date else c for c in cells]
        kinds = {datetime.datetime}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            array = arrow.array(cells)
            if "struct<>" not in str(array.type):
                return array
        except (arrow.ArrowException, OverflowError, ValueError, TypeError):
            pass
    note(f"Wrote column {name!r} as text, since its cells share no Parquet type.")
    return arrow.array(
        [None if cell is None else encodable(cell_text(cell)) for cell in cells], arrow.string()
    )
