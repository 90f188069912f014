"""Writing a table as fragments, each on its own, and joining them into the file that `write_table` gives."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from textkin.files.atomic import atomic_path
from textkin.files.parquet import column_cells, require_pyarrow, write_parquet
from textkin.files.table import Table, cell_text
from textkin.files.text_output import DelimitedWriter, json_lines
from textkin.files.write import DELIMITERS, is_gzip, output_format, warn_of_escapes, write_text
from textkin.support.errors import TextkinError
from textkin.support.notices import note


def check_joinable(output: Path) -> None:
    if output_format(output) in (".xlsx", ".json"):
        raise TextkinError(
            f"{output} cannot be written a piece at a time. End the name in .csv, .tsv, .jsonl or .parquet."
        )


def write_fragment(table: Table, path: Path, output: Path, is_first: bool, escape: bool) -> int:
    """Returns the number of cells that were escaped."""
    suffix = output_format(output)
    writer = DelimitedWriter(DELIMITERS.get(suffix, ","), "\r\n", escape)
    with atomic_path(path) as temporary:
        if suffix == ".parquet":
            write_parquet(table, temporary)
        elif suffix not in DELIMITERS:
            write_text(json_lines(table), temporary, compress=False)
        elif is_first:
            write_text(chain(["\ufeff"], writer.blocks(table)), temporary, compress=False)
        else:
            write_text(islice(writer.blocks(table), 1, None), temporary, compress=False)
    return writer.escaped


def join_fragments(paths: Sequence[Path], output: Path, escaped: int) -> None:
    with atomic_path(output) as temporary:
        if output_format(output) == ".parquet":
            _join_parquet(paths, temporary)
        elif is_gzip(output):
            write_text(chain.from_iterable(map(_blocks, paths)), temporary, compress=True)
        else:
            with temporary.open("wb") as whole:
                for path in paths:
                    with path.open("rb") as fragment:
                        shutil.copyfileobj(fragment, whole, 2**20)
    warn_of_escapes(escaped, output)


def _blocks(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="") as file:
        while block := file.read(2**20):
            yield block


def _join_parquet(paths: Sequence[Path], output: Path) -> None:
    arrow, parquet = require_pyarrow()

    def common(fields: Sequence[Any]) -> Any:
        try:
            schemas = [arrow.schema([field]) for field in fields]
            return arrow.unify_schemas(schemas, promote_options="permissive").field(0)
        except arrow.ArrowException:
            note(f"Wrote column {fields[0].name!r} as text, since its cells share no Parquet type.")
            return arrow.field(fields[0].name, arrow.string())

    def as_type(column: Any, wanted: Any) -> Any:
        if column.type == wanted:
            return column
        cells = column_cells(column, arrow)
        if wanted == arrow.string():
            cells = [None if cell is None else cell_text(cell) for cell in cells]
        try:
            return arrow.array(cells, wanted)
        except (arrow.ArrowException, OverflowError) as error:
            raise TextkinError(f"A column fits no Parquet type ({error}). Write .jsonl instead.") from error

    schema = arrow.schema(map(common, zip(*map(parquet.read_schema, paths), strict=True)))
    with output.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        for path in paths:
            columns = parquet.ParquetFile(path).read(use_threads=False).columns
            writer.write_table(arrow.table(list(map(as_type, columns, schema.types)), schema=schema))
