"""Texts to vectors with a sentence-transformers checkpoint."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, get_args

import numpy as np

from textkin.methods.pretrained.runtime.batches import portions, run_batches, windows
from textkin.methods.pretrained.runtime.checkpoint import Checkpoint
from textkin.methods.pretrained.runtime.hub import find_checkpoint
from textkin.methods.pretrained.runtime.network import Device, Precision, check_choices, open_network
from textkin.methods.pretrained.runtime.pooling import Pooling, normalise
from textkin.methods.pretrained.runtime.tokens import Tokenizer
from textkin.support.arrays import Floats
from textkin.support.errors import TextkinError, unknown
from textkin.support.progress import progress

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# A peer is one of two texts of the same kind, where neither asks and neither answers.
Role = Literal["document", "query", "peer"]

_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)")


class SentenceEncoder:
    """A checkpoint, by hub name or folder, ready to encode.

    A text that fits the model's window gets the vector that sentence-transformers gives it. A longer one is
    cut there but not here: its vector is the mean over even windows, each with the prompt.
    """

    def __init__(
        self, model: str = DEFAULT_MODEL, precision: Precision = "int8", device: Device = "auto"
    ) -> None:
        check_choices(precision, device)
        self.checkpoint = checkpoint = find_checkpoint(model)
        if checkpoint.is_classifier:
            raise checkpoint.refusal(
                "it scores pairs and gives no vectors", f"Use the method cross-encoder:model={model}."
            )
        checkpoint.check_input("feature-extraction")
        self.prompts = _prompts(checkpoint)
        self._pooling = pooling = Pooling(checkpoint)
        first_token_only = pooling.modes == ["cls"] and pooling.includes_prompt
        self._network = open_network(checkpoint, precision, device, first_token_only=first_token_only)
        self._tokenizer = Tokenizer(checkpoint)
        self._frame = self._tokenizer.frame(1)

    @property
    def dimensions(self) -> int:
        return int(self.encode(["a"]).shape[1])

    def encode(self, texts: Sequence[str], role: Role = "document") -> Floats:
        """One float32 row for each text, of unit length if the checkpoint normalises."""
        if isinstance(texts, str):
            raise TextkinError("encode takes a list of texts, not one string. Put it in a list.")
        if role not in get_args(Role):
            raise unknown("role", role, get_args(Role))
        rows: dict[str, int] = {}
        places = [rows.setdefault(text, len(rows)) for text in texts]
        if not rows:
            return np.zeros((0, self.dimensions), dtype=np.float32)
        distinct = list(rows)
        sizes = [len(text) + 1 for text in distinct]
        with progress("Encoding", sum(sizes)) as advance:
            parts = [
                self._encode(distinct[part], role, advance, sum(sizes[part])) for part in portions(sizes)
            ]
        vectors = np.concatenate(parts)[:, : self.checkpoint.usage_config.get("truncate_dim")]
        return vectors if len(distinct) == len(places) else vectors[places]

    def _encode(self, texts: list[str], role: Role, advance: Callable[[float], None], size: int) -> Floats:
        prompt = self.prompts[role]
        prompt_ids = self._tokenizer.ids([prompt])[0] if prompt else []
        room = self.checkpoint.window(role) - self._frame.size
        if len(prompt_ids) >= room:
            raise self.checkpoint.refusal(
                f"its {role} prompt leaves no room for a text", "Shorten the prompt."
            )
        inputs, counts = [], []
        # The prompt is tokenised with the text, since a token may span the join.
        for text, ids in zip(texts, self._tokenizer.ids([prompt + text for text in texts]), strict=True):
            pieces = [ids]
            if len(ids) > room:
                own = self._tokenizer.ids([text])[0] if prompt else ids
                pieces = [prompt_ids + piece for piece in windows(own, room - len(prompt_ids))]
            inputs += [self._frame.around(piece or self._filler()) for piece in pieces]
            counts.append(len(pieces))
        skipped = 0 if self._pooling.includes_prompt or not prompt else self._frame.lead + len(prompt_ids)
        pool = partial(self._pooling, skipped=skipped)
        vectors = run_batches(self._network, inputs, pool, lambda share: advance(share * size))
        return vectors if len(vectors) == len(texts) else self._join_windows(vectors, counts)

    def _filler(self) -> list[int]:
        """Stands for an empty text where no special token would leave the model something to read."""
        return [] if self._frame.size else [0]

    def _join_windows(self, vectors: Floats, counts: list[int]) -> Floats:
        sizes = np.array(counts)
        means: Floats = np.add.reduceat(vectors, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)
        if self._pooling.normalises:
            means[sizes > 1] = normalise(means[sizes > 1])
        return means


def _prompts(checkpoint: Checkpoint) -> dict[Role, str]:
    stated = {name: text for name, text in (checkpoint.usage_config.get("prompts") or {}).items() if text}
    names = f"{checkpoint.name.rstrip('/').rpartition('/')[2]} {checkpoint.folder.name}".lower()
    if not stated and _E5.search(names):
        # E5 was trained with these, but says so only in its model card, which gives both peers the first.
        return {"query": "query: ", "document": "passage: ", "peer": "query: "}
    default = stated.get(checkpoint.usage_config.get("default_prompt_name"), "")
    document = next((stated[name] for name in ("document", "passage", "corpus") if name in stated), default)
    return {"query": stated.get("query", default), "document": document, "peer": default}
