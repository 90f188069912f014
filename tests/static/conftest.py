import numpy as np
import pytest

from textkin.methods.pretrained.static_table import StaticTable
from textkin.methods.pretrained.static_vocabulary import NOISE_ROWS

TOKENS = [
    "tea",
    "teapot",
    "pot",
    "##s",
    "##pot",
    "4",
    "##4",
    "宽",
    "带",
    "宽带",
    "带宽",
    "退",
    "退宽带了",
    "☕",
]


@pytest.fixture(scope="session")
def small_rows():
    return np.random.default_rng(0).standard_normal((len(TOKENS) + NOISE_ROWS, 64), np.float32)


@pytest.fixture(scope="session")
def small_table(small_rows):
    return StaticTable.quantised(TOKENS, small_rows)
