"""From a pair's own log odds to its probability in its job, given its rivals and how common matches are."""

from collections.abc import Callable, Iterator

import numpy as np

from textkin.neighbours.hits import Hits
from textkin.records.evidence import SUREST, Evidence
from textkin.records.judge import probability_of
from textkin.records.values import Level
from textkin.support.arrays import Floats, Ints, sums_at

# The judge's odds are for a job in which half of the rows have a match. That belief counts as this many rows.
_PRIOR_ROWS = 30
_EM_ROUNDS, _MESSAGE_ROUNDS = 50, 10
#: Below these log odds a pair is neither a link nor a rival.
HOPELESS = -7.0
_RIVAL, _LEAST_FREE = -3.0, 0.35
_SIMILARITY_IN_RANK, _NEAR_THE_TOP, _MOST_LOWERED, _LOWEST_RANK = 10.0, 4.0, 3.0, -8.0
# A mean over a job's pairs starts from this many imagined ones, so that a small job tells little.
_PRIOR_PAIRS = 10
# Chosen on dev lists. There are too few lists to learn it from.
_BIAS_TAKEN_OFF = 2.0


def fit_prior(logits: Floats, lowest: float, highest: float) -> float:
    """What to add to the log odds, from the share that match, fitted by EM (Saerens et al., 2002).

    Args:
        logits: For each row or pair, its log odds of having a match.
        lowest: The least that may be added.
        highest: The most that may be added.
    """
    values, counts = np.unique(np.round(np.clip(logits, -20, 20), 1), return_counts=True)
    shift = 0.0
    for _ in range(_EM_ROUNDS):
        share = (probability_of(values + shift) @ counts + _PRIOR_ROWS / 2) / (len(logits) + _PRIOR_ROWS)
        shift = float(np.clip(np.log(share / (1 - share)), lowest, highest))
    return round(shift, 3)


def describe_candidates(
    links: Hits, cosines: Floats, evidence: Evidence, rows: int
) -> tuple[Ints, Iterator[Floats | float]]:
    """The candidates of a match that are at or near the top for their left row, and features of each.

    A weak likeness is a match if it stands out from the row's other candidates and most rows have a partner.

    Args:
        links: Log odds of left and right records.
        cosines: For the same pairs, the similarity that the search of the leads found, or 0.
        evidence: For the same pairs.
        rows: How many left records there are.
    """
    queries, covers = links.queries, evidence.covers.astype(np.float64)
    overlap, logits = np.sqrt(covers.prod(axis=1)), np.clip(links.similarity, -SUREST, 2 * SUREST)
    ranks = logits + _SIMILARITY_IN_RANK * (overlap + cosines)
    margins = _lead_over_rivals(queries, ranks, _LOWEST_RANK)
    ordered = Hits(queries, np.arange(links.size), ranks).best(3)
    places = ordered.ranks()
    podium = np.full((queries.max(initial=0) + 1, 3), _LOWEST_RANK)
    podium[ordered.queries, places] = np.maximum(ordered.similarity, _LOWEST_RANK)
    # The second's lead over the third shows what a margin is worth when neither is the partner.
    idle_margins = np.minimum(podium[:, 1] - podium[:, 2], 8)
    best = ordered.documents[places == 0]
    weak, found = best[logits[best] < 0], probability_of(logits[best]).sum() / max(rows, 1)
    of_job = [
        found,
        np.log(found + 0.02),
        _shrunk_mean(np.minimum(margins[weak], 8), 0) / 8,
        _shrunk_mean(idle_margins[queries[weak]], 0) / 8,
        _shrunk_mean(np.maximum(evidence.lead[weak], -8), -6) / 5,
        1,
    ]
    near = np.flatnonzero(margins > -_NEAR_THE_TOP)
    lead = evidence.lead[near].astype(np.float64)

    def list_features() -> Iterator[Floats | float]:
        """One at a time, since a large match has no room for them all."""
        yield from (lead / 5, np.maximum(lead, 0) / 5, np.clip(lead, -2, 2) / 2)
        yield from (*covers[near].T, cosines[near])
        yield from (
            np.tanh(margins[near]),
            np.tanh(margins[near] / 5),
            np.tanh(idle_margins[queries[near]] / 5),
        )
        yield np.tanh(5 * _lead_over_rivals(queries, overlap, 0)[near])
        yield np.tanh(5 * _lead_over_rivals(queries, cosines, 0)[near])
        yield np.tanh(_lead_over_rivals(links.documents, ranks, _LOWEST_RANK)[near] / 5)
        yield from of_job

    return near, list_features()


