"""Delimited text to rows, telling quoted cells from stray quotes.

A stray quote must never swallow the lines after it. So a cell runs over several lines only if its quoting is
well formed and the row that it makes fits the table better than those lines do one by one.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from textkin.files.grid import EvenRows
from textkin.files.header import cell_kind, column_kind
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, note, warn

Rows = Sequence[list[str]]

# Python's csv module writes \r\r\n on Windows when its file is opened carelessly.
LINE_END = r"\r\r\n|\r\n|\n|\r"
# Where `str.splitlines` would split wrongly.
_FALSE_LINE_ENDS = (*"\v\f\x1c\x1d\x1e\x85\u2028\u2029", "\r\r\n")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
# Cells are dealt into columns a block at a time, while they are still in the processor's cache.
_BLOCK_CHARACTERS, _BLOCK_ROWS = 2**15, 512
_ROWS_SAMPLED = 200
_LEAST_LINES_SAMPLED = 20
_SAMPLE_CHARACTERS = 2**16
_MOST_SAMPLE_CHARACTERS = 2**20


def split_lines(text: str) -> list[str]:
    """Split at CR and LF only: `str.splitlines` also splits at characters that belong to a cell."""
    return _with_line_feeds(text).split("\n")


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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
    if quotes is None and delimiter == "\t" and not is_well_formed(text, delimiter):
        plain = plain_rectangle(text, delimiter, source)
        if plain:
            return plain
    lines = _lines_with_ends(text)
    # The limit is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        rows = _gathered(reader)
    except csv.Error:
        if quotes:
            raise TextkinError(
                f"The quotes in {source} do not pair up at or before line {reader.line_num:,}. "
                "Double each quote inside a quoted cell, or leave out --quotes."
            ) from None
    else:
        if quotes:
            return rows
        if len(rows) == len(lines):
            # In a tab file, a quote that opens one cell may be closed by a stray one in the next.
            if delimiter != "\t" or _is_rectangle(rows):
                return rows
            return plain_rectangle(text, delimiter, source) or rows
        del rows
    return _CarefulReader(lines, sample_rows(sample_of(text), delimiter), delimiter, source).read()


def without_quoted(text: str) -> str:
    """`text` with each quoted stretch shrunk to one quote."""
    return re.sub(_QUOTED, '"', text)


def sample_of(text: str) -> str:
    """The first whole lines of `text`. A long quoted cell that they end in is closed."""
    start = len(text[:_SAMPLE_CHARACTERS]) - len(text[:_SAMPLE_CHARACTERS].lstrip("\r\n"))
    end = start + _SAMPLE_CHARACTERS
    while end < min(len(text), _MOST_SAMPLE_CHARACTERS) and text.count("\n", 0, end) < _LEAST_LINES_SAMPLED:
        end *= 2
    if end >= len(text):
        return text[start:]
    end = max(text.rfind("\n", start, end), text.rfind("\r", start, end), 0) or end
    sample = text[start:end]
    rest_of_cell = re.compile(r'[^"]*+(?:""[^"]*+)*+("(?:[,;|\t][^\r\n]{0,10000})?)(?![^\r\n])')
    while sample.count('"') % 2 and len(sample) < 2 * _MOST_SAMPLE_CHARACTERS:
        closing = rest_of_cell.match(text, end)
        if closing is None:
            break
        sample, end = sample + closing[1], closing.end()
        if closing[1].count('"') == 1:
            break
    return sample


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


def _lines_with_ends(text: str) -> list[str]:
    if any(map(text.__contains__, _FALSE_LINE_ENDS)):
        return re.findall(rf"[^\r\n]*(?:{LINE_END})|[^\r\n]+", text)
    return text.splitlines(keepends=True)


def _is_rectangle(rows: Rows) -> bool:
    if isinstance(rows, EvenRows):
        return True
    return len(set(map(len, rows))) == 1 or len({len(row) for row in rows if any(row)}) == 1


def plain_rectangle(text: str, delimiter: str, source: str) -> Rows:
    """The rows with quotes as ordinary characters, if they all have the same width; else none."""
    rows = _split_plainly(text, delimiter)
    if not _is_rectangle(rows):
        return []
    note(f"Read the quotes in {source} as ordinary characters (--quotes overrides this).")
    return rows


def _split_plainly(text: str, delimiter: str) -> Rows:
    rows = _split_evenly(_with_line_feeds(text), delimiter)
    if rows is None and "\r" in text and "\n" in text:
        # A lone CR in a file with other line ends may be part of a cell.
        rows = _split_evenly(text.replace("\r\n", "\n"), delimiter)
    return rows or [line.split(delimiter) for line in split_lines(text)]


def _split_evenly(text: str, delimiter: str) -> EvenRows | None:
    """Split many lines at once, with each line end as a cell that shows whether the rows are even."""
    first_end = text.find("\n")
    width = text.count(delimiter, 0, first_end if first_end >= 0 else None) + 1
    rows, start, step = EvenRows(width), 0, width + 1
    while start <= len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS)
        block = text[start : end if end >= 0 else None]
        spread = block.replace("\n", f"{delimiter}\n{delimiter}")
        cells, breaks = spread.split(delimiter), (len(spread) - len(block)) // 2
        if len(cells) != breaks * step + width or cells[width::step].count("\n") != breaks:
            return None
        rows.extend(cells[place::step] for place in range(width))
        start += len(block) + 1
    return rows


def _gathered(reader: Iterator[list[str]]) -> Rows:
    """All of its rows, as columns unless they turn out to be uneven."""
    block = list(islice(reader, _BLOCK_ROWS))
    if len(block) < _BLOCK_ROWS or not block[0]:
        return [*block, *reader]
    rows = EvenRows(len(block[0]))
    while block and set(map(len, block)) == {len(rows.columns)}:
        rows.extend(zip(*block, strict=True))
        block = list(islice(reader, _BLOCK_ROWS))
    return [*rows[:], *block, *reader] if block else rows


def is_well_formed(text: str, delimiter: str) -> bool:
    """Whether every quote in `text` belongs to a cell that is quoted as a whole."""
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    return re.fullmatch(rf'(?:[^"]*+(?<!{edge}){_QUOTED}(?!{edge}))*+[^"]*+', text) is not None


class _CarefulReader:
    """Row by row, for a file with stray quotes or with cells that run over several lines."""

    def __init__(self, lines: list[str], sample: Rows, delimiter: str, source: str) -> None:
        self.lines, self.delimiter, self.source = lines, delimiter, source
        self.width = usual_width(sample)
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
                f"In {self.source} the quotes that open on line {self.doubtful[0] + 1:,} join several lines "
                "into one row. If each line is a row, pass --no-quotes; if not, --quotes."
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
                cells = re.findall(rf'(?:"(.*?)"(?!{mark} )|([^{mark}]*)){mark}', line + self.delimiter)
                if len(cells) == self.width:
                    return [quoted.replace('""', '"') or plain for quoted, plain in cells]
        return row

    def _is_one_row(self, row: list[str], position: int, used: int) -> bool:
        """Whether lines that well-formed quotes join are one row rather than several."""
        texts = [line.rstrip("\r\n") for line in self.lines[position : position + min(used, _ROWS_SAMPLED)]]
        apart = [split_line(text, self.delimiter) for text in texts if text]
        fitting = [cells for cells in apart[1:] if len(cells) == self.width]
        first_fits, others_fit = len(apart[0]) == self.width, 2 * len(fitting) >= len(apart) - 1
        if len(row) != self.width:
            return not first_fits and not others_fit
        if not (first_fits and others_fit):
            return True
        if self.typed_columns:
            kinds = [cell_kind(cells[index]) for cells in fitting for index in self.typed_columns]
            return 2 * (kinds.count("text") + kinds.count("blank")) > len(kinds)
        if self.delimiter == "\t" and self.width > 1 and len(fitting) == len(apart) - 1:
            return False
        self.doubtful.append(position)
        return True
