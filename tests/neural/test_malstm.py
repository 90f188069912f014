import logging
import math
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import textkin
from tests.helpers.models import replace_array
from textkin import TextkinError
from textkin.methods.examples import TrainingPairs
from textkin.methods.neural.malstm import MalstmSettings, ManhattanLstm
from textkin.methods.neural.monotone_calibration import MonotoneCalibration, _weights
from textkin.methods.neural.synonym_swaps import swap_synonyms, synonyms_of
from textkin.methods.neural.words import WordInput
from textkin.methods.taxonomy import wordnet_files
from textkin.methods.vector_space.linked_vectors import VectorSource
from textkin.methods.vector_space.word_vectors import WordVectors

TEXTS = [
    *("a big dog sleeps on the couch", "the kid is slicing an onion", "a man drives a car", "two cats"),
    *("a woman is not talking", "怎么修改银行卡密码", "快递什么时候到"),
]
A, B = map(list, zip(*combinations(TEXTS, 2), strict=True))
RATINGS = np.random.default_rng(0).permutation(np.linspace(1, 5, len(A)).round(1))
TABLE = torch.randn(20, 6, generator=torch.Generator().manual_seed(0))


def written(path, a, b, labels):
    rows = "".join(f"{x}\t{y}\t{label}\n" for x, y, label in zip(a, b, labels, strict=True))
    path.write_text(f"text_a\ttext_b\tlabel\n{rows}", encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return written(tmp_path_factory.mktemp("malstm") / "pairs.tsv", A, B, RATINGS)


@pytest.fixture(scope="module")
def model(data):
    return train("epochs=8", data)


@pytest.fixture
def with_wordnet():
    try:
        wordnet_files.find_wordnet(None)
    except TextkinError:
        pytest.skip("WordNet is not installed")


def train(given, data, **options):
    return textkin.train(f"malstm:{given}", data, dev=data, threads=1, device="cpu", **options)


def network(**given):
    torch.manual_seed(0)
    return ManhattanLstm(6, MalstmSettings(units=8, **given)).eval()


def by_hand(lstm, words):
    """Each word's state, from the textbook's equations."""
    inputs, recurrent, bias, second_bias = lstm.parameters()
    h = c = torch.zeros(lstm.hidden_size)
    for x in words:
        i, f, candidate, o = (inputs @ x + recurrent @ h + bias + second_bias).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * candidate.tanh()
        h = o.sigmoid() * c.tanh()
        yield h


@torch.no_grad()
def test_similarity_is_the_exponential_of_the_distance_between_last_states():
    net, a, b = network(sharpness=1, pooling="last"), np.array([3, 1, 4, 1, 5]), np.array([9, 2])
    first, second = ([*by_hand(net.left.lstm, TABLE[text])][-1] for text in (a, b))
    assert net(TABLE, [a], [b]).item() == pytest.approx(math.exp(-(first - second).abs().sum()), abs=1e-6)


@torch.no_grad()
def test_a_long_text_pools_its_windows():
    text = np.arange(1, 8)
    for pooling in ("max", "last", "attention"):
        net = network(longest=4, pooling=pooling, sharpness=1)
        states = torch.stack(
            [h for part in (text[:4], text[4:]) for h in by_hand(net.left.lstm, TABLE[part])]
        )
        if pooling == "last":
            expected = (4 * states[3] + 3 * states[6]) / 7
        elif pooling == "max":
            expected = (4 * states[:4].amax(0) + 3 * states[4:].amax(0)) / 7
        else:
            net.left.attention[2].weight *= 50  # far from a plain mean
            expected = (net.left.attention(states).softmax(0) * states).sum(0)
        assert torch.allclose(net.encode(TABLE, [text], "query")[0], expected, atol=1e-6)


def test_only_the_forget_gate_has_a_bias_and_only_once():
    lstm = network(forget_bias=2.5).left.lstm
    assert (lstm.bias_ih_l0 + lstm.bias_hh_l0).tolist() == [0] * 8 + [2.5] * 8 + [0] * 16


@pytest.mark.parametrize("pooling", ["max", "last", "attention"])
def test_padding_is_ignored(pooling):
    net, short = network(pooling=pooling), np.array([3, 1])
    beside = net.encode(TABLE, [np.arange(3000) % 20] * 2 + [short, np.arange(20)], "query")
    assert torch.allclose(beside[2], net.encode(TABLE, [short], "query")[0], atol=1e-6)


@pytest.mark.parametrize("towers", ["shared", "separate"])
@pytest.mark.parametrize("pooling", ["max", "last", "attention"])
def test_identical_texts_give_one_and_finite_gradients_even_under_dropout(pooling, towers):
    net, texts = (
        network(pooling=pooling, towers=towers, dropout=0.5).train(),
        [np.array([3, 1, 4]), np.array([2])],
    )
    g = net(TABLE, texts, texts)
    (g - 0.5).square().mean().backward()
    assert g.tolist() == pytest.approx([1, 1], abs=1e-6)
    assert all(weights.grad.isfinite().all() for weights in net.parameters())


def test_the_network_keeps_to_its_device():
    net, texts = network(pooling="attention", longest=2).to("meta").train(), [np.array([3, 1, 4])]
    assert net(TABLE.to("meta"), texts, texts).device.type == "meta"


@pytest.mark.parametrize("given", ["pooling=last", "pooling=attention", "towers=separate"])
def test_it_overfits_a_tiny_set(given, data):
    trained = train(f"{given},epochs=30,patience=30,dropout=0,batch=7", data)
    assert np.corrcoef(trained.score(A, B), RATINGS)[0, 1] > 0.85


def test_uncalibrated_the_papers_rating_is_one_plus_four_g(data):
    trained = train("epochs=1,calibrate=false,pooling=last", data)
    g = math.exp(-np.abs(np.subtract(*trained.encode(TEXTS[:2]))).sum())
    result = textkin.compare(*TEXTS[:2], trained)
    assert (result.score, result.raw) == pytest.approx((g, 1 + 4 * g), abs=1e-5)


def test_calibration_lowers_the_error_and_keeps_the_order(model):
    g, scores = np.exp(-np.abs(model.encode(A) - model.encode(B)).sum(1)), model.score(A, B)
    assert np.square(1 + 4 * scores - RATINGS).mean() < np.square(1 + 4 * g - RATINGS).mean()
    assert np.argsort(scores).tolist() == np.argsort(g).tolist()


def test_a_search_is_exact_and_needs_no_shortlist(model):
    words = ["red", "green", "dog", "cup", "river", "train", "phone", "apple", "chair", "book", "bank"]
    corpus = [f"{x} {y} {z}" for x, y, z in combinations(words, 3)]
    distances = np.abs(model.encode(corpus) - model.encode(["一只小狗"])).sum(1)
    hits = textkin.search(corpus, "一只小狗", method=model, k=5)
    assert [hit.text for hit in hits] == [corpus[at] for at in np.argsort(distances)[:5]]


def test_separate_towers_tell_a_query_from_a_document(data, tmp_path):
    trained = train("towers=separate,epochs=3", data, output=tmp_path / "model")
    loaded, scores = textkin.load(tmp_path / "model"), trained.score(A, B)
    assert not loaded.symmetric
    assert np.abs(scores - trained.score(B, A)).max() > 0.01
    g = np.exp(-np.abs(loaded.encode(A, "query") - loaded.encode(B, "document")).sum(1))
    assert loaded.curve(g) == pytest.approx(scores, abs=1e-5)
    rows = textkin.dedupe(TEXTS[:2], method=loaded, threshold=0.001)
    assert min(row.score for row in rows) == pytest.approx((scores[0] + loaded.score(B, A)[0]) / 2, abs=1e-5)


def test_init_takes_the_weights_but_not_the_calibration_or_the_scale(model, tmp_path):
    model.save(tmp_path / "first")
    binary = written(tmp_path / "binary.tsv", A, B, (RATINGS > 3) * 1)
    second = train("epochs=1,rate=1e-9,calibrate=false", binary, init=tmp_path / "first")
    assert second.encode(TEXTS) == pytest.approx(model.encode(TEXTS), abs=1e-5)
    g = math.exp(-np.abs(np.subtract(*model.encode(TEXTS[:2]))).sum())
    assert g > 0.5  # which stands for the lowest label
    assert textkin.compare(*TEXTS[:2], second).raw == pytest.approx(2 * g - 1, abs=0.025)


def test_it_learns_from_a_click_log(tmp_path):
    queries = [f"{size} {thing}" for thing in ("dog", "cup", "train", "book") for size in ("big", "old")]
    pages = [page for page in ("天气预报", "interest rates", "银行卡密码", "blue river") for _ in "12"]
    trained = train("epochs=25,patience=25", written(tmp_path / "log.tsv", queries * 2, pages * 2, [1] * 16))
    assert [textkin.search(pages[::2], query, method=trained)[0].text for query in queries] == pages


@pytest.mark.usefixtures("with_wordnet")
def test_the_papers_configuration_trains(data, caplog):
    with caplog.at_level(logging.INFO, "textkin"):
        # With a step or two in an epoch, the paper's rate makes the loss swing.
        trained = train("paper=true,epochs=20,rate=0.1", data)
    losses = trained.training["history"]["losses"]
    assert losses[-1] < 0.6 * losses[0]
    assert "more pairs with WordNet's synonyms" in caplog.text
    setup = trained._set_up_training(TrainingPairs("graded", "pairs", A, B, RATINGS, (1, 5)))
    (optimiser,) = setup.optimisers
    assert isinstance(optimiser, torch.optim.Adadelta)
    assert [optimiser.defaults[name] for name in ("lr", "rho", "eps")] == [0.1, 0.95, 1e-6]
    assert (setup.schedule.clip, setup.schedule.decay, trained.network.sharpness) == (1, False, 1)


def test_each_optimiser_has_its_own_usual_rate():
    specs = ("paper=true", "optimiser=adadelta", "paper=true,optimiser=adam", "optimiser=adadelta,rate=0.5")
    assert [textkin.load(f"malstm:{spec}").settings.rate for spec in specs] == [1, 1, 3e-3, 0.5]


@pytest.mark.parametrize(
    "given", ["units=0", "longest=0", "dropout=1", "augment=-1", "sharpness=0", "clip=nan"]
)
def test_bad_settings_are_named(given):
    with pytest.raises(TextkinError, match=given.partition("=")[0]):
        textkin.load(f"malstm:{given}")


def test_local_linear_weights_agree_with_weighted_least_squares():
    x, counts, y = np.array([0.1, 0.3, 0.4, 0.8]), np.array([1, 3, 2, 1]), np.array([0.0, 0.5, 0.4, 0.9])
    kernel = counts * np.exp(-0.5 * ((x - 0.35) / 0.2) ** 2)
    expected = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(kernel)), 0.35)
    assert _weights(np.array([0.35]), x, counts, 0.2) @ (counts * y) == pytest.approx([expected], abs=1e-5)


