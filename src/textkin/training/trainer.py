"""The one PyTorch training loop. A model brings its batches, its loss and its dev figure."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import torch

from textkin.support.errors import TextkinError
from textkin.support.notices import note, warn
from textkin.support.progress import progress
from textkin.support.threads import thread_count

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Schedule:
    """How long to train.

    `patience` is the number of epochs without a better dev figure after which training stops. With `decay`
    the learning rates fall in a straight line to zero over all the epochs. `clip` bounds the gradient's norm.
    """

    epochs: int
    seed: int = 0
    patience: int = 3
    decay: bool = False
    clip: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("epochs", self.epochs), ("patience", self.patience)):
            if value < 1:
                raise TextkinError(f"{name} must be 1 or more, not {value}.")


@dataclass
class History:
    """The mean loss and dev figure of each finished epoch, and the epoch (from 1) whose state was kept."""

    losses: list[float] = field(default_factory=list)
    dev_figures: list[float] = field(default_factory=list)
    kept_epoch: int = 0
    diverged: bool = False


def choose_device(name: str = "auto") -> torch.device:
    """The named device, checked to work. `auto` is a CUDA GPU when there is one, else the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on how torch was built
        raise TextkinError(
            f"Cannot train on the device {name!r}: {str(error).splitlines()[0].split('. ')[0].rstrip('.')}. "
            "Choose auto, cpu, or one that this machine has, such as cuda, cuda:1 or mps."
        ) from error
    return device


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Give torch this seed and textkin's thread limit, and restore both afterwards. Build models inside."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(thread_count())
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def fit(
    model: torch.nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[Batch], torch.Tensor],
    schedule: Schedule,
    *,
    dev: Callable[[], float] | None = None,
    label: str = "Training",
) -> History:
    """Train `model` in place and leave it in evaluation mode, in its best state.

    `batches(random)` lays out one epoch. `dev()` is a figure to be raised; without it the last epoch is the
    best. A loss or weight that is not finite stops training with a warning, or with an error when no epoch
    was finished.
    """
    history, best_figure = History(), -math.inf
    best_state: dict[str, torch.Tensor] = {}
    random = np.random.default_rng(schedule.seed)
    rates = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]

    def run_epoch(epoch: int, advance: Callable[[float], None]) -> float:
        steps, total = batches(random), 0.0
        if not len(steps):
            raise TextkinError("There is nothing to train on. Give more data.")
        for step, batch in enumerate(steps):
            if schedule.decay:
                for group, rate in rates:
                    group["lr"] = rate * (1 - (epoch - 1 + step / len(steps)) / schedule.epochs)
            total += _step(model, optimisers, loss(batch), schedule.clip)
            if not math.isfinite(total):
                break
            advance(1 / len(steps))
        return total / len(steps)

    with seeded(schedule.seed), progress(label, schedule.epochs) as advance:
        for epoch in range(1, schedule.epochs + 1):
            model.train()
            mean_loss = run_epoch(epoch, advance)
            model.eval()
            if not math.isfinite(mean_loss) or not all(p.isfinite().all() for p in model.parameters()):
                history.diverged = True
                break
            history.losses.append(mean_loss)
            summary = f"{label}: epoch {epoch} of {schedule.epochs}, loss {mean_loss:.4f}"
            figure = float(epoch)
            if dev is not None:
                with torch.no_grad():
                    figure = float(dev())
                history.dev_figures.append(figure)
                summary += f", dev {figure:.4f}"
            note(summary)
            if figure > best_figure or not history.kept_epoch:
                best_figure = -math.inf if math.isnan(figure) else figure
                best_state = {name: value.detach().clone() for name, value in model.state_dict().items()}
                history.kept_epoch = epoch
            elif epoch - history.kept_epoch >= schedule.patience:
                break
    if history.diverged:
        cause = f"The loss or a weight became NaN or infinite in epoch {len(history.losses) + 1}"
        if not history.kept_epoch:
            raise TextkinError(f"{cause}. Lower the learning rate, and check the labels.")
        warn(f"{cause}, so training stopped and kept epoch {history.kept_epoch}. Lower the learning rate.")
    model.load_state_dict(best_state)
    return history


def _step(
    model: torch.nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    loss: torch.Tensor,
    clip: float | None,
) -> float:
    model.zero_grad()
    loss.backward()
    if clip is not None:
        torch.nn.utils.clip_grad_norm_(model.parameters(), clip)
    for optimiser in optimisers:
        optimiser.step()
    return loss.item()


def shuffled(count: int, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """The numbers below `count` in random order, in nearly equal batches of at most `size`."""
    return np.array_split(random.permutation(count), math.ceil(count / size)) if count else []
