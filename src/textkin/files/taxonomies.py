"""Parse Cilin, Open Multilingual Wordnet lemma files, and information content files."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from textkin.files.wordnet import ADJECTIVE, ADVERB, NOUN, VERB
from textkin.support.errors import TextkinError

_PART_OF_LETTER = {"n": NOUN, "v": VERB, "a": ADJECTIVE, "s": ADJECTIVE, "r": ADVERB}
_CILIN_LINE = re.compile(r"([A-Z])([a-z])([0-9]{2})([A-Z])([0-9]{2})\s*([=#@])\s*(\S.*)")
# Some editions also name the classes above the lines, as in `Aa01 人 人民`.
_CILIN_HEADING = re.compile(r"[A-Z](?:[a-z](?:[0-9]{2}[A-Z]?)?)?(?:\s.*)?|code\s+relation\s+words")
_LEMMA_LINE = re.compile(r"([0-9]{8})-([nvasr])\t([^\t]*)(?:\t([^\t]*))?.*")
_OMW_FIELD = re.compile(r"(?:[\w-]+:)?(lemma|def|exe)(?::.*)?")
_COUNT_LINE = re.compile(r"([0-9]{1,8})([nv]) +([0-9.]+(?:[eE][+-]?[0-9]+)?)( +ROOT)?")


class CilinLine(NamedTuple):
    #: The branch taken at each of the five levels, counted from 1.
    branches: tuple[int, ...]
    #: False for words that are only related (`#`).
    synonyms: bool
    words: list[str]


class SynsetCount(NamedTuple):
    offset: int
    part: int
    #: With the counts of all its descendants.
    total: float
    is_root: bool


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _malformed(number: int, line: str, source: str, example: str) -> TextkinError:
    return TextkinError(
        f"Line {number:,} of {source} begins {line[:40]!r}, but should look like {example!r}. "
        "Check that it is the right file."
    )


def _empty(source: str, what: str) -> TextkinError:
    return TextkinError(f"{source} lists no {what}. Check that it is the right file.")


def parse_cilin(text: str, source: str) -> list[CilinLine]:
    """The original, with lines such as `Aa01A02= 人类 生人`, or columns of code, flag and words."""
    lines = []
    for number, line in _filled_lines(text):
        if found := _CILIN_LINE.fullmatch(line):
            branches = tuple(int(part) if part.isdigit() else ord(part) % 32 for part in found.groups()[:5])
            lines.append(CilinLine(branches, found[6] != "#", found[7].split()))
        elif not _CILIN_HEADING.fullmatch(line):
            raise _malformed(number, line, source, "Aa01A02= 人类 生人 全人类")
    if not lines:
        raise _empty(source, "words")
    return lines


def parse_lemmas(text: str, source: str) -> list[tuple[int, int, str]]:
    """Offset, part of speech and lemma, from OMW's `synset, field, value` or from plain `synset, lemma`."""
    lemmas = []
    for number, line in _filled_lines(text):
        if found := _LEMMA_LINE.fullmatch(line):
            field = _OMW_FIELD.fullmatch(found[3]) if found[4] else None
            if not field or field[1] == "lemma":
                lemmas.append((int(found[1]), _PART_OF_LETTER[found[2]], found[4] if field else found[3]))
        elif not line.startswith(("#", "synset\t")):
            raise _malformed(number, line, source, "02084071-n\tcmn:lemma\t狗")
    if not lemmas:
        raise _empty(source, "lemmas")
    return lemmas


def parse_synset_counts(text: str, source: str) -> list[SynsetCount]:
    """The files of WordNet::Similarity, which NLTK distributes as wordnet_ic."""
    counts = []
    for number, line in _filled_lines(text):
        found = _COUNT_LINE.fullmatch(line)
        if found and _is_count(found[3]):
            counts.append(
                SynsetCount(int(found[1]), _PART_OF_LETTER[found[2]], float(found[3]), bool(found[4]))
            )
        elif not line.startswith("wnver::"):
            raise _malformed(number, line, source, "1740n 1915712 ROOT")
    if not any(count.is_root and count.total for count in counts):
        raise _empty(source, "count marked ROOT")
    return counts


def _is_count(written: str) -> bool:
    try:
        return math.isfinite(float(written))
    except ValueError:
        return False
