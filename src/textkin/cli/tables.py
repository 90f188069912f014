"""The commands that read tables: score, match, dedupe, search and embed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Context, Option

import textkin
from textkin.cli import options as shared
from textkin.cli.output import deliver
from textkin.cli.scale import is_large, run_large
from textkin.support.errors import TextkinError
from textkin.support.notices import counted, note

if TYPE_CHECKING:
    from textkin.jobs.options import Options

_INPUT_PARAMETERS = ("pairs", "left", "right", "file", "corpus", "queries", "trees", "synonyms", "stopwords")


def common_options(context: Context) -> "Options":
    """The options for reading files and texts, which every job takes under the same names."""
    from textkin.jobs.options import Options

    return cast(
        Options, {name: context.params[name] for name in Options.__annotations__ if name in context.params}
    )


def _inputs(context: Context) -> list[Any]:
    return [context.params[name] for name in _INPUT_PARAMETERS if context.params.get(name)]


def _check_output(context: Context, output: Path | None, overwrite_input: bool) -> None:
    from textkin.files.write import check_output

    if _inputs(context).count("-") > 1:
        raise TextkinError(
            "Standard input (-) can stand for only one file. Save the other, and give its name."
        )
    if output is not None:
        check_output(output, _inputs(context), overwrite_input)


def _check_reviews(
    context: Context, output: Path | None, report: Path | None, sheet: tuple[int, Path] | None
) -> None:
    if report:
        from textkin.reports.report import check_page_path

        check_page_path(report, _inputs(context))
    if sheet:
        from textkin.jobs.to_label import check_sheet

        check_sheet(*sheet, _inputs(context))
        if output and output.resolve() == sheet[1].resolve():
            raise TextkinError(f"-o and --to-label both name {output}. Give each its own file.")


def _write_reviews(
    result: "textkin.MatchResult | textkin.DedupeResult", report: Path | None, sheet: tuple[int, Path] | None
) -> None:
    if report:
        textkin.report(result, report)
        note(f"Wrote the report {report}.")
    if sheet:
        result.to_label(*sheet)


def score(
    context: Context,
    pairs: Annotated[
        str, Argument(metavar="PAIRS", help="A table with two text columns; - is standard input.")
    ],
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The two text columns. Default: detected.")
    ] = None,
    method: shared.Method = None,
    trees: shared.Trees = None,
    output: shared.Output = None,
    no_escape: shared.NoEscape = False,
    overwrite_input: shared.OverwriteInput = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    memory: shared.Memory = None,
    cluster: shared.Cluster = None,
    work: shared.Work = None,
    resume: shared.Resume = False,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Add a score to every pair in a table."""
    _check_output(context, output, overwrite_input)
    if is_large(context):
        run_large("score", context)
        return
    result = textkin.score(pairs, columns=columns, method=method, trees=trees, **common_options(context))
    deliver(result, output, not no_escape)


