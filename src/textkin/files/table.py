"""The table that every reader returns and every writer takes."""

from dataclasses import dataclass
from typing import Any

from textkin.support.errors import unknown


@dataclass
class Table:
    """Named columns of equal length. Cells keep the type that their source gave them; None is empty."""

    columns: dict[str, list[Any]]
    source: str = "the table"

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, name: str) -> str | None:
        """The column that `name` means, overlooking case and stray spaces."""
        if name in self.columns:
            return name
        wanted = name.strip().casefold()
        return next((column for column in self.columns if column.strip().casefold() == wanted), None)

    def resolve(self, name: str) -> str:
        """Like `find`, but a missing column is an error that lists the others."""
        found = self.find(name)
        if found is None:
            raise unknown("column", name, self.columns, f"in {self.source}")
        return found

    def texts(self, name: str) -> list[str]:
        """A column as text."""
        return [cell if type(cell) is str else cell_text(cell) for cell in self.columns[self.resolve(name)]]


def cell_text(cell: object) -> str:
    """A cell as a person would type it."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
