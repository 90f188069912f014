"""A row that has only some of the columns never costs a document its text."""

import pytest

from textkin import TextkinError

KETTLE = {"id": "x", "text": "red kettle", "lang": "zh"}
QUESTION = {"编号": "007", "问题": "怎么退款", "答案": "在订单页申请"}
PRODUCT = {"id": "x", "name": "kettle", "brand": "Acme"}


@pytest.mark.parametrize(
    ("stored", "options", "rows"),
    [
        (KETTLE, {}, [{"id": "x"}]),
        (KETTLE, {}, [{"id": "new"}]),
        (KETTLE, {}, [{"id": "x", "lang": "en"}]),
        (KETTLE, {}, [{"id": "new", "Lang": "en"}]),
        (KETTLE, {}, [{"id": "x", "colour": "red"}]),
        (KETTLE, {}, [{"id": "x", "title": "Ms"}]),
        (KETTLE, {}, [{"id": "x", "text": " "}]),
        (KETTLE, {}, [{"id": "new", "text": "blue mug"}, {"id": "x", "lang": "en"}]),
        (QUESTION, {"id": "编号"}, [{"编号": "007", "答案": "请联系客服"}]),
        (QUESTION, {"id": "编号"}, [{"编号": "007"}]),
        (PRODUCT, {"on": "name,brand"}, [{"id": "x", "name": "big kettle"}]),
        (PRODUCT | {"text": "boils fast"}, {"on": "name"}, [{"id": "x", "text": "boils faster"}]),
    ],
)
def test_they_are_refused(index, stored, options, rows):
    index.add([stored], **options)
    before = index.documents()
    with pytest.raises(TextkinError, match="replaces its document whole: give the text too"):
        index.add(rows)
    assert index.documents() == before


def test_naming_the_column_settles_it(index):
    index.add([KETTLE])
    index.add([{"id": "x", "lang": "en"}], on="lang")
    assert index.get("x").text == "en"


def test_a_new_column_does_not_become_the_text(index):
    index.add([{"id": "x", "question": "lost card"}])
    index.add([{"id": "x", "question": "stolen card", "text": "Call us"}])
    assert index.get("x").text == "stolen card"
    assert index.add(index.documents()).unchanged == 1


def test_lost_columns_and_missing_texts_are_told(index, caplog):
    index.add([KETTLE, KETTLE | {"id": "y"}])
    index.add([KETTLE | {"lang": None}])
    assert not caplog.text
    index.add([{"id": "y", "text": "blue kettle"}, {"id": "z"}])
    assert "1 document lost 'lang'" in caplog.text
    assert "1 row without a text" in caplog.text


def test_an_emptied_index_starts_afresh(index):
    index.add([KETTLE])
    index.remove("x")
    assert index.info().columns == []
    index.add([{"id": "x", "lang": "French"}])
    assert index.add([{"id": "x", "lang": "German"}]).replaced == 1


def test_one_document_needs_a_list(index):
    with pytest.raises(TextkinError, match="Give a list of documents"):
        index.add(KETTLE)
