"""Small inputs that trip other tools, through every way into search."""

import pytest

import textkin
from textkin.methods.registry import entries

LEXICAL = [name for name, entry in entries().items() if entry.family == "lexical"]
MIXED = ["我的iPhone15充不进电", "猫不吃饭"]
ARTICLE = "这座城市的春天多雨，街道两旁种满了梧桐。" * 150 + "押金会在七天内退还。"


@pytest.mark.parametrize("method", ["default", "tuned"], indirect=True)
@pytest.mark.parametrize(
    ("query", "texts", "best"),
    [
        ("银行卡", ["怎么修改银行卡密码", "快递什么时候到"], 0),
        ("iphone", MIXED, 0),
        ("猫", MIXED, 1),
        ("invoice 4417", ["invoice 4471 overdue", "invoice 4417 overdue"], 1),
        ("押金多久退还", ["租房前要先看合同。", ARTICLE], 1),
    ],
    ids=["unsegmented", "inside mixed text", "one character", "digits in order", "last sentence"],
)
def test_the_right_document_comes_first_and_none_is_made_up(searching, method, query, texts, best):
    hits = searching(method).search(texts, query, k=10)
    assert hits[0]["id"] == str(best + 1)
    assert hits[0]["text"].startswith(texts[best])
    assert [hit["id"] for hit in hits[1:]] in ([], [str(2 - best)])
    assert hits[-1]["score"] > 0


@pytest.mark.parametrize("name", LEXICAL)
def test_nothing_in_common_is_no_hit(searching, name):
    assert searching(name).search(["red kettle"], "zzxqv", threshold=0) == []


def test_ids_given_to_rows_without_any_last(tmp_path):
    for batch in (["苹果", "香蕉"], ["香蕉", "橙子"], ["葡萄"]):
        with textkin.Index(tmp_path / "index") as index:
            index.add(batch)
    with textkin.Index(tmp_path / "index") as index:
        stored = {document.id: document.text for document in index.documents()}
    assert stored == {"1": "苹果", "2": "香蕉", "3": "香蕉", "4": "橙子", "5": "葡萄"}


@pytest.mark.parametrize("spec", ["lda", "lda:metric=jensen-shannon", "lsa"])
def test_an_index_too_small_for_topics_searches_by_words(tmp_path, spec):
    texts = ["red kettle", "blue mug", "red mug of tea"]
    with textkin.Index(tmp_path / "index", spec) as index:
        index.add(texts)
        hits, plain = index.search("red mug"), textkin.search(texts, "red mug", method=index.method)
    assert hits[0].id == "3"
    assert {hit.id: hit.score for hit in hits} == pytest.approx(
        {hit.id: hit.score for hit in plain}, abs=3e-6
    )
