"""Reading a file a piece at a time, to the same cells that `read_table` gives."""

import gzip
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from textkin.files import limits
from textkin.files.delimited import (
    Dialect,
    dialect_of,
    single_column,
    undivided_rows,
    without_trailing_lines,
)
from textkin.files.encoding import decode_blocks
from textkin.files.grid import only_header, report_header, transpose, warn_of_odd_rows
from textkin.files.header import Header, Row, filled, find_header
from textkin.files.names import distinct, numbered
from textkin.files.options import ReadOptions
from textkin.files.quoting import LINE_END, is_well_formed, plain_rectangle, split_lines, split_rows
from textkin.files.read import (
    JSON_SUFFIXES,
    WORKBOOK_SIGNATURES,
    WORKBOOK_SUFFIXES,
    check_is_table,
    checked,
)
from textkin.files.records import json_values, looks_like_json, table_from_values
from textkin.files.streams import format_suffix, gzip_errors
from textkin.files.table import Table, cell_text, is_blank
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, muted, note

Columns = list[list[Any]]
_BLOCK_BYTES = 2**20
_HEAD_CHARACTERS = 2**21


def cannot_stream(source: str, kind: str) -> TextkinError:
    return TextkinError(
        f"{source} is {kind}, which cannot be read a piece at a time. Save it as a CSV, JSON Lines or "
        "Parquet file, or leave out --memory and --cluster."
    )


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) != b"PAR1":
            return path.suffix.lower() == ".parquet"
        file.seek(-4, 2)
        return file.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"


