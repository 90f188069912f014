"""A pair of texts with their differences marked."""

from typing import Literal

from textkin.jobs.explanation import Explanation
from textkin.reports.page import Html, element, joined

_MOST_CHARACTERS = 600

LEGEND = joined(
    [
        "Marked words are ",
        element("mark", "alike but not the same", class_="aligned"),
        " or ",
        element("mark", "in one text only", class_="unmatched"),
        ".",
    ]
)


def _cut_short(pieces: list[object], length: int) -> Html:
    rest = length - _MOST_CHARACTERS
    more = [element("small", f"and {rest:,} more characters")] if rest > 0 else []
    return joined([element("span", *pieces, class_="text"), *more])


def plain(text: str) -> Html:
    return _cut_short([text[:_MOST_CHARACTERS]], len(text))


def highlighted(explanation: Explanation, side: Literal["a", "b"]) -> Html:
    pieces: list[object] = []
    room = _MOST_CHARACTERS
    for text, kind in explanation.segments(side):
        if room > 0:
            pieces.append(
                text[:room] if kind in (None, "shared") else element("mark", text[:room], class_=kind)
            )
        room -= len(text)
    return _cut_short(pieces, _MOST_CHARACTERS - room)
