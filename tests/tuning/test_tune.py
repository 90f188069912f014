"""Choosing a method and a threshold from labelled pairs."""

import itertools
import logging
import threading
import time
import zlib
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize
from threadpoolctl import threadpool_info, threadpool_limits

import textkin
from textkin.evaluation.metrics import expected_calibration_error
from textkin.evaluation.tuning import trials
from textkin.evaluation.tuning.fitting import fit_calibration, fit_mixture
from textkin.evaluation.tuning.selection import Candidate, ModelSelection
from textkin.methods import registry
from textkin.methods.base import Thresholds
from textkin.methods.pair_scorer import PairScorer
from textkin.methods.settings import Settings
from textkin.support.notices import warn


class Scorer(PairScorer):
    """Scores by any function, at any declared cost."""

    settings_type = Settings
    thresholds = Thresholds(0.5, 0.5, 0.5, 0.5, 0.5)

    def __init__(self, name, score, cost=1):
        self.name, self.function, self.cost = name, score, cost
        super().__init__()

    def _raw(self, a, b):
        return np.array([self.function(*pair) for pair in zip(a, b, strict=True)])


def noise(salt):
    return lambda a, b: zlib.crc32(f"{a}{salt}{b}{salt}".encode()) % 1000 / 1001


def overlap(a, b):
    return np.mean([x == y for x, y in zip(a, b, strict=False)]) * 0.99


def scored(model, pairs):
    return model.score(pairs["text_a"], pairs["text_b"]), np.array(pairs["label"]) > 0


@pytest.fixture(scope="module")
def result(labelled_pairs):
    return textkin.tune(labelled_pairs(400), method=["tfidf", "edit", "jaccard"])


def test_the_figures_and_probabilities_hold_on_new_pairs(result, labelled_pairs):
    probabilities, truth = scored(result.model, labelled_pairs(2000, seed=1))
    accepted = probabilities >= result.threshold
    f1 = 2 * (accepted & truth).sum() / (accepted.sum() + truth.sum())
    assert result.f1_interval[0] < f1 < result.f1_interval[1] < result.f1_interval[0] + 0.12
    assert result.accuracy == pytest.approx((accepted == truth).mean(), abs=0.04)
    assert expected_calibration_error(truth, probabilities) < 0.06
    assert "edit" in result.method
    assert result.contenders[-1].method == "jaccard"
    assert [each.method for each in result.contenders if each.chosen] == [result.method]


def test_the_saved_model_brings_its_threshold_to_every_job(result, shops, tmp_path):
    result.save(tmp_path / "model")
    job = {"on": "name", "method": tmp_path / "model"}
    matched = textkin.match(shops.left, shops.right, **job)
    assert matched.threshold == textkin.dedupe(shops.left, **job).threshold == result.threshold
    assert len(shops.gold & set(matched.pairs)) > 0.9 * len(shops.gold)
    assert textkin.search(shops.left, shops.right["name"][1], **job)[0].id == "001"
    assert textkin.compare("kalor bakery", "kalor bakary", tmp_path / "model").verdict == "same"


def test_the_reported_figure_does_not_share_the_winners_luck(labelled_pairs, caplog):
    found, best = [], []
    for seed in range(4):
        guessers = [Scorer(f"guess{n}", noise(n * 7919 + seed)) for n in range(8)]
        result = textkin.tune(labelled_pairs(60, seed), method=guessers)
        held_out, truth = result._held_out.probabilities, result._selection.examples.truth
        found.append(np.mean((held_out - truth) ** 2) - truth.var())
        best.append(result.contenders[0].brier - truth.var())
    assert np.mean(best) < 0 < np.mean(found)
    assert "much better than a guess" in caplog.text


def test_pairs_that_share_a_text_share_a_fold(labelled_pairs):
    pairs = labelled_pairs(120)
    pairs["text_a"][60:] = [text.upper() for text in pairs["text_b"][:60]]
    examples = textkin.tune(pairs, method="edit")._selection.examples
    assert (examples.folds[:60] == examples.folds[60:]).all()
    assert np.ptp(np.bincount(examples.folds, examples.truth)) <= 2


def test_pairs_that_all_share_a_text_are_split_with_a_warning(labelled_pairs, caplog):
    pairs = labelled_pairs(60) | {"text_a": ["kalor bakery"] * 60}
    assert len(set(textkin.tune(pairs, method="edit")._selection.folds)) == 5
    assert "60 of the 60 pairs are linked by shared texts" in caplog.text


def test_the_faster_method_wins_only_when_the_difference_is_noise(labelled_pairs):
    pairs, slow = labelled_pairs(100), Scorer("slow", overlap, cost=10)
    nearly = Scorer("fast", lambda a, b: overlap(a, b) * 0.999 + 0.001 * noise(1)(a, b))
    assert textkin.tune(pairs, method=[slow, nearly]).method == "fast"
    assert "slow" in textkin.tune(pairs, method=[slow, Scorer("fast", noise(1))]).method