def describe_pairs(evidence: Evidence) -> Floats:
    """Features of each pair in a list that someone chose.

    The list's false pairs show how alike its unrelated rows are, and how far the judge is misled by them.

    Args:
        evidence: For the whole list.
    """
    lead, overlap = evidence.lead.astype(np.float64), np.sqrt(evidence.covers.astype(np.float64).prod(axis=1))
    is_false = probability_of(-lead)
    lead = lead - _BIAS_TAKEN_OFF * _shrunk_mean(lead, -5, is_false)
    return np.stack([lead / 5, overlap - _shrunk_mean(overlap, 0.5, is_false), np.ones(len(lead))], axis=1)


def revise_candidates(
    links: Hits, cosines: Floats, evidence: Evidence, rows: int, weights: Floats
) -> Evidence:
    """The evidence, its leads revised by a logistic regression on `describe_candidates`."""
    near, features = describe_candidates(links, cosines, evidence, rows)
    revised = evidence.lead.astype(np.float64) - _MOST_LOWERED
    logits = sum(feature * float(weight) for feature, weight in zip(features, weights, strict=True))
    revised[near] = np.maximum(logits, revised[near])
    return _move_leads(evidence, revised, rows)


def revise_pairs(evidence: Evidence, weights: Floats) -> Evidence:
    """The evidence, its leads revised by a logistic regression on `describe_pairs`."""
    revised = (describe_pairs(evidence) * weights).sum(axis=1)
    is_same = evidence.levels[:, 0] == Level.SAME  # word for word, whatever the rest of the list is like
    return _move_leads(evidence, np.where(is_same, evidence.lead, revised), len(revised))


def _move_leads(evidence: Evidence, revised: Floats, rows: int) -> Evidence:
    """Toward the revised ones, but only a little in a job of few rows."""
    lead = evidence.lead.astype(np.float64)
    return evidence._replace(lead=lead + (revised - lead) * rows / (rows + _PRIOR_ROWS))


def _shrunk_mean(values: Floats, expected: float, weights: Floats | None = None) -> float:
    # Sorted, so that the sum does not depend on the order of the rows.
    weights = np.ones(len(values)) if weights is None else weights
    total, count = np.sort(values * weights).sum(), np.sort(weights).sum()
    return float((total + _PRIOR_PAIRS * expected) / (count + _PRIOR_PAIRS))


def _lead_over_rivals(ends: Ints, scores: Floats, floor: float) -> Floats:
    """Each score less the best other one with the same end, or less `floor` if that is higher."""
    _, order, ordered = Hits(ends, np.arange(len(ends)), scores).best(None)
    best = np.searchsorted(ends[order], ends[order])
    second = np.where(np.diff(ends[order], append=-1) == 0, np.roll(ordered, -1), floor)
    leads = np.empty(len(ends))
    leads[order] = ordered - np.maximum(np.where(best == np.arange(len(ends)), second, ordered[best]), floor)
    return leads


def discount_rivals(links: Hits, differ: Callable[[Ints, Ints], Floats]) -> Floats:
    """Each link's probability, given that a row cannot be the same as two rows that differ from each other.

    Args:
        links: Log odds, by query and best first.
        differ: For pairs of documents, the probability that they are not the same.
    """
    odds, best = np.exp(links.similarity), np.searchsorted(links.queries, links.queries)
    rivals = np.flatnonzero((best != np.arange(links.size)) & (links.similarity > _RIVAL))
    apart = np.ones(links.size)
    apart[rivals] = differ(links.documents[best[rivals]], links.documents[rivals])
    is_best = best == np.arange(links.size)
    alone, contested = odds / (1 + odds), odds / (1 + odds + odds[best])
    against = sums_at(best, odds * apart * ~is_best, links.size)
    return np.asarray(np.where(is_best, odds / (1 + odds + against), alone + apart * (contested - alone)))


def assign_softly(links: Hits, left_copies: Ints, right_copies: Ints, right_rows: int) -> Floats:
    """Each link's probability when no row has two partners, by belief propagation (Williams and Lau, 2014).

    Args:
        links: Log odds.
        left_copies: For each query, how many identical rows it stands for.
        right_copies: The same for each document.
        right_rows: How many right records there are.
    """
    # Where most right rows have a partner, one that is still free is likely to have one too.
    taken = np.minimum(sums_at(links.documents, probability_of(links.similarity), len(right_copies)), 1)
    free_share = max(1 - np.sort(taken).sum() / (right_rows + _PRIOR_ROWS), _LEAST_FREE)
    odds, free = np.exp(links.similarity) / free_share, np.ones(links.size)

    def others(ends: Ints, amounts: Floats, copies: Ints) -> Floats:
        return np.asarray(np.maximum(sums_at(ends, amounts, len(copies))[ends] - amounts, 0) / copies[ends])

    for _ in range(_MESSAGE_ROUNDS):
        claims = odds / (1 + others(links.queries, odds * free, left_copies))
        free = 1 / (1 + others(links.documents, claims, right_copies))
    return np.asarray(odds * free / (1 + odds * free + others(links.queries, odds * free, left_copies)))
