"""Reading CSV, TSV and their kin, and plain lines."""

import re
from typing import NamedTuple

from textkin.files import limits
from textkin.files.delimiters import NAMES, detect_delimiter, is_padded, parse_delimiter
from textkin.files.grid import no_rows, table_from_rows
from textkin.files.names import is_usual_name
from textkin.files.options import ReadOptions
from textkin.files.quoting import LINE_END, Rows, sample_of, split_lines, split_rows, without_quoted
from textkin.files.table import Table
from textkin.support.errors import TextkinError
from textkin.support.notices import note, warn

DELIMITER_OF_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_TAIL = 1000


class Dialect(NamedTuple):
    """How a file parts its cells. `delimiter` is None for one column; `expected` is the extension's."""

    delimiter: str | None
    expected: str | None
    padded: bool
    #: The length of a first line that only names the delimiter.
    hint_length: int

    def unpadded(self, text: str) -> str:
        if not self.padded:
            return text
        mark = self.delimiter
        return re.sub(rf'((?<![^{mark} \r\n])"[^"]*+(?:""[^"]*+)*+")|(?<! ) *+([{mark}]) *', r"\1\2", text)


def dialect_of(text: str, suffix: str, source: str, options: ReadOptions) -> Dialect:
    """From a file's text, or its first few million characters."""
    delimiter = None if options.delimiter is None else parse_delimiter(options.delimiter)
    if hint := re.match(rf'"?sep=([^"\r\n])"?[,;]*(?:{LINE_END})', text):
        # Excel's own way for a file to name its delimiter.
        text, delimiter = text[hint.end() :], delimiter or hint[1]
    expected = DELIMITER_OF_SUFFIX.get(suffix)
    sample = sample_of(text)
    if delimiter is None:
        delimiter = detect_delimiter(sample, expected)
        if delimiter not in (None, expected):
            note(f"Read {source} as {NAMES[delimiter]}-separated (--delimiter overrides this).")
    padded = delimiter is not None and options.delimiter is None and is_padded(sample, delimiter)
    if delimiter and padded:
        note(f"Dropped the spaces round each {NAMES[delimiter]} in {source} (--delimiter keeps them).")
    return Dialect(delimiter, expected, padded, hint.end() if hint else 0)


def parse_delimited(text: str, suffix: str, source: str, options: ReadOptions) -> Table:
    """A table from text. Without a telling `suffix` it is one text a line, unless evidently delimited."""
    if not text or text.isspace():
        raise no_rows(source)
    text = without_trailing_lines(text)
    dialect = dialect_of(text, suffix, source, options)
    text = text[dialect.hint_length :]
    _check_size(text, dialect.delimiter, source)
    if dialect.delimiter is None:
        return single_column(text, dialect.expected, source, options)
    rows = split_rows(dialect.unpadded(text), dialect.delimiter, options.quotes, source)
    return table_from_rows(rows, source, options.header)


def single_column(text: str, expected: str | None, source: str, options: ReadOptions) -> Table:
    if expected is None and not options.quotes:
        return _plain_lines(text, source, options.header)
    return _one_column(text, expected, source, options)


def undivided_rows(text: str, quotes: bool | None, source: str) -> Rows:
    """Splitting at a character that is not there leaves only the quotes to be read."""
    return split_rows(text, "\x1f" if "\x1f" not in text else "\ud800", quotes, source)


def _check_size(text: str, delimiter: str | None, source: str) -> None:
    """Estimate the shape by counting, before splitting spends the memory."""

    def check(text: str) -> None:
        lines = max(text.count("\n"), text.count("\r") if "\r" in text else 0) + 1
        limits.check_shape(lines, text.count(delimiter) // lines + 1 if delimiter else 1, source)

    try:
        check(text)
    except TextkinError:
        if delimiter is None or '"' not in text:
            raise
        check(without_quoted(text))


def without_trailing_lines(text: str) -> str:
    """Drop the empty lines at the end, but not the spaces that end the last cell."""
    tail = text[-_TAIL:] if text[-_TAIL:].strip(" \r\n") else text
    end = len(tail.rstrip(" \r\n"))
    return text[: len(text) - len(tail[end:].lstrip(" "))]


def _one_column(text: str, expected: str | None, source: str, options: ReadOptions) -> Table:
    if expected and expected in text and expected in without_quoted(text):
        note(f"Read {source} as one column, {NAMES[expected]}s and all (--delimiter overrides this).")
    header = options.header if expected else bool(options.header)
    table = table_from_rows(undivided_rows(text, options.quotes, source), source, header)
    if expected is None and not header:
        table.columns = {"text": table.columns.popitem()[1]}
    return table


def _plain_lines(text: str, source: str, header: bool | None) -> Table:
    if header:
        name, *lines = split_lines(text.lstrip("\r\n"))
        if not lines:
            raise no_rows(source, "Its only line was read as a header; leave out --header.")
        return Table({name.strip() or "text": lines}, source)
    lines = split_lines(text)
    if header is None and is_usual_name(lines[0]):
        warn(f"Read the first line of {source}, {lines[0]!r}, as a text. If it is a header, pass --header.")
    elif header is None:
        note(f"Read {source} as one text a line (--delimiter reads it as a table).")
    return Table({"text": lines}, source, headed=False)
