"""`train intents`, and the pairs that other methods learn from the same examples."""

from collections import defaultdict
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, cast

import numpy as np

from textkin.evaluation.intent_runs import measure_labels
from textkin.evaluation.runs import MethodRun
from textkin.evaluation.task_types import DataOptions
from textkin.evaluation.tasks import load_task
from textkin.files.sources import Source
from textkin.files.table import ReadOptions
from textkin.methods.base import BoundScorer, Method
from textkin.methods.examples import TrainingPairs
from textkin.methods.intents.confidence import HeldOut
from textkin.methods.intents.examples import IntentExamples, fold_label
from textkin.methods.intents.features import load_encoder
from textkin.methods.intents.learning import Learner, Learnt
from textkin.methods.intents.method import Intents, IntentsSettings
from textkin.methods.registry import load
from textkin.methods.settings import fill
from textkin.neighbours.hits import Hits
from textkin.support.arrays import Ints
from textkin.support.errors import TextkinError, arg, coded, listing
from textkin.support.notices import counted, muted, note, warn
from textkin.text.tokens import normalise_all
from textkin.training.comparison import TRAINED, compare_runs, mean_of, run_baselines
from textkin.training.train import TrainRequest

_ANCHORS = 3


def train_intents(request: TrainRequest) -> Method[Any]:
    method, learner, held = _learn(request)
    if method.training and held.in_scope.any():
        method.training["comparison"] = _compare_with_search(learner, held)
    return method


def learn_examples(data: Source) -> Method[Any]:
    """A model with the defaults, for a job that trains one only to answer with it."""
    return _learn(TrainRequest("intents", {}, data, ReadOptions(), seed=0))[0]


def _learn(request: TrainRequest) -> tuple[Method[Any], Learner, HeldOut]:
    settings = fill(IntentsSettings, request.settings, "intents")
    examples, dev = _read(request, request.data, request.split, "train", settings), None
    outside = sum(label in examples.out_of_scope for label in examples.labels)
    note(
        f"Read {counted(len(examples) - outside, 'example')} of {counted(len(examples.intents), 'intent')} "
        f"in {examples.name}" + (f", and {outside:,} out of scope." if outside else ".")
    )
    _warn_of_contradictions(examples)
    if request.dev is not None:
        with muted():
            dev = _read(request, request.dev, None, "dev", replace(settings, out_of_scope=None, answer=None))
        known = set(map(fold_label, examples.labels))
        if known.isdisjoint(map(fold_label, dev.intents)):
            raise TextkinError(f"{dev.name} has none of the intents of {examples.name}. Use the same labels.")
        if strange := [label for label in dev.intents if fold_label(label) not in known]:
            note(f"These labels of {dev.name} are no intents, and count as out of scope: {listing(strange)}.")
    encoder = load_encoder(request.init, examples.texts)
    learner = Learner(examples, encoder, dev, request.seed)
    learnt = learner.learn(settings.precision)
    method = Intents.of(learnt.model, **settings.as_dict())
    method.training = {
        "data": examples.name,
        "kind": "intents",
        "examples": len(examples),
        "settings": settings.as_dict(),
        "init": fspath(request.init)
        if isinstance(request.init, str | PathLike)
        else encoder and encoder.spec,
        "seed": request.seed,
        "scorer": learnt.recipe._asdict(),
        "figures": _report(learnt, dev),
    }
    return method, learner, learnt.held


def _compare_with_search(learner: Learner, held: HeldOut) -> dict[str, Any]:
    """Without training, a question would get the intent of the example that a search finds for it."""

    def run_of(predicted: Ints) -> MethodRun:
        return mean_of((predicted == held.truth)[held.in_scope], "accuracy")

    def search(method: Method[Any]) -> MethodRun:
        parts = []
        for examples, questions in learner.list_folds():
            texts, intents = zip(*(each for each in examples if each[1] < len(learner.labels)), strict=True)
            bound = BoundScorer(method, questions, list(texts), searching=True)
            intent_of = np.empty(len(bound.texts), np.int64)
            intent_of[bound.right] = intents
            found = bound.neighbours(bound.left, bound.texts.documents, 1, 0)
            hits = Hits.joined([part for _, part in found]).best(1)
            parts.append(np.full(len(questions), -1))
            parts[-1][hits.queries] = intent_of[hits.documents]
        return run_of(np.concatenate(parts))

    runs = {f"a search by {name}": run for name, run in run_baselines(search).items()}
    sample = counted(int(held.in_scope.sum()), "held-out question")
    return compare_runs([{TRAINED: run_of(held.scores[:, :-1].argmax(axis=1))} | runs], sample)


