"""Made-up shops, written twice: once cleanly, and once as a hurried clerk would."""

import csv
import random
from types import SimpleNamespace

import pytest

SYLLABLES = ["ka", "lor", "mi", "ten", "bra", "sol", "vin", "dor", "pel", "ux", "nar", "fen"]
TRADES = ["bakery", "garage", "florist", "books", "hardware", "tailors", "面馆", "茶庄"]
CITIES = ["Oslo", "Leeds", "杭州", "Porto", "Quito", "Perth"]


def misspelt(text, rng, slips):
    letters = list(text)
    for _ in range(slips):
        letters[rng.randrange(len(letters))] = rng.choice("aeiostn")
    return "".join(letters)


def make_shops(count, seed=0):
    """Two tables. Left row i is right row i where `i % 3`; the other rows have no match."""
    rng = random.Random(seed)
    names = set()
    while len(names) < 2 * count:
        words = ("".join(rng.choices(SYLLABLES, k=size)) for size in (3, 2))
        names.add(f"{' '.join(words)} {rng.choice(TRADES)}")
    names = rng.sample(sorted(names), len(names))
    cities = rng.choices(CITIES, k=2 * count)
    twins = [row if row % 3 else count + row for row in range(count)]
    left = {"id": [f"{row:03d}" for row in range(count)], "name": names[:count], "city": cities[:count]}
    right = {
        "id": [f"r{row}" for row in range(count)],
        "name": [misspelt(names[twin], rng, rng.randrange(1, 7)) for twin in twins],
        "city": [cities[twin] for twin in twins],
    }
    gold = {(left["id"][row], right["id"][row]) for row in range(count) if row % 3}
    return SimpleNamespace(left=left, right=right, gold=gold)


@pytest.fixture(scope="session")
def shops():
    return make_shops(300)


@pytest.fixture(scope="session")
def labelled_pairs():
    """`make(count, seed)`: pairs whose labels follow their spelling, though not perfectly."""

    def make(count, seed=0):
        rng, names = random.Random(seed), make_shops(count, seed).left["name"]
        labels = [rng.random() < 0.5 for _ in names]
        slips = [rng.randrange(1, 8) if same else rng.randrange(4, 20) for same in labels]
        others = [misspelt(name, rng, n) for name, n in zip(names, slips, strict=True)]
        return {"text_a": names, "text_b": others, "label": list(map(int, labels))}

    return make


@pytest.fixture(scope="session")
def write_csv():
    def write(path, columns):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return path

    return write
