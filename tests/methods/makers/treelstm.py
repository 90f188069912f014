import pytest

import textkin

TOPICS = [
    ["the parcel arrived today", "my parcel came to the house", "the parcel is late"],
    ["a cat sleeps on the floor", "the dog sleeps in the kitchen", "a cat is asleep"],
    ["interest rates rose", "the bank raised its rates", "rates fell in the spring"],
    ["怎么修改密码", "如何更改银行卡密码", "密码忘了怎么办"],
    ["今天天气很好", "北京明天下雨", "天气怎么样"],
]


def make_method(folder):
    for package in ("spacy", "en_core_web_sm", "zh_core_web_sm"):
        pytest.importorskip(package, reason="needs spaCy's parsers: run .ci/install-parsers")
    pairs = [
        (a, b, int(first is second))
        for first in TOPICS
        for second in TOPICS
        for a in first
        for b in second
        if a < b
    ]
    return textkin.train(
        "treelstm:units=32,hidden=16,epochs=12,rate=0.01,batch=16", pairs, dev=pairs, threads=1
    )
