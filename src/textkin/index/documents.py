"""Documents as callers give them, as they get them back, and as the database holds them."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from textkin.files.table import Table, is_blank, json_text
from textkin.index.state import State
from textkin.jobs.options import WeightedColumns
from textkin.jobs.side import Side, joined_texts
from textkin.support.errors import TextkinError
from textkin.support.notices import note, warn


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    #: Its other columns, as JSON values. Blank cells are left out.
    metadata: dict[str, Any]


class Row(NamedTuple):
    id: str
    text: str
    metadata: dict[str, Any]
    #: What is searched, where that is not `text`: several columns joined.
    joined: str | None = None

    @property
    def searched(self) -> str:
        return self.text if self.joined is None else self.joined

    def encoded(self) -> bytes:
        return as_bytes(json_text(self))

    @classmethod
    def decoded(cls, body: bytes) -> "Row":
        return cls(*json.loads(body.decode("utf-8", "surrogatepass")))


def as_bytes(text: str) -> bytes:
    """Python callers can pass half of an emoji, which strict UTF-8 refuses."""
    return text.encode("utf-8", "surrogatepass")


def as_id(given: object) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not hasattr(given, "__index__"):
        raise TextkinError(f"An id is a text or a whole number, not {given!r}.")
    return str(given.__index__())


def side_of(table: Table, on: WeightedColumns | None, id: str | None, state: State) -> Side:
    """Columns that were once named are remembered, so that a later add cannot forget its `--id`."""
    if on is None and state.on and all(map(table.find, state.on)):
        note(f"Using {', '.join(map(repr, state.on))} as the text, as before (--on overrides this).")
    elif on is not None or state.on:
        return _with_ids(table, on, id, state)
    return _with_ids(table, state.on, id, state)


def _with_ids(table: Table, on: WeightedColumns | None, id: str | None, state: State) -> Side:
    if id is None and state.id_column and (id := table.find(state.id_column)):
        note(f"Using column {id!r} as the id, as before (--id overrides this).")
    side = Side.of(table, on, id)
    if side.id_column is None and state.id_column and len(table.columns) > 1:
        warn(f"{table.source} has no column {state.id_column!r}, so its rows get new ids. See --id.")
    return side


def rows_of(side: Side, ids: list[str]) -> list[Row]:
    used = {side.id_column, *side.on}
    others = {name: _as_json(cells) for name, cells in side.table.columns.items() if name not in used}
    rows = []
    for row, (id, searched) in enumerate(zip(ids, joined_texts(side), strict=True)):
        metadata = {name: cells[row] for name, cells in others.items() if not is_blank(cells[row])}
        shown = searched if len(side.on) == 1 else side.text(row)
        rows.append(Row(id, shown, metadata, None if shown == searched else searched))
    return rows


def _as_json(cells: list[Any]) -> list[Any]:
    """As they will be read back: a date becomes its ISO text, a tuple a list."""
    return [cell if type(cell) is str else json.loads(json_text(cell)) for cell in cells]
