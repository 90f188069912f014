"""Run one recorded `textkin train` command, and score the model on a test split."""

import os
import resource
import shlex
import subprocess
import sys
import time
from pathlib import Path

import textkin
from benchmarks import data


def train_and_test(
    arguments: str, test: str | None, output: Path, threads: int | None = None
) -> dict[str, float]:
    """`arguments` follow `textkin train`, with variables such as $TEXTKIN_DATA. `test` is a data set's name.

    Prints the command, its time, and the dev and test figures. Returns the test figures, times 100.
    """
    print(f"textkin train {arguments} -o MODEL", flush=True)
    command = [sys.executable, "-m", "textkin", "train", *map(os.path.expandvars, shlex.split(arguments))]
    command += ["-o", str(output), "--resume", *(["--threads", str(threads)] if threads else [])]
    wall, cpu = time.perf_counter(), _children_cpu_seconds()
    subprocess.run(command, check=True)
    wall, cpu = time.perf_counter() - wall, _children_cpu_seconds() - cpu
    model = textkin.load(output)
    print(f"  {wall:.0f} s, {cpu:.0f} CPU seconds; dev: {(model.training or {}).get('figures')}", flush=True)
    return {} if test is None else test_figures(model, test, threads)


def test_figures(model: textkin.Method, test: str, threads: int | None = None) -> dict[str, float]:
    row = textkin.evaluate(data.path(test), model, split="test", resamples=1, threads=threads)[0]
    figures = {name: 100 * (figure.value or 0) for name, figure in row.figures.items()}
    print(
        f"  {test} test: " + ", ".join(f"{name} {value:.2f}" for name, value in figures.items()), flush=True
    )
    return figures


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
