"""Train the judge that `record` ships.

    TEXTKIN_DATA=... python -m scripts.train_judge [--without FAMILY]... [-o FILE]

It learns from generated pairs (scripts/record_examples) and from the training parts of public matching sets.
`--without` leaves out a family of sets, which is how benchmarks/records.py measures each on unseen data.
"""

import argparse
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import data
from benchmarks.record_sets import AUTOFJ, PAIR_SETS, Columns, Linking, linking_set, pair_set
from scripts.record_examples import Example, examples, lookup_jobs
from textkin.files.table import Table
from textkin.kernels.alignment import MEASURES
from textkin.methods.pretrained.static import built_in_table
from textkin.neighbours.hits import Hits
from textkin.records.context import describe_candidates, describe_pairs
from textkin.records.judge import JUDGE_FILE, Examples, Judge, train_judge
from textkin.records.linkage import TITLES
from textkin.records.schema import Field, choose_fields
from textkin.records.search import Search
from textkin.records.table import Records, read_cells
from textkin.records.values import WORDED
from textkin.records.weights import FieldWeights
from textkin.support.arrays import Array
from textkin.support.notices import muted
from textkin.text.word_lists import WordLists

GENERATED = 400_000
#: What each family weighs in training.
FAMILIES = {
    "generated": 4.0,
    "products": 1.0,
    "wdc": 0.8,
    "citations": 0.5,
    "beer": 0.05,
    "autofj": 1.0,
    "companies_zh": 0.6,
    "yidu": 0.3,
}
#: Likewise for the context of a match, and for that of a list of pairs.
MATCH_FAMILIES = {"lookups": 2.5, "generated": 1.5, "autofj": 2, "products": 1, "companies_zh": 1, "yidu": 1}
LIST_FAMILIES = {"lookups": 1, "generated": 0.1, "products": 1, "wdc": 1, "citations": 0.5}
#: What a match weighs when each share of its rows has no partner.
WITHOUT_PARTNER = {0: 7.0, 0.3: 1.0, 0.6: 0.6, 0.9: 0.3, 1: 0.3}
HALVES = (("autofj", "products"), ("wdc", "citations", "companies_zh", "yidu"))
DEPTH, JUDGE_DEPTH = 15, 5
STEPS = 12_000


@dataclass(frozen=True)
class Source:
    family: str
    measures: Array
    truth: Array


def read(fields: Sequence[Field], left: Table, right: Table) -> Records:
    sides = read_cells(fields, left, WordLists()), read_cells(fields, right, WordLists(), right=True)
    return Records(fields, [[*a, *b] for a, b in zip(*sides, strict=True)], built_in_table())


def measure(records: Records, left: Array, right: Array, truth: Array) -> tuple[Array, Array]:
    """Pairs whose leads are equal or blank never depend on the judge."""
    a, b = records.value_of[0][left], records.value_of[0][right]
    judged = (a >= 0) & (b >= 0) & (a != b)
    return records.measure_leads(left[judged], right[judged]).astype(np.float16), truth[judged]


def generated_source(made: Sequence[Example]) -> Source:
    """Half are read as in a tiny table, and half as in one of some thousand rows with several copies."""
    random, tables, parts = np.random.default_rng(0), defaultdict(list), []
    for example in made:
        tables[example.rule.partition("/")[0], example.kind].append(example)
    for (_, kind), listed in tables.items():
        for number, first in enumerate(range(0, len(listed), 2500)):
            chosen, field = listed[first : first + 2500], [Field("text", ("text",), ("text",), kind)]
            records = read(
                field, Table({"text": [e.a for e in chosen]}), Table({"text": [e.b for e in chosen]})
            )
            copies = np.tile(random.choice([1, 1, 1, 2, 3], len(chosen)), 2) * (number % 2)
            counts = np.bincount(records.value_of[0] + 1, copies, len(records.values[0]) + 1)[1:]
            frequencies = records.keys[0].count(counts)
            records.weigh([replace(frequencies, document_counts=np.maximum(frequencies.document_counts, 1))])
            rows = np.arange(len(chosen))
            parts.append(measure(records, rows, rows + len(chosen), np.array([e.same for e in chosen])))
    return Source("generated", *map(np.concatenate, zip(*parts, strict=True)))


