"""`format_1_sheet` was written by the first release, and labelled by rule: equal ids are the same firm.

Every later release must read it, since labels are someone's work. Never write it again.
"""

from pathlib import Path

import pytest

import textkin
from textkin.files.read import read_table
from textkin.jobs.label_sheet import KEY, load_state

SHEET = Path(__file__).with_name("format_1_sheet") / "sheet.csv"


def test_its_folder_still_gives_the_scores_on_the_sheet():
    sheet = read_table(SHEET).columns
    state = load_state(KEY.fullmatch(sheet["pair"][0])[1], SHEET)
    assert (state.job, state.left, state.right) == ("match", [sheet["left_name"]], [sheet["right_name"]])
    shown = pytest.approx(list(map(float, sheet["score"])), abs=6e-4)
    assert state.scores.tolist() == shown
    assert state.scorer.score(sheet["left_name"], sheet["right_name"]).tolist() == shown


def test_tune_reads_it():
    result = textkin.tune(SHEET, threads=1)
    same, different = result.model.score(["Amber Tools"] * 2, ["Amber Tools Ltd", "Heron Tools Ltd"])
    assert same >= result.threshold > different
