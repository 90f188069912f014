"""Text beyond the model's window is read in windows, never cut."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sentence_transformers.sentence_transformer.modules import Normalize

from textkin.methods.pretrained.runtime import batches
from textkin.methods.pretrained.runtime.batches import windows
from textkin.methods.pretrained.runtime.classifier import PairClassifier
from textkin.methods.pretrained.runtime.encoder import SentenceEncoder


@settings(derandomize=True, deadline=None)
@given(length=st.integers(0, 400), room=st.integers(1, 60), overlapping=st.booleans())
def test_windows_hold_every_token_in_order(length, room, overlapping):
    overlap = room // 8 * overlapping
    pieces = windows(list(range(length)), room, overlap)
    sizes = [len(piece) for piece in pieces]
    assert pieces[0] + [token for piece in pieces[1:] for token in piece[overlap:]] == list(range(length))
    assert max(sizes) <= min(room, min(sizes) + 1)
    assert len(pieces) == 1 or (len(pieces) - 1) * (room - overlap) + overlap < length


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_a_text_that_just_fits_is_one_window(make_encoder, reference, model_type):
    folder = make_encoder(model_type)
    fits = ["cat " * 31 + "the " * 31]
    encoder, theirs = SentenceEncoder(str(folder), "fp32"), reference(folder)
    assert_allclose(encoder.encode(fits), theirs.encode(fits), atol=2e-5)
    halves = theirs.encode(["cat " * 31, "the " * 31 + "has"])
    assert_allclose(encoder.encode([fits[0] + "has"])[0], halves.mean(axis=0), atol=2e-5)


def test_every_window_has_the_prompt_and_the_mean_has_unit_length(make_encoder, reference):
    folder = make_encoder(after=[Normalize()], prompts={"query": "query: "})
    parts = ["cat " * 50, "the " * 50, "has " * 50]
    mean = reference(folder).encode_query(parts).mean(axis=0)
    vectors = SentenceEncoder(str(folder), "fp32").encode(["cat", "".join(parts), "the"], "query")
    assert_allclose(vectors[1], mean / np.linalg.norm(mean), atol=2e-5)


def test_a_large_job_is_done_in_portions(tiny_encoder, tiny_scorer, texts, monkeypatch):
    encoder, scorer = SentenceEncoder(str(tiny_encoder)), PairClassifier(str(tiny_scorer))
    vectors, logits = encoder.encode(texts), scorer.logits(texts, texts[::-1])
    monkeypatch.setattr(batches, "_CHARACTERS_AT_ONCE", 20)
    assert_allclose(encoder.encode(texts), vectors, atol=1e-6)
    assert_allclose(scorer.logits(texts, texts[::-1]), logits, atol=1e-6)


def test_a_question_takes_the_best_window_of_a_long_text(tiny_scorer):
    scorer = PairClassifier(str(tiny_scorer), "fp32")
    words = ["cat"] * 50 + ["parcel"] * 50
    # 64 tokens less 3 special ones and the question's 2 leave 59, of which 7 overlap.
    parts = [" ".join(words[:53]), " ".join(words[46:])]
    by_part = scorer.logits(["the cat"] * 2, parts)
    assert abs(by_part[0] - by_part[1]) > 1e-3
    assert scorer.logits(["the cat"], [" ".join(words)])[0] == pytest.approx(by_part.max(), abs=1e-6)


def test_either_end_of_either_long_text_changes_a_pair(tiny_scorer):
    start, end, other = "the cat " * 60, "parcel has " * 60, "猫不" * 60
    same = start + end
    logits = PairClassifier(str(tiny_scorer)).logits(
        [same, same, same, other + end, start + other], [same, other + end, start + other, same, same]
    )
    assert (np.abs(logits[1:] - logits[0]) > 1e-3).all()
