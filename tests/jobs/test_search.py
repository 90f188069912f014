import pytest

import textkin

DEFAULT_AND_LEXICAL = [None, "bm25", "tfidf"]


@pytest.mark.parametrize("method", DEFAULT_AND_LEXICAL)
@pytest.mark.parametrize(
    ("query", "corpus", "best"),
    [
        ("银行卡", ["怎么修改银行卡密码", "快递什么时候到"], "1"),
        ("iphone", ["我的iPhone15充不进电", "猫不吃饭"], "1"),
        ("猫", ["我的iPhone15充不进电", "猫不吃饭"], "2"),
        ("invoice 4417", ["invoice 4471 overdue", "invoice 4417 overdue"], "2"),
        (
            "押金多久退还",
            ["租房前要先看合同。", "这座城市的春天多雨，街道两旁种满了梧桐。" * 150 + "押金会在七天内退还。"],
            "2",
        ),
    ],
)
def test_the_right_document_comes_first(method, query, corpus, best):
    hits = textkin.search(corpus, query, method=method, k=10)
    assert hits[0].id == best
    assert len(hits) <= 2


@pytest.mark.parametrize("method", ["bm25", "tfidf", "jaccard", "ngram", "edit"])
def test_a_score_of_zero_is_never_a_hit(method):
    assert not textkin.search(["red kettle", ""], queries=["zzxqv", ""], method=method)


def test_many_queries_keep_their_ids_and_do_not_affect_each_other():
    corpus = ["red kettle", "blue kettle", "red kettle", "green sofa"]
    hits = textkin.search(
        corpus, queries={"id": ["q7", "q8"], "text": ["red", "sofa kettle"]}, method="bm25:prior=0", k=2
    )
    assert [(hit.query_id, hit.rank, hit.id) for hit in hits] == [
        ("q7", 1, "1"),
        ("q7", 2, "3"),
        ("q8", 1, "4"),
        ("q8", 2, "1"),
    ]
    assert hits[0].score == textkin.search(corpus, "red", method="bm25:prior=0")[0].score


def test_columns_are_searched_as_one_text_with_weights():
    corpus = {"title": ["sofa", "kettle"], "body": ["kettle", "sofa"]}
    best = [
        textkin.search(corpus, "kettle", on=on, method="bm25")[0].text
        for on in ("title:3,body", "title,body:3")
    ]
    assert best == ["kettle | sofa", "sofa | kettle"]


def test_rerank_reorders_only_the_shortlist():
    corpus = ["kettle red kettle red", "red kettles", "rad kattle"]
    options = {"method": "jaccard", "rerank": "edit"}
    hits = textkin.search(corpus, "red kettle", **options)
    assert (hits[0].id, hits[0].score) == (
        "2",
        textkin.compare("red kettle", "red kettles", "edit").score,
    )
    assert [hit.id for hit in hits] == ["2", "1"]
    assert [hit.id for hit in textkin.search(corpus, "red kettle", k=1, shortlist=1, **options)] == ["1"]


def test_a_threshold_allows_no_answer():
    assert not textkin.search(["red kettle"], "red sofa", method="jaccard", threshold=0.5)


@pytest.mark.parametrize("given", [{}, {"query": "a", "queries": ["b"]}])
def test_exactly_one_source_of_queries(given):
    with pytest.raises(textkin.TextkinError, match="either"):
        textkin.search(["red kettle"], **given)
