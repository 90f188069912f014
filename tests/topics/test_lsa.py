import logging

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textkin
from textkin.methods.vector_space import lsa


def cosines(vectors):
    return 1 - cdist(vectors, vectors, "cosine")


@pytest.mark.parametrize("unit", ["mixed", "word"])
def test_at_full_rank_the_vectors_have_tfidfs_cosines(corpus, unit):
    texts = corpus[:40]
    expected = cosines(textkin.load("tfidf", unit=unit).encode(texts).toarray())
    assert cosines(textkin.load("lsa", unit=unit).encode(texts)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("most_solved_exactly", [1000, 0], ids=["exact", "randomised"])
def test_it_projects_on_the_leading_singular_vectors(corpus, monkeypatch, most_solved_exactly):
    monkeypatch.setattr(lsa, "_MOST_TEXTS_SOLVED_EXACTLY", most_solved_exactly)
    texts, new = list(dict.fromkeys(corpus)), ["car soup", "银行 贷款 bread", "the wheel"]
    tfidf = textkin.load("tfidf:unit=word").fit(texts)
    axes = np.linalg.svd(tfidf.encode(texts).toarray())[2][:3].T
    found = textkin.load("lsa:dimensions=3,unit=word").fit(texts).encode(new)
    assert np.abs(found) == pytest.approx(np.abs(tfidf.encode(new) @ axes), abs=1e-3)


def test_words_that_keep_company_become_close(corpus):
    method = textkin.load("lsa:dimensions=3").fit(corpus)
    together, chinese, apart = method.score(["car", "银行", "car"], ["petrol", "利息", "soup"])
    assert min(together, chinese) > 0.9 > 0.1 > apart


@pytest.mark.parametrize("metric", ["cosine", "pearson", "euclidean", "manhattan", "minkowski", "hamming"])
def test_unseen_words_count_and_searches_agree_with_scores(corpus, metric):
    method = textkin.load("lsa:dimensions=4", metric=metric).fit(corpus)
    texts = ["car zzxqv", "car wkkjy", "engine zzxqv", "soup 龘", "zzxqv", "bread"]
    scores = method.score([a for a in texts for _ in texts], texts * 6).reshape(6, 6)
    assert scores[0, 1] < 0.999
    assert scores[0, 2] > scores[1, 2]
    assert method.score(["bread"], ["car"]) == pytest.approx(
        method.score(["bread", "qq"], ["car", "j"])[0], abs=1e-5
    )
    for hit in textkin.search(texts, queries=texts, method=method, k=2):
        row = scores[int(hit.query_id) - 1]
        assert hit.score == pytest.approx(np.sort(row)[-hit.rank], abs=1e-5)


def test_a_tiny_job_scores_as_tfidf_and_says_so(caplog):
    with caplog.at_level(logging.INFO, "textkin"):
        ours, theirs = textkin.compare("red kettle", "red mug", ["lsa", "tfidf"])
    assert 0 < ours.score == theirs.score
    assert "scores as tfidf" in caplog.text
    assert textkin.search(["the parcel has arrived"], "parcel", method="lsa")[0].score < 0.9


def test_the_order_of_the_rows_changes_nothing(corpus, monkeypatch):
    monkeypatch.setattr(lsa, "_MOST_TEXTS_SOLVED_EXACTLY", 0)
    forth, back = (textkin.load("lsa:dimensions=8").fit(texts) for texts in (corpus, corpus[::-1]))
    assert forth.encode(corpus) == pytest.approx(back.encode(corpus), abs=1e-4)
