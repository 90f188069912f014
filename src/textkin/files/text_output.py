"""Tables as CSV, TSV and JSON Lines, a block of rows at a time."""

import re
from collections.abc import Iterator
from typing import Any

from textkin.files.table import Table, cell_text, json_text

_BLOCK_ROWS = 8192
_FORMULA_START = r"\s*[=+\-@＝＋－＠]"
# A signed number, a telephone number or a lone dash starts like a formula and can call nothing.
_HARMLESS = r" *[+\-＋－](?:[$€£¥]?[\d .,()\-]*(?:[eE][+\-]?\d+)?%?|\+*)\s*"
_TRUTH = {True: "true", False: "false", None: ""}


class DelimitedWriter:
    """Works column by column, so that one search of a block tells whether any cell needs care."""

    def __init__(self, delimiter: str, line_end: str, escape: bool) -> None:
        self.delimiter, self.line_end, self.escape = delimiter, line_end, escape
        self.escaped = 0

    def blocks(self, table: Table) -> Iterator[str]:
        """The header, then the rows."""
        alone = len(table.columns) == 1
        # With one column no delimiter shows, so a reader would take any likely character for it.
        special = '"\r\n' + (",;|\t，" if alone else self.delimiter)
        yield self.delimiter.join(self._cells(list(table.columns), special + ",;|\t")) + self.line_end
        for start in range(0, len(table), _BLOCK_ROWS):
            columns = [
                self._cells(cells[start : start + _BLOCK_ROWS], special) for cells in table.columns.values()
            ]
            rows = (
                (text if text.strip(" ") else f'"{text}"' for text in columns[0])
                if alone
                else map(self.delimiter.join, zip(*columns, strict=True))
            )
            yield self.line_end.join(rows) + self.line_end

    def _cells(self, cells: list[Any], special: str) -> list[str]:
        """`cells`, a copy that may be changed, as they are to be written."""
        try:
            texts, joined = cells, "\0".join(cells)
        except TypeError:
            kinds = set(map(type, cells)) - {type(None)}
            if kinds <= {bool}:
                return list(map(_TRUTH.__getitem__, cells))
            if kinds <= {int, float}:
                return _numbers(cells, alike=len(kinds) == 1)
            texts = [cell if type(cell) is str else _text(cell) for cell in cells]
            joined = "\0".join(texts)
        if self.escape and re.search("\0" + _FORMULA_START, "\0" + joined):
            starts_formula = re.compile(_FORMULA_START).match
            texts = [self._guarded(text) if starts_formula(text) else text for text in texts]
        # A pass for each mark that is there is much quicker than a regular expression for each cell.
        quoted: set[int] = set()
        for mark in filter(joined.__contains__, special):
            quoted.update([index for index, text in enumerate(texts) if mark in text])
        for index in quoted:
            texts[index] = '"' + texts[index].replace('"', '""') + '"'
        return texts

    def _guarded(self, text: str) -> str:
        if len(text) < 100 and re.fullmatch(_HARMLESS, text):
            return text
        self.escaped += 1
        return "'" + text


def json_lines(table: Table) -> Iterator[str]:
    """One object a row."""
    for row in zip(*table.columns.values(), strict=True):
        line = json_text(dict(zip(table.columns, row, strict=True)))
        # Valid in JSON, but many readers split lines at them.
        yield line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def json_array(table: Table) -> Iterator[str]:
    """One array of objects, with a row on each line."""
    yield "["
    for number, line in enumerate(json_lines(table)):
        yield (",\n" if number else "\n") + line[:-1]
    yield "\n]\n"


def _numbers(cells: list[Any], alike: bool) -> list[str]:
    """Scores recur, so each value is spelt once, unless equal cells may differ in spelling (1, 1.0, -0.0)."""
    if alike and (spelling := {cell: _text(cell) for cell in set(cells)}) and 0 not in spelling:
        return list(map(spelling.__getitem__, cells))
    return ["" if cell is None or cell != cell else repr(cell) for cell in cells]


def _text(cell: object) -> str:
    return repr(cell) if type(cell) is float and cell == cell else cell_text(cell)
