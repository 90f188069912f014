"""What training gained: the model beside its own start and the methods that need no training, on dev.

The result is plain data, which a model keeps as `training["comparison"]`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from textkin.evaluation.runs import MethodRun, bootstrap, interval
from textkin.methods.base import Method
from textkin.methods.registry import load
from textkin.support.arrays import Array
from textkin.support.errors import arg
from textkin.support.notices import note, say_only, warn

TRAINED, UNTRAINED, STARTING_MODEL = "trained", "untrained", "starting model"
BASELINES = ("tfidf", "hybrid")
_RESAMPLES = 300


def mean_of(values: Array, measure: str) -> MethodRun:
    """The run whose one figure is the mean of a value for each query, text or word."""
    return MethodRun.of_means(np.asarray(values, np.float64)[:, None], [measure], math.nan)


def run_baselines(run: Callable[[Method[Any]], MethodRun]) -> dict[str, MethodRun]:
    with say_only(lambda record: False):  # the user did not choose these methods, and cannot act on them
        return {name: run(load(name)) for name in BASELINES}


def compare_runs(folds: Sequence[Mapping[str, MethodRun]], sample: str) -> dict[str, Any]:
    """Each method's figure and the trained model's lead over it, with 95% intervals, as means of the folds.

    Args:
        folds: For each set of held-out data, the runs by name. Each run has one figure.
        sample: What was held out, such as `500 pairs of dev.tsv`.
    """

    def whole(run: MethodRun) -> dict[str, float]:
        return run.figures(np.arange(run.units))

    def estimates(name: str) -> Array:
        """The figure, and then its resamples. Every method gets the same ones, so leads are paired."""
        runs = enumerate(fold[name] for fold in folds)
        found = [np.append([*whole(run).values()], bootstrap(run, _RESAMPLES, seed)) for seed, run in runs]
        return np.asarray(np.mean(found, axis=0))

    def summary(values: Array) -> list[float] | None:
        found = [values[0], *interval(values[1:])]
        return [round(float(value), 6) for value in found] if np.isfinite(found).all() else None

    every = {name: estimates(name) for name in folds[0]}
    rows = {
        name: {"figure": summary(own), "lead": None if name == TRAINED else summary(every[TRAINED] - own)}
        for name, own in every.items()
    }
    return {"measure": next(iter(whole(folds[0][TRAINED]))), "sample": sample, "rows": rows}


def tabulate(comparison: Mapping[str, Any]) -> list[list[str]]:
    """A header, and a row for each method."""
    lines = [["", comparison["measure"], "95% interval", "lead of the trained model"]]
    for name, row in comparison["rows"].items():
        figure, lead = row["figure"], row["lead"]
        cells = [f"{figure[0]:.3f}", "{1:.3f} to {2:.3f}".format(*figure)] if figure else ["n/a", ""]
        lines.append([name, *cells, "{:+.3f} ({:+.3f} to {:+.3f})".format(*lead) if lead else ""])
    return lines


def judge_gain(comparison: Mapping[str, Any]) -> tuple[bool, str]:
    """Whether the model is ahead of every other row by more than noise, and that in words."""
    rows = comparison["rows"]
    if rows[TRAINED]["figure"] is None:
        return False, "Training gained nothing: the model gives every held-out pair the same score."
    leads = {name: row["lead"] for name, row in rows.items() if row["lead"]}
    called = {name: "its untrained start" if name == UNTRAINED else name for name in leads}
    called |= {STARTING_MODEL: "its starting model"}
    behind = [called[name] for name, (_, _, high) in leads.items() if high < 0]
    level = [called[name] for name, (_, low, high) in leads.items() if low <= 0 <= high]
    if not behind and not level:
        return True, "Training paid: the model is ahead of every other row by more than noise."
    facts = [f"worse than {' and '.join(behind)}"] * bool(behind)
    facts += [f"within noise of {' and '.join(level)}"] * bool(level)
    rivals = [name for name in BASELINES if name in leads and leads[name][1] <= 0]
    remedy = "Give it more data, to learn from and to measure on"
    if rivals:
        remedy += f", or use {min(rivals, key=lambda name: leads[name][0])}, which needs no training"
    learnt = len(rivals) == len(behind + level) and bool(leads.keys() - set(BASELINES))
    over = " over ready-made methods, though it beat its start" if learnt else ""
    if all(lead > 0 for lead, _, _ in leads.values()):
        over = " that so little held-out data can show"
    return False, f"Training gained nothing{over}: the model is {', and '.join(facts)}. {remedy}."


def tell_gain(training: Mapping[str, Any]) -> None:
    """End a run with its table and what that means."""
    if "comparison" not in training:
        if "figures" not in training:
            note(f"Nothing was measured. To see what training gained, give labelled pairs as {arg('dev')}.")
        return
    comparison = training["comparison"]
    lines = tabulate(comparison)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    note("\n".join([f"On {comparison['sample']}:", *table]))
    paid, verdict = judge_gain(comparison)
    (note if paid else warn)(verdict)
