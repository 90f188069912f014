"""`textkin methods`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

import textkin
from textkin.cli import options as shared
from textkin.cli.output import print_json, print_rows
from textkin.support.errors import unknown


def methods(
    name: Annotated[str | None, Argument(help="Show this method's settings and thresholds.")] = None,
    json: shared.Json = False,
) -> None:
    """List the methods."""
    listed = textkin.list_methods()
    chosen = [info for info in listed if name in (None, info.name)]
    if not chosen:
        raise unknown("method", str(name), [info.name for info in listed])
    if json:
        print_json([asdict(info) for info in chosen])
        return
    rows = []
    for info in chosen:
        needs = filter(None, [None if info.installed else f"extra [{info.extra}]", info.needs])
        encodes = {True: "yes", False: "no", None: ""}[info.encodes]
        rows.append([info.name, info.family, encodes, info.summary, ", ".join(needs)])
    print_rows(["method", "family", "encodes", "compares by", "needs"], rows)
    if name:
        for title, values in (("setting", chosen[0].settings), ("threshold", chosen[0].thresholds)):
            print()
            print_rows([title, "default"], [[key, str(value)] for key, value in values.items()])
