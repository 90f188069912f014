"""Delimited text to rows, telling quoted cells from stray quotes.

A stray quote must never swallow the lines after it. So a cell runs over several lines only if its quoting is
well formed and the row that it makes fits the table better than those lines do one by one.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from textkin.files import limits
from textkin.files.header import cell_kind, column_kind
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, note, warn

Rows = list[list[str]]

# Python's csv module writes \r\r\n on Windows when its file is opened carelessly.
LINE_END = r"\r\r\n|\r\n|\n|\r"
_LINE = re.compile(rf"[^\r\n]*(?:{LINE_END})|[^\r\n]+")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_ROWS_SAMPLED = 200


def split_lines(text: str) -> list[str]:
    """Split at CR and LF only: `str.splitlines` also splits at characters that belong to a cell."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def split_line(line: str, delimiter: str) -> list[str]:
    """One line on its own. A quote that does not enclose a whole cell is an ordinary character."""
    if '"' not in line:
        return line.split(delimiter)
    mark = re.escape(delimiter)
    cells = re.findall(rf"(?:({_QUOTED})|([^{mark}]*)){mark}", line + delimiter)
    return [quoted[1:-1].replace('""', '"') if quoted else plain for quoted, plain in cells]


def split_rows(text: str, delimiter: str, quotes: bool | None, source: str) -> Rows:
    """The rows of `text`. `quotes` says whether double quotes enclose cells; None finds out."""
    if quotes is False or '"' not in text:
        return _split_plainly(text, delimiter)
    if quotes is None and delimiter == "\t" and not _is_well_formed(text, delimiter):
        rows = _split_plainly(text, delimiter)
        if len({len(row) for row in rows if len(row) > 1 or row[0]}) == 1:
            note(f"Read the quotes in {source} as ordinary characters (--quotes overrides this).")
            return rows
    lines: list[str] = _LINE.findall(text)
    # The limit is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        rows = list(reader)
    except csv.Error:
        if quotes:
            raise TextkinError(
                f"The quotes in {source} do not pair up at or before line {reader.line_num:,}. "
                "Double each quote inside a quoted cell, or leave out --quotes."
            ) from None
    else:
        if quotes or len(rows) == len(lines):
            return rows
    return _CarefulReader(lines, delimiter, source).read()


def sample_rows(text: str, delimiter: str) -> Rows:
    """A rough, silent reading of the start of a file, good enough to compare delimiters by."""
    mark = re.escape(delimiter)
    joined = re.sub(
        rf"(?<![^{mark}\r\n]) ?{_QUOTED}(?![^{mark}\r\n])",
        lambda cell: re.sub(r"[\r\n]", " ", cell[0].lstrip()),
        text,
    )
    return [split_line(line, delimiter) for line in split_lines(joined)[:_ROWS_SAMPLED] if line.strip()]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells; of two that tie, the larger."""
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _split_plainly(text: str, delimiter: str) -> Rows:
    rows = [line.split(delimiter) for line in split_lines(text)]
    if "\n" in text and re.search(r"\r(?![\r\n])", text) and len(set(map(len, rows))) > 1:
        # A lone CR in a file with other line ends may be part of a cell.
        by_line_feed = [line.rstrip("\r").split(delimiter) for line in text.split("\n")]
        if len(set(map(len, by_line_feed))) == 1:
            return by_line_feed
    return rows


def _is_well_formed(text: str, delimiter: str) -> bool:
    """Whether every quote in `text` belongs to a cell that is quoted as a whole."""
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    return re.fullmatch(rf'(?:[^"]*+(?<!{edge}){_QUOTED}(?!{edge}))*+[^"]*+', text) is not None


class _CarefulReader:
    """Row by row, for a file with stray quotes or with cells that run over several lines."""

    def __init__(self, lines: list[str], delimiter: str, source: str) -> None:
        self.lines, self.delimiter, self.source = lines, delimiter, source
        top = lines[: 5 * _ROWS_SAMPLED]
        sample = sample_rows("".join(top), delimiter)
        self.width = usual_width(sample)
        limits.check_shape(len(lines), self.width, source)
        full = [row for row in sample if len(row) == self.width][1:]
        kinds = map(column_kind, zip(*full, strict=True))
        self.typed_columns = [index for index, kind in enumerate(kinds) if kind in ("number", "code")]
        self.stray: list[int] = []
        self.doubtful: list[int] = []
        self.lines_wasted = 0

    def read(self) -> Rows:
        rows, position = [], 0
        while position < len(self.lines):
            row, used = self._row_at(position)
            rows.append(row)
            position += used
        if self.stray:
            warn(
                f"{self.source} has stray quotes on {counted(len(self.stray), 'line')}, first on line "
                f"{self.stray[0] + 1:,}. They were kept as ordinary characters (--quotes overrides this)."
            )
        if self.doubtful:
            warn(
                f"In {self.source} a quoted cell that starts on line {self.doubtful[0] + 1:,} runs over several "
                "lines, and was read as one cell. If each line is a row, pass --no-quotes; if not, --quotes."
            )
        return rows

    def _row_at(self, position: int) -> tuple[list[str], int]:
        line = self.lines[position].rstrip("\r\n")
        if '"' not in line:
            return line.split(self.delimiter), 1
        reader = csv.reader(self._lines_from(position), delimiter=self.delimiter, strict=True)
        try:
            row = next(reader)
            if reader.line_num == 1 or self._is_one_row(row, position, reader.line_num):
                return row, reader.line_num
        except csv.Error:
            pass
        self.stray.append(position)
        # Reading ahead from every line of such a file would take quadratic time.
        self.lines_wasted += reader.line_num
        if self.lines_wasted > 10 * len(self.lines) + 1000:
            raise TextkinError(
                f"The quotes in {self.source} do not pair up, from line {self.stray[0] + 1:,} on. "
                "Pass --no-quotes to read them as ordinary characters."
            )
        return self._alone(line), 1

    def _lines_from(self, position: int) -> Iterator[str]:
        return map(self.lines.__getitem__, range(position, len(self.lines)))

    def _alone(self, line: str) -> list[str]:
        row = split_line(line, self.delimiter)
        if len(row) > self.width:
            # Inner quotes that were not doubled, as in "the "big", red one".
            mark = re.escape(self.delimiter)
            if line.count('"') <= 1000:
                cells = re.findall(rf'(?:"(.*?)"|([^{mark}]*)){mark}', line + self.delimiter)
                if len(cells) == self.width:
                    return [quoted.replace('""', '"') or plain for quoted, plain in cells]
        return row

    def _is_one_row(self, row: list[str], position: int, used: int) -> bool:
        """Whether lines that well-formed quotes join are one row rather than several."""
        texts = [line.rstrip("\r\n") for line in self.lines[position : position + used]]
        apart = [split_line(text, self.delimiter) for text in texts if text]
        if any(len(cells) != self.width for cells in apart):
            return True
        if len(row) != self.width:
            return False
        # A quote with nothing beside it on its line was put there by a program.
        if texts[0].endswith(self.delimiter + '"') or texts[0] == '"' or texts[-1] == '"':
            return True
        if self.typed_columns:
            kinds = {cell_kind(cells[index]) for cells in apart for index in self.typed_columns}
            if position == 0 or "text" in kinds:
                return True
            return False
        if self.delimiter == "\t" and self.width > 1:
            return False
        self.doubtful.append(position)
        return True
