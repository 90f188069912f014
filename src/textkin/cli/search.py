"""`textkin search`."""

from typing import Annotated

from click import Context

import textkin
from textkin.cli import options as shared
from textkin.cli.declare import Argument, Option
from textkin.cli.given import check_paths, common_options
from textkin.cli.output import deliver
from textkin.cli.scale import is_large, run_large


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
    """Find the documents closest to a query."""
    check_paths(context, output, overwrite_input)
    if is_large(context):
        run_large("search", context)
        return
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
