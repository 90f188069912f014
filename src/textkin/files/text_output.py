"""Tables as CSV, TSV and JSON Lines, a block of rows at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from textkin.files.table import Table, json_text, written_text

_BLOCK_ROWS = 2048
_FORMULA_SIGNS = "=+-@＝＋－＠"
_FORMULA_START = rf"\s*[{re.escape(_FORMULA_SIGNS)}]"
# A signed number, a telephone number or a lone dash starts like a formula and can call nothing.
_HARMLESS = r" *[+\-＋－](?:[$€£¥]?[\d .,()\-]*(?:[eE][+\-]?\d+)?%?|\+*)\s*"
_TRUTH = {True: "true", False: "false", None: ""}
_SCALARS = {str, int, float, bool, type(None)}
# A line feed inside a JSON string is escaped, so it can part the cells of a whole column.
_encode_lines = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=("\n", ": ")).encode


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
            texts = [cell if type(cell) is str else written_text(cell) for cell in cells]
            joined = "\0".join(texts)
        has_sign = self.escape and any(map(joined.__contains__, _FORMULA_SIGNS))
        if has_sign and re.search("\0" + _FORMULA_START, "\0" + joined):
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
    return ("\n".join(objects) + "\n" for objects in _json_objects(table))


def json_array(table: Table) -> Iterator[str]:
    """One array of objects, with a row on each line."""
    yield "["
    for number, objects in enumerate(_json_objects(table)):
        yield (",\n" if number else "\n") + ",\n".join(objects)
    yield "\n]\n"


def _json_objects(table: Table) -> Iterator[Iterator[str]]:
    keys = _json_cells(list(table.columns))
    template = "{" + ", ".join(f"{key.replace('%', '%%')}: %s" for key in keys) + "}"
    for start in range(0, len(table), _BLOCK_ROWS):
        columns = (_json_cells(cells[start : start + _BLOCK_ROWS]) for cells in table.columns.values())
        yield map(template.__mod__, zip(*columns, strict=True))


def _json_cells(cells: list[Any]) -> list[str]:
    listed = ""
    if set(map(type, cells)) <= _SCALARS:
        with suppress(ValueError):  # NaN or infinity
            listed = _encode_lines(cells)[1:-1]
    listed = listed or "\n".join(map(json_text, cells))
    # Valid in JSON, but many readers split lines at them.
    for mark in "\u2028\u2029\x85":
        listed = listed.replace(mark, f"\\u{ord(mark):04x}")
    return listed.split("\n")


def _numbers(cells: list[Any], alike: bool) -> list[str]:
    """Scores recur, so each value is spelt once, unless equal cells may differ in spelling (1, 1.0, -0.0)."""
    if not alike or 0 in (distinct := set(cells)):
        return ["" if cell is None or cell != cell else repr(cell) for cell in cells]
    spelling = {cell: "" if cell is None or cell != cell else repr(cell) for cell in distinct}
    return list(map(spelling.__getitem__, cells))
