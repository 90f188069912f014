"""What each field says of pairs of rows: a level of agreement, and how surprising the agreement is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textkin.kernels import alignment as measure
from textkin.records.judge import Judge
from textkin.records.schema import Field
from textkin.records.values import Level
from textkin.support.arrays import Array, Flags, Floats, Ints
from textkin.text.conflicts import LABELS

#: Dates that differ count under `strict`, but are not shown: true duplicates have them too often.
NUMBER_CONFLICT, NEGATION_CONFLICT, DATE_CONFLICT = 1, 2, len(LABELS)
#: The judge's log odds are held within this of 0.
SUREST = 12.0
_SHORT_VALUE, _SHORT_LEAD = 8, 30
_LABELS = (measure.NUMBER, measure.QUANTITY, measure.LETTER, measure.VARIANT)
_NEXT_TO_NOTHING, _PARTLY_SHARED, _ALIKE_LETTERS = 0.15, 0.7, 0.45
_PART_OF_A_NAME, _PLAINLY_SAME = -1.0, 4.0


class Evidence(NamedTuple):
    """A row for each pair. `levels` and `information` have a column for each field."""

    #: The judge's log odds for the lead field.
    lead: Floats
    #: Up to 1, the rarity of the rarest model code that the leads share; or -1 if each has only its own.
    codes: Floats
    #: The share of the first row's lead that the second's has, and the other way round.
    covers: Floats
    levels: Array
    #: In nats, how unlikely two unrelated rows are to share as much.
    information: Floats
    conflicts: Array

    @classmethod
    def blank(cls, pairs: int, fields: int) -> "Evidence":
        lead, codes = np.zeros(pairs, np.float32), np.zeros(pairs, np.float16)
        levels, information = np.zeros((pairs, fields), np.uint8), np.zeros((pairs, fields), np.float16)
        return cls(
            lead, codes, np.zeros((pairs, 2), np.float16), levels, information, np.zeros(pairs, np.uint8)
        )

    @classmethod
    def joined(cls, parts: Iterable["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Ints | Flags | slice) -> "Evidence":
        return Evidence(*(column[chosen] for column in self))

    def name_conflicts(self) -> list[str]:
        """For each pair, its kinds of conflict, joined by commas."""
        return [LABELS[bits] for bits in (self.conflicts % DATE_CONFLICT).tolist()]


def read_alignments(
    judge: Judge, field: Field, is_lead: bool, measures: Array, is_reversed: Flags, compiled: bool
) -> Evidence:
    """What one worded field says of each pair, with no column for fields.

    Args:
        judge: Gives the log odds.
        field: The aligned field.
        is_lead: Whether it names the thing.
        measures: A row for each pair.
        is_reversed: Whether the measures give the pair's second row first.
        compiled: Whether the job is large enough for compiled code.
    """

    def sides(column: int) -> Floats:
        return np.asarray(measures[:, [column, measure.SIDE + column]].T)

    def left_over(first: int, last: int) -> Flags:
        a, b = (measures[:, side + measure.LEFT_ROLES :][:, first : last + 1] for side in (0, measure.SIDE))
        return np.asarray(a.any(axis=1) | b.any(axis=1))

    logits = np.clip(judge.logits(measures, compiled), -SUREST, SUREST)
    measures = np.asfortranarray(measures)  # from here on it is read by column
    negates = left_over(measure.NEGATION, measure.NEGATION)
    negates &= ~measures[
        :, [measure.BOTH_ROLES + measure.NEGATION, measure.SHARED_ROLES + measure.NEGATION]
    ].any(axis=1)
    crossed, codes = measures[:, measure.NUMBERS_CROSSED] > 0, measures[:, measure.SHARED_CODE_RARITY]
    clashes = (
        (measures[:, measure.SLOT_CLASH] > 0) | (measures[:, measure.LABEL_CLASH] == 1) | crossed | negates
    )
    tokens = sides(measure.TOKENS)
    if field.kind == "address":
        clashes |= measures[:, measure.LABEL_CLASH] > 0
    elif is_lead:
        # Sellers' titles disagree on details all the time, so only a clash in otherwise equal ones is sure.
        is_plain = (sides(measure.LEFT_WORDS).max(axis=0) <= 1) & (
            sides(measure.LEFT_CODE_RARITY).max(axis=0) == 0
        )
        clashes &= (tokens.max(axis=0) <= _SHORT_LEAD) & (is_plain | (field.kind != "product"))
    elif field.kind != "person":  # a size, a colour or a pack
        has_label = np.sum([sides(measure.LEFT_ROLES + role) for role in _LABELS], axis=0) > 0
        is_short = tokens.max(axis=0) <= _SHORT_VALUE
        clashes = is_short & (clashes | has_label.all(axis=0)) & (sides(measure.LEFT_WORDS).max(axis=0) <= 2)
        clashes &= (sides(measure.LEFT_ROLES + measure.LETTER).max(axis=0) == 0) | (tokens.max(axis=0) <= 3)
    else:
        clashes &= tokens.max(axis=0) <= 4  # and not a list of people
    is_contained = sides(measure.LEFT_WORDS)[0] + measures[:, measure.LEFT_ROLES + measure.LETTER] == 0
    is_contained &= measures[:, measure.LEFT_SHARE] < _NEXT_TO_NOTHING
    inexact = [measure.INEXACT, measure.BY_WAY + measure.ELSEWHERE, measure.BREAKS]
    is_whole = ~left_over(measure.GENERATION, measure.ROLES - 1) & (tokens[0] > 0)
    is_plainly_same = (
        is_whole & ~measures[:, inexact].any(axis=1) & (measures[:, measure.BY_WAY + measure.PINYIN] == 0)
    )
    logits = np.where(is_plainly_same, np.maximum(logits, _PLAINLY_SAME), logits)
    is_same = is_whole & (logits > 0) & ~measures[:, inexact[:2]].any(axis=1)
    is_close, is_partly = logits > 0, measures[:, measure.LEFT_SHARE] < _PARTLY_SHARED
    if field.kind == "person":  # part of a name is too little to go on, but it says nothing against
        is_part = is_contained & (tokens[0] <= 1)
        logits, is_close = np.where(is_part, np.maximum(logits, _PART_OF_A_NAME), logits), is_close | is_part
        # A surname may change, but two given names under one surname are two people, even with one birthday.
        are_given = sides(measure.LEFT_ROLES + measure.GIVEN).all(axis=0)
        are_first = sides(measure.HEAD_LEFT).all(axis=0)  # many a surname is a given name too
        are_given &= are_first | (measures[:, measure.SHARED_ROLES + measure.GIVEN] == 0)
        are_given |= (sides(measure.HAN_SHARE) == 1).all(axis=0) & ~is_contained
        clashes |= is_lead & are_given & (logits < -_PLAINLY_SAME)
    elif not is_lead and field.kind != "address":
        # The judge asks whether a value names one thing. A city or a colour need only agree.
        is_close |= is_contained
        is_partly &= tokens.max(axis=0) > _SHORT_VALUE
        is_partly |= (measures[:, measure.LEFT_LETTERS_ALIKE] > _ALIKE_LETTERS) & (
            sides(measure.HAN_SHARE)[0] == 0
        )
    # With a name in several columns, one row may have the given name alone and the other the surname.
    are_parts = (tokens.max(axis=0) <= 1) & (field.kind == "person" and len(field.columns) > 1)
    levels = np.select(
        [clashes, is_same, is_close, is_partly, are_parts],
        [Level.CONTRADICTS, Level.SAME, Level.CLOSE, Level.PARTLY, Level.BLANK],
        Level.DIFFERENT,
    )
    renumbers = left_over(measure.NUMBER, measure.CODE) | crossed
    covers = sides(measure.COVER)
    return Evidence(
        logits,
        np.where((codes == 0) & (sides(measure.LEFT_CODE_RARITY).min(axis=0) > 0), -1, codes),
        np.where(is_reversed, covers[::-1], covers).T,
        levels.astype(np.uint8),
        measures[:, measure.INFORMATION].copy(),
        (renumbers * NUMBER_CONFLICT + negates * NEGATION_CONFLICT).astype(np.uint8),
    )
