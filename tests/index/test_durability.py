"""A write that returned is never lost, and one that did not leaves the state before or after it."""

import errno
import itertools
import os
import random
import shutil
import signal
import sys
import time
import traceback

import pytest

import textkin
from textkin import Index
from textkin.index.errors import IndexStorageError

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
START = {"id": ["a", "b", "c"], "text": ["red mug", "oak table", "快递"]}
WRITES = {
    "add": lambda index: index.add({"id": ["b", "d"], "text": ["blue mug " * 2000, "red kettle"]}),
    "remove": lambda index: index.remove(["a", "c"]),
    "refit": lambda index: index.refit("bm25"),
}
DISK_CALLS = {"execute", "executemany", "fsync", "mkdir", "replace", "unlink", "close"}


def start_child(work):
    if pid := os.fork():
        return pid
    try:
        os._exit(work() or 0)
    except BaseException:
        traceback.print_exc()
        os._exit(99)


def outcome(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def die_at_call(number):
    calls = itertools.count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in DISK_CALLS and next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


def contents(path):
    with Index(path, create=False) as index:
        return index.info(verify=True).method, index.documents(), list(index.search("red mug"))


def assert_writable_and_tidy(path):
    with Index(path) as index:
        index.add(["one more"])
        assert len(list(path.glob("segment-*"))) == index.info().segments
        assert len(list(path.glob("method-*"))) == 1


@pytest.fixture(params=WRITES)
def trial(request, tmp_path, in_files):
    """A way to copy an index, a write, and the contents before and after it."""
    original, copies = tmp_path / "original", itertools.count()
    with Index(original, "tfidf") as index:
        index.add(START)

    def copied():
        return shutil.copytree(original, tmp_path / str(next(copies)))

    with Index(done := copied()) as index:
        WRITES[request.param](index)
    return copied, WRITES[request.param], contents(original), contents(done)


def test_a_kill_at_every_step_of_a_write(trial):
    copied, write, before, after = trial
    landed = []
    for step in itertools.count():
        with Index(path := copied()) as index:
            status = outcome(start_child(lambda step=step: (die_at_call(step), write(index))[0]))
        assert status in (0, -signal.SIGKILL)
        found = contents(path)
        assert found in (before, after)
        landed.append(found == after)
        assert_writable_and_tidy(path)
        if status == 0:
            break
    assert landed == sorted(landed)
    assert landed.count(False) > 5 and landed.count(True) > 1


def test_a_kill_at_every_step_of_creating(tmp_path, in_files):
    for step in itertools.count(step=2):
        path = tmp_path / str(step)
        status = outcome(start_child(lambda s=step, p=path: (die_at_call(s), Index(p, "jaccard"))[0]))
        assert status in (0, -signal.SIGKILL)
        Index(path, "jaccard").close()
        assert_writable_and_tidy(path)
        if status == 0:
            break
    assert step > 10


def test_kills_at_random_moments(path, monkeypatch):
    monkeypatch.setattr("textkin.index.change._LARGEST_INLINE_SEGMENT", 4000)
    Index(path, "bm25").close()
    chooser, total = random.Random(0), 0

    def write(pipe):
        with Index(path) as index:
            for number in itertools.count(total):
                index.add({"id": [number, "latest"], "text": [f"mug {number}"] * 2})
                os.write(pipe, b".")

    for _ in range(10):
        reading, writing = os.pipe()
        pid = start_child(lambda pipe=writing: write(pipe))
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            first = pipe.read(1)
            time.sleep(chooser.uniform(0, 0.03))
            os.kill(pid, signal.SIGKILL)
            assert outcome(pid) == -signal.SIGKILL
            acknowledged = total + len(first + pipe.read())
        _, documents, hits = contents(path)
        total = len(documents) - 1
        assert total in (acknowledged, acknowledged + 1)
        assert [each.text for each in documents] == [f"mug {n}" for n in [*range(total), total - 1]]
        assert hits == list(textkin.search(documents, "red mug", method="bm25"))


def test_a_disk_that_fills_at_any_size(trial):
    import resource

    copied, write, before, after = trial

    def write_within(path, limit):
        with Index(path) as index:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
            try:
                write(index)
            except IndexStorageError as error:
                assert "Nothing was changed" in str(error)
                assert (index.documents(), list(index.search("red mug"))) == before[1:]
                return 2

    statuses = []
    for limit in (0, 200, 1000, 5000, 10_000, 20_000, 30_000, 45_000, 10**6):
        path = copied()
        statuses.append(outcome(start_child(lambda p=path, limit=limit: write_within(p, limit))))
        assert contents(path) == {0: after, 2: before}[statuses[-1]]
        assert_writable_and_tidy(path)
    assert (statuses[0], statuses[-1]) == (2, 0)


def test_a_failed_write_leaves_no_file_and_the_index_usable(index, in_files, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    index.add(START)
    files = set(index.path.iterdir())
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(IndexStorageError, match="No space left on device"):
            WRITES["add"](index)
    assert (set(index.path.iterdir()), len(index)) == (files, 3)
    assert WRITES["add"](index).added == 1
