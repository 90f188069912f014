"""An index keeps the transformer's rules for prompts, long documents and unknown words."""

import pytest

import textkin

DOCUMENTS = [
    "the cat",
    "The cat!",
    "鲸 has arrived",
    "鲨 has arrived",
    "取消宽带. " * 40 + "the parcel has arrived",
]
QUERIES = ["the cat", "鳄 has arrived", "the parcel"]


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_an_index_scores_as_a_search(tiny_encoder, tmp_path, metric):
    method = textkin.load("transformer", model=str(tiny_encoder), metric=metric)
    prompted = textkin.load("transformer", model=str(tiny_encoder), metric=metric, query_prompt="query")
    with textkin.Index(tmp_path / "index", prompted) as index:
        for text in DOCUMENTS:
            index.add([text])
        for current in (prompted, method):
            ours, plain = index.search(QUERIES), textkin.search(DOCUMENTS, QUERIES, method=current)
            scores = [{(hit.query_id, hit.id): hit.score for hit in hits} for hits in (ours, plain)]
            assert scores[0] == pytest.approx(scores[1], abs=1e-5)
            index.refit(method)
    assert scores[0]["2", "3"] == pytest.approx(2 / 3)
