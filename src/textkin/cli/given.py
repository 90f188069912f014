"""What several commands do with the options that they share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from click import Context

import textkin
from textkin.support.errors import TextkinError
from textkin.support.notices import note

if TYPE_CHECKING:
    from textkin.jobs.options import Options

_INPUT_PARAMETERS = (
    *("pairs", "left", "right", "file", "corpus", "queries", "data", "labelled", "dev", "links"),
    *("trees", "synonyms", "stopwords"),
)


def common_options(context: Context) -> "Options":
    """The options for reading files and texts, which every job takes under the same names."""
    from textkin.jobs.options import Options

    return cast(
        Options, {name: context.params[name] for name in Options.__annotations__ if name in context.params}
    )


def input_paths(context: Context) -> list[Any]:
    return [context.params[name] for name in _INPUT_PARAMETERS if context.params.get(name)]


def check_paths(context: Context, output: Path | None, overwrite_input: bool) -> None:
    from textkin.files.write import check_output

    if input_paths(context).count("-") > 1:
        raise TextkinError(
            "Standard input (-) can stand for only one file. Save the other, and give its name."
        )
    if output is not None:
        check_output(output, input_paths(context), overwrite_input)


def check_reviews(
    context: Context, output: Path | None, report: Path | None, sheet: tuple[int, Path] | None
) -> None:
    if report:
        from textkin.reports.report import check_page_path

        check_page_path(report, input_paths(context))
    if sheet:
        from textkin.jobs.to_label import check_sheet

        check_sheet(*sheet, input_paths(context))
        if output and output.resolve() == sheet[1].resolve():
            raise TextkinError(f"-o and --to-label both name {output}. Give each its own file.")


def write_reviews(
    result: "textkin.MatchResult | textkin.DedupeResult", report: Path | None, sheet: tuple[int, Path] | None
) -> None:
    if report:
        textkin.report(result, report)
        note(f"Wrote the report {report}.")
    if sheet:
        result.to_label(*sheet)
