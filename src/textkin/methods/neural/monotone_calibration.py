"""A smooth rising curve from a model's similarity to the labels, both in [0, 1].

It is local-linear regression with a Gaussian kernel, whose bandwidth has the least leave-one-out error.
Three things are added so that it never changes a ranking: any dip is levelled by isotonic regression, a
small share of the similarity itself is mixed in, and the curve runs from (0, 0) to (1, 1).
"""

from dataclasses import dataclass

import numpy as np

from textkin.support.arrays import Floats, Ints
from textkin.support.errors import TextkinError

_BANDWIDTHS = 0.01 * 2.0 ** np.arange(7)
_BINS = 400  # the pairs are summed in bins, a quarter of the narrowest kernel wide
_KNOTS = 41
_LINEAR_SHARE = 0.05
_RIDGE = 1e-6  # on the slope, which a lone pair does not decide


@dataclass(frozen=True, eq=False)
class MonotoneCalibration:
    """A strictly increasing, piecewise linear map from a similarity to a score."""

    #: Two rising rows: similarities, and their scores. Straight lines join them.
    knots: Floats

    def __post_init__(self) -> None:
        knots = self.knots
        if not (knots.ndim == 2 and len(knots) == 2 and knots.size >= 4 and (np.diff(knots) > 0).all()):
            raise TextkinError("The model's calibration is damaged. Restore the model, or train it again.")

    def __call__(self, similarities: Floats) -> Floats:
        scores: Floats = np.interp(similarities, self.knots[0], self.knots[1])
        return scores

    @classmethod
    def straight(cls, lowest: float = 0.0) -> "MonotoneCalibration":
        """A line that rises from the similarity `lowest`, and is nearly flat below it."""
        bend = [(lowest, _LINEAR_SHARE * lowest)] if lowest else []
        return cls(np.array([(0.0, 0.0), *bend, (1.0, 1.0)]).T)

    @classmethod
    def fit(cls, similarities: Floats, targets: Floats) -> "MonotoneCalibration":
        from scipy.optimize import isotonic_regression

        bins, bin_of, counts = np.unique(
            np.rint(similarities * _BINS), return_inverse=True, return_counts=True
        )
        centres, sums = bins.astype(np.float64) / _BINS, np.bincount(bin_of, targets)

        def left_out_error(bandwidth: float) -> float:
            weights = _weights(centres, centres, counts, bandwidth)
            residuals = targets - (weights @ sums)[bin_of]
            from_others = 1 - weights.diagonal()[bin_of]
            # A pair that no other's kernel reaches cannot be predicted, and counts as wholly wrong.
            errors = np.divide(residuals, from_others, out=np.ones(len(targets)), where=from_others > 1e-6)
            return float(np.square(errors).mean())

        # Quantiles put the knots where the pairs are.
        x = np.unique(np.quantile(centres[bin_of], np.linspace(0, 1, _KNOTS), method="nearest"))
        x = x[(x > 0) & (x < 1)]
        if not len(x):
            return cls.straight()
        smooth = _weights(x, centres, counts, min(_BANDWIDTHS, key=left_out_error)) @ sums
        y = (1 - _LINEAR_SHARE) * isotonic_regression(smooth).x.clip(0, 1) + _LINEAR_SHARE * x
        return cls(np.array([[0, *x, 1], [0, *y, 1]]))


def _weights(points: Floats, centres: Floats, counts: Ints, bandwidth: float) -> Floats:
    """(points, bins): what one pair in a bin weighs in the fitted value at a point."""
    offsets = centres - points[:, None]
    kernel = np.exp(-0.5 * np.square(offsets / bandwidth))
    mass, first, second = ((kernel * offsets**power @ counts)[:, None] for power in range(3))
    second = second + _RIDGE
    weights: Floats = kernel * (second - first * offsets) / (mass * second - first**2)
    return weights
