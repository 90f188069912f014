"""`textkin classify`."""

from typing import Annotated

from click import Context

import textkin
from textkin.cli import options as shared
from textkin.cli.declare import Argument, Option
from textkin.cli.given import common_options
from textkin.cli.output import deliver


def classify(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A treelstm trained on labelled trees or texts.")],
    file: Annotated[
        str, Argument(metavar="FILE", help="CoNLL-U, bracketed trees or a table; - is standard input.")
    ],
    on: Annotated[str | None, Option(metavar="COL", help="A table's text column. Default: detected.")] = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="A table's true classes, for the accuracy. Default: label.")
    ] = None,
    trees: shared.Trees = None,
    nodes: Annotated[bool, Option("--nodes", help="Give a row for every word and phrase.")] = False,
    output: shared.Output = None,
    no_escape: shared.NoEscape = False,
    overwrite_input: shared.OverwriteInput = False,
    threads: shared.Threads = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Predict a class for each text or tree."""
    from textkin.files.write import check_output

    if output is not None:
        check_output(output, filter(None, (file, trees)), overwrite_input)
    result = textkin.classify(
        model, file, on=on, label=label, trees=trees, nodes=nodes, **common_options(context)
    )
    deliver(result, output, not no_escape)