class PairList:
    """Labelled pairs of rows."""

    def __init__(self, family: str, left: Columns, right: Columns, truth: Sequence[bool]) -> None:
        self.family, self.truth, self.rows = family, np.array(truth), np.arange(2 * len(truth)).reshape(2, -1)
        with muted():
            self.fields = choose_fields(Table(left), Table(right))
        self.records = read(self.fields, Table(left), Table(right))
        self.records.weigh(self.records.count(np.unique(self.records.value_of, axis=1, return_index=True)[1]))

    def source(self) -> Source:
        return Source(self.family, *measure(self.records, *self.rows, self.truth))

    def context_examples(self, judge: Judge) -> Iterator[tuple[Array, Array, Array]]:
        """Features, truth and weights."""
        features = describe_pairs(self.records.compare(judge, *self.rows))
        yield features, self.truth, np.full(len(features), 1 / len(features))


class MatchJob:
    """A match whose candidates are found once, and whose true pairs are known."""

    def __init__(self, family: str, task: Linking) -> None:
        self.family, left, right = family, Table(task.left), Table(task.right)
        with muted():
            self.fields = choose_fields(left, right, on=task.on, right_on=task.right_on)
        self.records = read(self.fields, left, right)
        self.records.weigh(self.records.count())
        self.sizes, rows = (len(left), len(right)), np.arange(len(left) + len(right))
        runs = self.records.index(rows[len(left) :], 0 * rows).search(
            rows[: len(left)], Search(DEPTH, 20_000)
        )
        found = list(map(Hits.joined, zip(*(hits for _, hits in runs), strict=True)))
        self.hits = Hits.joined(found).distinct().best(None)
        by_lead = dict(zip(zip(*found[0][:2], strict=True), found[0].similarity, strict=True))
        self.cosines = np.array([by_lead.get(pair, 0) for pair in zip(*self.hits[:2], strict=True)])
        ids = task.left["id"] + task.right["id"]
        self.truth = np.array([(ids[a], ids[b]) in task.gold for a, b in zip(*self.hits[:2], strict=True)])

    def source(self) -> Source:
        """Each left row against its closest right rows."""
        near = self.hits.ranks() < JUDGE_DEPTH
        return Source(self.family, *measure(self.records, *self.hits.where(near)[:2], self.truth[near]))

    def context_examples(self, judge: Judge) -> Iterator[tuple[Array, Array, Array]]:
        """Features, truth and weights, with more and more of the left rows' partners taken away."""
        a, b, _ = self.hits
        evidence = self.records.compare(judge, a, b)
        weights = FieldWeights.prior(self.fields).fitted(evidence, self.sizes[1])
        links = Hits(a, b, weights.odds(evidence, self.sizes[1]).same)
        chances = np.random.default_rng(0).random(sum(self.sizes))
        for share, weight in WITHOUT_PARTNER.items():
            kept = ~(np.isin(b, b[self.truth]) & (chances[b] < share))
            if kept.sum() > DEPTH:
                near, columns = describe_candidates(
                    links.where(kept), self.cosines[kept], evidence.where(kept), self.sizes[0]
                )
                features = np.stack(np.broadcast_arrays(*columns), axis=1)
                yield features, self.truth[kept][near], np.full(len(near), weight / max(self.sizes[0], 100))


def generated_jobs(made: Sequence[Example]) -> Iterator[MatchJob | PairList]:
    """Some pairs of each family as a list, and as a match of their first texts with their second."""
    families = defaultdict(list)
    for example in made:
        if example.kind != "person":
            families[example.rule.partition("/")[0]].append(example)
    for listed in families.values():
        chosen = [e for e in listed if e.same][:500] + [e for e in listed if not e.same][:200]
        yield MatchJob("generated", paired_in_order([e.a for e in chosen], [e.b for e in chosen], 500))
        if listed[0].kind in TITLES:
            _, a, b, truth, _ = map(list, zip(*listed[:2000], strict=True))
            yield PairList("generated", {"text": a}, {"text": b}, truth)
    for wordings, reference in lookup_jobs(data.path("")):
        yield (job := MatchJob("lookups", paired_in_order(wordings, reference, len(wordings))))
        drawn = job.truth | (np.random.default_rng(0).random(len(job.truth)) < 0.2)
        a, b = ([(wordings + reference)[row] for row in rows[drawn]] for rows in job.hits[:2])
        yield PairList("lookups", {"text": a}, {"text": b}, job.truth[drawn])


