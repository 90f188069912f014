"""`textkin embed`."""

from pathlib import Path
from typing import Annotated, Any, cast

from click import Context

import textkin
from textkin.cli import options as shared
from textkin.cli.declare import Option
from textkin.cli.given import common_options, input_paths
from textkin.cli.scale import is_large, run_large
from textkin.support.notices import note


def embed(
    context: Context,
    file: shared.File,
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
    """Write a vector for each row."""
    from textkin.files.atomic import check_destination
    from textkin.jobs.embed import check_vector_path, embed_summary, write_vectors

    check_vector_path(output)
    check_destination(output, input_paths(context), overwrite_input)
    if is_large(context):
        run_large("embed", context)
        return
    vectors = textkin.embed(file, on=on, method=method, role=cast(Any, role), **common_options(context))
    write_vectors(vectors, output)
    note(embed_summary(vectors.shape[0], vectors.shape[1], output))
