"""Under `record`, a job in pieces writes what the job in memory writes."""

import csv
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import textkin
from textkin import Scale, TextkinError
from textkin.files.sources import as_table
from textkin.files.table import ReadOptions
from textkin.methods.lexical.frequencies import Frequencies
from textkin.records import candidates, memory, table
from textkin.records.method import Record
from textkin.records.schema import Field
from textkin.records.weights import Correction
from textkin.scale import key_index, prepared, records
from textkin.scale.budget import Budget
from textkin.scale.counts import add_up, save_counts
from textkin.scale.folder import WorkFolder
from textkin.scale.tasks import Runner, digest

BRANDS = "Kestrel Halvorsen Okonkwo Marigold Tessaro Quillon Vantablue Drummond Ashgrove Pellucid".split()
TRADES = ["Foods", "Steel", "Freight", "Dental"]
CITIES = ["Leeds", "York", "深圳"]


def firms(seed):
    """Each firm twice, spelt two ways, among blanks and copies. An id starts with its firm's number."""
    choose = random.Random(seed)
    names = [f"{brand} {trade}" for brand in BRANDS for trade in TRADES] + ["蓝湾电子科技", "北辰钢铁贸易"]
    rows = []
    for number, name in enumerate(names):
        phone, city = f"1380013{number * 7919 % 10_000:04}", CITIES[number % 3]
        long = f"{name} Ltd" if name.isascii() else f"{name}有限公司"
        spellings = [(long, phone), (name.upper(), f"+86 {phone[:3]} {phone[3:7]} {phone[7:]}")]
        if number % 5 == seed:
            spellings += [(long, phone), (f"{name} 2", phone), (long, "N/A")]
        rows += [
            {"id": f"{number}-{at}", "name": spelt, "phone": dialled, "city": city}
            for at, (spelt, dialled) in enumerate(spellings)
        ]
    rows += [
        {"id": "blank-0", "name": "", "phone": "", "city": ""},
        *({"id": f"nameless{at}-0", "name": "", "phone": "", "city": "York"} for at in range(2)),
    ]
    choose.shuffle(rows)
    return rows


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def firm_of(id):
    return id.split("-")[0]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return [write_csv(tmp_path_factory.mktemp("firms") / f"{seed}.csv", firms(seed)) for seed in range(2)]


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch):
    """Fewer than a part holds, so that merging the parts' candidates has to choose."""
    monkeypatch.setattr(candidates, "_DEPTHS", (4, 4))


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    """Tasks this small would run their kernels in plain Python, which takes most of these tests' time."""
    monkeypatch.setattr("textkin.records.table._STEPS_WORTH_COMPILING", 0)
    monkeypatch.setattr("textkin.records.search._STEPS_WORTH_COMPILING", 0)


@pytest.fixture
def tasks(monkeypatch):
    """The name and the digest of the arguments of every task that is asked for."""
    asked, run = [], Runner.map

    def watching(self, task, job, calls, *shown):
        calls = list(calls)
        asked.extend((task.__name__, digest(*call)) for call in calls)
        return run(self, task, job, calls, *shown)

    monkeypatch.setattr(Runner, "map", watching)
    return asked


@pytest.mark.parametrize(
    "options",
    [
        {"explain": True},
        {"on": "name", "explain": True, "threshold": 0.3},
        {"on": "name:2,phone", "block_on": "city", "strict": True},
        {"types": {"name": "text"}, "stopwords": ["ltd"], "exact": True},
    ],
    ids=str,
)
def test_dedupe(same, files, tasks, options):
    groups = same("dedupe", files[:1], **options).groups
    assert len(groups) > 35
    assert all(len(set(map(firm_of, group))) == 1 for group in groups)
    counts = Counter(name for name, _ in tasks)
    assert min(counts[name] for name in ("_scan_records", "_compare_records", "_write_rows")) > 1


