"""Structured cells: reading phones, emails, dates, numbers and ids, and grading how far two agree."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from itertools import chain, product
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from textkin.records import canonical
from textkin.records.canonical import LOCAL_DIGITS, SEVERAL, dialling_plan
from textkin.support.arrays import Ints, renumber
from textkin.support.sparse import ranges, starts_of
from textkin.support.threads import thread_count

Kind = Literal["text", "company", "person", "address", "product", "phone", "email", "date", "number", "id"]
KINDS: tuple[Kind, ...] = get_args(Kind)
#: The kinds that are compared word by word, and not here.
WORDED: tuple[Kind, ...] = ("text", "company", "person", "address", "product")

Levels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
#: Takes values, and the two places among them of each pair.
Comparison = Callable[[list[str], Ints, Ints], Levels]


class Level(IntEnum):
    """How far two values agree. After BLANK, the lower the closer."""

    BLANK = 0
    SAME = 1
    CLOSE = 2
    PARTLY = 3
    DIFFERENT = 4
    CONTRADICTS = 5


_PLACEHOLDERS = frozenset(
    (
        "|n/a|n.a|n\\a|na|n/k|null|none|nil|nan|nat|\\n|undefined|unknown|unk|tbd|tba|tbc|missing|blank|empty|"
        "not available|not applicable|not known|not given|not provided|not specified|not stated|unspecified|"
        "no data|no name|no phone|no email|no address|see above|as above|same as above|ditto|xxx|xxxx|xxxxx|"
        "value!|ref!|div/0!|ｎ／ａ|无|無|暂无|暫無|没有|沒有|未知|不详|不詳|不明|待定|待补充|待補充|待确认|空|"
        "空白|缺失|未填|未填写|未填寫|未提供|不适用|不適用|无数据|暂无数据|暂无信息|暂缺|保密|同上"
    ).split("|")
)
_MARKS = " \t\r\n\xa0\u3000-–—－_?？/／.。…*#()（）[]【】<>"
_LONGEST_PLACEHOLDER = 24
_READERS: dict[Kind, Callable[[str], str]] = {
    "phone": canonical.read_phone,
    "email": canonical.read_email,
    "date": canonical.read_date,
    "number": canonical.read_number,
    "id": canonical.read_id,
}
_DASHES = re.compile("[‐-―]")
# Every firm has these mailboxes, so sharing one says nothing.
_ROLE_MAILBOXES = frozenset(
    "info sales admin contact office support service hello mail hr enquiries accounts billing".split()
)
_DATE = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?(?: .*)?|(\d\d)/(\d\d)/(\d{4})(?: .*)?", re.ASCII)
_NUMBER = re.compile(r"-?\d{1,50}(\.\d+)?", re.ASCII)
_DAY_LENGTH = len("1985-03-05")
_FEW_DAYS, _FEW_PAIRS = 3, 10_000
_CLOSE_AMOUNTS, _NEAR_AMOUNTS = 0.03, 0.25
# In a shorter value, one changed digit makes another value rather than a typo.
_SHORTEST_WITH_TYPO = 4
_SHORTEST_PART = 5


def is_placeholder(text: str) -> bool:
    """Whether the whole of `text` stands for a missing value, as N/A, 无 and -- do. So does a blank."""
    if len(text) > _LONGEST_PLACEHOLDER:
        return text.isspace()
    core = text.strip(_MARKS)
    return core.lower() in _PLACEHOLDERS and core not in ("Nan", "Na", "Nat", "Nil")  # these are given names


def read_values(kind: Kind, texts: Sequence[str]) -> list[str]:
    """Each cell's canonical string, which is empty for a blank, a placeholder or an evident dummy.

    Two strings that differ may still be the same value; `compare_values` decides.

    Args:
        kind: What the cells hold. Those of a worded kind are only folded to lower case and single spaces.
        texts: The cells.
    """
    reader = _READERS.get(kind, lambda text: " ".join(text.split()))

    def read(text: str) -> str:
        if not text.isascii():
            text = _DASHES.sub("-", unicodedata.normalize("NFKC", text))
        return "" if is_placeholder(text) else reader(text.strip().lower())

    values = {text: read(text) for text in dict.fromkeys(texts)}
    return list(map(values.__getitem__, texts))


def compare_values(kind: Kind, values: Sequence[str], a: Ints, b: Ints) -> Levels:
    """The `Level` of each pair. It is the same either way round.

    Args:
        kind: What the values are. Those of a worded kind are only SAME or DIFFERENT here.
        values: The distinct ones from `read_values`, without the blank.
        a: The first of each pair, as its place among those, or -1 for a blank.
        b: The second of each pair.
    """
    filled = np.minimum(a, b) >= 0
    levels, unequal = np.where(filled, Level.SAME, Level.BLANK).astype(np.uint8), filled & (a != b)
    levels[unequal] = Level.DIFFERENT
    if unequal.any() and kind in _COMPARISONS:
        used, places = renumber(np.stack([a[unequal], b[unequal]]))
        levels[unequal] = _COMPARISONS[kind]([values[at] for at in used.tolist()], *places)
    return levels


def blocking_keys(kind: Kind, value: str) -> list[str]:
    """Up to three strings, one of which any value that is the SAME has too. Numbers and blanks have none.

    Args:
        kind: What the value is.
        value: A string from `read_values`.
    """
    if not value or kind == "number":
        return []
    if kind == "phone":
        return sorted({_national(phone)[-LOCAL_DIGITS:] for phone in value.split(SEVERAL)})
    if kind == "email":
        if SEVERAL in value:
            return value.split(SEVERAL)
        mailbox = value.partition("@")[0]
        return [value] if mailbox in _ROLE_MAILBOXES or mailbox in (value, "") else [value, mailbox]
    if kind == "date" and (found := _DATE.fullmatch(value)):
        year, *rest = found.group(1, 2, 3) if found[1] else found.group(6, 4, 5)
        return ["-".join([year, *sorted(filter(None, rest))])]
    return value.split(" ")[::2] if kind == "id" else [value]


def _mask(answers: Iterable[object]) -> Mask:
    return np.fromiter(answers, np.bool_)


def _take(values: Sequence[str], *places: Ints) -> list[list[str]]:
    held = np.array(values, object)
    return [held[each].tolist() for each in places]


def _lengths(values: Sequence[str]) -> NDArray[np.int32]:
    return np.fromiter(map(len, values), np.int32, len(values))


def _edits(*sides: Sequence[str], most: int | None = None) -> NDArray[Any]:
    """Edit distances, a transposition being one edit. Those over `most` are given as one more."""
    workers = thread_count() if len(sides[0]) > _FEW_PAIRS else 1
    return np.asarray(cpdist(*sides, scorer=OSA.distance, score_cutoff=most, dtype=np.int32, workers=workers))


def _graded(same: Mask | bool, close: Mask, partly: Mask | bool) -> Levels:
    levels = np.full(len(close), Level.DIFFERENT, np.uint8)
    levels[partly], levels[close], levels[same] = Level.PARTLY, Level.CLOSE, Level.SAME
    return levels


def _best_of_several(compare: Comparison, values: list[str], a: Ints, b: Ints) -> Levels:
    """A cell with several values agrees as far as its closest one does."""
    if SEVERAL not in "".join(values):
        return compare(values, a, b)
    parts = [value.split(SEVERAL) for value in values]
    sizes = np.array([*map(len, parts)])
    firsts, counts = starts_of(sizes), sizes[a] * sizes[b]
    pairs = np.repeat(np.arange(len(a)), counts)
    ours, theirs = np.divmod(ranges(np.zeros_like(counts), counts), sizes[b[pairs]])
    levels = compare([*chain(*parts)], firsts[a[pairs]] + ours, firsts[b[pairs]] + theirs)
    return np.minimum.reduceat(levels, starts_of(counts)[:-1])


def _national(phone: str) -> str:
    return phone.rpartition(" ")[2].lstrip("0")


def _compare_phones(values: list[str], a: Ints, b: Ints) -> Levels:
    # One typo shifts the last digits by two edits at most, so nearly all pairs end here.
    near = _edits(*_take([value[-5:] for value in values], a, b), most=2) <= 2
    levels = np.full(len(a), Level.DIFFERENT, np.uint8)
    levels[near] = list(map(_phone_level, *_take(values, a[near], b[near])))
    return levels


def _phone_readings(phone: str) -> list[tuple[str, str]]:
    """The calling codes and national numbers that it may stand for: people leave out the plus."""
    if phone[0] == "+":
        code, _, national = phone[1:].partition(" ")
        return [(code, national)]
    readings = [("", phone.lstrip("0"))]
    if len(phone) >= 11 and phone.isascii() and phone.isdigit():
        abroad = phone.removeprefix("011")  # North America's way of dialling out
        for end in (1, 2, 3):
            national = abroad[end:].lstrip("0")
            if (plan := dialling_plan(abroad[:end])) and len(national) in plan[1]:
                readings.append((abroad[:end], national))
    return readings


def _phone_level(a: str, b: str) -> Level:
    level = Level.DIFFERENT
    for (code_a, x), (code_b, y) in product(_phone_readings(a), _phone_readings(b)):
        if code_a and code_b and code_a != code_b:
            continue
        short, long = sorted((x, y), key=len)
        if x == y and (len(x) >= LOCAL_DIGITS or _national(a) == _national(b)):
            return Level.SAME
        if len(short) < LOCAL_DIGITS:
            continue
        plan = dialling_plan(code_a or code_b) if code_a or code_b else None
        if plan and long == plan[0] + short:
            return Level.SAME
        if OSA.distance(x, y, score_cutoff=1) == 1:
            level = Level.CLOSE
        elif long.endswith(short):
            level = min(level, Level.PARTLY)
    return level


def _compare_emails(values: list[str], a: Ints, b: Ints) -> Levels:
    boxes = [address.partition("@")[0] for address in values]
    box_edits, box_lengths, lengths = _edits(*_take(boxes, a, b)), _lengths(boxes), _lengths(values)
    # Colleagues share a long domain, so the mailboxes must be alike by themselves.
    alike = box_edits <= 0.4 * np.maximum(box_lengths[a], box_lengths[b])
    levels = np.full(len(a), Level.DIFFERENT, np.uint8)
    a, b = a[alike], b[alike]
    edits = _edits(*_take(values, a, b))
    is_personal = ~_mask(map(_ROLE_MAILBOXES.__contains__, boxes))[a] | (box_edits[alike] > 0)
    partly = (box_edits[alike] == 0) | (edits <= 0.25 * np.maximum(lengths[a], lengths[b]))
    levels[alike] = _graded(edits == 0, edits <= 1 + is_personal, partly & is_personal)
    return levels


@lru_cache(maxsize=1 << 16)  # the same days come up in every batch of pairs
def _date_parts(value: str) -> tuple[int, ...]:
    """How many of year, month and day it has, and its two readings.

    A reading is the digits, four bits to each, and a count of days.
    """
    found = _DATE.fullmatch(value)
    if not found:
        return (0,) * 5
    year, month, day = (part or "00" for part in (found.group(1, 2, 3) if found[1] else found.group(6, 4, 5)))
    parts = [3 if found[6] or found[3] else 2 if found[2] else 1]
    for m, d in ((month, day), (month, day) if found[1] else (day, month)):
        parts += [int(year + m + d, 16), round(int(year) * 365.25 + int(m) * 30.44) + int(d)]
    return tuple(parts)


def _is_digit_typo(x: NDArray[Any], y: NDArray[Any]) -> Mask:
    """Whether one digit differs, or two neighbours are swapped, in numbers of four bits to a digit."""
    changed = x ^ y
    places = (changed | changed >> 1 | changed >> 2 | changed >> 3) & 0x11111111
    last = places & -places
    swapped = (places == last * 0x11) & ((x >> 4 ^ y) & last * 15 == 0) & ((y >> 4 ^ x) & last * 15 == 0)
    return np.asarray((places == last) | swapped)


def _compare_dates(values: list[str], a: Ints, b: Ints) -> Levels:
    is_timed = _lengths(values) > _DAY_LENGTH
    both_timed = is_timed[a] & is_timed[b]
    table = np.array([_date_parts(value.partition(" ")[0]) for value in values], np.int64).T.copy()
    (parts_a, *first), (parts_b, *second) = table.take(a, axis=1), table.take(b, axis=1)
    parts = np.minimum(parts_a, parts_b)
    whole, alike = parts == 3, (parts > 0) & (parts_a == parts_b)
    unwritten = 8 * (3 - parts)
    levels = []
    # Two ambiguous dates are read the same way round, so 03/05 is not the same as 05/03.
    for at in (0, 2):
        x, y, days = first[at], second[at], abs(first[at + 1] - second[at + 1])
        swapped = x == (y & ~0xFFFF | (y & 0xFF) << 8 | y >> 8 & 0xFF)
        close = (alike & _is_digit_typo(x, y)) | (whole & (swapped | (days <= _FEW_DAYS)))
        partly = np.where(alike, days <= 366, (parts > 0) & (x >> unwritten == y >> unwritten))
        levels.append(_graded(whole & (x == y) & ~both_timed, close, partly))
    return np.asarray(np.minimum(*levels))


def _compare_numbers(values: list[str], a: Ints, b: Ints) -> Levels:
    numbers = np.array([float(value) if _NUMBER.fullmatch(value) else np.nan for value in values])
    has_point = _mask("." in value for value in values)
    x, y, amounts = numbers[a], numbers[b], has_point[a] | has_point[b]
    gap, size = abs(x - y), np.maximum(abs(x), abs(y))
    close = amounts & (gap <= _CLOSE_AMOUNTS * size)
    long = ~amounts & (x * y > 0) & (size >= 10 ** (_SHORTEST_WITH_TYPO - 1))
    close[long] = _edits(*_take(values, a[long], b[long]), most=1) <= 1
    return _graded(amounts & (gap == 0), close, amounts & (gap <= _NEAR_AMOUNTS * size))


def _compare_ids(values: list[str], a: Ints, b: Ints) -> Levels:
    # The code as written, its scheme, and its current form.
    parts = np.array([[*value.split(" ", 2), "", ""][:3] for value in values], object)
    codes, schemes, current = (
        parts[:, 0].tolist(),
        parts[:, 1],
        np.where(parts[:, 2] == "", parts[:, 0], parts[:, 2]),
    )
    contradicts, lengths = (schemes != "")[a] & (schemes[a] == schemes[b]), _lengths(codes)
    x, y = _take(codes, a, b)
    edits, shorter = _edits(x, y, most=1), np.minimum(lengths[a], lengths[b])
    same = (current[a] == current[b]) | (edits == 0)
    inside = _mask(map(operator.contains, x, y)) | _mask(map(operator.contains, y, x))
    levels = _graded(
        same, (edits == 1) & (shorter >= _SHORTEST_WITH_TYPO), inside & (shorter >= _SHORTEST_PART)
    )
    levels[contradicts & ~same] = Level.CONTRADICTS
    return levels


_COMPARISONS: dict[Kind, Comparison] = {
    "phone": partial(_best_of_several, _compare_phones),
    "email": partial(_best_of_several, _compare_emails),
    "date": _compare_dates,
    "number": _compare_numbers,
    "id": _compare_ids,
}