@pytest.mark.parametrize(
    ("name", "blur", "wins"), [("hybrid", 0.1, True), ("other", 0.1, False), ("hybrid", 0.9, False)]
)
def test_hybrid_wins_a_near_tie_but_not_a_clear_loss(labelled_pairs, name, blur, wins):
    tried = textkin.tune(labelled_pairs(100), method="edit")._selection
    (edit,) = tried.trials
    blurred = edit.scores * (1 - blur) + blur * np.random.default_rng(2).random(100)
    selection = ModelSelection(tried.examples, [edit, replace(edit, name=name, scores=blurred)])
    assert selection.brier(Candidate((0,))).sum() < selection.brier(Candidate((1,))).sum()
    assert (selection.choose()[0] == Candidate((1,))) == wins


def test_what_fits_in_the_budget_follows_from_the_cost_and_the_size(labelled_pairs, caplog):
    methods = ["edit", Scorer("slow", overlap, cost=1000), "jaccard"]
    assert textkin.tune(labelled_pairs(60), method=methods, budget=10).skipped == {}
    result = textkin.tune(labelled_pairs(600), method=methods, budget=10)
    assert result.skipped == {"slow": "would not fit in the budget"}
    assert "slow would take about" in caplog.text


def test_the_choice_is_the_same_on_a_busy_machine(labelled_pairs, monkeypatch):
    def outcome():
        result = textkin.tune(labelled_pairs(60), method=["tfidf", "edit", "lsa", "jaccard"], budget=1.6)
        return result.summary, result.skipped, [replace(c, pairs_per_second=0) for c in result.contenders]

    idle, now = outcome(), itertools.accumulate(itertools.cycle([3.0, 900.0, 41.0]))
    ours = threading.current_thread()

    def slowed(real):
        """Other threads keep the real clock. A server that another test left up would sleep for days."""
        return lambda: next(now) if threading.current_thread() is ours else real()

    with monkeypatch.context() as patch:
        for clock in ("monotonic", "perf_counter", "process_time"):
            patch.setattr(time, clock, slowed(getattr(time, clock)))
        busy = outcome()
    assert busy == idle
    assert list(idle[1]) == ["jaccard"]


def test_cross_fitting_adds_no_warnings(labelled_pairs, caplog):
    class Worrier(Scorer):
        learns = True

        def _fit(self, texts):
            warn(f"only {len(texts)} texts")

    textkin.tune(labelled_pairs(200), method=["edit", Worrier("worrier", overlap)])
    assert caplog.text.count(" texts") == 1


def test_the_first_method_and_the_jobs_defaults_run_whatever_the_budget(labelled_pairs):
    pairs = labelled_pairs(60)
    result = textkin.tune(pairs, method=["edit", "tfidf", "hybrid"], budget=0.001)
    assert list(result.skipped) == ["tfidf"]
    names = {name: [f"{text} Ltd" for text in pairs[name]] for name in ("text_a", "text_b")}
    tried = {each.method for each in textkin.tune(pairs | names, budget=0.001).contenders}
    assert tried >= {"tfidf", *registry.DEFAULTS.values()} and "edit" not in tried


def test_by_default_it_tries_what_is_ready_and_says_what_it_skipped(
    labelled_pairs, monkeypatch, tmp_path, caplog
):
    names = "edit", "cilin", "transformer", "word2vec", "static", "tfidf"
    some = {name: registry.entries()[name] for name in names}
    monkeypatch.setattr(trials, "entries", lambda: some)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with caplog.at_level(logging.INFO, "textkin"):
        result = textkin.tune(labelled_pairs(50), budget=600)
    assert [trial.name for trial in result._selection.trials] == ["edit", "static", "tfidf"]
    assert set(result.skipped) == {"cilin", "record", "transformer", "word2vec"}
    assert "transformer (needs a download)" in caplog.text
    assert "word2vec (needs more text" in caplog.text
    assert "word2vec" in [method.name for method in trials.list_ready_methods({}, 1_000_000)[0]]


def test_a_wanted_precision_holds_on_new_pairs(result, labelled_pairs):
    strict = textkin.tune(labelled_pairs(1500), method="edit", precision=0.97)
    probabilities, truth = scored(strict.model, labelled_pairs(3000, seed=1))
    assert truth[probabilities >= strict.threshold].mean() == pytest.approx(0.97, abs=0.02)
    assert result.precision < 0.93 < strict.precision
    assert strict.recall > 0.3


