"""Differences that barely move a score and yet change the meaning: numbers and negation.

Each key gets a signature, and two texts conflict where their signatures differ. So keeping conflicts apart
is the same as blocking on the signature, and stays exact.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from textkin.text.numbers import numbers_in

_ENGLISH_NEGATION = re.compile(
    r"\b(?:not(?! only\b)|no(?! [0-9]| doubt\b)|never|none|nobody|noone|nothing|nowhere|neither|without|cannot|unable"
    r"|non(?= |$)|(?:ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should|must|need|ai|sha)nt)\b"
)
_OR_NOT = re.compile(r"\bor not\b")
_CHINESE_NEGATION = re.compile(
    "[不没未无無非勿莫甭]|(?:^|(?<=[ 你您请也就可万都先]))别(?=[^人的墅名处致克 ])"
)
# Words and patterns that hold a negating character and negate nothing.
_NOT_NEGATION = re.compile(
    r"(.{1,2})[不没]\1|[不没没]有?(?= |$)(?<=[^ ].)|没有(?= |$)(?<=[^ ]..)"
    "|不得不|不能不|不错|不过|不仅|不但|不管|不论|不少|不久|不断|不然|不妨|不禁|不免|不料|不止|不愧|不时|不锈|不动产"
    "|不好意思|不客气|不小心|不一会|不得了|不列颠|差不多|对不起|了不起|怪不得|恨不得|巴不得|说不定|要不|前所未"
    "|没错|没关系|没事|没问题|没想到|[淹沉埋出吞覆]没|没收|未来|未必|未免|未婚[妻夫]"
    "|无论|无比|无数|无限|无线|无疑|无聊|无锡|无人机|无奈|无私|无穷|无所谓|无非|无花果|无印"
    "|非常|非洲|非凡|非得|非要|非遗|[南除是莫并]非(?<!并非)|莫(?![要忘])"
)


class Signature(NamedTuple):
    numbers: frozenset[str]
    negated: bool


def is_negated(key: str) -> bool:
    if _ENGLISH_NEGATION.search(key) and _ENGLISH_NEGATION.search(_OR_NOT.sub("", key)):
        return True
    return not key.isascii() and bool(_CHINESE_NEGATION.search(_NOT_NEGATION.sub("·", key)))


def signature_of(key: str) -> Signature:
    return Signature(numbers_in(key), is_negated(key))


class _Signatures(dict[str, Signature]):
    def __missing__(self, key: str) -> Signature:
        signature = self[key] = signature_of(key)
        return signature


def signatures_of(keys: Sequence[str]) -> list[Signature]:
    return list(map(_Signatures().__getitem__, keys))


_LABELS = ("", "number", "negation", "number,negation")


def conflicts_between(columns: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[str]:
    """For pairs of keys in one or more columns: empty, `number`, `negation` or `number,negation`."""
    signatures = _Signatures()
    codes = [0] * len(columns[0][0])
    for left, right in columns:
        for pair, (a, b) in enumerate(zip(left, right, strict=True)):
            if a != b and a and b:
                first, second = signatures[a], signatures[b]
                codes[pair] |= (first.numbers != second.numbers) | (first.negated != second.negated) << 1
    return [_LABELS[code] for code in codes]
