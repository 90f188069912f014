import datetime

import pytest

from textkin import Index, TextkinError

ITEMS = [
    {"id": "a", "lang": "zh", "price": 5, "tags": ["new", "sale"], "day": datetime.date(2025, 1, 31)},
    {"id": "b", "lang": "en", "price": "100.5", "tags": ["sale"], "day": "2025-02-01 08:00", "used": True},
    {"id": "c", "lang": "ja", "price": "ask", "code": "007", "maker": {"city": "北京"}},
    {"id": "d", "price": -2, "code": 7},
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("shop"), "bm25") as index:
        index.add([item | {"text": "kettle"} for item in ITEMS])
        yield index


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, "abcd"),
        ({"lang": "zh"}, "a"),
        ({"lang": ["zh", "en"]}, "ab"),
        ({"lang": []}, ""),
        ({"lang": None}, "d"),
        ({"lang": {"!=": ["zh", None]}}, "bc"),
        ({"tags": "sale", "lang": "en"}, "b"),
        ({"price": {">=": -2, "<": 100.5}}, "ad"),
        ({"day": {">": datetime.date(2025, 1, 31)}}, "b"),
        ({"code": 7}, "d"),
        ({"used": True}, "b"),
        ({"maker.city": "北京"}, "c"),
        ("code=007", "c"),
        ("lang=", "d"),
        (["lang=zh", "lang == ja"], "ac"),
        (["tags!=new", "price <= 1e3"], "bd"),
        ("day<2025-02-01", "a"),
    ],
)
def test_filter(shop, where, expected):
    assert "".join(hit.id for hit in shop.search("kettle", where=where)) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"lnag": "zh"}, "Did you mean 'lang'"),
        ({"price": {"$lt": 3}}, "no comparison '\\$lt'"),
        ("price<cheap", "needs one number"),
        ("day<2025-13-01", "needs one number"),
        ("lang", "Cannot read the filter"),
        (7, "Cannot read the filter"),
    ],
)
def test_mistakes_are_named(shop, where, message):
    with pytest.raises(TextkinError, match=message):
        shop.search("kettle", where=where)


def test_a_column_keeps_its_first_spelling(index):
    index.add([{"text": "red mug", "lang": "en"}])
    index.add([{"text": "blue mug", "Lang ": "en"}, {"text": "mug", "lang": "zh", "LANG": "both are kept"}])
    assert [hit.metadata for hit in index.search("mug", where="LANg=en")] == [{"lang": "en"}] * 2
    assert index.get(3).metadata == {"lang": "zh", "LANG": "both are kept"}


def test_a_filter_applies_before_the_best_are_chosen(index):
    index.add([{"text": f"kettle {number}", "rare": None} for number in range(300)])
    index.add([{"text": "an old copper kettle with a long spout", "rare": "yes"}])
    assert [hit.id for hit in index.search("kettle", k=1, where="rare=yes")] == ["301"]


def test_dates_as_a_spreadsheet_saves_them(index):
    days = ["2025/1/3", "2025年1月31日", "2025/1/31 9:05", "2025.2.1", "1/2/2025"]
    index.add({"text": ["mug"] * 5, "day": days})
    for where, expected in [("day<=2025-01-31", "12"), ("day>2025/1/31", "34")]:
        assert [hit.id for hit in index.search("mug", where=where)] == list(expected)