class TextPieces:
    """Yields the columns of about `size` characters at a time. A later piece may have more columns."""

    def __init__(self, path: Path, source: str, options: ReadOptions, size: int) -> None:
        self.path, self.source, self.options, self.size = path, source, options, size
        #: Complete once the last piece is read. None is a column with neither a name nor a cell.
        self.names: list[str | None] = []
        self.headed = True
        #: If there are no rows, what is there instead.
        self.why_empty: str | None = None

    def __iter__(self) -> Iterator[Columns]:
        start, suffix = next(self._bytes(), b""), format_suffix(self.path)
        if start.startswith(WORKBOOK_SIGNATURES):
            raise cannot_stream(self.source, "a workbook")
        check_is_table(start, self.source, self.options)
        text, head = self._text(), ""
        while len(head) < _HEAD_CHARACTERS and (block := next(text, None)) is not None:
            head += block
        if not head.strip():
            return
        if re.match(r"```\w*\r?\n", head) and suffix != ".txt":
            raise cannot_stream(self.source, "wrapped in ``` lines")
        if self.options.delimiter is None and (suffix in JSON_SUFFIXES or looks_like_json(head)):
            yield from self._records(head, text)
            return
        suffix = ".tsv" if suffix in WORKBOOK_SUFFIXES else suffix
        dialect = dialect_of(without_trailing_lines(head), suffix, self.source, self.options)
        text = chain([head[dialect.hint_length :]], text)
        yield from self._rows(text, dialect) if dialect.delimiter else self._lines(text, dialect)

    def _bytes(self) -> Iterator[bytes]:
        with self.path.open("rb") as file, gzip_errors(self.source):
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            while block := unpacked.read(_BLOCK_BYTES):
                yield block

    def _text(self) -> Iterator[str]:
        return decode_blocks(self._bytes, self.source, self.options.encoding)

    def _chunks(self, text: Iterator[str], quoted: re.Pattern[str] | None) -> Iterator[tuple[str, str]]:
        """Whole rows without the last line end, and what messages call them."""
        held, line, wanted = "", 1, self.size

        def place() -> str:
            return self.source if line == 1 else f"{self.source} (counting from line {line:,})"

        for block in text:
            held += block
            while len(held) > wanted:
                # A quote that stays open for longer than any cell may be is a stray one.
                end = _end_of_rows(held[:wanted], quoted if wanted < 2 * limits.MOST_CHARACTERS else None)
                if end and (line_end := re.compile(LINE_END).match(held, end)):
                    yield held[:end], place()
                    line += held.count("\n", 0, line_end.end()) or held.count("\r", 0, line_end.end())
                    held, wanted = held[line_end.end() :], self.size
                elif wanted > 4 * limits.MOST_CHARACTERS:
                    raise cannot_stream(place(), f"one line of over {wanted:,} characters")
                else:
                    wanted *= 2
        if held.strip(" \r\n"):
            yield without_trailing_lines(held), place()

    def _records(self, head: str, text: Iterator[str]) -> Iterator[Columns]:
        first = head.lstrip().partition("\n")[0].rstrip()
        is_cut_short = len(first) >= _HEAD_CHARACTERS - 1 and first.startswith("{")
        is_whole = first.startswith('"') or (first.startswith("{") and first.endswith("}"))
        if not (is_cut_short or is_whole) or (format_suffix(self.path) == ".json" and first == head.strip()):
            raise cannot_stream(self.source, "JSON with other than one object a line")
        for chunk, place in self._chunks(chain([head], text), None):
            table = checked(table_from_values(json_values(chunk, place), place, self.options.header))
            self.names = list(dict.fromkeys([*self.names, *table.columns]))
            limits.check_shape(len(table), len(self.names), place)
            yield [table.columns.get(name or "") or [None] * len(table) for name in self.names]

    def _lines(self, text: Iterator[str], dialect: Dialect) -> Iterator[Columns]:
        quotes = self.options.quotes if dialect.expected else bool(self.options.quotes)
        for chunk, place in self._chunks(text, _quoted_cell(dialect, quotes)):
            if not self.names:
                table = single_column(chunk, dialect.expected, place, self.options)
                self.names, self.headed = list(table.columns), table.headed
            elif quotes is False:
                table = Table({"text": split_lines(chunk)}, place)
            else:
                table = Table({"text": ["".join(row) for row in undivided_rows(chunk, quotes, place)]}, place)
            yield list(checked(table).columns.values())

    def _rows(self, text: Iterator[str], dialect: Dialect) -> Iterator[Columns]:
        quotes, header = self.options.quotes, self.options.header
        if quotes is None and dialect.delimiter == "\t" and self._has_only_stray_quotes(dialect):
            note(f"Read the quotes in {self.source} as ordinary characters (--quotes overrides this).")
            quotes = False
        heading: Row | None = None
        used: set[int] = set()
        skipped, last = 0, None
        for chunk, place in self._chunks(text, _quoted_cell(dialect, quotes)):
            rows, start = split_rows(dialect.unpadded(chunk), dialect.delimiter or "", quotes, place), 0
            if heading is None:
                if not any(map(filled, rows)):
                    continue
                found = Header(None) if header is False else find_header(rows, required=bool(header))
                report_header(found, rows, self.source, guessed=header is None)
                heading, start = ((), 0) if found.row is None else (rows[found.row], found.row + 1)
                self.headed = found.row is not None
            columns = transpose(rows, heading, start, place, "")
            heading = heading or [""] * len(columns)
            names = [cell_text(cell).strip() for cell in heading] + [""] * (len(columns) - len(heading))
            used |= {at for at, cells in enumerate(columns) if names[at] or not all(map(is_blank, cells))}
            if len(used) > 1 and not all(map(str.strip, columns[0])):
                kept = [row for row in zip(*columns, strict=True) if any(map(str.strip, row))]
                skipped += len(columns[0]) - len(kept)
                columns = [[row[at] for row in kept] for at in range(len(columns))]
            if columns[0]:
                checked(Table({str(at + 1): cells for at, cells in enumerate(columns)}, place))
                last = names, columns, place
                yield columns
        if heading and self.headed and not last:
            self.why_empty = str(only_header(self.source, heading))
        if skipped:
            note(f"Skipped {counted(skipped, 'empty row')} in {self.source}.")
        if last:
            names, columns, place = last
            given = [names[at] or numbered(count) for count, at in enumerate(sorted(used))]
            named = dict(zip(sorted(used), distinct(given, self.source), strict=True))
            self.names = [named.get(at) for at in range(max(used) + 1)]
            if len(used) > 1:
                warn_of_odd_rows(given, [columns[at] for at in sorted(used)], place)

    def _has_only_stray_quotes(self, dialect: Dialect) -> bool:
        """As in `split_rows`: some quote encloses no cell, and the lines are even without quotes."""
        widths, is_stray = set(), False
        with muted():
            for chunk, place in self._chunks(self._text(), _quoted_cell(dialect, None)):
                rows = plain_rectangle(chunk, "\t", place)
                widths.add(next((len(row) for row in rows if any(row)), 0))
                if not rows or len(widths - {0}) > 1:
                    return False
                is_stray = is_stray or not is_well_formed(chunk, "\t")
        return is_stray


def _quoted_cell(dialect: Dialect, quotes: bool | None) -> re.Pattern[str] | None:
    """A cell in quotes, or the start of one that is still open where the text ends."""
    if quotes is False:
        return None
    edge = rf"[^{re.escape(dialect.delimiter or '')}{' ' * dialect.padded}\r\n]"
    return re.compile(rf'"(?<!{edge}")[^"]*+(?:""[^"]*+)*+(?:"(?!{edge})|\Z)')


def _end_of_rows(text: str, quoted: re.Pattern[str] | None) -> int:
    """Where the last whole row that is not empty ends, or 0."""
    mark = "\n" if "\n" in text else "\r"
    end = text.rfind(mark, 0, -2)  # short of the end, where \r may be half of a line end
    if quoted and '"' in text:
        for start, stop in reversed([cell.span() for cell in quoted.finditer(text)]):
            if stop <= end:
                break
            if start < end:
                end = text.rfind(mark, 0, start)
    whole = text[: max(end, 0)]
    return len(without_trailing_lines(whole)) if whole.strip(" \r\n") else 0
