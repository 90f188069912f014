import itertools

import numpy as np
import pytest
import torch

import textkin
from textkin.methods.dense import DenseMethod, VectorSettings
from textkin.methods.head import cosines
from textkin.training.head import HeadNetwork

COLOURS, THINGS = ["red", "blue", "green", "黄色"], ["car", "kettle", "horse", "piano", "桌子"]
TEXTS = [f"{colour} {thing}" for colour in COLOURS for thing in THINGS]
# Only the colour counts, where a cosine minds the thing as much.
PAIRS = [
    (a, b, 5 if a.split()[0] == b.split()[0] else 1 + (a.split()[1] == b.split()[1]) / 2)
    for a, b in itertools.combinations(TEXTS, 2)
]
QUICK = {"epochs": 8, "rate": 0.01, "batch": 16, "threads": 1, "device": "cpu"}


def correlation(method, pairs):
    a, b, labels = zip(*pairs, strict=True)
    return np.corrcoef(method.score(a, b), labels)[0, 1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("head") / "model"
    textkin.train("head", PAIRS[::2], dev=PAIRS[1::4], output=path, **QUICK)
    return path


def test_the_head_learns_what_the_cosine_cannot(folder):
    assert correlation(textkin.load(folder), PAIRS[3::4]) > 0.95
    assert correlation(textkin.load("static"), PAIRS[3::4]) < 0.8


def test_raw_is_on_the_labels_scale(folder):
    result = textkin.compare("red car", "red horse", folder)
    low, high = textkin.load(folder).scale
    assert result.raw == pytest.approx(low + (high - low) * result.score, abs=1e-4)
    assert 4 < result.raw < 5


def test_it_scores_without_torch(folder, without_torch):
    wanted = textkin.load(folder).score(["red car"], ["blue car"])[0]
    assert without_torch(folder, "red car", "blue car") == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("paper", [False, True])
def test_numpy_scores_as_the_network_that_was_trained(paper):
    head = textkin.train("head", PAIRS, dev=PAIRS, paper=paper, **QUICK | {"epochs": 2})
    u, v = head.encoder.encode(TEXTS[:-1]), head.encoder.encode(TEXTS[1:])
    network = HeadNetwork(head.settings, u, len(head.weights["k"])).eval()
    network.load_state_dict({name: torch.tensor(array) for name, array in head.weights.items()})
    network.get_parameter("W_p" if paper else "W_h").data[:, : u.shape[1]] /= network.product_gain
    assert all(np.allclose(array, head.weights[name]) for name, array in network.weights().items())
    chances = network(*map(torch.tensor, (u, v, cosines(u, v)))).softmax(1).detach().numpy()
    wanted = chances @ np.linspace(0, 1, chances.shape[1])
    assert head.score(TEXTS[:-1], TEXTS[1:]) == pytest.approx(wanted, abs=1e-5)
    assert ("W_h" in head.weights, head.weights["k"].any()) == (not paper, not paper)


def test_an_unfitted_encoder_is_fitted_once_and_saved_inside(tmp_path):
    head = textkin.train("head", PAIRS, dev=PAIRS, init="lsa", output=tmp_path / "model", **QUICK)
    loaded = textkin.load(tmp_path / "model")
    assert (loaded.encoder.name, loaded.encoder.fitted) == ("lsa", True)
    assert loaded.score(TEXTS[:1], TEXTS[1:2]) == pytest.approx(
        head.score(TEXTS[:-1], TEXTS[1:])[:1], abs=1e-5
    )


def test_a_search_rescores_the_encoders_shortlist(folder):
    corpus = [*(f"blue item {number}" for number in range(80)), "red piano"]
    assert textkin.search(corpus, "red car", method=folder, k=1)[0].text == "red piano"


class TwoTowers(DenseMethod):
    name, settings_type, symmetric = "towers", VectorSettings, False

    def __init__(self):
        super().__init__()
        self.seen = []

    def _roles_differ(self):
        return True

    def _encode(self, texts, role):
        self.seen += [(text, role) for text in texts]
        return np.roll(textkin.load("static").encode(texts), role == "query", axis=1)


def test_each_side_keeps_its_role_and_epochs_encode_nothing_again():
    encoder = TwoTowers()
    head = textkin.train("head", PAIRS, dev=PAIRS[:40], init=encoder, **QUICK | {"epochs": 3})
    # The finished model reads the dev texts once more, to set its thresholds.
    assert len(set(encoder.seen)) == 2 * (len(TEXTS) - 1)
    assert len(encoder.seen) < 2 * len(set(encoder.seen))
    forth, back = head.score(["red car", "blue car"], ["blue car", "red car"])
    assert not head.symmetric
    assert forth != back


@pytest.mark.parametrize(("name", "cause"), [("tfidf", "has sparse vectors"), ("edit", "has no vectors")])
def test_an_encoder_without_dense_vectors_is_refused(name, cause):
    with pytest.raises(textkin.TextkinError, match=f"{name} {cause}"):
        textkin.train("head", PAIRS, init=name, **QUICK)


def test_an_untrained_head_says_how_to_train_it():
    with pytest.raises(textkin.TextkinError, match="textkin train head DATA"):
        textkin.compare("a cat", "a dog", "head")