@pytest.mark.parametrize("room", [110_000, 10**8])
def test_lists_that_are_loaded_whole_or_fetched_give_what_memory_does(same, files, monkeypatch, room):
    loaded, load = [], key_index._load_all
    monkeypatch.setattr(key_index, "_load_all", lambda *given: loaded.append(1) or load(*given))
    monkeypatch.setattr(key_index, "_BYTES_PER_LOADED", 1000)
    monkeypatch.setattr(Budget, "for_searches", lambda self, rows: room)
    monkeypatch.setattr(candidates, "_FEW_ROWS", 0)
    assert len(same("dedupe", files[:1]).groups) > 35
    same("match", files, block_on="city")
    assert bool(loaded) == (room > 110_000)


def test_keep_unique_with_small_tasks_in_plain_python(same, files, monkeypatch):
    for name in (
        "records.table._should_compile",
        "records.search.should_compile",
        "scale.key_index.should_compile",
    ):
        monkeypatch.setattr(f"textkin.{name}", lambda *_: False)
    kept = Counter(firm_of(row.id) for row in same("dedupe", files[:1], keep_unique=True))
    assert len(kept) == 45
    assert kept.total() < 60


@pytest.mark.parametrize(
    "options",
    [
        {"k": 3, "explain": True},
        {"one_to_one": True, "on": "name,phone"},
        {"on": "name", "block_on": "city", "strict": True},
    ],
    ids=str,
)
def test_match(same, files, options):
    pairs = same("match", files, **options).pairs
    assert len(pairs) > 80
    assert all(firm_of(left) == firm_of(right) for left, right in pairs)


def test_the_right_table_has_its_own_columns(same, files, tmp_path):
    rows = [{"tel": row["phone"], "ref": row["id"], "firm": row["name"]} for row in firms(1)]
    inputs = files[0], write_csv(tmp_path / "right.csv", rows)
    pairs = same("match", inputs, on="name,phone", right_on="firm,tel", right_id="ref", explain=True).pairs
    assert ("7-1", "7-0") in pairs or ("7-1", "7-1") in pairs


def test_ties_and_conflicts(same, tables):
    assert len(same("dedupe", tables[:1], on="name,city", threshold=0.1, explain=True).groups) > 3


@pytest.mark.parametrize(
    ("job", "options"), [("dedupe", {}), ("dedupe", {"block_on": "city"}), ("match", {})]
)
def test_a_search_with_shortcuts_finds_what_it_does_in_memory(same, files, monkeypatch, caplog, job, options):
    for name, value in {
        "_FEW_ROWS": 0,
        "_POSTINGS": 0,
        "_BUDGETS": (3, 3),
        "_DEPTHS": (2, 6),
        "_CANDIDATES": 0,
    }.items():
        monkeypatch.setattr(candidates, name, value)
    caplog.set_level("INFO", "textkin")
    same(job, files[: 1 + (job == "match")], on="name,phone", threshold=0.01, **options)
    in_memory, in_pieces = (line for line in caplog.messages if "a recall of" in line)
    assert in_memory == in_pieces


def test_each_text_is_read_into_tokens_once(small_parts, files, tmp_path, monkeypatch):
    read, texts = table.read_tokens, []
    monkeypatch.setattr(table, "read_tokens", lambda own, *rest: texts.extend(own) or read(own, *rest))
    Scale().dedupe(files[0], tmp_path / "found.csv", on="name")
    assert len(texts) == len(set(texts)) > 80


def test_fields_are_chosen_from_the_same_rows(same, files, monkeypatch):
    for module in (memory, records):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 30)
    samples, sample = [], records.sample_store
    monkeypatch.setattr(records, "sample_store", lambda *given: samples.append(sample(*given)) or samples[-1])
    same("match", files)
    expected = [memory.sample_rows(as_table(file, ReadOptions(), "table")) for file in files]
    assert [len(table) for table in samples] == [30, 30]
    assert [table.columns for table in samples] == [table.columns for table in expected]


def test_a_tuned_model_keeps_its_fields_and_its_correction(same, files):
    fields = Field("name", ("name",), ("name",), "company"), Field("city", ("city",), ("city",), "text")
    start = textkin.load("record")

    def tuned(bias):
        return Record.tuned(
            start, start.judge, Correction(1.0, 0.0, bias, {"city": [0, 1, 0, 0, -1, -1]}), fields
        )

    result = same("dedupe", files[:1], method=tuned(0.5), explain=True)
    assert {e.field for row in result if row.explanation for e in row.explanation.fields} == {"name", "city"}
    assert {row.score for row in same("match", files, method=tuned(-50.0))} == {1, None}


