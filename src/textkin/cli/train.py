"""`textkin train`."""

from pathlib import Path
from typing import Annotated

from textkin.cli import options as shared
from textkin.cli.declare import Argument, Option


def train(
    method: Annotated[
        str,
        Argument(
            metavar="M",
            help="What to train, with any settings: static:epochs=5. From pairs: static, transformer, dssm, "
            "cdssm, lstm-dssm, malstm, mpcnn, treelstm, head. From texts: skipthought, word2vec, nnlm, lsa, "
            "lda and others. `textkin methods M` lists the settings.",
        ),
    ],
    data: Annotated[
        str, Argument(metavar="DATA", help="Labelled pairs, a click log or a BEIR folder; or plain texts.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to save it in.")],
    on: Annotated[
        str | None,
        Option(metavar="COLS", help="Text columns, with optional weights. For pairs, see --columns."),
    ] = None,
    dev: Annotated[
        str | None, Option(metavar="FILE", help="Data that decides when to stop. Default: held out.")
    ] = None,
    teacher: Annotated[
        str | None,
        Option(metavar="NAME", help="For static: distil this sentence transformer, and do not fine-tune."),
    ] = None,
    vectors: Annotated[
        list[str] | None,
        Option(metavar="V", help="Word vectors, for a method that reads them. Given twice, they are joined."),
    ] = None,
    columns: Annotated[str | None, Option(metavar="COLS", help="The two text columns of pairs.")] = None,
    label: Annotated[str | None, Option(metavar="COL", help="The column of labels, or of counts.")] = None,
    task: Annotated[
        str | None,
        Option(metavar="KIND", help="graded, binary, answers, clicks, retrieval or classes, if misread."),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="The split to train on. Default: train.")
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="K", help="Cross-validate, then train on all the pairs.")
    ] = None,
    init: Annotated[
        str | None, Option(metavar="MODEL", help="A saved model to go on from; for head, the encoder.")
    ] = None,
    trees: shared.Trees = None,
    resume: Annotated[bool, Option("--resume", help="Take up a killed run at its checkpoint.")] = False,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model on one thread.")] = 0,
    device: Annotated[
        str | None, Option(metavar="D", help="cpu, cuda, mps... Default: a CUDA GPU if there is one.")
    ] = None,
    threads: shared.Threads = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    quotes: shared.Quotes = None,
) -> None:
    """Train a model on your own data, for use as --method MODEL."""
    from textkin.training.train import train as train_method

    train_method(
        method,
        data,
        output=output,
        on=on,
        dev=dev,
        teacher=teacher,
        vectors=vectors,
        columns=columns,
        label=label,
        task=task,
        split=split,
        folds=folds,
        init=init,
        trees=trees,
        resume=resume,
        seed=seed,
        device=device,
        threads=threads,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        header=header,
        quotes=quotes,
    )
