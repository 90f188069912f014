"""Name the words that keep two aligned texts apart."""

import numpy as np

from textkin.methods.pretrained.sameness.alignment import MATCHED, other, shifted
from textkin.methods.pretrained.sameness.features import Differences
from textkin.methods.pretrained.sameness.lexicon import WordClass
from textkin.support.arrays import Flags, Ints
from textkin.text.conflicts import KINDS

#: The bits of the kinds of conflict. Then: one text has little that the other does not answer to; each has a
#: number that the other lacks; and the difference is one that no rewording explains.
NUMBER, NEGATION, OPPOSITE, ORDER, ENTITY, ALIKE, NUMBERS_CLASH, SETTLED = (
    1 << bit for bit in range(len(KINDS) + 3)
)
ANY_REASON = ALIKE - 1
_ENTITIES = (WordClass.NAME, WordClass.PLACE, WordClass.TIME, WordClass.UNIT, WordClass.CODE)
_GRAMMAR = (WordClass.GRAMMAR, WordClass.NEGATION)
# Of the weight of either text. Texts that share less differ in everything, and no one word is the reason.
_LEAST_IN_COMMON = 0.75
_REACH_OF_A_NEGATION, _SHORT_TEXT, _SURELY_OPPOSITE = 4, 16, 0.8


def blame_words(differences: Differences) -> Ints:
    """For each word, [2B, L], the bits of the reasons that it has a part in."""
    aligned, classes, unmatched = differences.aligned, differences.classes, differences.unmatched
    telling = ~np.isin(classes, _GRAMMAR)
    opposition = aligned.evidence["opposite"].max(axis=2) * (
        unmatched & telling & (classes != WordClass.NUMBER)
    )
    opposed, negating = opposition > MATCHED, _negating(differences, telling)
    numbered, clash = _numbered(differences)
    renamed, relabelled = _renamed(differences)
    accounted = ~unmatched | opposed | renamed | numbered | negating
    weights = differences.weights * telling
    common = (weights * accounted).sum(axis=1, keepdims=True)
    alike = _in_either(common >= _LEAST_IN_COMMON * weights.sum(axis=1, keepdims=True))
    blamed = (
        NUMBER * numbered | NEGATION * negating | np.select([opposed, renamed], [OPPOSITE, ENTITY]) * alike
    )
    # Words also move in a harmless rewording, so order is blamed only when nothing else is.
    moved = (differences.crossed & telling[:, None, :]).any(axis=2) & telling
    all_there = ~_in_either(blamed > 0) & ~_in_both(unmatched & telling)
    is_short = _is_short(differences)
    only_opposed = _in_both(opposition > _SURELY_OPPOSITE) & ~_in_either(unmatched & telling & ~opposed)
    only_opposed &= (differences.negations == other(differences.negations))[:, None]
    settled = (
        clash | is_short & (numbered | relabelled | only_opposed) | negating & ~_in_either(opposed & alike)
    )
    bits: Ints = blamed | ORDER * (moved & alike & all_there) | ALIKE * alike
    return bits | NUMBERS_CLASH * clash | SETTLED * settled


def suspect_hits(reasons: Ints) -> Ints:
    """The reasons that count between a query and its hit. That may say more, and so have its own numbers."""
    counting = np.where(reasons & NUMBERS_CLASH, ANY_REASON, ANY_REASON ^ NUMBER)
    return np.asarray(reasons & counting * (reasons & ALIKE > 0))


def _is_short(differences: Differences) -> Flags:
    lengths = differences.aligned.lengths
    return np.asarray(np.maximum(lengths, other(lengths))[:, None] <= _SHORT_TEXT)


def _numbered(differences: Differences) -> tuple[Flags, Flags]:
    """The numbers that the other text lacks or has in another order; and whether they clash."""
    aligned, odd = differences.aligned, differences.odd_numbers
    # Two long texts may each give a figure in passing, so only one in the other's place counts.
    in_place = aligned.of_partners(odd) & (aligned.at_partners(aligned.context) > 0.35)
    clash = _in_both(odd & (_is_short(differences) | in_place))
    is_number = differences.classes == WordClass.NUMBER
    same_frame = ~_in_either((aligned.ids != other(aligned.ids)) & ~is_number)
    exchanged = same_frame & (aligned.ids != other(aligned.ids)) & ~differences.unmatched & ~clash
    is_one = aligned.words.spellings[0][aligned.ids] == ord("1")  # as often an article
    return odd & (clash | ~is_one) | exchanged, clash | _in_either(exchanged)


def _renamed(differences: Differences) -> tuple[Flags, Flags]:
    """The entities that another stands in for; and those of them that are codes, letters or units."""
    aligned, classes, ids = differences.aligned, differences.classes, differences.aligned.ids
    replaced = differences.mutual & differences.unmatched & aligned.of_partners(differences.unmatched)
    is_sign = (aligned.words.sizes[ids] == 1) & (aligned.words.characters[ids, 0] == 0)
    is_sign &= classes != WordClass.NUMBER
    is_unit = differences.after_a_number & np.isin(classes, (WordClass.UNIT, WordClass.TIME))
    is_entity, is_name = (
        np.isin(classes, _ENTITIES) | is_sign,
        np.isin(classes, (WordClass.NAME, WordClass.PLACE)),
    )
    may_be_one = is_name | np.isin(classes, (WordClass.NOUN, WordClass.UNKNOWN))
    is_unknown = classes == WordClass.UNKNOWN

    def replaces(ours: Flags, theirs: Flags) -> Flags:
        return np.asarray(
            replaced & (ours & aligned.of_partners(theirs) | theirs & aligned.of_partners(ours))
        )

    is_label = is_sign | is_unit | (classes == WordClass.CODE)
    renamed = (
        replaces(is_name, may_be_one) | replaces(is_entity, is_entity) | replaces(is_unknown, is_unknown)
    )
    # `I` and `a` are words too.
    return renamed, replaces(is_label & (classes != WordClass.GRAMMAR), is_label)


def _in_both(flags: Flags) -> Flags:
    found = np.asarray(flags.any(axis=1, keepdims=True))
    return found & other(found)


def _in_either(flags: Flags) -> Flags:
    found = np.asarray(flags.any(axis=1, keepdims=True))
    return found | other(found)


def _negating(differences: Differences, telling: Flags) -> Flags:
    """Negations that the other text lacks, of a word that it has. So `I don't know how to pay` is not negated
    beside `how to pay`, nor `not good` beside `bad`.
    """
    shared, inside = ~differences.unmatched, differences.aligned.inside
    applies, decided = shifted(shared, -1), np.zeros_like(shared)  # at the end, as in 用不了, it looks back
    for by in range(1, _REACH_OF_A_NEGATION + 1):
        reached = shifted(telling & inside, by) & ~decided
        applies, decided = np.where(reached, shifted(shared, by), applies), decided | reached
    is_negation = differences.classes == WordClass.NEGATION
    in_a_synonym = differences.aligned.cover >= MATCHED
    in_a_synonym &= differences.aligned.of_partners(differences.classes) != WordClass.NEGATION
    unanswered = is_negation & ~differences.firm & ~in_a_synonym
    more = (differences.negations > other(differences.negations))[:, None]
    negating: Flags = unanswered & applies & more
    return negating
