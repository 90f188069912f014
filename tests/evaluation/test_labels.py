import logging

import pytest

from textkin import TextkinError
from textkin.evaluation.labels import parse_labels


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        (1, 0),
        (True, False),
        ("1.0", "0.0"),
        ("1,0", "0,0"),
        ("１", "０"),
        (" Yes ", "NO"),
        ("y", "n"),
        ("Yes.", "No."),
        ("TRUE", "False"),
        ("是", "否"),
        ("是", "不是"),
        ("相同", "不同"),
        ("相似", "不相似"),
        ("對", "錯"),
        ("√", "×"),
        ("✔️", "❌"),
        ("same", "different"),
        ("match", "no match"),
        ("duplicate", "not_duplicate"),
        ("yes", "0"),
        ("1", "-1"),
        ("1", "'-1"),
        ("5", "0"),
        ("100%", "0%"),
    ],
)
def test_two_values_are_binary(yes, no):
    labels = parse_labels([yes, no, no, yes], fewest=2)
    assert labels.binary
    assert labels.values.tolist() == [1, 0, 0, 1]


def test_ratings_keep_their_scale():
    labels = parse_labels(["4.5", "2,500", 3, "1e1", "−2", "80%", "4分", ".5"], fewest=2)
    assert not labels.binary
    assert labels.values.tolist() == [4.5, 2.5, 3, 10, -2, 0.8, 4, 0.5]


def test_blanks_are_skipped_and_counted(caplog):
    caplog.set_level(logging.INFO, "textkin")
    labels = parse_labels(["1", "", None, float("nan"), "0", " ", "?", "N/A", "不确定", "1"], fewest=2)
    assert (labels.rows.tolist(), labels.values.tolist(), labels.skipped) == ([0, 4, 9], [1, 0, 1], 7)
    assert "Skipped 7 rows" in caplog.text


@pytest.mark.parametrize("odd", ["yse", "x", "inf", "1e999", "1.2.3", "4/5"])
def test_an_unreadable_label_names_its_row(odd):
    with pytest.raises(TextkinError, match=f"'{odd}' in row 3 of column 'gold'"):
        parse_labels(["1", "0", odd], "column 'gold'", fewest=2)


def test_words_and_ratings_do_not_mix():
    with pytest.raises(TextkinError, match=r"Row 1 .* 'yes', but row 3 has the rating '4'"):
        parse_labels(["yes", "no", "4"], fewest=2)


def test_one_class_and_too_few_rows():
    with pytest.raises(TextkinError, match="is '是', so there is only one class"):
        parse_labels(["是", "yes", ""] * 6)
    with pytest.raises(TextkinError, match=r"has 4 labelled rows \(20 blank\). Label at least 10"):
        parse_labels(["1", "0"] * 2 + [""] * 20)


def test_a_slip_among_binary_labels_is_pointed_out(caplog):
    assert not parse_labels(["1", "0"] * 10 + ["11"]).binary
    assert "row 21 has 11" in caplog.text
    caplog.clear()
    parse_labels(["0", "1", "2"] * 10)
    assert not caplog.text
