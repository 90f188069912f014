"""Losses on pairs of unit vectors. Each is a sum over the pairs."""

import torch
from torch import Tensor
from torch.nn import functional


def ranking_loss(a: Tensor, b: Tensor, labels: Tensor, scale: float = 10.0) -> Tensor:
    """Logistic loss on the order of every two pairs' cosines, weighted by the gap between their labels.

    Only the order is trained, so that sets with different label scales can share a model.
    """
    cosines = (a * b).sum(dim=1) * scale
    gaps = (labels[:, None] - labels[None, :]).clamp(min=0)
    losses = functional.softplus(cosines[None, :] - cosines[:, None])
    return (losses * gaps).sum() / gaps.sum().clamp(min=1e-6) * len(labels)


def matching_loss(a: Tensor, b: Tensor, scale: float = 15.0) -> Tensor:
    """InfoNCE in both directions: each text must pick its partner out of the batch."""
    logits = a @ b.T * scale
    partners = torch.arange(len(a), device=a.device)
    forward, backward = (
        functional.cross_entropy(side, partners, reduction="sum") for side in (logits, logits.T)
    )
    return (forward + backward) / 2
