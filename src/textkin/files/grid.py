"""Rows of cells, from a text file or a sheet, to a table with named columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from textkin.files import limits
from textkin.files.header import Header, Row, filled, find_header
from textkin.files.names import distinct, numbered
from textkin.files.table import Table, cell_text, is_blank
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, note, warn

_TOTALS = ("total", "totals", "grand total", "合计", "合計", "总计", "總計")


class EvenRows(Sequence[list[str]]):
    """Rows of one width, held as columns, so that no list is kept for each row."""

    def __init__(self, width: int) -> None:
        self.columns: list[list[str]] = [[] for _ in range(width)]

    def extend(self, columns: Iterable[Iterable[str]]) -> None:
        for column, cells in zip(self.columns, columns, strict=True):
            column += cells

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: Any) -> Any:
        cells = [column[index] for column in self.columns]
        return list(map(list, zip(*cells, strict=True))) if isinstance(index, slice) else cells


def no_rows(source: str, remedy: str = "Give a table with at least one row.") -> TextkinError:
    """The error for an empty table."""
    return TextkinError(f"There are no rows in {source}: it is empty. {remedy}")


def only_header(source: str, heading: Row) -> TextkinError:
    return TextkinError(
        f"There are no rows in {source}, only the header {preview(heading)}. "
        "If that is a row, pass --no-header."
    )


def preview(row: Row) -> str:
    """The start of a row, quoted for a message."""
    text = ", ".join(cell_text(cell).strip()[:80] for cell in filled(row)[:20])
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def table_from_rows(rows: Sequence[Row], source: str, header: bool | None, blank: str | None = "") -> Table:
    """Find the header, skip titles and empty rows, and pad short rows with `blank`."""
    if not any(map(filled, rows)):
        raise no_rows(source)
    found = Header(None) if header is False else find_header(rows, required=bool(header))
    heading: Row = () if found.row is None else rows[found.row]
    start = 0 if found.row is None else found.row + 1
    if start == len(rows):
        raise only_header(source, heading)

    columns = transpose(rows, heading, start, source, blank)
    names = [cell_text(cell).strip() for cell in heading]
    names += [""] * (len(columns) - len(names))
    used = [index for index, cells in enumerate(columns) if names[index] or not all(map(is_blank, cells))]
    names = [names[index] or numbered(place) for place, index in enumerate(used)]
    columns = [columns[index] for index in used]
    report_header(found, rows, source, guessed=header is None)
    if len(columns) > 1:
        columns = _without_empty_rows(columns, source)
        warn_of_odd_rows(names, columns, source)
    return Table(
        dict(zip(distinct(names, source), columns, strict=True)), source, headed=found.row is not None
    )


def transpose(
    rows: Sequence[Row], heading: Row, start: int, source: str, blank: str | None
) -> list[list[Any]]:
    if isinstance(rows, EvenRows):
        limits.check_shape(len(rows) - start, len(rows.columns), source)
        return [column[start:] for column in rows.columns]
    body = rows[start:]
    lengths = set(map(len, body))
    width = max(*lengths, len(heading), 1)
    limits.check_shape(len(body), width, source)
    if lengths == {width} and len(heading) in (0, width):
        return [list(map(itemgetter(index), body)) for index in range(width)]
    _check_ragged(body, heading, start, source)
    return [[row[index] if index < len(row) else blank for row in body] for index in range(width)]


def _check_ragged(body: Sequence[Row], heading: Row, start: int, source: str) -> None:
    """Cells beyond the header mean that a delimiter inside a cell has shifted the rest of its row."""
    lengths = Counter(len(row) for row in body if len(row) > 1 or filled(row))
    width = len(heading) or max(lengths, key=lambda length: (lengths[length], length))
    for number, row in enumerate(body, start + 1):
        if len(row) > width and filled(row[width:]):
            raise TextkinError(
                f"Row {number:,} of {source} has {len(row)} cells where {width} "
                f"{'is' if width == 1 else 'are'} expected: {preview(row)}. Put double quotes round a cell "
                "that holds the delimiter, name every column in the header, or set --delimiter or --quotes."
            )
    width = max((place for place, name in enumerate(heading, 1) if not is_blank(name)), default=width)
    short = [number for number, row in enumerate(body, start + 1) if len(row) < width and filled(row)]
    if short:
        warn(
            f"{source} has {counted(len(short), 'row')} with fewer than {width} cells, first in row "
            f"{short[0]:,}. The missing cells were left blank."
        )


def _without_empty_rows(columns: list[list[Any]], source: str) -> list[list[Any]]:
    empty: Sequence[int] = range(len(columns[0]))
    for cells in columns:
        try:
            if all(map(str.strip, cells)):
                return columns
        except TypeError:
            pass  # Not a column of text.
        empty = [index for index in empty if is_blank(cells[index])]
    if not empty:
        return columns
    if len(empty) == len(columns[0]):
        raise no_rows(source, "It has a header and nothing below; see --no-header.")
    note(f"Skipped {counted(len(empty), 'empty row')} in {source}.")
    skipped = set(empty)
    return [[cell for index, cell in enumerate(cells) if index not in skipped] for cells in columns]


def warn_of_odd_rows(names: list[str], columns: list[list[Any]], source: str) -> None:
    """Totals, and the headers of files that were joined, are rarely meant as data; but no row is dropped."""
    last = [cells[-1] for cells in columns]
    if cell_text(filled(last)[0]).strip(" :：").casefold() in _TOTALS:
        warn(f"The last row of {source}, {preview(last)}, looks like a total. It was kept as a row.")
    if names[0] in columns[0]:
        row = columns[0].index(names[0])
        if [cells[row] for cells in columns] == names:
            warn(f"The header of {source} comes again as row {row + 1:,} below it. It was kept as a row.")


def report_header(found: Header, rows: Sequence[Row], source: str, guessed: bool) -> None:
    say = note if found.sure else warn
    if found.row is None:
        if guessed:
            first = next(filter(filled, rows))
            say(f"Found no header in {source}, so {preview(first)} is a row (--header overrides this).")
        return
    titles = list(filter(filled, rows[: found.row]))
    if titles:
        say(
            f"Skipped {counted(len(titles), 'title row')} above the header of {source}, from "
            f"{preview(titles[0])} (--no-header keeps every row)."
        )
    if guessed:
        say(f"Took {preview(rows[found.row])} as the header of {source} (--no-header overrides this).")
