"""`textkin compare`."""

from typing import Annotated

import textkin
from textkin.cli import options as shared
from textkin.cli.declare import Argument
from textkin.cli.output import print_explanation, print_json, print_rows
from textkin.methods.registry import DEFAULTS


def compare(
    text_a: Annotated[str, Argument(metavar="TEXT_A")],
    text_b: Annotated[str, Argument(metavar="TEXT_B")],
    method: shared.Methods = None,
    explain: shared.Explain = False,
    json: shared.Json = False,
    synonyms: shared.Synonyms = None,
    stopwords: shared.Stopwords = None,
    threads: shared.Threads = None,
) -> None:
    """Score two texts and say whether they are the same."""
    results = textkin.compare(
        text_a,
        text_b,
        method or [DEFAULTS["compare"]],
        explain=explain,
        synonyms=synonyms,
        stopwords=stopwords,
        threads=threads,
    )
    if json:
        print_json([result.to_dict() for result in results])
        return
    rows = [
        [r.method, f"{r.score:.3f}", "" if r.raw is None else f"{r.raw:.4g}", r.verdict, r.conflict]
        for r in results
    ]
    print_rows(["method", "score", "raw", "verdict", "conflict"], rows)
    for result in results:
        if result.explanation:
            print_explanation(result.method, result.explanation, in_full=True)