def test_ids_are_checked_in_the_right_table(small_parts, files, tmp_path):
    rows = firms(1)
    right = write_csv(tmp_path / "right.csv", [*rows, rows[2]])
    with pytest.raises(TextkinError, match=f"rows 3 and {len(rows) + 1}.*`right_id`"):
        Scale().match(files[0], right, tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [right]


@pytest.mark.parametrize(
    ("module", "task"),
    [(prepared, "_read_part"), (key_index, "_search_records"), (records, "_compare_records")],
)
def test_a_stopped_job_resumes_without_repeating_its_tasks(same, files, tmp_path, monkeypatch, module, task):
    done, perform, stop_after = [], getattr(module, task), 1

    def counting(job, *arguments):
        if len(done) == stop_after:
            raise KeyboardInterrupt
        done.append(digest(*arguments))
        return perform(job, *arguments)

    monkeypatch.setattr(module, task, counting)
    with pytest.raises(KeyboardInterrupt):
        Scale().dedupe(files[0], tmp_path / "found.csv")
    with pytest.raises(TextkinError, match="other options"):
        Scale(resume=True).dedupe(files[0], tmp_path / "found.csv", types="name=text")
    stop_after = None
    if task == "_search_records":  # which cuts everything differently
        monkeypatch.setattr(Budget, "for_tasks", lambda self, rows=0: 70_000)
    same("dedupe", files[:1], Scale(resume=True))
    assert len(done) > 1
    assert done.count(done[0]) == 1


def test_different_calls_have_different_names():
    long = np.zeros(5000, np.int64)
    other = np.where(np.arange(5000) == 2500, 1, long)
    assert digest("left", 1, 123) != digest("left", 11, 23)
    assert digest((long, 1)) != digest((other, 1))
    assert digest((1,), 2) != digest((1, 2))


def test_counts_add_up_over_ranges_of_hashes(tmp_path):
    folder = WorkFolder(tmp_path / "work", "", "", "")
    with folder.hold(False):
        parts = [
            save_counts(tmp_path / name, Frequencies(np.array(hashes, np.uint64), np.array(counts), 5, 0.0))
            for name, hashes, counts in (
                ("a", [0, 7, 2**63, 2**64 - 1], [1, 1, 1, 1]),
                ("b", [0, 2**63 - 1, 2**63, 2**64 - 1], [2, 4, 1, 1]),
            )
        ]
        total = add_up(Runner(folder, None, None), parts, "total.npy", 250).load()
    assert total.hashes.tolist() == [0, 2**63 - 1, 2**63, 2**64 - 1]
    assert (total.document_counts.tolist(), total.texts) == ([3, 4, 2, 2], 10)


def test_candidates_count_against_the_memory_of_one_machine_alone():
    local, shared = (Budget(10**9, is_local).for_records(10**6, 8 * 10**6, 5) for is_local in (True, False))
    with pytest.raises(TextkinError, match="too small for 1,000,000 rows"):
        local.for_tasks(10**6)
    assert shared.for_tasks(10**6) == Budget(10**9, False).for_tasks()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"on": "name:2,phone", "types": "name=text"},
        {"columns": "name_a,name_b", "method": "record"},
        {"method": "tfidf", "on": "name:2,city"},
    ],
    ids=str,
)
def test_score(same, tmp_path, options):
    rows = sorted(firms(0), key=lambda row: row["id"])
    pairs = [
        {f"{name}_{mark}": cell for mark, row in zip("ab", pair, strict=True) for name, cell in row.items()}
        for pair in pairwise(rows)
    ]
    scores = same("score", [write_csv(tmp_path / "pairs.csv", pairs)], **options).scores
    is_same = np.array([firm_of(pair["id_a"]) == firm_of(pair["id_b"]) for pair in pairs])
    assert np.median(scores[is_same]) > np.median(scores[~is_same]) + 0.1


def test_search(same, files):
    hits = same("search", files[:1], query="Kestrel Foods Limited", on="name", method="record", k=2)
    assert [firm_of(hit.id) for hit in hits] == ["0", "0"]
