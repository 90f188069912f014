"""Which character parts the cells of a text file, if any does."""

import re

from textkin.files.header import column_kind, filled, has_usual_names
from textkin.files.names import is_usual_name
from textkin.files.quoting import Rows, sample_rows, usual_width, without_quoted
from textkin.support.errors import TextkinError

# In order of preference: a file that splits evenly on a rare character means it.
NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", "，": "full-width comma"}
_MOST_TITLE_ROWS = 30


def parse_delimiter(given: str) -> str:
    """The character that a user means by `;`, `tab` or `\\t`."""
    spelt = {name: character for character, name in NAMES.items()} | {"\\t": "\t", "space": " "}
    delimiter = spelt.get(given.lower(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise TextkinError(
            f"--delimiter cannot be {given!r}. Give one character, or tab, comma, semicolon, pipe or space."
        )
    return delimiter


def detect_delimiter(sample: str, expected: str | None) -> str | None:
    """The delimiter, or None for a single column.

    `expected` is the one that the file's extension promises. With none, the file may as well be a list of
    sentences, so it has to be evidently a table.
    """
    ranks = {}
    for preference, delimiter in enumerate(NAMES):
        if delimiter not in sample:
            continue
        rows = sample_rows(sample, delimiter)
        named = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if has_usual_names(row)), None)
        if named is not None and expected is None and _is_punctuation(sample, delimiter):
            # A sentence may hold such words too: `Name, address, and phone are required`.
            named = (
                named if all(is_usual_name(cell) or len(cell.split()) < 2 for cell in rows[named]) else None
            )
        if named is not None and _is_headed_table(rows[named:], first=named == 0, expected=expected):
            explained = _evenness(rows[named:]) * (len(rows) - named) / len(rows)
            ranks[delimiter] = (True, explained, len(rows[named]), -preference)
        elif delimiter != "，" and _is_table(rows, sample, delimiter, expected):
            # Commas in prose and decimal commas can split a file as evenly as its delimiter does.
            telling = not _is_punctuation(sample, delimiter) and re.search(
                rf"\D[{delimiter}]|[{delimiter}]\D", sample
            )
            promised = delimiter == "\t" or (delimiter == expected and bool(telling))
            ranks[delimiter] = (False, _evenness(rows), 2 * promised + bool(telling), -preference)
    return max(ranks, key=ranks.__getitem__, default=None)


def is_padded(sample: str, delimiter: str) -> bool:
    """Whether the file was typed with a space after every delimiter, as in `id, name`."""
    unquoted = without_quoted(sample)
    return (
        delimiter in ",;|"
        and f"{delimiter} " in unquoted
        and not re.search(rf"[{delimiter}][^ \r\n\"]", unquoted)
    )


def _evenness(rows: Rows) -> float:
    width = usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows) / len(rows)


def _is_punctuation(sample: str, delimiter: str) -> bool:
    """In prose a space follows the mark, or it groups the digits of a number."""
    unquoted = without_quoted(sample)
    loose = re.findall(rf"[{delimiter}] |(?<=\d)[{delimiter}]\d{{3}}(?= |\.|(?:,\d{{3}})+ )", unquoted)
    return 2 * len(loose) > unquoted.count(delimiter)


def _is_headed_table(rows: Rows, first: bool, expected: str | None) -> bool:
    if first and expected:
        return True
    same = sum(len(row) == len(rows[0]) for row in rows[1:])
    split = sum(len(row) > 1 for row in rows[1:])
    return (split if first else same) >= 0.6 * (len(rows) - 1) and (first or same > 0)


def _is_table(rows: Rows, sample: str, delimiter: str, expected: str | None) -> bool:
    titles = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if len(row) > 1), None)
    if titles is None:
        return False
    body = rows[titles:]
    width, evenness = usual_width(body), _evenness(body)
    full = [row for row in body if len(row) == width]
    if len(body) <= titles or (titles and len(body) < 2):
        return False
    if delimiter == "\t":
        if expected == "\t" and not titles:
            return True
        # Tabs that only indent or trail do not make columns.
        return evenness >= (0.6 if expected else 0.8) and 2 * sum(len(filled(row)) > 1 for row in body) > len(
            body
        )

    prose = _is_punctuation(sample, delimiter)
    typed = any(column_kind(cells) in ("number", "code") for cells in zip(*full[1:], strict=True))
    if titles and is_usual_name(rows[0][0]) and (prose or not typed):
        return False
    if expected:
        if prose:
            return evenness == 1 and (not titles or typed) and (delimiter == expected or typed or width > 2)
        return evenness >= (0.5 if delimiter == expected and not titles else 0.8) and width > 1
    if evenness < 0.9 or len(body) < 2 or (prose and not (typed and delimiter == "|")):
        return False
    quoted = re.search(rf'(?m)^"[^"]*"[{delimiter}]\S|[{delimiter}]"[^"]*"\r?$', sample) is not None
    lower_case = [all(re.fullmatch(r"[a-z_][a-z_\d]*", cell) for cell in row) for row in full]
    headed = lower_case[0] and ("_" in "".join(full[0]) or not any(lower_case[1:]))
    return typed or quoted or headed or (width > 2 and len(body) >= 5) or (delimiter == "|" and len(body) > 2)
