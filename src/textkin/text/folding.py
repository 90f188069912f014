"""Fold away differences of form: entities, width, case, Latin accents and traditional characters."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from html.entities import html5
from typing import Any

# The semicolon is required, or `Food&region` would lose its `&reg`.
ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_PIECE = re.compile(f"{ENTITY.pattern}|.", re.DOTALL)
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
_MAY_CHANGE = re.compile("[^\x00-\x7f\u4e00-\u9fff]+")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_POWER = re.compile(f"[{_SUPERSCRIPTS}](?<=[0-9].)")  # 10² is not 102
# Besides marks, NFC joins only these to what comes before: Hangul's vowels and finals, and a Kirat Rai vowel.
_COMPOSING_LETTER = re.compile("[\u1161-\u11c2\U00016d67]")
_TEXTS_AT_ONCE, _LONG_BATCH = 16, 4000
_LOOKALIKES = {
    **dict.fromkeys("’‘ʼ´`｀", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    "⁄": "/",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "æ": "ae",
    "œ": "oe",
}


def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if category == "Cs":
        return "\ufffd"  # a lone surrogate cannot pass through UTF-8 libraries
    if category == "Cc":
        return " "
    is_accent, is_selector = "\u0300" <= character <= "\u036f", "\ufe00" <= character <= "\ufe0f"
    if category == "Cf" or is_accent or is_selector or "\U000e0100" <= character <= "\U000e01ef":
        return ""
    folded = unicodedata.normalize("NFKC", character).casefold()
    bare = "".join(
        _LOOKALIKES.get(part, part)
        for part in unicodedata.normalize("NFD", folded)
        if not "\u0300" <= part <= "\u036f"
    )
    if not bare.isascii():
        return folded  # in other scripts a mark makes another letter
    # `Acme™` and `1½` must not become `acmetm` and `11/2`.
    return f" {bare} " if category in ("So", "No") and len(bare) > 1 else bare


class _FoldedCharacters(dict[int, str]):
    def __missing__(self, point: int) -> str:
        folded = self[point] = _fold_character(chr(point))
        return folded


_FOLDED = _FoldedCharacters()


def _unescape(entity: re.Match[str]) -> str:
    from html import unescape

    written = entity[0]
    if written[1] == "#":
        return unescape(written).replace("\n", " ")
    return html5.get(written[1:], html5.get(written[1:].lower(), written)).replace("\n", " ")


def _fold_form(text: str) -> str:
    if "&" in text:
        text = ENTITY.sub(_unescape, text)
    if not text.isascii():
        composed = unicodedata.normalize("NFC", _POWER.sub(r"^\g<0>", text))
        text = unicodedata.normalize("NFC", _MAY_CHANGE.sub(lambda run: run[0].translate(_FOLDED), composed))
    return text.lower()


def folded_alone(character: str) -> str | None:
    """What a character folds to in any text without entities, or None if its neighbours have a say."""
    first = unicodedata.normalize("NFKD", character)[0]
    if unicodedata.category(first)[0] == "M" or _COMPOSING_LETTER.match(first) or character in _SUPERSCRIPTS:
        return None
    return " " if character < " " else _fold_form(character)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplify(text: str) -> str:
    """Traditional to simplified. It keeps the length, which batches and offsets rely on."""
    return (
        str(_converter().convert(text.replace("\0", " ")))
        if not text.isascii() and _HAN.search(text)
        else text
    )


def fold_in_batches(texts: Sequence[str]) -> list[str]:
    """The folded texts, one on each line, in batches: a call for each short text is several times slower."""
    batches = []
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        batch = texts[first : first + _TEXTS_AT_ONCE]
        lines = "\n".join(batch)
        if len(lines) > _LONG_BATCH and not lines.isascii():  # so that its ASCII texts take the quick path
            batches += [simplify(_fold_form(text.replace("\n", " "))) for text in batch]
            continue
        if lines.count("\n") >= len(batch):
            lines = "\n".join([text.replace("\n", " ") for text in batch])
        batches.append(simplify(_fold_form(lines)))
    return batches


def fold_with_spans(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The folded text, and for each of its characters the span of the original that gave it."""
    pieces: list[tuple[int, int, str]] = []
    for piece in _PIECE.finditer(text):
        start, end, folded = piece.start(), piece.end(), _fold_form(piece[0])
        if pieces and not piece[0].isascii() and end - pieces[-1][0] <= 32:
            earlier_start, _, earlier = pieces[-1]
            together = _fold_form(text[earlier_start:end])
            if not folded or together != earlier + folded:  # a mark belongs with its base letter
                pieces[-1] = (earlier_start, end, together)
                continue
        pieces.append((start, end, folded))
    spans = [(start, end) for start, end, folded in pieces for _ in folded]
    return simplify("".join(folded for _, _, folded in pieces)), spans