def _read(
    request: TrainRequest, data: Source, split: str | None, usual_split: str, settings: IntentsSettings
) -> IntentExamples:
    given = vars(request) | settings.as_dict() | {"task": "intents", "split": split}
    return cast(IntentExamples, load_task(data, DataOptions.pick(given, prefer=(usual_split,))))


def _warn_of_contradictions(examples: IntentExamples) -> None:
    firsts: dict[str, int] = {}
    pairs = [(firsts.setdefault(form, at), at) for at, form in enumerate(normalise_all(examples.texts))]
    if clashes := [(a, b) for a, b in pairs if examples.labels[a] != examples.labels[b]]:
        a, b = clashes[0]
        text = (
            f"{examples.name} repeats {counted(len(clashes), 'question')} under another label, such as "
            f"{examples.texts[a][:60]!r} under {examples.labels[a]!r} and {examples.labels[b]!r}. "
            "`textkin eval` lists the suspect labels."
        )
        warn(
            coded(
                "two labels",
                text,
                question=examples.texts[a][:60],
                labels=[examples.labels[a], examples.labels[b]],
            )
        )


def _report(learnt: Learnt, dev: IntentExamples | None) -> dict[str, float]:
    """Say how it did on the held-out questions, and return those figures."""
    held, inside = learnt.held, learnt.held.in_scope
    if not inside.any():
        note("With one example an intent nothing can be held out, so the probabilities are the usual ones.")
        return {}
    figures = measure_labels(held.truth[inside], held.scores[inside, :-1].argmax(axis=1))
    where = "Cross-validated" if dev is None else f"Measured on {dev.name},"
    note(
        f"{where} on {counted(int(inside.sum()), 'question')}: accuracy {figures['accuracy']:.1%}, macro-F1 "
        f"{figures['macro_f1']:.1%}. It answers from a probability of {learnt.model.threshold:g}."
    )
    if learnt.recipe.clean:
        note("Many labels look wrong, so the examples that the others contradict were left out.")
    return {name: round(value, 6) for name, value in figures.items()}


def pair_examples(examples: IntentExamples) -> TrainingPairs:
    """True pairs of each question and a few typical ones of its intent.

    All of an intent's questions share those anchors, so a batch never holds a partner that passes for wrong.
    """
    by_intent: dict[str, dict[str, None]] = defaultdict(dict)
    for text, label in zip(examples.texts, examples.labels, strict=True):
        if label not in examples.out_of_scope:
            by_intent[label][text] = None
    static, pairs, anchors = load("static"), [], []
    for texts in map(list, by_intent.values()):
        vectors = static.encode(texts)
        typical = np.argsort(-vectors @ vectors.sum(axis=0), kind="stable")[
            : min(_ANCHORS, len(texts) // 2 or 1)
        ]
        own = [texts[at] for at in typical.tolist()]
        pairs += [(text, anchor) for text in texts for anchor in own if text != anchor]
        anchors += own
    if len(by_intent) < 2 or not pairs:
        raise TextkinError(
            f"Pairs need two intents, and two questions of one intent, which {examples.name} lacks. Add "
            "some, or use `textkin train intents`, which learns from one example an intent."
        )
    note(f"Pairing the questions of {examples.name} that have one label ({arg('task')} overrides this).")
    a, b = map(list, zip(*pairs, strict=True))
    return TrainingPairs(
        "clicks", examples.name, a, b, np.ones(len(a)), documents=list(dict.fromkeys(anchors))
    )
