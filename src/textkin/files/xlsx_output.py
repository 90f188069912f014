"""Tables as xlsx. Text goes in string cells, and what Excel cannot hold is an error."""

import datetime
import math
import tempfile
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textkin.files.table import Table, cell_text, encodable
from textkin.support.errors import TextkinError
from textkin.support.progress import progress

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
# Excel's calendar is wrong before this day.
_FIRST_DAY = datetime.date(1900, 3, 1).toordinal()
_NUMBER_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
    int: "0",
}
_REMEDY = "Write .csv, .jsonl or .parquet instead."


def write_xlsx(table: Table, path: Path) -> None:
    """One sheet, with a frozen header and a filter."""
    for size, limit, unit in (
        (len(table), _MOST_ROWS, "rows"),
        (len(table.columns), _MOST_COLUMNS, "columns"),
    ):
        if size > limit:
            raise TextkinError(
                f"The result has {size:,} {unit}, and an Excel sheet holds {limit:,}. {_REMEDY}"
            )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(str(path), {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        writer = _SheetWriter(book)
        try:
            writer.write(table)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            writer.sheet.row_data_fh.close()


class _SheetWriter:
    def __init__(self, book: Any) -> None:
        self.sheet = book.add_worksheet()
        self.bold = book.add_format({"bold": True})
        self.formats = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}

    def write(self, table: Table) -> None:
        self.sheet.freeze_panes(1, 0)
        self.sheet.autofilter(0, 0, len(table), max(0, len(table.columns) - 1))
        for column, (name, cells) in enumerate(table.columns.items()):
            self.sheet.set_column(column, column, _width([name, *cells[:200]]))
            self._write_text(0, column, name, self.bold)
        with progress("Writing", len(table)) as advance:
            for row, values in enumerate(zip(*table.columns.values(), strict=True), 1):
                for column, cell in enumerate(values):
                    if cell is not None:
                        self._write_cell(row, column, cell)
                if row % 1000 == 0:
                    advance(1000)

    def _write_cell(self, row: int, column: int, cell: Any) -> None:
        if type(cell) is str:
            self._write_text(row, column, cell)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(row, column, cell)
        elif isinstance(cell, int) and abs(cell) < 10**_MOST_DIGITS:
            # Excel's general format shows twelve digits or more as 1.23E+11.
            self.sheet.write_number(row, column, cell, self.formats[int] if abs(cell) >= 10**11 else None)
        elif (isinstance(cell, float) and math.isfinite(cell)) or _is_short_decimal(cell):
            self.sheet.write_number(row, column, float(cell))
        elif kind := _time_kind(cell):
            self.sheet.write_datetime(row, column, cell, self.formats[kind])
        else:
            self._write_text(row, column, cell_text(cell))

    def _write_text(self, row: int, column: int, text: str, style: Any = None) -> None:
        if not text:
            return
        if not text.isascii():
            text = encodable(text)
        # Excel counts UTF-16 units, so an emoji is two.
        if (
            2 * len(text) > _MOST_CHARACTERS
            and (size := len(text.encode("utf-16-le")) // 2) > _MOST_CHARACTERS
        ):
            raise TextkinError(
                f"Row {row:,}, column {column + 1} of the result has {size:,} characters, and an Excel cell "
                f"holds {_MOST_CHARACTERS:,}. {_REMEDY}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy this into the sheet as its own rich-text markup, unescaped.
            status = self.sheet.write_rich_string(
                row, column, text[:1], text[1:2], text[2:], *filter(None, [style])
            )
        else:
            status = self.sheet.write_string(row, column, text, style)
        if status:
            raise TextkinError(
                f"Row {row:,}, column {column + 1} of the result does not fit in Excel. {_REMEDY}"
            )


def _is_short_decimal(cell: object) -> bool:
    if not isinstance(cell, Decimal) or not cell.is_finite():
        return False
    return len(cell.as_tuple().digits) <= _MOST_DIGITS and abs(cell.adjusted()) < _MOST_DIGITS


def _time_kind(cell: Any) -> type | None:
    """The type of a date or time that Excel can hold. It has no time zones and no negative durations."""
    if getattr(cell, "tzinfo", None) is not None:
        return None
    if isinstance(cell, datetime.date) and cell.toordinal() < _FIRST_DAY:
        return None
    if isinstance(cell, datetime.timedelta) and cell < datetime.timedelta():
        return None
    return next((kind for kind in _NUMBER_FORMATS if kind is not int and isinstance(cell, kind)), None)


def _width(cells: Iterable[Any]) -> int:
    """Wide enough to read, and for a date not to show as ####. A Han character takes two places."""
    sizes = (len(cell_text(cell)[:60].encode("gb18030", "replace")) for cell in cells)
    return min(60, max(sizes) + 4)
