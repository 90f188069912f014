"""Print results for people and for programs."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textkin.support.notices import note

if TYPE_CHECKING:
    from textkin.jobs.explanation import Explanation
    from textkin.jobs.results import Result

_COLOURS = {"shared": "green", "aligned": "yellow", "unmatched": "red"}
_MOST_EXPLAINED_ON_SCREEN = 30
_MOST_PARTS_ON_SCREEN = 40


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False))


def print_rows(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Aligned columns, for small tables of our own."""
    from rich.cells import cell_len

    from textkin.files.terminal import printable

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print(indent + "  ".join(padded).rstrip())


def print_explanation(title: str, explanation: "Explanation", in_full: bool) -> None:
    import click

    from textkin.files.terminal import printable

    print(f"\n{printable(title)}")
    if sys.stdout.isatty():
        for side in (explanation.segments("a"), explanation.segments("b")):
            click.echo(
                "  " + "".join(click.style(printable(text), _COLOURS.get(kind or "")) for text, kind in side)
            )
    else:
        print(f"  {printable(explanation.highlight())}")
    if not in_full:
        print(f"  {printable(explanation.describe())}")
        return
    shown = explanation.parts[:_MOST_PARTS_ON_SCREEN]
    rows = [[part.kind, part.a, part.b, f"{part.weight:.3f}", f"{part.contribution:+.3f}"] for part in shown]
    print_rows(["", "first", "second", "weight", "contribution"], rows, "  ")
    if hidden := len(explanation.parts) - len(shown):
        print(f"  and {hidden:,} more words, which --json lists")
    meaning = "add up to the score" if explanation.additive else "are the drop in score without those words"
    print(f"  Contributions {meaning}. {explanation.remark}".rstrip())


def deliver(result: "Result[Any]", output: Path | None, escape: bool) -> None:
    """Write a job's table, then its summary."""
    from textkin.files.write import write_table

    if output is None and sys.stdout.isatty():
        write_table(result._for_screen(), None)
        _print_explanations(result)
    else:
        write_table(result._table, output, escape=escape)
    note(result.summary + (f" Wrote {output}." if output else ""))


def _print_explanations(result: "Result[Any]") -> None:
    explained = [row for row in result if row.explanation] if "explanation" in result._fields else []
    for row in explained[:_MOST_EXPLAINED_ON_SCREEN]:
        ids = [f"{name} {getattr(row, name)}" for name in result._fields if name.endswith(("id", "group"))]
        print_explanation(f"{', '.join(ids)}: {row.score:.3f}", row.explanation, in_full=False)
    if len(explained) > _MOST_EXPLAINED_ON_SCREEN:
        note(f"Showing {_MOST_EXPLAINED_ON_SCREEN} of {len(explained):,} explanations; -o writes all.")
