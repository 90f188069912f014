"""The commands, and how a run ends: 0 on success, 2 for a mistake, 130 on Ctrl-C."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

import textkin
from textkin.cli import (
    classify,
    compare,
    data,
    evaluate,
    index,
    methods,
    serve,
    tables,
    topics,
    train,
    tune,
    words,
)
from textkin.support.errors import TextkinError
from textkin.support.notices import logger
from textkin.support.progress import show_progress


class _Command(TyperCommand):
    """Refuses a repeated option, whose earlier value would otherwise be dropped without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple and not getattr(option, "is_flag", False):
                remedy = " Separate columns with commas." if option.metavar == "COLS" else " Give it once."
                raise TextkinError(f"{option.opts[0]} was given more than once.{remedy}")
        return super().parse_args(ctx, args)


# Plain help, because Rich's takes longer to import than everything else together.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "compare": compare.compare,
    "score": tables.score,
    "match": tables.match,
    "dedupe": tables.dedupe,
    "search": tables.search,
    "embed": tables.embed,
    "eval": evaluate.evaluate,
    "tune": tune.tune,
    "train": train.train,
    "classify": classify.classify,
    "topics": topics.topics,
    "serve": serve.serve,
    "methods": methods.methods,
}
for name, command in _COMMANDS.items():
    app.command(name, cls=_Command)(command)
for command in index.COMMANDS:
    index.app.command(cls=_Command)(command)
app.add_typer(index.app, name="index")
app.add_typer(data.app, name="data")
app.add_typer(words.app, name="words")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"textkin {textkin.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tell which Chinese and English texts say the same thing."""


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING and not hasattr(record, "plain")
        _say(("Warning: " if is_warning else "") + record.getMessage())


def _say(message: str) -> None:
    from textkin.files.terminal import printable

    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def _fail(message: str) -> NoReturn:
    _say(f"Error: {message}")
    sys.exit(2)


def _interrupt(number: int, frame: object) -> NoReturn:
    raise _Stopped(number)


class _Stopped(BaseException):
    """Ctrl-C or a request to terminate. It unwinds, so that half-written files are removed."""


def run() -> None:
    # A job builds millions of strings and no cycles, which the collector would scan again and again.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # results in a pipe are UTF-8 whatever the locale
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    logger.addHandler(_ToStderr())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        with show_progress():
            app(prog_name="textkin")
    except TextkinError as error:
        _fail(str(error))
    except MemoryError:
        _fail("This machine ran out of memory. Raise --threshold, use --block-on, or split the input.")
    except _Stopped as stopped:
        _say("Stopped.")
        os._exit(128 + stopped.args[0])  # without waiting for threads, one of which may be compiling
    finally:
        gc.freeze()  # spares a last collection on the way out
