import random

import numpy as np
import pytest

import textkin
from textkin.index import change
from textkin.methods.pretrained.static import Static
from textkin.methods.pretrained.static_table import StaticTable
from textkin.methods.pretrained.static_vocabulary import NOISE_ROWS

WORDS = ["red", "blue", "kettle", "mug", "oak", "table", "not", "12", "13", "银行卡", "密码", "快递", "退款"]


@pytest.fixture(scope="session")
def tiny_static(tmp_path_factory):
    """A random table, which an index copies in no time."""
    rows = np.random.default_rng(0).normal(size=(len(WORDS) + NOISE_ROWS, 24))
    folder = tmp_path_factory.mktemp("static") / "tiny"
    Static.of(StaticTable.quantised(WORDS, rows), {}).save(folder)
    return folder


@pytest.fixture(scope="session")
def phrases():
    """Few words, so that repeats, ties and blanks are common."""

    def make(count, seed=0):
        chooser = random.Random(seed)
        return [" ".join(chooser.choices(WORDS, k=chooser.randint(0, 5))) for _ in range(count)]

    return make


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index(path):
    with textkin.Index(path, "bm25") as opened:
        yield opened


@pytest.fixture
def in_files(monkeypatch):
    """Even the smallest segment gets a file."""
    monkeypatch.setattr(change, "_LARGEST_INLINE_SEGMENT", 0)