def match(
    context: Context,
    left: Annotated[str, Argument(metavar="LEFT", help="The table whose rows need a match.")],
    right: Annotated[str, Argument(metavar="RIGHT", help="The table to look in.")],
    on: shared.On = None,
    right_on: Annotated[
        str | None, Option(metavar="COLS", help="RIGHT's text columns, if named otherwise.")
    ] = None,
    id: shared.Id = None,
    right_id: Annotated[
        str | None, Option(metavar="COL", help="RIGHT's id column, if named otherwise.")
    ] = None,
    block_on: shared.BlockOn = None,
    right_block_on: Annotated[
        str | None, Option(metavar="COLS", help="RIGHT's blocking columns, likewise.")
    ] = None,
    right_sheet: Annotated[str | None, Option(metavar="NAME", help="RIGHT's sheet, likewise.")] = None,
    method: shared.Method = None,
    threshold: shared.Threshold = None,
    k: Annotated[int, Option("-k", metavar="K", help="Matches for each left row.")] = 1,
    one_to_one: Annotated[bool, Option("--one-to-one", help="Use each right row at most once.")] = False,
    strict: shared.Strict = False,
    explain: shared.Explain = False,
    exact: shared.Exact = False,
    report: shared.Report = None,
    to_label: shared.ToLabel = None,
    output: shared.Output = None,
    no_escape: shared.NoEscape = False,
    overwrite_input: shared.OverwriteInput = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    memory: shared.Memory = None,
    cluster: shared.Cluster = None,
    work: shared.Work = None,
    resume: shared.Resume = False,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Match the rows of one table to those of another."""
    _check_output(context, output, overwrite_input)
    _check_reviews(context, output, report, to_label)
    if is_large(context):
        run_large("match", context)
        return
    result = textkin.match(
        left,
        right,
        on=on,
        right_on=right_on,
        id=id,
        right_id=right_id,
        block_on=block_on,
        right_block_on=right_block_on,
        right_sheet=right_sheet,
        method=method,
        threshold=threshold,
        k=k,
        one_to_one=one_to_one,
        strict=strict,
        explain=explain,
        exact=exact,
        **common_options(context),
    )
    deliver(result, output, not no_escape)
    _write_reviews(result, report, to_label)


def dedupe(
    context: Context,
    file: Annotated[str, Argument(metavar="FILE", help="A table, a list or a folder; - is standard input.")],
    on: shared.On = None,
    id: shared.Id = None,
    block_on: shared.BlockOn = None,
    method: shared.Method = None,
    threshold: shared.Threshold = None,
    keep_unique: Annotated[bool, Option("--keep-unique", help="Output only the rows to keep.")] = False,
    strict: shared.Strict = False,
    explain: shared.Explain = False,
    exact: shared.Exact = False,
    report: shared.Report = None,
    to_label: shared.ToLabel = None,
    output: shared.Output = None,
    no_escape: shared.NoEscape = False,
    overwrite_input: shared.OverwriteInput = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    memory: shared.Memory = None,
    cluster: shared.Cluster = None,
    work: shared.Work = None,
    resume: shared.Resume = False,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Group the rows that say the same thing."""
    _check_output(context, output, overwrite_input)
    _check_reviews(context, output, report, to_label)
    if is_large(context):
        run_large("dedupe", context)
        return
    result = textkin.dedupe(
        file,
        on=on,
        id=id,
        block_on=block_on,
        method=method,
        threshold=threshold,
        keep_unique=keep_unique,
        strict=strict,
        explain=explain,
        exact=exact,
        **common_options(context),
    )
    deliver(result, output, not no_escape)
    _write_reviews(result, report, to_label)


def search(
    context: Context,
    corpus: Annotated[
        str, Argument(metavar="CORPUS", help="A table, a list, a folder of text files, or an index.")
    ],
    query: Annotated[str | None, Argument(metavar="[QUERY]")] = None,
    queries: Annotated[
        str | None, Option(metavar="FILE", help="Columns id and text, or a query a line.")
    ] = None,
    on: shared.On = None,
    id: shared.Id = None,
    method: shared.Method = None,
    k: Annotated[int, Option("-k", metavar="K", help="Hits for each query.")] = 10,
    threshold: Annotated[
        float | None, Option("--threshold", "-t", metavar="T", help="Lowest score, 0 to 1.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COL=VALUE", help="Filter an index by its metadata, also with != < <= > >=. Repeatable."
        ),
    ] = None,
    rerank: Annotated[str | None, Option(metavar="M", help="Rescore the best hits with this method.")] = None,
    shortlist: Annotated[int, Option(metavar="N", help="How many hits --rerank sees.")] = 50,
    explain: shared.Explain = False,
    exact: shared.Exact = False,
    output: shared.Output = None,
    no_escape: shared.NoEscape = False,
    overwrite_input: shared.OverwriteInput = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Find the documents closest to a query."""
    _check_output(context, output, overwrite_input)
    result = textkin.search(
        corpus,
        query,
        queries=queries,
        on=on,
        id=id,
        method=method,
        k=k,
        threshold=threshold,
        where=where,
        rerank=rerank,
        shortlist=shortlist,
        explain=explain,
        exact=exact,
        **common_options(context),
    )
    deliver(result, output, not no_escape)


def embed(
    context: Context,
    file: Annotated[str, Argument(metavar="FILE", help="A table, a list or a folder; - is standard input.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help=".npy, or .npz for sparse vectors.")
    ],
    on: shared.On = None,
    method: shared.Method = None,
    role: Annotated[
        str, Option(metavar="document|query", help="For methods that encode these apart.")
    ] = "document",
    overwrite_input: shared.OverwriteInput = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Write a vector for each row."""
    from textkin.files.atomic import check_destination
    from textkin.jobs.embed import check_vector_path, write_vectors

    check_vector_path(output)
    check_destination(output, _inputs(context), overwrite_input)
    vectors = textkin.embed(file, on=on, method=method, role=cast(Any, role), **common_options(context))
    write_vectors(vectors, output)
    note(f"Wrote {counted(vectors.shape[0], 'vector')} of {vectors.shape[1]:,} dimensions to {output}.")
