"""The folder beside a sheet to label: the job's fitted method, and the pairs as the job saw them.

A spreadsheet program rewrites ids, numbers and encodings. So only two columns are ever read back, the label
and a key that no program takes for a number or a date. The key names the folder, so the sheet may be renamed.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from textkin.files.model_folder import StoredModel, check_format, damaged, read_model, write_model
from textkin.files.table import Table
from textkin.methods.registry import restored
from textkin.methods.tuned import Tuned
from textkin.support.arrays import Floats
from textkin.support.errors import TextkinError

FORMAT = 1
KEY_COLUMN, LABEL_COLUMN = "pair", "label"
KEY = re.compile(r"tk([0-9a-f]{8})-([0-9]+)")

Job = Literal["match", "one_to_one", "dedupe"]


@dataclass(frozen=True)
class SheetState:
    job: Job
    #: The job's method as it was fitted on the full tables, with no calibration.
    scorer: Tuned
    #: The compared columns and their weights.
    on: dict[str, float]
    #: For each column, the text of each pair on the sheet.
    left: list[list[str]]
    right: list[list[str]]
    scores: Floats
    #: A fair sample of the scores of all the pairs that the job had to decide.
    population: Floats
    #: How many pairs of equal texts would be in that sample too.
    equal: float


def pair_key(token: str, place: int) -> str:
    return f"tk{token}-{place + 1:03d}"


def state_folder(sheet: Path, token: str) -> Path:
    return sheet.with_name(f"{sheet.stem}.textkin-{token}")


def key_column(table: Table) -> str | None:
    """The column of keys, if this table is one of our sheets."""
    for name, cells in table.columns.items():
        if any(isinstance(cell, str) and KEY.fullmatch(cell.strip().lower()) for cell in cells[:20]):
            return name
    return None


def save_state(state: SheetState, folder: Path) -> None:
    fields = {
        "job": state.job,
        "on": state.on,
        "left": state.left,
        "right": state.right,
        "equal": state.equal,
    }
    arrays = {"scores": state.scores, "population": state.population}
    write_model(StoredModel({"sheet": FORMAT, **fields}, arrays, {"scorer": state.scorer._stored()}), folder)


def load_state(token: str, sheet: Path | None) -> SheetState:
    """From beside the sheet, or else from the working directory."""
    places = [Path()] if sheet is None else [sheet.parent, Path()]
    folder = next((found for place in places for found in sorted(place.glob(f"*.textkin-{token}"))), None)
    if folder is None:
        expected = f"{state_folder(sheet, token).name} beside {sheet}" if sheet else f"*.textkin-{token} here"
        raise TextkinError(
            "This sheet came from --to-label, and the folder with its job's fitted state is gone: there is "
            f"no {expected}. Put it back, or make it anew by running the same job with --to-label, the same "
            f"number and another file name. Failing that, delete the column {KEY_COLUMN!r} to tune on the "
            "two texts alone."
        )
    stored = read_model(folder)
    try:
        fields = stored.description
        check_format(f"The sheet's folder {folder}", fields["sheet"], FORMAT)
        scorer = cast(Tuned, restored(stored.parts["scorer"]))
        plain = {name: fields[name] for name in ("job", "on", "left", "right", "equal")}
        scores, population = stored.arrays["scores"], stored.arrays["population"]
        return SheetState(scorer=scorer, scores=scores, population=population, **plain)
    except (KeyError, TypeError) as error:
        raise damaged(folder, f"it lacks or misstates {error}") from error