def test_a_precision_that_few_labels_cannot_show_brings_a_warning(labelled_pairs, caplog):
    assert textkin.tune(labelled_pairs(50), method="edit", precision=0.99).recall > 0.3
    assert "cannot show a precision of 0.99" in caplog.text


def test_a_blend_learns_the_conflict_that_the_scores_miss(labelled_pairs):
    names = labelled_pairs(120)["text_a"]
    pairs = [
        (f"{name} {100 + row}", f"{name} ltd {100 + row + row % 2}", 1 - row % 2)
        for row, name in enumerate(names)
    ]
    result = textkin.tune(pairs, method="edit")
    assert "for a number conflict" in result.method
    assert result.method_threshold is None
    assert result.f1 > 0.95


def test_labels_may_be_words_ratings_or_blank(labelled_pairs):
    pairs = labelled_pairs(80)
    expected = textkin.tune({name: cells[:70] for name, cells in pairs.items()}, method="edit").threshold
    for same, different, options in (
        (["是", "yes", "TRUE"], ["否", "no", "0"], {}),
        ([3, 4, 5], [0, 1, 2.5], {}),
        ([4, 4.5, 5], [0, 3, 3.9], {"same_from": 4}),
    ):
        labels = [(same if label else different)[row % 3] for row, label in enumerate(pairs["label"][:70])]
        assert (
            textkin.tune(pairs | {"label": labels + [""] * 10}, method="edit", **options).threshold
            == expected
        )


def test_word_lists_are_saved_with_the_model(labelled_pairs, tmp_path):
    textkin.tune(labelled_pairs(50), method="tfidf", synonyms=[["ltd", "limited"]], output=tmp_path / "model")
    assert textkin.compare("Acme Ltd", "Acme Limited", tmp_path / "model").score == 1


def test_a_tuned_model_can_be_tuned_again(result, labelled_pairs, tmp_path):
    again = textkin.tune(labelled_pairs(100, seed=2), method=[result.model, "jaccard"], output=tmp_path / "m")
    assert result.method in again.method
    pairs = labelled_pairs(20, seed=3)
    assert scored(textkin.load(tmp_path / "m"), pairs)[0] == pytest.approx(scored(again.model, pairs)[0])


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1] * 60, {}, "only one class"),
        ([1] * 58 + [0] * 2, {}, "58 pairs the same and 2 different"),
        ([1, 0] * 10 + [None] * 40, {}, r"20 labelled rows \(40 blank\)"),
        ([1, 2, 3] * 20, {"same_from": 9}, "only one class.*`same_from`"),
        ([1, 0] * 30, {"same_from": 1}, "has two values"),
        ([1, 0] * 30, {"precision": 99}, "such as 0.99, not 99"),
        ([1, 0] * 30, {"budget": 0}, "seconds above 0"),
        ([1, 0] * 30, {"budget": float("nan")}, "seconds above 0"),
        ([1, 0] * 30, {"one_to_one": True}, "`one_to_one` does not apply"),
        ([1, 0] * 30, {"output": "no/such/folder"}, "does not exist"),
    ],
)
def test_mistakes_are_named(labelled_pairs, labels, options, message):
    with pytest.raises(textkin.TextkinError, match=message):
        textkin.tune(labelled_pairs(60) | {"label": labels}, method="edit", **options)


def test_the_calibration_is_scikit_learns_logistic_fit():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    scores = random.uniform(0.05, 1, 5000)
    truth = random.random(5000) < scores**3 / (scores**3 + 0.5 * (1.02 - scores))
    peer = LogisticRegression(C=1e6).fit(np.stack([np.log(scores), -np.log(1.02 - scores)], axis=1), truth)
    ours = fit_calibration(scores, truth)
    assert [ours.rise, ours.finish, ours.bias] == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=0.05)


def test_a_blend_recovers_true_weights_and_drops_a_useless_member():
    random = np.random.default_rng(0)
    scores, conflicts = random.random((3, 8000)), random.random((2, 8000)) < 0.3
    mixed = (0.7 * scores[2] + 0.3 * scores[0]) * (1 - 0.25 * conflicts[1])
    members, mixture = fit_mixture(scores, conflicts, random.logistic(size=8000) < 10 * mixed - 5)
    assert members == [2, 0]
    assert [*mixture.weights, mixture.number, mixture.negation] == pytest.approx(
        [0.7, 0.3, 0, 0.25], abs=0.03
    )


def test_it_fits_on_one_blas_thread(labelled_pairs, monkeypatch):
    seen, minimize = set(), optimize.minimize

    def watched(*arguments, **options):
        if not seen:
            seen.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return minimize(*arguments, **options)

    monkeypatch.setattr(optimize, "minimize", watched)
    with threadpool_limits(2, user_api="blas"):
        textkin.tune(labelled_pairs(50), method="edit")
    assert seen <= {1}  # Apple's BLAS is not listed
