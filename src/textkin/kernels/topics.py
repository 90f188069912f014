"""LDA's two loops: collapsed Gibbs sampling to learn topics, and a fixed point to find a text's mixture."""

import numpy as np

from textkin.kernels.compile import compiled
from textkin.support.arrays import Array

_MOST_PASSES = 50
_SETTLED = 1e-3  # of a token's weight, on average
_BLOCK = 8


@compiled(fastmath=True)
def gibbs_sweep(
    corpus: tuple[Array, Array, Array],
    assigned: Array,
    draws: Array,
    word_topics: Array,
    totals: Array,
    alpha: float,
    beta: float,
) -> None:
    """Draw a new topic for every token of some texts, by its number in `draws`, which is in [0, 1).

    `corpus` is where each text starts, each token's word, and each word's weight.
    """
    starts, words, weights = corpus
    topics, all_beta = len(totals), beta * len(word_topics)
    in_text = np.zeros(topics, np.float32)
    factors = np.zeros(topics, np.float32)
    blocks = -(-topics // _BLOCK)
    odds = np.zeros(blocks * _BLOCK, np.float32)
    for text in range(len(starts) - 1):
        in_text[:] = 0
        for token in range(starts[text], starts[text + 1]):
            in_text[assigned[token]] += weights[words[token]]
        for topic in range(topics):
            factors[topic] = (in_text[topic] + alpha) / (totals[topic] + all_beta)
        for token in range(starts[text], starts[text + 1]):
            word, topic = words[token], assigned[token]
            weight = weights[word]
            word_topics[word, topic] -= weight
            in_text[topic] -= weight
            totals[topic] -= weight
            factors[topic] = (in_text[topic] + alpha) / (totals[topic] + all_beta)
            total = np.float32(0)
            for other in range(topics):
                odds[other] = factors[other] * (word_topics[word, other] + np.float32(beta))
                total += odds[other]
            left = draws[token - starts[0]] * total
            # Most tokens keep their topic, so it is tried first; the rest are passed a block at a time.
            if left >= odds[topic]:
                left -= odds[topic]
                odds[topic] = 0
                for block in range(blocks):
                    in_block = np.float32(0)
                    for offset in range(_BLOCK):
                        in_block += odds[block * _BLOCK + offset]
                    if left < in_block:
                        for other in range(block * _BLOCK, min(block * _BLOCK + _BLOCK, topics)):
                            topic = other
                            left -= odds[other]
                            if left < 0:
                                break
                        break
                    left -= in_block
            assigned[token] = topic
            word_topics[word, topic] += weight
            in_text[topic] += weight
            totals[topic] += weight
            factors[topic] = (in_text[topic] + alpha) / (totals[topic] + all_beta)


@compiled(fastmath=True)
def infer_topics(
    starts: Array, words: Array, counts: Array, weights: Array, phi: Array, alpha: float, out: Array
) -> None:
    """The expected weight of each topic in each text, by CVB0 (Asuncion et al., 2009) with `phi` frozen.

    Nothing is drawn, and nothing passes from one text to the next.
    """
    topics = phi.shape[1]
    for text in range(len(out)):
        first, size = starts[text], starts[text + 1] - starts[text]
        shares, odds, in_text = np.zeros((size, topics)), np.zeros(topics), np.zeros(topics)
        for passes in range(_MOST_PASSES):
            moved = 0.0
            for entry in range(size):
                word = words[first + entry]
                weight, total = weights[word], 0.0
                for topic in range(topics):
                    # The first pass ignores the other words, so that none has a say before the rest.
                    others = max(in_text[topic] - weight * shares[entry, topic], 0.0) if passes else 0.0
                    odds[topic] = phi[word, topic] * (others + alpha)
                    total += odds[topic]
                mass, scale = weight * counts[first + entry], 1 / total
                for topic in range(topics):
                    change = mass * (odds[topic] * scale - shares[entry, topic])
                    shares[entry, topic] = odds[topic] * scale
                    in_text[topic] += change
                    moved += abs(change)
            if moved <= _SETTLED * in_text.sum():
                break
        for topic in range(topics):
            out[text, topic] = max(in_text[topic], 0.0)
