import csv
import random

import pytest

import textkin
from textkin.scale import budget
from textkin.scale.budget import Budget

WORDS = "acme blue bay north star not 2 35 global foods 蓝湾 藍灣 电子 科技 steel trading".split()


def rows_of(count, seed):
    """Few words, so that copies, ties and conflicts abound. Some cells are blank, or need quotes."""
    choose = random.Random(seed)
    return [
        {
            "id": f"{seed}-{row}",
            "name": choose.choice(["", "!!"])
            if row % 17 == 3
            else " ".join(choose.sample(WORDS, 2 + row % 2)),
            "city": choose.choice(["Leeds", "leeds ", "深圳", "York", ""]),
            "note": choose.choice(["=1+1", 'say "hi"', "two\nlines, too", "plain"]),
        }
        for row in range(count)
    ]


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("tables") / name for name in ("left.csv", "right.csv")]
    for seed, (path, count) in enumerate(zip(paths, (150, 110), strict=True)):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["id", "name", "city", "note"])
            writer.writeheader()
            writer.writerows(rows_of(count, seed))
    return paths


@pytest.fixture
def small_parts(monkeypatch):
    """A table of 150 rows becomes several pieces, and several parts."""
    monkeypatch.setattr(Budget, "chunk_size", 2000)
    monkeypatch.setattr(Budget, "for_tasks", lambda self, rows=0: 110_000)
    monkeypatch.setattr(Budget, "for_searches", lambda self, rows: 110_000)
    monkeypatch.setattr(budget, "_PER_DIMENSION", 0)
    monkeypatch.setattr(budget, "_PER_UNKNOWN_VECTOR", 0)


@pytest.fixture
def same(tmp_path, small_parts):
    """Run a job both ways, and require the same bytes and the same summary."""

    def check(job, inputs, scale=None, suffix=".csv", **options):
        expected, found = tmp_path / f"expected{suffix}", tmp_path / f"found{suffix}"
        result = getattr(textkin, job)(*inputs, **options)
        result.write(expected)
        done = getattr(scale or textkin.Scale(), job)(*inputs, found, **options)
        threshold = getattr(result, "threshold", None)
        assert done == textkin.ScaleResult(found, result.method, threshold, result.summary)
        assert found.read_bytes() == expected.read_bytes()
        assert not list(tmp_path.glob("*textkin-work*"))
        return result

    return check
