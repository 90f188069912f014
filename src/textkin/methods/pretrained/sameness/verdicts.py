"""From the judge's rulings to what jobs show: probabilities, conflicts, and what a score loses.

With the judge's logit x and probability p:

    closeness = blend * (1 - 0.3 clip(-x / 6, 0, 1)) * (0.95 for a conflict, else 1)
    a hit's score = blend * (1 - (1 - p) * (0.35 for opposite or order, 0.15 for negation, 0.05 for others))

So a pair that is judged the same keeps its whole score.
"""

import numpy as np

from textkin.methods.base import Judgement
from textkin.methods.pretrained.sameness.judge import Rulings
from textkin.methods.pretrained.sameness.reasons import (
    ANY_REASON,
    NEGATION,
    OPPOSITE,
    ORDER,
    suspect_hits,
)
from textkin.support.arrays import Floats, Ints
from textkin.support.logistic import sigmoid
from textkin.text.conflicts import LABELS

#: Of a saved judge. Anything that changes what its network is given, or these formulas, needs a new one.
FORMAT = 1
_COST_OF_DOUBT, _LOGIT_OF_FULL_DOUBT, _COST_OF_A_CONFLICT = 0.3, -6, 0.05
_COSTS_IN_A_SEARCH = {OPPOSITE | ORDER: 0.35, NEGATION: 0.15, ANY_REASON: 0.05}
# Texts that are too long for the judge are more likely the same than not from this closeness up.
_EVEN_CLOSENESS, _LOGITS_PER_UNIT = 0.75, 20


def probabilities(rulings: Rulings, closeness: Floats) -> Floats:
    """That each pair says the same. `closeness` stands in where the judge passed."""
    by_closeness = _LOGITS_PER_UNIT * (closeness - _EVEN_CLOSENESS)
    return np.asarray(sigmoid(np.where(rulings.passed, by_closeness, rulings.logits)))


def conflicts(rulings: Rulings) -> Ints:
    """The bits of each pair's conflicts. A pair that is judged the same has none."""
    return np.where(rulings.logits < 0, rulings.reasons & ANY_REASON, 0)


def share_of_closeness(rulings: Rulings) -> Floats:
    doubt = np.clip(np.nan_to_num(rulings.logits) / _LOGIT_OF_FULL_DOUBT, 0, 1)
    return np.asarray((1 - _COST_OF_DOUBT * doubt) * (1 - _COST_OF_A_CONFLICT * (conflicts(rulings) > 0)))


def conflicts_of_hits(rulings: Rulings) -> Ints:
    return np.asarray(conflicts(rulings) & suspect_hits(rulings.reasons))


def judge_hits(rulings: Rulings) -> Judgement:
    """The conflicts of a search's hits, and the share of its score that each keeps.

    "How do I log in?" may be the best answer to "I cannot log in", and one about Rome to one about Paris, so
    those conflicts cost less.
    """
    bits = conflicts_of_hits(rulings)
    costs = np.select([bits & kinds > 0 for kinds in _COSTS_IN_A_SEARCH], [*_COSTS_IN_A_SEARCH.values()], 0)
    kept = 1 - costs * sigmoid(-np.nan_to_num(rulings.logits))
    return Judgement([LABELS[each] for each in bits], kept=kept)
