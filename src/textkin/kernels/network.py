"""The judge's network. Each sum has one order, so a logit is the same in any batch, plain or compiled."""

import numpy as np

from textkin.support.arrays import Array

#: A measure grows as its root from 1 on, and no further than this.
LARGEST_INPUT = 9


def _add(sums: Array, amount: np.float32, weights: Array, row: int) -> None:
    for at in range(weights.shape[1]):
        sums[at] += amount * weights[row, at]


def _apply(inputs: Array, weights: Array, sums: Array, active: Array) -> None:
    """One layer, whose last row of weights is its bias. Most inputs are 0."""
    count = 0
    for at in range(len(weights) - 1):  # without a branch, which could not be predicted
        active[count] = at
        count += inputs[at] > 0
    for at in range(weights.shape[1]):
        sums[at] = weights[len(weights) - 1, at]
    for first in range(0, count - 3, 4):
        p, q, r, s = active[first], active[first + 1], active[first + 2], active[first + 3]
        w, x, y, z = inputs[p], inputs[q], inputs[r], inputs[s]
        for at in range(weights.shape[1]):
            sums[at] = (
                sums[at] + w * weights[p, at] + x * weights[q, at] + y * weights[r, at] + z * weights[s, at]
            )
    for place in range(count - count % 4, count):
        _add(sums, inputs[active[place]], weights, active[place])


def run_network(
    measures: Array, layers: tuple[Array, Array, Array], scratch: tuple[Array, ...], logits: Array
) -> None:
    """Fill `logits` from rows of measures, through two hidden layers of rectified units.

    Args:
        measures: float32, none below 0.
        layers: The float32 weights of each layer.
        scratch: Room for the inputs, for each hidden layer, and for the uint32 places of any of them.
        logits: One for each row.
    """
    inputs, first, second, active = scratch
    one, two = np.float32(1), np.float32(2)
    for pair in range(len(measures)):
        for at in range(len(inputs)):
            measure = measures[pair, at]
            grown = min(two * np.sqrt(measure) - one, np.float32(LARGEST_INPUT))
            inputs[at] = grown if measure > one else measure
        _apply(inputs, layers[0], first, active)
        _apply(first, layers[1], second, active)
        _apply(second, layers[2], first, active)
        logits[pair] = first[0]


def run_network_plainly(measures: Array, layers: tuple[Array, ...]) -> Array:
    """The logits of `run_network`, bit for bit. NumPy adds in the same order, for all the rows at once."""
    inputs = np.where(measures > 1, np.minimum(2 * np.sqrt(measures) - 1, LARGEST_INPUT), measures)
    for weights in layers:
        sums = np.tile(weights[-1], (len(inputs), 1))
        for at in np.flatnonzero((inputs > 0).any(axis=0)).tolist():
            sums += inputs[:, at, None] * weights[at]
        inputs = np.maximum(sums, 0)
    return np.asarray(sums[:, 0])
