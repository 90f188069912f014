"""A search with shortcuts says what it misses, and makes up for it."""

import random

import numpy as np
import pytest

import textkin
from textkin.neighbours.hits import Hits
from textkin.records import candidates
from textkin.records.candidates import CandidateSearch, Recall
from textkin.records.search import UNLIMITED, MemoryIndex, Search
from textkin.support.sparse import SparseRows, starts_of


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("compiled", [False, True])
def test_a_full_search_equals_comparing_all_pairs(monkeypatch, seed, compiled):
    monkeypatch.setattr("textkin.records.search.should_compile", lambda *_: compiled)
    draw = np.random.default_rng(seed)
    matrix = draw.choice([0, 0, 0, 200, 300], (60, 12))
    owners, keys = np.nonzero(matrix)
    rows = SparseRows(
        starts_of((matrix > 0).sum(axis=1)), keys.astype(np.int32), np.int16(matrix[owners, keys]), 12
    )
    blocks, documents = np.arange(60) // 25, np.flatnonzero(draw.random(60) < 0.7)
    [(_, [found])] = MemoryIndex([rows], documents, blocks).search(np.arange(60), Search(4, UNLIMITED))
    a, b = np.nonzero(
        (blocks[:, None] == blocks) & ~np.eye(60, dtype=bool) & np.isin(np.arange(60), documents)
    )
    every = Hits(a, b, (matrix @ matrix.T)[a, b] / 1e6)
    assert np.array_equal(found, every.where(every.similarity > 0).best(4))


def test_sums_in_a_small_table_equal_those_in_a_large_one():
    keys = np.random.default_rng(0).permuted(np.tile(np.arange(2000, dtype=np.int32) // 4, (3, 1)), axis=1)
    keys = (keys.T + np.int32([0, 500, 1000])).ravel()
    rows, every = SparseRows(np.arange(2001) * 3, keys, np.int16(300 + keys % 7), 1500), np.arange(2000)
    index = MemoryIndex([rows], every, 0 * every)
    [(_, [tight])], [(_, [full])] = (index.search(every, Search(9, budget)) for budget in (12, UNLIMITED))
    assert np.array_equal(tight, full)
    assert full.size > 17_000


class Twins:
    """Rows 2i and 2i + 1 are twins. Those of every tenth i meet only under a budget of `needed`."""

    def __init__(self, needed):
        self.needed, self.budgets = needed, []

    def search(self, queries, search):
        self.budgets.append((search.budget, len(queries)))
        found = queries[(queries // 2 % 10 > 0) | (search.budget >= self.needed)]
        yield len(queries), [Hits(found, found ^ 1, np.ones(len(found)))]


@pytest.mark.parametrize(
    ("needed", "raised", "found"), [(0, 1, 1000), (1600, 4, 1000), (1601, 8, 1000), (3201, 1, 900)]
)
def test_the_budget_rises_if_a_sample_shows_that_it_helps(monkeypatch, needed, raised, found):
    monkeypatch.setattr(candidates, "_POSTINGS", 0)
    index, rows = Twins(needed), np.arange(3000)
    search = CandidateSearch(index, rows, 3000, is_one_table=True, exact=False)
    search.choose_budget(lambda found, rows: np.ones(found.size))
    first = search.find((rows[:0], rows[:0]))
    more = search.find_more(first._replace(similarity=np.ones(first.size)), lambda a, b: np.ones(len(a)))
    assert [budget for budget, asked in index.budgets if asked == 3000] == [400 * raised]
    assert search.recall == Recall(1000, found, 1000)
    assert first.size + more.size == 1.5 * found
    assert f"a recall of {found / 10}%" in search.recall.describe()


def test_an_exact_search_has_no_caveat(monkeypatch):
    monkeypatch.setattr(candidates, "_FEW_ROWS", 0)
    names = ["Kestrel Foods Ltd", "Marigold Steel", "KESTREL FOODS LIMITED"]
    assert "1 of the 1 link" in textkin.dedupe(names).linker.caveat
    assert textkin.dedupe(names, exact=True).linker.caveat is None


def test_a_dense_group_does_not_fall_into_cliques(monkeypatch):
    """Each row's four nearest have its own spelling of the brand."""
    monkeypatch.setattr(candidates, "_CANDIDATES", 0)
    forms = ["", " Ltd", " Limited", " Co Ltd", " Company Limited", " Co"]
    names = [
        f"{brand} Freight Services{form}" for brand in ("Tessaro-Quillon", "TessaroQuillon") for form in forms
    ]
    assert [len(group) for group in textkin.dedupe({"company": names}).groups] == [12]


def test_strangers_do_not_merge_by_chance_in_a_large_table():
    table = {
        "name": ["Amy Lee", "Amy Lee", "Randall James", "Crystal Federico", "Omar Quist", "Omar Qiust"],
        "born": ["", "1940-11-08", "1972-09-22", "1972-09-22", "1981-02-03", "1981-02-03"],
        "email": ["amyl76@gmail.com", "amyl23@gmail.com", "", "", "oq@mail.net", "oq@mail.net"],
    }
    linker = textkin.dedupe(table).linker
    evidence = linker.evidence(np.arange(0, 6, 2), np.arange(1, 6, 2))
    assert (linker.weights.odds(evidence, 10.0**9).same > 0).tolist() == [False, False, True]


def test_a_birthday_does_not_grow_rarer_with_the_table():
    draw = random.Random(0)
    days = [str(np.datetime64("1940-01-01") + draw.randrange(25_000)) for _ in range(3000)]
    table = {"name": ["Ann Lee"] * 3000, "born": days}
    records = textkin.dedupe(table, on="name,born", block_on="born").linker.backend.records
    assert records.rarities[1].max() <= np.log(100 * 365)
