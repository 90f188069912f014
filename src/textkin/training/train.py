"""`train`: one call for every method that learns from the user's data."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from textkin.files.model_folder import check_model_destination
from textkin.files.options import ReadOptions
from textkin.files.sources import Source
from textkin.methods.base import Method
from textkin.methods.registry import Entry, entries, find_entry, load
from textkin.methods.settings import split_spec
from textkin.support.errors import TextkinError, listing, require, unknown
from textkin.support.notices import note
from textkin.support.threads import using_threads


@dataclass(frozen=True)
class Request:
    """A call of `train`, as a method's trainer receives it. An option that it does not take is None."""

    name: str
    #: From the spec and the keywords, not yet checked or converted: see `methods.settings.fill`.
    settings: Mapping[str, Any]
    data: Source
    read_options: ReadOptions
    seed: int
    on: str | Sequence[str] | None
    dev: Source | None
    device: str | None
    teacher: str | PathLike[str] | None
    vectors: str | PathLike[str] | None

    def method(self) -> Method[Any]:
        """The untrained method. If it has a setting `seed` that the spec leaves out, it gets this one."""
        method = load(self.name, **self.settings)
        if hasattr(method.settings, "seed") and "seed" not in self.settings:
            return load(self.name, **self.settings, seed=self.seed)
        return method


class Trainer(NamedTuple):
    #: `module:function` under `textkin.training`. The function takes a `Request` and returns the method.
    target: str
    #: Which of on, dev, device, teacher and vectors it takes.
    options: tuple[str, ...]
    needs_torch: bool = True


TRAINERS = {
    "static": Trainer("static:train_static", ("on", "dev", "device", "teacher")),
    "word2vec": Trainer("plain_texts:train_word2vec", ("on",), needs_torch=False),
    "vectors": Trainer("plain_texts:fit_method", ("on", "vectors"), needs_torch=False),
    "nnlm": Trainer("nnlm:train_nnlm", ("on", "dev", "device")),
}
# For any other method that learns from plain texts, such as lsa and lda.
_BY_FITTING = Trainer("plain_texts:fit_method", ("on",), needs_torch=False)


def train(
    method: str,
    data: Source,
    *,
    output: str | PathLike[str] | None = None,
    dev: Source | None = None,
    on: str | Sequence[str] | None = None,
    teacher: str | PathLike[str] | None = None,
    vectors: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    **settings: Any,
) -> Method[Any]:
    """Train a method on `data`, save it in the folder `output` if one is given, and return it.

    `method` is a name, with any settings as in `static:epochs=5`; they can also be keywords. `dev` decides
    when to stop: labelled pairs, or texts for `nnlm`. `device` defaults to a CUDA GPU when there is one.
    The same seed gives the same model on one CPU thread.
    """
    name, written = split_spec(str(method))
    trainer = _find_trainer(name.lower())
    options: dict[str, Any] = {"on": on, "dev": dev, "device": device, "teacher": teacher, "vectors": vectors}
    for option, value in options.items():
        if value is not None and option not in trainer.options:
            raise TextkinError(f"Training {name} takes no --{option}. Leave it out.")
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise TextkinError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    destination = None if output is None else Path(output).expanduser()
    if destination is not None:
        check_model_destination(destination)
    if trainer.needs_torch:
        require("torch", "train", f"Training {name}")
    module, _, function = trainer.target.partition(":")
    run: Callable[[Request], Method[Any]] = getattr(
        importlib.import_module(f"textkin.training.{module}"), function
    )
    reading = ReadOptions(encoding=encoding, delimiter=delimiter, sheet=sheet, header=header, quotes=quotes)
    with using_threads(threads):
        trained = run(Request(name.lower(), written | settings, data, reading, seed, **options))
    if destination is not None:
        trained.save(destination)
        note(f"Saved the model. Use it in any job with --method {output}")
    return trained


def _find_trainer(name: str) -> Trainer:
    if name in TRAINERS:
        return TRAINERS[name]
    entry = find_entry(name)
    if entry is not None and entry.method_class().learns:
        return _BY_FITTING
    trainable = [other for other, found in entries().items() if other in TRAINERS or _learns(found)]
    if entry is not None:
        raise TextkinError(
            f"{name} is not trained: use it as it is, or fit its threshold with `textkin tune`. "
            f"These can be trained: {listing(trainable)}."
        )
    raise unknown("method to train", name, trainable)


def _learns(entry: Entry) -> bool:
    try:
        return entry.method_class().learns
    except ImportError:  # a plug-in that is broken must not hide the message
        return False
