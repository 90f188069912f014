"""The judge: a small network from an alignment's measures to the log odds that two values are the same."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from textkin.kernels.alignment import MEASURES
from textkin.kernels.network import LARGEST_INPUT, run_network, run_network_plainly
from textkin.kernels.on_demand import compile_if
from textkin.methods.pretrained.sameness.judge import SentenceJudge
from textkin.records.values import WORDED
from textkin.support.arrays import Array, Flags, Floats, Ints
from textkin.support.errors import TextkinError
from textkin.support.logistic import sigmoid

# Trained by scripts/train_judge.py. A tuned model keeps its own copy.
JUDGE_FILE = Path(__file__).with_name("judge-1.npz")
#: The measures, and then a flag for the field's kind.
INPUTS = MEASURES + len(WORDED)
_HIDDEN = (96, 32)
_LAYERS, _CONTEXTS = ("first", "second", "third"), ("match_context", "pair_context")


@dataclass(frozen=True, eq=False)
class Judge:
    """Its `layers` are float32 weights, the last row of each being its bias."""

    layers: tuple[Array, ...]
    #: The weights that revise its log odds in a match, and in a list of pairs. See `context`.
    match_context: Array
    pair_context: Array
    #: What takes its place for a lead of sentences. The method adds it, and stores it.
    sentences: SentenceJudge | None = None

    @classmethod
    def untrained(cls, seed: int = 0) -> "Judge":
        random, sizes = np.random.default_rng(seed), (INPUTS, *_HIDDEN, 1)
        shapes = pairwise(sizes)
        layers = tuple(random.normal(0, n**-0.5, (n + 1, m)).astype(np.float32) for n, m in shapes)
        return cls(layers, np.zeros(0, np.float32), np.zeros(0, np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Judge":
        layers = tuple(np.array(arrays[name], np.float32) for name in _LAYERS)
        inputs = [INPUTS, *(layer.shape[-1] for layer in layers)]
        # The kernel checks no bounds.
        if [layer.shape for layer in layers] != [
            (n + 1, m) for n, m in zip(inputs, [*inputs[1:3], 1], strict=False)
        ]:
            raise TextkinError("The judge's weights are damaged. Restore the model, or tune it again.")
        match_context, pair_context = (np.array(arrays[name], np.float32) for name in _CONTEXTS)
        return cls(layers, match_context, pair_context)

    def arrays(self) -> dict[str, Array]:
        return dict(
            zip(_LAYERS + _CONTEXTS, (*self.layers, self.match_context, self.pair_context), strict=True)
        )

    def logits(self, measures: Array, compiled: bool = True) -> Floats:
        """The log odds for each row of `INPUTS` measures."""
        if not compiled:
            return run_network_plainly(measures, self.layers)
        logits = np.empty(len(measures), np.float32)
        sums = [np.empty(len(layer) - 1, np.float32) for layer in self.layers]
        scratch = *sums, np.empty(max(map(len, sums)), np.uint32)
        compile_if(compiled, run_network)(measures, self.layers, scratch, logits)  # type: ignore[arg-type]
        return logits


@cache
def built_in_judge() -> Judge:
    with np.load(JUDGE_FILE, allow_pickle=False) as stored:
        return Judge.from_arrays(stored)


@dataclass(frozen=True)
class Examples:
    """Labelled alignments."""

    measures: Array
    truth: Flags
    #: How much each counts.
    weights: Floats
    #: Further inputs, each added to the log odds with a weight of its own, such as which source it is from.
    extras: Array

    def where(self, chosen: Ints | Flags) -> "Examples":
        return Examples(*(column[chosen] for column in vars(self).values()))


def train_judge(
    start: Judge,
    extra_weights: Floats,
    examples: Examples,
    *,
    steps: int,
    rate: float,
    decay: float,
    batch: int = 256,
    dropout: float = 0.0,
    from_scratch: bool = False,
    seed: int = 0,
) -> tuple[Judge, Floats]:
    """Lower the log loss with AdamW (Loshchilov and Hutter, 2019), at a rate that falls to 0.

    Args:
        start: The judge to begin from.
        extra_weights: The weights of `examples.extras` to begin from.
        examples: What to learn from. They are drawn by their weights.
        steps: The number of batches.
        rate: The first learning rate.
        decay: How hard the weights are pulled back to where they began.
        batch: The examples in a step.
        dropout: The share of first hidden units that each example goes without.
        from_scratch: Whether to pull the weights toward 0 instead.
        seed: For the order of the examples.

    Returns:
        The trained judge, and the weights of the extras.
    """
    random = np.random.default_rng(seed)
    measures = examples.measures
    inputs = np.where(measures > 1, np.minimum(2 * np.sqrt(measures) - 1, LARGEST_INPUT), measures)
    begun = [*start.layers, extra_weights.astype(np.float32)]
    weights = [array.copy() for array in begun]
    means, squares = ([np.zeros_like(array) for array in begun] for _ in range(2))
    chances = examples.weights / examples.weights.sum()
    for step, drawn in enumerate(random.choice(len(inputs), (steps, batch), p=chances), 1):
        below, scales = [inputs[drawn]], []
        for layer, share in zip(weights[:2], (dropout, 0), strict=True):
            sums = below[-1] @ layer[:-1] + layer[-1]
            kept = (sums > 0) & (random.random(sums.shape, np.float32) >= share) if share else sums > 0
            scales.append(kept * np.float32(1 / (1 - share)))
            below.append(sums * scales[-1])
        logits = (below[-1] @ weights[2][:-1] + weights[2][-1])[:, 0] + examples.extras[drawn] @ weights[3]
        error = ((probability_of(logits) - examples.truth[drawn]) / batch).astype(np.float32)[:, None]
        gradients = [error[:, 0] @ examples.extras[drawn]]
        for at in (2, 1, 0):
            gradients.insert(0, np.vstack([below[at].T @ error, error.sum(axis=0)]))
            error = (error @ weights[at][:-1].T) * scales[at - 1] if at else error
        now = rate * min(step / 20, 1 - step / (steps + 1))
        for at, gradient in enumerate(gradients):
            means[at] += 0.1 * (gradient - means[at])
            squares[at] += 0.01 * (gradient**2 - squares[at])
            change = means[at] / (1 - 0.9**step) / (np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-6)
            pull = weights[at] if from_scratch else weights[at] - begun[at]
            # An extra's weight is in nats, and has much further to move than any of the network's.
            weights[at] -= now * (change + decay * pull if at < 3 else 10 * change + decay * pull)
    return replace(start, layers=tuple(weights[:3])), weights[3]


def probability_of(logits: Floats) -> Floats:
    return np.asarray(sigmoid(np.asarray(logits, np.float64)))
