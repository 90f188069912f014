"""Training a model of intents, and what it decides."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import textkin
from textkin.support.notices import collected


def as_columns(rows):
    return dict(zip(("text", "label"), map(list, zip(*rows, strict=True)), strict=True))


def ask(model, text, **options):
    return textkin.classify(model, query=text, **options)[0]


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("my package hasn't come", "track_order"),
        ("我的快递还没到", "track_order"),
        ("密码忘了", "reset_password"),
        ("cancel the order please", "cancel_order"),
        ("could I have a receipt", "invoice"),
    ],
)
def test_a_question_in_scope_gets_its_answer(bot, question, intent):
    row = ask(bot, question)
    assert (row.predicted, row.decision) == (intent, "answer")
    assert row.answer == bot.intents.answers[bot.intents.labels.index(intent)]
    assert [each.label for each in row.runners_up] == list(row.probabilities)[1:3]


@pytest.mark.parametrize("question", ["asdfghjkl", "what's the weather in Paris", "给我讲个笑话", "12345"])
def test_a_question_out_of_scope_is_refused_with_no_examples_of_that(bot, question):
    row = ask(bot, question)
    assert (row.decision, row.answer) == ("refuse", None)
    assert row.predicted in bot.intents.labels and row.probability < 0.3


@pytest.mark.parametrize(
    "question",
    ["I do not want to cancel my order", "我不要取消订单", "turn off email notifications", "关闭邮件通知"],
)
def test_the_opposite_of_an_example_is_not_answered(bot, question):
    row = ask(bot, question, threshold=0)
    assert (row.decision, row.answer) == ("clarify", None)
    assert row.conflict


def test_a_question_between_two_intents_is_clarified():
    faq = {"text": ["block my card in Paris", "block my card in Berlin", "opening hours"], "label": [1, 2, 3]}
    row = ask(textkin.train("intents", faq), "block my card", threshold=0.9)
    assert row.decision == "clarify"
    assert {row.predicted, row.runners_up[0].label} == {"1", "2"}


def test_one_example_an_intent_is_enough(examples):
    model = textkin.train("intents", examples / "faq.csv")
    rows = textkin.classify(model, ["I forgot my password", "手机没法充电", "play some jazz"])
    assert [row.predicted for row in rows[:2]] == ["password", "battery"]
    assert [row.decision for row in rows] == ["answer", "answer", "refuse"]


def test_every_example_is_answered_as_it_was_labelled():
    texts = [
        "turn on the light",
        "turn off the light",
        "from savings to checking",
        "from checking to savings",
    ]
    model = textkin.train("intents", {"text": texts, "label": [1, 2, 3, 4]})
    rows = textkin.classify(model, [text.upper() + "!" for text in texts])
    assert [(row.predicted, row.decision) for row in rows] == [(label, "answer") for label in "1234"]


def test_examples_out_of_scope_teach_it_to_refuse(questions):
    odd = [(f"{opening} my parcel tax", "oos") for opening in ("explain", "what about", "tell me about")]
    asked = "please check the parcel tax"
    assert ask(textkin.train("intents", as_columns(questions)), asked).decision == "answer"
    model = textkin.train("intents", as_columns(questions + odd))
    assert ask(model, asked).decision != "answer"
    assert ask(model, "please check on a parcel").decision == "answer"
    assert "oos" not in model.intents.labels


def test_wrong_labels_are_outvoted(questions):
    noisy = [
        (text, f"k{at // 5 % 6}" if at % 5 == 0 else label) for at, (text, label) in enumerate(questions)
    ]
    model = textkin.train("intents", as_columns(noisy))
    assert model.training["scorer"]["penalty"] > 0.3, "cross-validation chooses a stiffer model"
    rows = textkin.classify(model, [f"{text} please" for text, _ in questions])
    assert [row.predicted for row in rows] == [label for _, label in questions]


def test_a_higher_precision_takes_a_higher_threshold(bot, examples):
    cuts = [textkin.classify(bot, ["a"], precision=wanted).threshold for wanted in (0.5, 0.97, 0.999, 1)]
    assert cuts == sorted(cuts) and cuts[0] < 0.5 < cuts[2]
    assert textkin.train("intents:precision=0.999", examples / "intents.csv").intents.threshold == cuts[2]


def test_dev_questions_calibrate_and_are_not_learnt(questions):
    dev = as_columns([("help with a parcel", "K0"), ("my password", "k0"), ("sing a song", "chat")])
    model = textkin.train("intents", as_columns(questions), dev=dev)
    assert model.training["figures"]["accuracy"] == 0.5
    assert model.intents.is_example(dev["text"]) == [False] * 3


def test_a_row_is_decided_alike_alone_and_among_others(bot, examples):
    texts = [
        *(examples / "questions.txt").read_text(encoding="utf-8").splitlines(),
        "",
        "?!",
        "\ud800 a\0",
        "x " * 5000,
    ]
    together = textkin.classify(bot, texts)
    for row in together:
        alone = ask(bot, row.text)
        assert (alone.predicted, alone.decision) == (row.predicted, row.decision)
        assert alone.probability == pytest.approx(row.probability, abs=1e-4)
    assert (together[-4].predicted, together[-4].decision) == (None, "refuse")


def test_it_stands_on_another_encoder(questions, tmp_path):
    model = textkin.train(
        "intents", as_columns(questions[::3]), init="lsa:dimensions=8", output=tmp_path / "m"
    )
    assert model.training["scorer"]["encoder"] > 0
    assert ask(tmp_path / "m", "where is the invoice") == ask(model, "where is the invoice")
    with pytest.raises(textkin.TextkinError, match="no dense vectors"):
        textkin.train("intents", as_columns(questions), init="bm25")


def test_a_saved_model_needs_no_built_in_table(bot, tmp_path, monkeypatch):
    bot.save(tmp_path / "bot")
    before = bot.intents.estimate(["my parcel is late", "退钱"])
    monkeypatch.setattr("textkin.methods.pretrained.static.built_in_table", None)
    assert np.array_equal(
        textkin.load(tmp_path / "bot").intents.estimate(["my parcel is late", "退钱"]), before
    )
    manifest = tmp_path / "bot" / "textkin.json"
    stored = json.loads(manifest.read_text(encoding="utf-8"))
    stored["state"]["format"] += 1
    manifest.write_text(json.dumps(stored), encoding="utf-8")
    with pytest.raises(textkin.TextkinError, match="Upgrade textkin"):
        textkin.load(tmp_path / "bot")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5, "precision": 0.9}, "Leave out either"),
        ({"precision": 95}, "between 0 and 1"),
        ({"nodes": True}, "not for a model of intents"),
        ({"query": "a"}, "Give either"),
        ({"stopwords": ["a"]}, "word lists"),
    ],
)
def test_mistakes(bot, options, message):
    with pytest.raises(textkin.TextkinError, match=message):
        textkin.classify(bot, ["a"], **options)


def test_a_question_under_two_labels_is_pointed_out():
    with collected() as notices:
        textkin.train("intents", {"text": ["Refund", "refund!", "hours"], "label": ["a", "b", "c"]})
    assert "under 'a' and 'b'" in notices.warnings[0]


def test_the_commands_need_only_the_base_install(examples, tmp_path):
    commands = [
        ["train", "intents", examples / "intents.csv", "-o", "bot"],
        ["classify", "bot", examples / "questions.txt", "-o", "out.csv"],
        ["cluster", examples / "questions.txt", "--model", "bot", "--report", "topics.html"],
        ["eval", examples / "intents.csv", "--report", "eval.html"],
    ]
    script = (
        "import sys; sys.modules.update(torch=None, sklearn=None, onnxruntime=None, pandas=None)\n"
        "from textkin.cli.app import app\n"
        f"for command in {[list(map(str, command)) for command in commands]}:\n"
        "    app(command, standalone_mode=False)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert list(first)[1:5] == ["predicted", "probability", "decision", "answer"]
    assert (first["predicted"], first["answer"]) == ("track_order", "Open Orders and choose Track.")
    assert first["runner_up_1"] and (tmp_path / "topics.html").exists() and (tmp_path / "eval.html").exists()


def test_static_learns_from_the_same_table(questions):
    pytest.importorskip("torch")
    # Two things that the table keeps apart get one label.
    merged = [(text, "k0" if label == "k1" else label) for text, label in questions]
    for task in (None, "classes"):
        model = textkin.train("static", as_columns(merged), task=task, epochs=2, threads=1)
        pair = ["parcel"], ["password"]
        assert model.score(*pair)[0] > textkin.load("static").score(*pair)[0] + 0.1


def test_training_ends_beside_a_search_for_the_nearest_example(questions):
    rows = textkin.train("intents", questions).training["comparison"]["rows"]
    assert list(rows) == ["trained", "a search by tfidf", "a search by hybrid"]
    assert rows["trained"]["figure"][0] == 1
    # The openings are alike across intents, so a search is often right and never better.
    assert all(1 / 6 < row["figure"][0] <= 1 for row in rows.values())
