"""Whatever a Python caller passes as a table."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from textkin.files.frames import from_frame, is_frame
from textkin.files.names import distinct, numbered
from textkin.files.options import DETECT_ALL, ReadOptions
from textkin.files.read import checked, read_table
from textkin.files.records import table_from_records
from textkin.files.streams import STDIN, local_path, missing_file
from textkin.files.table import Table
from textkin.support.errors import TextkinError


class Frame(Protocol):
    """A pandas or Polars frame, described without importing either."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Table | Frame | Mapping[str, Iterable[Any]] | Iterable[Any]

_PLAIN_TYPES = frozenset({str, int, bool, type(None)})
_CHOICES = "Pass a path, a list of texts, a list of dicts, a dict of columns, or a pandas or Polars frame."


def as_table(source: Source, options: ReadOptions = DETECT_ALL, name: str = "the table") -> Table:
    """`source` as a table. `name` is what messages call it, unless it is a file."""
    if isinstance(source, Table):
        return checked(source)
    if isinstance(source, str):
        if source != STDIN and not (source and os.path.lexists(local_path(source))):
            raise missing_file(source, "A string is taken as a path; to give texts, pass a list of them.")
        return read_table(source, options)
    if isinstance(source, os.PathLike):
        return read_table(Path(source), options)

    if is_frame(source):
        table = from_frame(source, name)
    elif isinstance(source, Mapping):
        table = _from_columns(source, name)
    elif hasattr(source, "read"):
        raise TextkinError(f"Cannot read {name} from an open file. Pass its path, or a list of its lines.")
    else:
        table = _from_items(_as_list(source, name, _CHOICES), name)
    table.columns = {column: _plain_cells(cells) for column, cells in table.columns.items()}
    return checked(table)


def _as_list(values: Any, what: str, remedy: str) -> list[Any]:
    if not isinstance(values, str | bytes | bytearray | Mapping) and getattr(values, "ndim", 1) > 0:
        # `tolist` would turn NumPy's nanosecond dates into integers, and drop the names of its records.
        if type(values).__name__ == "ndarray" and values.dtype.kind in "mMV":
            return list(values)
        for method in ("to_pylist", "to_list", "tolist"):
            if hasattr(values, method):
                return list(getattr(values, method)())
        if isinstance(values, Iterable):
            return list(values)
    raise TextkinError(f"Cannot make {what} from a value of type {type(values).__name__}. {remedy}")


def _from_columns(given: Mapping[Any, Any], name: str) -> Table:
    remedy = "In a dict of columns, give each name a list of cells."
    columns = [_as_list(cells, f"column {key!r} of {name}", remedy) for key, cells in given.items()]
    if len(set(map(len, columns))) > 1:
        lengths = ", ".join(f"{key} has {len(cells):,}" for key, cells in zip(given, columns, strict=True))
        raise TextkinError(
            f"The columns of {name} differ in length: {lengths}. Give each a cell for every row."
        )
    return Table(dict(zip(distinct(map(str, given), name), columns, strict=True)), name)


def _from_items(items: list[Any], name: str) -> Table:
    if set(map(type, items)) <= _PLAIN_TYPES:
        return Table({"text": items}, name)
    items = list(map(_as_item, items))
    kinds = list(map(type, items))
    for kind in (dict, list):
        if kind in kinds and len(set(kinds)) > 1:
            odd = next(
                number for number, other in enumerate(kinds, 1) if (other is kind) != (kinds[0] is kind)
            )
            raise TextkinError(
                f"Item {odd:,} of {name} is not of the same kind as the first. "
                "Make them all texts, all dicts or all tuples."
            )
    if kinds[0] is dict:
        return table_from_records(items, name)
    if kinds[0] is not list:
        return Table({"text": items}, name)
    for number, row in enumerate(items, 1):
        if len(row) != len(items[0]):
            raise TextkinError(
                f"Row {number:,} of {name} has {len(row)} cells and the first has {len(items[0])}. "
                "Give every row the same number, and each text as one string."
            )
    return Table({numbered(at): list(cells) for at, cells in enumerate(zip(*items, strict=True))}, name)


def _as_item(item: Any) -> Any:
    """A dict for a row with names, a list for one without, and otherwise the cell."""
    if isinstance(item, Mapping):
        return dict(item)
    if hasattr(item, "_asdict"):
        return dict(item._asdict())
    if hasattr(item, "__dataclass_fields__"):
        return {field: getattr(item, field) for field in item.__dataclass_fields__}
    if fields := getattr(getattr(item, "dtype", None), "names", None):
        return {field: item[field] for field in fields}
    if isinstance(item, Iterable) and not isinstance(item, str | bytes):
        return list(item)
    return item


def _plain_cells(cells: list[Any]) -> list[Any]:
    return cells if set(map(type, cells)) <= _PLAIN_TYPES else list(map(_plain, cells))


def _plain(cell: Any) -> Any:
    """A built-in value in place of NumPy's, and None for every spelling of a missing one."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (cell is pandas.NA or cell is pandas.NaT):
        return None
    if numpy and isinstance(cell, numpy.generic | numpy.ndarray):
        if cell.dtype.kind in "mM" and cell.dtype.name.endswith("[ns]"):
            cell = cell.astype(cell.dtype.name.replace("[ns]", "[us]"))
        cell = cell.tolist()
    return None if isinstance(cell, float) and cell != cell else cell
