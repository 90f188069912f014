"""Pairs of texts to logits with a cross-encoder checkpoint."""

from collections.abc import Callable, Sequence

import numpy as np

from textkin.methods.pretrained.runtime.batches import portions, run_batches, windows
from textkin.methods.pretrained.runtime.hub import find_checkpoint
from textkin.methods.pretrained.runtime.network import Device, Precision, check_choices, open_network
from textkin.methods.pretrained.runtime.tokens import Tokenizer
from textkin.support.arrays import Floats
from textkin.support.progress import progress

Pair = tuple[str, str]
Windows = list[list[int]]

# Neighbouring windows share an eighth of their tokens, so that a sentence on a boundary is whole in one.
_OVERLAP_DIVISOR = 8


class PairClassifier:
    """A sequence classifier with one output, by hub name or folder, ready to score.

    A pair that fits the model's window gets the logit that sentence-transformers gives it. In a longer pair
    every window of one text meets every window of the other. A short text takes the best window of a long
    one, as a question takes the passage that answers it. Between two long texts each window takes its best
    partner and the logit is their mean, so a shared opening alone does not make them alike.
    """

    def __init__(self, model: str, precision: Precision = "int8", device: Device = "auto") -> None:
        check_choices(precision, device)
        self.checkpoint = checkpoint = find_checkpoint(model)
        if not checkpoint.is_classifier:
            raise checkpoint.refusal(
                "it is not a sequence classifier, so it has no score for a pair",
                f"If it gives sentence vectors, use the method transformer:model={model}.",
            )
        if len(checkpoint.modules) > 1:
            raise checkpoint.refusal(f"textkin cannot reproduce its {checkpoint.modules[1].kind} module")
        # transformers leaves the labels out of config.json when there are two.
        labels = len(checkpoint.config.get("id2label", ())) or checkpoint.config.get("num_labels", 2)
        if labels != 1:
            raise checkpoint.refusal(f"it chooses among {labels} labels instead of giving one score")
        if checkpoint.usage_config.get("default_prompt_name"):
            raise checkpoint.refusal("textkin cannot reproduce a cross-encoder's prompt")
        checkpoint.check_input("sequence-classification")
        self._network = open_network(checkpoint, precision, device, first_token_only=True)
        self.tokenizer = Tokenizer(checkpoint)
        self._frame = self.tokenizer.frame(2)

    def logits(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        """One float32 logit for each pair `left[i]`, `right[i]`. A question belongs on the left."""
        rows: dict[Pair, int] = {}
        places = [rows.setdefault(pair, len(rows)) for pair in zip(left, right, strict=True)]
        if not rows:
            return np.zeros(0, dtype=np.float32)
        pairs = list(rows)
        sizes = [len(a) + len(b) + 1 for a, b in pairs]
        with progress("Scoring pairs", sum(sizes)) as advance:
            parts = [self._logits(pairs[part], advance, sum(sizes[part])) for part in portions(sizes)]
        return np.concatenate(parts)[places]

    def _logits(self, pairs: list[Pair], advance: Callable[[float], None], size: int) -> Floats:
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        tokens = dict(zip(texts, self.tokenizer.ids(texts), strict=True))
        room = self.checkpoint.window() - self._frame.size
        cut = [_share(tokens[a], tokens[b], room) for a, b in pairs]
        inputs = [self._frame.around(a, b) for lefts, rights in cut for a in lefts for b in rights]
        logits = np.array(run_batches(self._network, inputs, np.ravel, lambda share: advance(share * size)))
        if len(inputs) == len(pairs):
            return logits
        grids = np.split(logits, np.cumsum([len(lefts) * len(rights) for lefts, rights in cut])[:-1])
        joined = [_join(grid.reshape(len(lefts), -1)) for grid, (lefts, _) in zip(grids, cut, strict=True)]
        return np.array(joined, dtype=np.float32)


def _share(left: list[int], right: list[int], room: int) -> tuple[Windows, Windows]:
    """Each text may use half the room, and whatever the other leaves."""
    left_room = max(room // 2, room - len(right))
    right_room = room - min(len(left), left_room)
    return (
        windows(left, left_room, left_room // _OVERLAP_DIVISOR),
        windows(right, right_room, right_room // _OVERLAP_DIVISOR),
    )


def _join(grid: Floats) -> float:
    if 1 in grid.shape:
        return float(grid.max())
    return float(np.concatenate([grid.max(axis=0), grid.max(axis=1)]).mean())
