"""Predicting a rating as a distribution over its whole values (Tai, Socher and Manning 2015, section 4.2).

Ratings are given as places from 0 to 1 on their scale, so one head serves 1-5, 0-100 and yes or no.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_MOST_CLASSES = 11


def class_count(scale: tuple[float, float]) -> int:
    """K: a class for each whole rating, or for each tenth of a long scale."""
    return min(round(scale[1] - scale[0]) + 1, _MOST_CLASSES)


def sparse_target(places: Tensor, classes: int) -> Tensor:
    """(batch,) to (batch, K): the two classes around the rating share the mass, so its mean is the rating."""
    steps = torch.arange(classes, dtype=places.dtype, device=places.device)
    return (1 - (places[:, None] * (classes - 1) - steps).abs()).clamp(min=0)


def rating_loss(logits: Tensor, places: Tensor) -> Tensor:
    """The mean over pairs of KL(target || predicted), for logits (batch, K)."""
    target = sparse_target(places, logits.shape[1])
    return functional.kl_div(logits.log_softmax(dim=1), target, reduction="batchmean")


def expected_place(logits: Tensor) -> Tensor:
    """(batch, K) to (batch,): the distribution's mean, not its mode, from 0 to 1."""
    return logits.softmax(dim=1) @ torch.linspace(0, 1, logits.shape[1], device=logits.device)


class RatingHead(nn.Module):
    """Equation 15: h_s = sigmoid(W_x (u * v) + W_+ |u - v| + b), logits = W_p h_s + b_p. It is symmetric."""

    def __init__(self, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.compare = nn.Linear(2 * width, hidden)
        self.rate = nn.Linear(hidden, classes)

    def forward(self, u: Tensor, v: Tensor) -> Tensor:
        """Two (batch, width) to logits (batch, K)."""
        logits: Tensor = self.rate(torch.sigmoid(self.compare(torch.cat([u * v, (u - v).abs()], dim=1))))
        return logits
