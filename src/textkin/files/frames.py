"""Tables to and from pandas and Polars frames."""

import importlib
from typing import Any

from textkin.files.names import distinct
from textkin.files.table import Table, cell_text
from textkin.support.errors import TextkinError
from textkin.support.notices import note


def is_frame(source: object) -> bool:
    """Whether `source` is a frame that narwhals can read."""
    if not any(hasattr(type(source), name) for name in ("columns", "collect_schema")):
        return False
    import narwhals

    if narwhals.dependencies.is_pandas_like_dataframe(source):
        return True
    return isinstance(
        narwhals.from_native(source, pass_through=True), narwhals.DataFrame | narwhals.LazyFrame
    )


def from_frame(source: Any, name: str) -> Table:
    """The columns of a frame. A pandas index that has a name counts as a column."""
    import narwhals

    if narwhals.dependencies.is_pandas_like_dataframe(source):
        levels = [level for level in source.index.names if level is not None and level not in source.columns]
        if levels:
            source = source.reset_index(levels)
        # narwhals refuses repeated names, which pandas allows.
        source = source.set_axis(distinct(map(str, source.columns), name), axis=1)
    frame = narwhals.from_native(source)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return Table({column: frame.get_column(column).to_list() for column in frame.columns}, name)


def to_pandas(table: Table) -> Any:
    """`table` as a pandas DataFrame."""
    pandas = _library("pandas")
    columns = {}
    for name, cells in table.columns.items():
        kinds = set(map(type, cells))
        # Left to itself pandas makes floats of integers beside a blank, and long ids lose digits.
        if kinds == {int, type(None)} or kinds == {bool, type(None)}:
            fits = all(cell is None or abs(cell) < 2**63 for cell in cells)
            columns[name] = pandas.Series(
                cells, dtype=object if not fits else "Int64" if int in kinds else "boolean"
            )
        else:
            columns[name] = pandas.Series(cells, dtype=None if cells else object)
    return pandas.DataFrame(columns)


def to_polars(table: Table) -> Any:
    """`table` as a Polars DataFrame. A column of mixed types becomes text."""
    polars = _library("polars")
    return polars.DataFrame([_polars_series(polars, name, cells) for name, cells in table.columns.items()])


def _polars_series(polars: Any, name: str, cells: list[Any]) -> Any:
    kinds = set(map(type, cells)) - {type(None)}
    try:
        if kinds == {int, float}:
            return polars.Series(name, cells, dtype=polars.Float64)
        if kinds == {dict}:
            # A Series would take its fields from the first cell alone.
            rows = [{name: cell} for cell in cells]
            return polars.from_dicts(rows, infer_schema_length=None).get_column(name)
        if len(kinds) <= 1:
            return polars.Series(name, cells)
    except (TypeError, OverflowError, polars.exceptions.PolarsError):
        pass
    note(f"Column {name!r} became text, since its cells share no Polars type.")
    return polars.Series(name, [None if cell is None else cell_text(cell) for cell in cells])


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise TextkinError(f"This needs the package {name!r}. Install it with: pip install {name}") from error
