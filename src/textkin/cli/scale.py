"""Hands a job over to `textkin.Scale` when --memory or --cluster is given."""

import logging

from click import Context

import textkin
from textkin.support.errors import TextkinError
from textkin.support.notices import note

_NOT_OFFERED = ("report", "to_label", "sheet", "right_sheet")


def is_large(context: Context) -> bool:
    given = context.params
    if given["memory"] is not None or given["cluster"] is not None:
        return True
    if given["resume"] or given["work"]:
        raise TextkinError("--resume and --work are for a job with --memory or --cluster. Add one of those.")
    return False


def run_large(job: str, context: Context) -> None:
    """Every other parameter of the command is a parameter of the job, under the same name."""
    given = dict(context.params)
    for name in _NOT_OFFERED:
        if given.pop(name, None):
            raise TextkinError(
                f"--{name.replace('_', '-')} needs the whole table in memory. Leave it out, or run the job "
                "on a sample without --memory and --cluster."
            )
    if given.pop("where", None):
        raise TextkinError(
            "--where filters an index, which needs neither --memory nor --cluster. Leave them out."
        )
    if str(given["output"] or "-") == "-":
        raise TextkinError("A job with --memory or --cluster writes to a file. Name it with -o.")
    # Dask logs a traceback on losing its scheduler, which the job reports in a line.
    logging.getLogger("distributed.client").disabled = True
    if given["memory"] is None:
        del given["memory"]
    names = ("memory", "cluster", "work", "resume", "overwrite_input")
    settings = {name: given.pop(name) for name in names if name in given}
    if "file" in given:
        given["table"] = given.pop("file")
    scale = textkin.Scale(escape=not given.pop("no_escape", False), **settings)
    summary = getattr(scale, job)(**given).summary
    note(summary if job == "embed" else f"{summary} Wrote {given['output']}.")