def test_the_curve_finds_a_bend_under_noise():
    random = np.random.default_rng(0)
    g, points = random.random(50_000), np.linspace(0.05, 0.95, 19)
    curve = MonotoneCalibration.fit(g, (random.random(50_000) < g**3) * 1.0)
    assert curve(points) == pytest.approx(points**3, abs=0.05)


@settings(max_examples=40, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_the_curve_always_rises_from_zero_to_one(pairs):
    scores = MonotoneCalibration.fit(*np.array(pairs).T)(np.linspace(0, 1, 101))
    assert (scores[0], scores[-1]) == (0, 1)
    assert (np.diff(scores) > 0).all()


def test_a_damaged_curve_is_refused(model, tmp_path):
    model.save(tmp_path / "model")
    replace_array(tmp_path / "model", "curve", model.curve.knots[:, ::-1])
    with pytest.raises(TextkinError, match="calibration is damaged"):
        textkin.load(tmp_path / "model")


def near_in_groups(*groups):
    words = [(word, row) for row, group in enumerate(groups) for word in group.split()]
    table = np.eye(len(groups), 300, dtype=np.float32)[[row for _, row in words]]
    return WordInput([VectorSource(WordVectors([word for word, _ in words], table))])


@pytest.mark.usefixtures("with_wordnet")
def test_a_synonym_shares_a_sense_and_has_a_near_vector():
    words = near_in_groups("car auto truck", "gondola", "men man", "playing play", "can tin", "not non")
    assert synonyms_of(["car", "men", "playing", "can", "not", "汽车"], words) == {"car": ["auto"]}
    words = near_in_groups("women woman", "black blacken", "red redness", "kids child")
    assert synonyms_of(["women", "black", "red", "kids"], words) == {"kids": ["child"]}


@pytest.mark.usefixtures("with_wordnet")
def test_swaps_change_both_texts_and_name_their_source(caplog):
    words, random = near_in_groups("car auto automobile", "sofa couch"), np.random.default_rng(0)
    pairs = [(["a", "car"], ["a", "tree"]), (["no", "car"], ["a", "sofa"]), (["sofa"], ["couch"])]
    made, sources = swap_synonyms(pairs, 10, words, random)
    assert sorted(zip(sources.tolist(), made, strict=True)) == [
        (1, (["no", "auto"], ["a", "couch"])),
        (1, (["no", "automobile"], ["a", "couch"])),
        (2, (["couch"], ["sofa"])),
    ]
    assert len(swap_synonyms(pairs, 2, words, random)[0]) == 2
    assert swap_synonyms([(["汽车"], ["沙发"])], 2, words, random)[0] == []
    assert "augment adds nothing" in caplog.text


def test_augmenting_without_wordnet_says_what_to_do(data, monkeypatch):
    monkeypatch.setattr(wordnet_files, "_usual_places", list)
    with pytest.raises(TextkinError, match=r"apt-get install wordnet-base.*augment=0"):
        train("paper=true", data)
