import random

import pytest

THEMES = [
    ["car", "automobile", "engine", "wheel", "driver", "road", "petrol", "brake"],
    ["soup", "oven", "salt", "bread", "kitchen", "flour", "butter", "onion"],
    ["银行", "贷款", "利息", "账户", "存款", "汇率", "现金", "支票"],
]


@pytest.fixture(scope="session")
def themes():
    return THEMES


@pytest.fixture(scope="session")
def corpus():
    """Texts of one theme each, in turn, all with `the`."""
    chance = random.Random(0)
    return [" ".join(["the", *chance.sample(THEMES[number % 3], 5)]) for number in range(150)]
