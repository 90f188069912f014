import csv
import random

import pytest

_WORDS = """amber basket candle dragon engine forest garden harbor island jacket kettle lantern meadow needle
orchard pillow quartz ribbon saddle temple umbrella valley window yellow zipper bridge copper desert falcon
glacier hammer iceberg jungle kitten lemon mirror"""


@pytest.fixture(autouse=True)
def _nothing_leaves_the_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTKIN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TEXTKIN_DATA_MIRROR", str(tmp_path / "no-mirror"))


@pytest.fixture
def write(tmp_path):
    def write_rows(name, rows):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith(".tsv") else ",").writerows(rows)
        return path

    return write_rows


@pytest.fixture
def overlapping():
    """Make pairs of six-word texts that share the given numbers of words."""

    def make(shared_counts):
        draw, pairs = random.Random(0), []
        for shared in shared_counts:
            words = [word + draw.choice("aeiou") for word in draw.sample(_WORDS.split(), 12)]
            pairs.append((" ".join(words[:6]), " ".join(words[6 - shared : 12 - shared][::-1])))
        return pairs

    return make
