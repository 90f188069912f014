"""`textkin eval`."""

from typing import TYPE_CHECKING, Annotated

from click import Context

import textkin
from textkin.cli import options as shared
from textkin.cli.declare import Argument, Option
from textkin.cli.given import common_options
from textkin.cli.output import print_json, print_rows
from textkin.support.notices import note

if TYPE_CHECKING:
    from textkin.evaluation.result import EvalResult, Figure


def evaluate(
    context: Context,
    data: Annotated[
        str,
        Argument(metavar="DATA", help="A labelled table, a folder, or a name from `textkin data list`."),
    ],
    method: Annotated[
        list[str] | None,
        Option(
            "--method", "-m", metavar="M", help="A name, with settings, or a saved model. Repeat for several."
        ),
    ] = None,
    task: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="graded, binary, answers, words, analogies, retrieval, links or groups. Default: detected.",
        ),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="A folder's split. Default: test, else dev.")
    ] = None,
    dev: Annotated[
        str | None, Option(metavar="FILE", help="Other labelled pairs, to choose the threshold on.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            "--threshold", "-t", metavar="T", help="Cut here. Default: chosen on rows that are not scored."
        ),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The two texts, or the two ids of --links. Default: detected.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="The labels or the groups. Default: detected.")
    ] = None,
    right: Annotated[str | None, Option(metavar="FILE", help="The table to match DATA against.")] = None,
    links: Annotated[str | None, Option(metavar="FILE", help="Every true match, as pairs of ids.")] = None,
    on: shared.On = None,
    right_on: Annotated[
        str | None, Option(metavar="COLS", help="--right's text columns, if named otherwise.")
    ] = None,
    id: shared.Id = None,
    right_id: Annotated[
        str | None, Option(metavar="COL", help="--right's id column, if named otherwise.")
    ] = None,
    block_on: shared.BlockOn = None,
    k: Annotated[int, Option("-k", metavar="K", help="Matches for each left row.")] = 1,
    one_to_one: Annotated[bool, Option("--one-to-one", help="Use each right row at most once.")] = False,
    strict: shared.Strict = False,
    rerank: Annotated[
        str | None, Option(metavar="M", help="In retrieval, rescore the best 100 with this.")
    ] = None,
    trees: shared.Trees = None,
    resamples: Annotated[int, Option(metavar="N", help="Bootstrap samples for each interval.")] = 1000,
    seed: Annotated[int, Option(metavar="N", help="For the bootstrap and the folds.")] = 0,
    json: shared.Json = False,
    output: shared.Output = None,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Measure methods against labelled data."""
    from textkin.files.write import check_output, write_table

    if output is not None:
        check_output(output, filter(None, (data, dev, right, links, trees, synonyms, stopwords)))
    result = textkin.evaluate(
        data,
        method,
        task=task,
        split=split,
        dev=dev,
        threshold=threshold,
        columns=columns,
        label=label,
        right=right,
        links=links,
        on=on,
        right_on=right_on,
        id=id,
        right_id=right_id,
        block_on=block_on,
        k=k,
        one_to_one=one_to_one,
        strict=strict,
        rerank=rerank,
        trees=trees,
        resamples=resamples,
        seed=seed,
        **common_options(context),
    )
    if output is not None:
        write_table(result._table, output)
    if json:
        print_json(result.to_dicts())
    elif output is None:
        _print_figures(result)
    note(result.summary + (f" Wrote {output}." if output else ""))


def _print_figures(result: "EvalResult") -> None:
    from textkin.evaluation.word_trials import SECTION

    names = list(dict.fromkeys(name for measured in result for name in measured.figures))
    overall = [name for name in names if not name.startswith(SECTION)]
    has_threshold = bool(result[0].thresholds)
    rows = []
    for measured in result:
        cuts = dict.fromkeys(f"{cut:.3f}" for cut in measured.thresholds.values())
        figures = [_shown(measured.figures.get(name)) for name in overall]
        rows.append(
            [
                measured.method,
                *figures,
                *[" / ".join(cuts)] * has_threshold,
                f"{measured.texts_per_second:,.0f}",
            ]
        )
    print_rows(["method", *overall, *["threshold"] * has_threshold, "texts/s"], rows)
    if sections := names[len(overall) :]:
        print()
        rows = [[name.removeprefix(SECTION), *(_shown(m.figures[name]) for m in result)] for name in sections]
        print_rows(["section", *(measured.method for measured in result)], rows)
    two_cuts = any(len(set(measured.thresholds.values())) > 1 for measured in result)
    print(
        "± covers a 95% interval."
        + " Of two thresholds, the first is for F1 and the second for accuracy." * two_cuts
    )


def _shown(figure: "Figure | None") -> str:
    if figure is None or figure.value is None:
        return "-"
    if figure.low is None or figure.high is None:
        return f"{figure.value:.3f}"
    return f"{figure.value:.3f} ±{max(figure.high - figure.value, figure.value - figure.low):.3f}"