def paired_in_order(left: list[str], right: list[str], count: int) -> Linking:
    """A match whose first `count` rows have their partners at the same places."""
    tables = ({"id": list(map(str, range(len(texts)))), "text": texts} for texts in (left, right))
    return Linking(*tables, {(str(row), str(row)) for row in range(count)})


def public_jobs() -> Iterator[MatchJob | PairList]:
    families = {"abt_buy": "products", "dblp_acm": "citations", "yidu_n7k/train": "yidu"}
    families |= dict.fromkeys(("companies_zh/short_name", "companies_zh/english_name"), "companies_zh")
    families |= {f"autofj/{name}": "autofj" for name in AUTOFJ}
    yield from (MatchJob(family, linking_set(name)) for name, family in families.items())
    yield from (
        PairList(family, *pair_set(name, split)) for name, (family, split) in PAIR_SETS.items() if family
    )


class Material:
    """All that there is to learn from."""

    def __init__(self) -> None:
        # names_zh is kept out, since the benchmark counts how many of its names are merged.
        made, public = examples(data.path(""), GENERATED, without=["names_zh"]), list(public_jobs())
        self.sources = [generated_source(made), *(job.source() for job in public)]
        self.jobs = [*public, *generated_jobs(made)]

    def train(self, without: Sequence[str] = (), steps: int = STEPS) -> Judge:
        """A judge, with the weights of its contexts, that has seen none of these families."""
        # A context is for tables that the judge has not seen, so it learns from judges that have not.
        judges = [train_network(self.sources, [*without, *half], steps // 4) for half in HALVES]
        contexts = []
        for sort, families in ((MatchJob, MATCH_FAMILIES), (PairList, LIST_FAMILIES)):
            jobs = [j for j in self.jobs if isinstance(j, sort) and j.family in families.keys() - without]
            counts = Counter(job.family for job in jobs)
            parts = [
                (features, truth, weights * families[job.family] / counts[job.family])
                for job in jobs
                for features, truth, weights in job.context_examples(judges[job.family in HALVES[1]])
            ]
            features, truth, weights = map(np.concatenate, zip(*parts, strict=True))
            model = LogisticRegression(C=3000 / weights.sum(), fit_intercept=False, max_iter=500)
            contexts.append(model.fit(features, truth, weights).coef_[0])
        return Judge(train_network(self.sources, without, steps).layers, *contexts)


def train_network(sources: Sequence[Source], without: Sequence[str], steps: int) -> Judge:
    sources = [source for source in sources if source.family not in without]
    sizes = [len(source.truth) for source in sources]
    roots = defaultdict(float)
    for source, size in zip(sources, sizes, strict=True):
        roots[source.family] += size**0.5
    weights = [FAMILIES[s.family] / roots[s.family] / n**0.5 for s, n in zip(sources, sizes, strict=True)]
    measures = np.concatenate([source.measures for source in sources], dtype=np.float32)
    # A column's kind is a guess, and a small table is often plain text.
    random = np.random.default_rng(zlib.crc32(b"kinds"))
    measures[random.random(len(measures)) < 0.35, MEASURES:] = np.array(WORDED) == "text"
    truth = np.concatenate([source.truth for source in sources])
    labelled = Examples(measures, truth, np.repeat(weights, sizes), np.zeros((len(truth), 0), np.float32))
    settings = {"steps": steps, "rate": 0.003, "decay": 0.15, "batch": 512, "dropout": 0.1}
    return train_judge(Judge.untrained(), np.zeros(0), labelled, from_scratch=True, **settings)[0]


def save(judge: Judge, path: Path) -> None:
    np.savez_compressed(path, **{name: layer.astype(np.float16) for name, layer in judge.arrays().items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", action="append", default=[], choices=list(FAMILIES)[1:])
    parser.add_argument("-o", "--output", type=Path, default=JUDGE_FILE)
    given, started = parser.parse_args(), time.monotonic()
    save(Material().train(given.without), given.output)
    print(f"Wrote {given.output} in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
