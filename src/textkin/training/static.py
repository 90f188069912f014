"""`train static`: distil a teacher on the user's corpus."""

import re
from dataclasses import asdict, dataclass
from os import fspath
from pathlib import Path
from typing import Literal

from textkin.evaluation.pair_tasks import pairs_task
from textkin.evaluation.task_types import Hints
from textkin.files.columns import text_columns
from textkin.files.sources import Source, as_table
from textkin.methods.pretrained.runtime.encoder import DEFAULT_MODEL
from textkin.methods.pretrained.static import Static, built_in_table
from textkin.methods.settings import Settings, fill
from textkin.support.errors import TextkinError
from textkin.training.distillation import Distillation, Pair, frequent_words
from textkin.training.teachers import Teacher
from textkin.training.train import Request

_SENTENCE_END = re.compile(r"(?<=[。！？；\n])|(?<=[a-z)]{2}[.!?])\s+")
_LONGEST_TAUGHT_WHOLE = 120  # characters; a longer text teaches more as separate sentences


@dataclass(frozen=True)
class DistilSettings(Settings):
    #: `built-in` adapts the built-in table; `teacher` makes a table of the corpus's own words alone.
    start: Literal["built-in", "teacher"] = "built-in"
    epochs: int = 4
    #: How often a word must occur to get a row of its own.
    min_count: int = 3
    #: With `start=teacher`, the most numbers in a vector.
    dimensions: int | None = None
    #: A folder that keeps the teacher's embeddings for the next run.
    cache: str | None = None

    def __post_init__(self) -> None:
        self.check_range("epochs", 1)
        self.check_range("min_count", 1)
        if self.dimensions is not None:
            self.check_range("dimensions", 2)
            if self.start != "teacher":
                raise TextkinError(
                    "The built-in table has its own width. Set start=teacher, or drop dimensions."
                )


def train_static(request: Request) -> Static:
    settings = fill(DistilSettings, request.settings, "training static")
    corpus = as_table(request.data, request.read_options, "the corpus")
    texts = [text for column in text_columns(corpus, request.on) for text in corpus.texts(column)]
    sentences = list(dict.fromkeys(sentence for text in texts for sentence in _sentences(text)))
    dev = None if request.dev is None else _labelled_pairs(request.dev)
    teacher = Teacher(
        DEFAULT_MODEL if request.teacher is None else fspath(request.teacher),
        Path(settings.cache).expanduser() if settings.cache else None,
    )
    teacher.check_reads(sentences)
    distillation = Distillation(
        sentences,
        frequent_words(sentences, settings.min_count),
        teacher,
        start=built_in_table() if settings.start == "built-in" else None,
        dimensions=settings.dimensions or built_in_table().dimensions,
        seed=request.seed,
        device=request.device or "auto",
    )
    history = distillation.imitate(settings.epochs, dev)
    record = {
        "teacher": teacher.name,
        "data": corpus.source,
        "sentences": len(sentences),
        "seed": request.seed,
    }
    return Static.of(distillation.table(), record | settings.as_dict() | asdict(history))


def _sentences(text: str) -> list[str]:
    pieces = [text] if len(text) <= _LONGEST_TAUGHT_WHOLE else _SENTENCE_END.split(text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _labelled_pairs(source: Source) -> list[Pair]:
    pairs = pairs_task(as_table(source, name="dev"), Hints())
    return list(zip(pairs.a, pairs.b, pairs.labels.tolist(), strict=True))
