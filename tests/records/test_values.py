"""Reading and comparing phones, emails, dates, numbers and ids."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.records.values import (
    KINDS,
    WORDED,
    Level,
    blocking_keys,
    compare_values,
    is_placeholder,
    read_values,
)

SAME, CLOSE, PARTLY, DIFFERENT, CONTRADICTS = list(Level)[1:]
STRUCTURED = [kind for kind in KINDS if kind not in WORDED]

PAIRS = {
    "phone": [
        ("+86 138 0013 8000", "13800138000", SAME),
        ("008613800138000", "138-0013-8000", SAME),
        ("8613800138000", "１３８００１３８０００", SAME),
        ("13800138000.0", "手机：138 0013 8000", SAME),
        ("+44 20 7946 0018", "020 7946 0018", SAME),
        ("+44 (0)20 7946 0018", "2079460018", SAME),
        ("+14155550122", "(415) 555-0122", SAME),
        ("1-415-555-0122", "415.555.0122", SAME),
        ("011 44 20 7946 0018", "+442079460018", SAME),
        ("+7 912 345 67 89", "8 912 345-67-89", SAME),
        ("+39 06 6982 1234", "06 69821234", SAME),
        ("+49 30 9018200", "030/9018200", SAME),
        ("010-12345678", "+86 10 1234 5678", SAME),
        ("010-62345678-801", "(010)62345678转802", SAME),
        ("0755-8234567", "07558234567", SAME),
        ("415-555-0122 ext. 12", "4155550122x7", SAME),
        ("13800138000 / 13911115678", "13911115678", SAME),
        ("13800138000 13911115678", "010-62345678、13800138000", SAME),
        ("13800138000/13911115678", "+86 139 1111 5678", SAME),
        ("+1 415 555 0122 or +1 617 555 0199", "617-555-0199", SAME),
        ("415-555-0122", "415-555-0123", CLOSE),
        ("+86 13800138000", "13800183000", CLOSE),
        ("1380013800", "13800138005", CLOSE),
        ("555-0122", "+1 212 555 0122", PARTLY),
        ("020-62345678", "62345678", PARTLY),
        ("+1 207 946 0018", "+44 20 7946 0018", DIFFERENT),
        ("212-555-0122", "646-555-0122", DIFFERENT),
        ("95588", "95533", DIFFERENT),
        ("13800138000;13911115678", "13722223456;15012340000", DIFFERENT),
    ],
    "email": [
        ("Ann.Lee@Example.org", "mailto:ann.lee@example.org", SAME),
        ("Ann Lee <ann@example.org>", "ann＠example.org", SAME),
        ("ann@example.org; lee@example.com", "lee@example.com", SAME),
        ("robert25@smith.net", "roberta255@smith.net", CLOSE),
        ("ann@gmial.com", "ann@gmail.com", CLOSE),
        ("ann.lee@example.org", "ann.lee@mail.test", PARTLY),
        ("robertsmith@example.org", "robertsmith1985@example.org", PARTLY),
        ("john@a-very-long-domain.com", "mary@a-very-long-domain.com", DIFFERENT),
        ("al@example.org", "bo@example.org", DIFFERENT),
        ("info@acme.com", "info@zenith.com", DIFFERENT),
    ],
    "date": [
        *(
            ("1985-03-05", written, SAME)
            for written in (
                *(
                    "19850305",
                    "1985年3月5日",
                    "5 March 1985",
                    "Mar 5th, 1985",
                    "05-MAR-85",
                    "1985/3/5",
                    "31111",
                ),
                *(
                    "1985-03-05 00:00:00",
                    "1985-03-05T14:30:00Z",
                    "Tuesday, 5 March 1985",
                    "一九八五年三月五日",
                ),
                *("03/05/1985", "5.3.1985", "3/5/85", "05031985", "19850305.0", "3/5/1985 12:00 AM"),
            )
        ),
        ("25/12/2010", "12/25/2010", SAME),
        ("二〇一〇年十二月二十日", "2010-12-20", SAME),
        ("二〇一〇年十月三十一日", "2010-10-31", SAME),
        ("March 1985", "1985年3月", SAME),
        ("03/05/1985", "05/03/1985", CLOSE),
        ("1985-03-05", "1985-05-03", CLOSE),
        ("1985-03-05", "1975-03-05", CLOSE),
        ("1985-03-05", "1958-03-05", CLOSE),
        ("1985-12-31", "1986-01-02", CLOSE),
        ("19450493", "19450423", CLOSE),
        ("1985-03-05 09:00", "1985-03-05 17:00", CLOSE),
        ("1985-03-05", "1985-11-20", PARTLY),
        ("1985", "1985-03-05", PARTLY),
        ("1985-03", "03/05/1985", PARTLY),
        ("1985-04", "1985-03-15", DIFFERENT),
        ("1985-03-05", "1991-07-22", DIFFERENT),
        ("spring", "1985-03-05", DIFFERENT),
    ],
    "number": [
        *(("1,840.00", written, SAME) for written in ("1840", "$1840", "1.840,00 €", "1 840", "1840元")),
        ("1200.50", "1.20050E+03", SAME),
        ("1977.0", "1977", SAME),
        ("0800", "800", SAME),
        ("8.70 %", "8,7", SAME),
        ("1.5万", "15000", SAME),
        ("(12.50)", "-12.5", SAME),
        ("0", "0.00", SAME),
        ("99.99", "98", CLOSE),
        ("2119", "2191", CLOSE),
        ("1998", "1999", CLOSE),
        ("12345678901234567890", "12345678901234567891", CLOSE),
        ("$100", "$120", PARTLY),
        ("1999", "2000", DIFFERENT),
        ("177", "178", DIFFERENT),
        ("19.99", "99.99", DIFFERENT),
        ("-5.5", "5.5", DIFFERENT),
        ("50 mg", "50 mcg", DIFFERENT),
    ],
    "id": [
        ("ab-123 456", "ＡＢ１２３４５６", SAME),
        ("0012345", "12345.0", SAME),
        ("110105491231002", "11010519491231002x", SAME),
        ("0-306-40615-2", "ISBN 978-0-306-40615-7", SAME),
        ("0306406152", "306406152", SAME),
        ("036000291452", "0036000291452", SAME),
        ("036000291452", "36000291452", SAME),
        ("1804974", "1804947", CLOSE),
        ("11010519491231002X", "11010519491231003X", CLOSE),
        ("GB123456789", "123456789", PARTLY),
        ("1804974", "6089216", DIFFERENT),
        ("12", "13", DIFFERENT),
        ("11010519491231002X", "9780306406157", DIFFERENT),
        ("11010519491231002X", "440524198001010014", DIFFERENT),
        ("11010519491231002X", "110105194912310038", CONTRADICTS),
        ("91110000600037341L", "91350100M000100Y43", CONTRADICTS),
        ("0-306-40615-2", "9780131103627", CONTRADICTS),
        ("4006381333931", "036000291452", CONTRADICTS),
        ("GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", CONTRADICTS),
        ("US0378331005", "US5949181045", CONTRADICTS),
        ("213800KUD8LAJWSQ9D15", "5493001KJTIIGC8Y1R12", CONTRADICTS),
        ("1M8GDM9AXKP042788", "1HGCM82633A004352", CONTRADICTS),
    ],
}


def compare_pairs(kind, a, b):
    values = [value for value in dict.fromkeys([*a, *b]) if value]
    places = {value: place for place, value in enumerate(values)}
    return compare_values(
        kind, values, *(np.array([places.get(v, -1) for v in side], int) for side in (a, b))
    )


@pytest.mark.parametrize(
    ("kind", "a", "b", "level"), [(k, *row) for k, rows in PAIRS.items() for row in rows]
)
def test_a_pair_gets_its_level_either_way_round(kind, a, b, level):
    values = read_values(kind, [a, b])
    assert compare_pairs(kind, values, values[::-1]).tolist() == [level, level], values


def check_every_pair(kind, texts):
    values = read_values(kind, texts)
    assert values == [read_values(kind, [text])[0] for text in texts]
    a, b = zip(*product(values, values), strict=True)
    levels = compare_pairs(kind, a, b)
    square = levels.reshape(len(values), -1)
    assert levels.dtype == np.uint8
    assert (square == square.T).all()
    for x, y, level in zip(a, b, levels, strict=True):
        assert level == compare_pairs(kind, [x], [y])[0]
        assert (level == Level.BLANK) == (not x or not y)
        if level == SAME and kind != "number":
            assert set(blocking_keys(kind, x)) & set(blocking_keys(kind, y)), (x, y)
            assert len(blocking_keys(kind, x)) <= 3


@pytest.mark.parametrize("kind", STRUCTURED)
def test_a_batch_agrees_with_single_pairs_and_the_same_share_a_key(kind):
    check_every_pair(kind, ["", *{text for a, b, _ in PAIRS[kind] for text in (a, b)}])


@pytest.mark.parametrize("kind", STRUCTURED)
@settings(max_examples=100, deadline=None)
@given(
    texts=st.lists(
        st.text("0011223789 +-/.,:;@()xXe年月十万²٣", max_size=22) | st.text(), min_size=1, max_size=4
    )
)
def test_any_cell_can_be_read_and_compared(kind, texts):
    check_every_pair(kind, texts)


@pytest.mark.parametrize(
    "text", ["N/A", " n.a. ", "NULL", "None", "nan", "#N/A", "(unknown)", "暂无", "--", "？", ""]
)
def test_placeholders(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", ["Nan Goldberg", "Nan", "无锡", "None of these", "0", "C#", "-5"])
def test_values_that_resemble_placeholders(text):
    assert not is_placeholder(text)


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("phone", ["0000000000", "999-999-9999", "123-456-7890", "+1 000 000 0000", "1.38E+10", "无"]),
        ("email", ["noemail@example.org", "none@none.com", "N/A"]),
        ("date", ["1900-01-01", "1/1/1900", "9999-12-31", "0000-00-00", "0", "12/31/9999 23:59"]),
        ("id", ["000000", "999999999", "1.10101E+17", "-"]),
        ("number", ["NaN", "-"]),
    ],
)
def test_dummies_are_blank(kind, texts):
    assert read_values(kind, texts) == [""] * len(texts)


@pytest.mark.parametrize("kind", STRUCTURED)
def test_a_cell_of_another_kind_is_kept(kind):
    values = read_values(kind, ["Ask at  Reception", "ask at reception", "By post"])
    assert compare_pairs(kind, values[:1] * 2, values[1:]).tolist() == [SAME, DIFFERENT]


def test_no_pairs_and_no_keys():
    assert compare_pairs("date", [], []).shape == (0,)
    assert blocking_keys("number", "12") == blocking_keys("phone", "") == []
