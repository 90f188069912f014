"""`train`: one call for every method that learns from the user's data."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, cast

from textkin.files.model_folder import check_model_destination, is_model
from textkin.files.sources import Source
from textkin.files.table import ReadOptions
from textkin.methods.base import Method
from textkin.methods.registry import ALIASES, Entry, entries, find_entry, load
from textkin.methods.settings import split_spec
from textkin.methods.vector_space.linked_vectors import copying_vectors
from textkin.support.errors import TextkinError, arg, listing, require, unknown
from textkin.support.notices import note
from textkin.support.threads import thread_count, using_threads
from textkin.training.checkpoints import fingerprint, keep_checkpoints


@dataclass(frozen=True)
class TrainRequest:
    """A call of `train`, as a method's trainer receives it. An option that it does not take is None."""

    name: str
    #: From the spec and the keywords, not yet checked or converted: see `methods.settings.fill`.
    settings: Mapping[str, Any]
    data: Source
    reading: ReadOptions
    seed: int
    on: str | Sequence[str] | None = None
    dev: Source | None = None
    device: str | None = None
    teacher: str | PathLike[str] | None = None
    #: Empty when none is given.
    vectors: tuple[str | PathLike[str], ...] = ()
    columns: str | Sequence[str] | None = None
    label: str | None = None
    task: str | None = None
    split: str | None = None
    folds: int | None = None
    init: str | PathLike[str] | None = None
    trees: str | PathLike[str] | None = None
    #: Whether the user chose the seed, and so wants the same model again, even if that takes longer.
    repeatable: bool = False

    def describe(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What a trained model records of this call."""
        vectors, init = [fspath(each) for each in self.vectors], self.init and fspath(self.init)
        return {"settings": dict(settings), "vectors": vectors, "init": init, "seed": self.seed}

    def method(self) -> Method[Any]:
        """The untrained method. If it has a setting `seed` that the spec leaves out, it gets this one."""
        method = load(self.name, **self.settings)
        if hasattr(method.settings, "seed") and "seed" not in self.settings:
            return load(self.name, **self.settings, seed=self.seed)
        return method


class Trainer(NamedTuple):
    #: `module:function` under `textkin.training`. The function takes a `TrainRequest` and returns the method.
    target: str
    #: Which of the options of `TrainRequest`, from `on` onwards, it takes.
    options: tuple[str, ...]
    needs_torch: bool = True
    #: `module:class` of the settings of training, where they are not the method's own.
    settings: str | None = None


#: The options of a trainer that calls `supervised.learn`.
ON_PAIRS = ("on", "dev", "device", "columns", "label", "task", "split", "folds", "init")
_OPTIONS = (*ON_PAIRS, "teacher", "vectors", "trees")
_NEURAL = Trainer("supervised:train_neural", ON_PAIRS)
_NEURAL_ON_WORDS = Trainer("supervised:train_neural", (*ON_PAIRS, "vectors"))
TRAINERS = {
    "static": Trainer(
        "static:train_static", (*ON_PAIRS, "teacher"), settings="fine_tuning.static:TableSettings"
    ),
    "transformer": Trainer(
        "fine_tuning.transformer:fine_tune_transformer",
        ON_PAIRS,
        settings="fine_tuning.transformer:EncoderSettings",
    ),
    "word2vec": Trainer("plain_texts:train_word2vec", ("on", "dev"), needs_torch=False),
    "vectors": Trainer("plain_texts:fit_method", ("on", "dev", "vectors"), needs_torch=False),
    "skipthought": Trainer("skipthought:train_skipthought", ("on", "dev", "device", "vectors")),
    "intents": Trainer("intents:train_intents", ("on", "dev", "label", "split", "init"), needs_torch=False),
    "hybrid": Trainer("hybrid:train_hybrid", ("on", "dev", "columns", "label", "split"), needs_torch=False),
    "head": Trainer("head:train_head", ON_PAIRS),
    "nnlm": Trainer("nnlm:train_nnlm", ("on", "dev", "device")),
    **dict.fromkeys(("dssm", "cdssm", "lstm-dssm"), _NEURAL),
    "malstm": _NEURAL_ON_WORDS,
    "mpcnn": _NEURAL_ON_WORDS,
    "treelstm": Trainer("treelstm:train_treelstm", (*ON_PAIRS, "vectors", "trees")),
}
# For any other method that learns from plain texts, such as lsa and lda.
_BY_FITTING = Trainer("plain_texts:fit_method", ("on", "dev"), needs_torch=False)


def train(
    method: str,
    data: Source,
    *,
    output: str | PathLike[str] | None = None,
    dev: Source | None = None,
    on: str | Sequence[str] | None = None,
    teacher: str | PathLike[str] | None = None,
    vectors: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    columns: str | Sequence[str] | None = None,
    label: str | None = None,
    task: str | None = None,
    split: str | None = None,
    folds: int | None = None,
    init: str | PathLike[str] | None = None,
    trees: str | PathLike[str] | None = None,
    resume: bool = False,
    copy_vectors: bool = False,
    seed: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    **settings: Any,
) -> Method[Any]:
    """Train a method on your own pairs or texts.

    Args:
        method: What to train, with any settings, as in `"static:epochs=5"`.
        data: Labelled pairs, a click log, a BEIR folder or questions with their intents; or plain texts, if
            the method learns from those.
        output: A folder to save the model in. Checkpoints are kept beside it until then.
        dev: Data of the same form, which decides when to stop. None holds some of `data` out. For
            `word2vec`, `lsa` and the like, labelled pairs to measure the model on.
        on: A table's text columns, for a method that learns from texts.
        teacher: For `static`, a sentence transformer to distil, in place of fine-tuning on pairs.
        vectors: Word vectors, for a method that reads them. Several are joined. None is the built-in table.
        columns: The two text columns of pairs. None chooses.
        label: The column of labels, or of counts.
        task: `graded`, `binary`, `answers`, `clicks`, `retrieval` or `classes`, if the data is misread.
        split: The split to train on. None is train.
        folds: Cross-validate in this many folds, and then train on all the pairs.
        init: A saved model's folder, to go on from. For `head` and `intents`, the encoder.
        trees: A file of the texts' parses, for `treelstm`.
        resume: Whether to take up the checkpoint that the same call left when it was killed.
        copy_vectors: Whether a saved network holds large word vectors too, and does not just name them.
        seed: The same seed gives the same model on the same CPU and threads. None is 0, but lets `word2vec`
            use every thread, and so vary.
        device: `cpu`, `cuda`, `mps` and so on. None is a CUDA GPU if there is one.
        threads: The most threads to use. None is every core.
        encoding: A file's encoding. None detects it.
        delimiter: A file's delimiter. None detects it.
        sheet: A workbook's sheet.
        header: Whether a file's first row names its columns. None detects it.
        quotes: Whether quotes enclose a file's cells. None detects it.
        **settings: The method's settings, as keywords.

    Returns:
        The trained model, which any job takes as `method`. Its `training` records the data, the dev figures
        and their `comparison` with no training. `report` draws its learning curves.

    Example:
        >>> import textkin
        >>> towns = ["Oslo", "Leeds", "Porto", "Quito", "Perth", "Turin"]
        >>> pairs = [(f"{a} Bakery", f"{b} Bakers", int(a == b)) for a in towns for b in towns]
        >>> model = textkin.train("static", pairs, epochs=1)
        >>> model.training["kind"], textkin.compare("Derby Bakery", "Derby Bakers", model).verdict
        ('binary', 'same')
    """
    from textkin.training.comparison import tell_gain

    name, written = split_spec(str(method))
    name = ALIASES.get(name.lower(), name)
    if name.lower() not in (*entries(), *TRAINERS) and is_model(Path(name).expanduser()):
        raise TextkinError(
            f"{name} is a saved model. To go on from it, name its method and add {arg('init', name)}."
        )
    trainer = _find_trainer(name.lower())
    holds_its_encoder = name.lower() in ("head", "intents")  # and so needs no name for it
    for option, given in (("vectors", vectors), ("init", None if holds_its_encoder else init)):
        if isinstance(cast(object, given), Method):
            raise TextkinError(f"{option} takes a path. Save the model first, and give its folder.")
    sources = (vectors,) if isinstance(vectors, str | PathLike) else tuple(vectors or ())
    options = {name: value for name, value in locals().items() if name in _OPTIONS}
    options["vectors"] = sources
    for option, value in options.items():
        if option not in trainer.options and (sources if option == "vectors" else value is not None):
            raise TextkinError(f"Training {name} takes no {arg(option)}. Leave it out.")
    if copy_vectors and not (trainer.needs_torch and "vectors" in trainer.options):
        raise TextkinError(f"A {name} model links to no word vectors. Leave out {arg('copy_vectors', True)}.")
    repeatable, seed = seed is not None or "seed" in written, 0 if seed is None else seed
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise TextkinError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    if folds is not None and (not isinstance(folds, int) or folds < 2):
        raise TextkinError(f"folds must be a whole number of 2 or more, not {folds!r}.")
    if folds is not None and dev is not None:
        raise TextkinError(f"{arg('folds')} holds out pairs in place of {arg('dev')}. Leave out either.")
    if resume and not trainer.needs_torch:
        raise TextkinError(f"Training {name} keeps no checkpoints. Leave out {arg('resume', True)}.")
    if resume and output is None:
        raise TextkinError("Checkpoints are kept beside the model. To resume, give the same output again.")
    destination = None if output is None else Path(output).expanduser()
    if destination is not None:
        check_model_destination(destination)
    if trainer.needs_torch:
        require("torch", "train", f"Training {name}")
    run: Callable[[TrainRequest], Method[Any]] = _import(trainer.target)
    reading = ReadOptions(encoding=encoding, delimiter=delimiter, sheet=sheet, header=header, quotes=quotes)
    request = TrainRequest(
        name.lower(), written | settings, data, reading, seed, **options, repeatable=repeatable
    )
    with ExitStack() as stack:
        stack.enter_context(using_threads(threads))
        stack.enter_context(copying_vectors(copy_vectors))
        if repeatable and trainer.needs_torch and thread_count() > 1:
            stack.enter_context(_import("trainer:deterministic")())
        if destination is not None and trainer.needs_torch:
            stack.enter_context(keep_checkpoints(destination, _identity(request), resume))
        trained = run(request)
        if destination is not None:
            trained.save(destination)
    tell_gain(trained.training or {})
    if destination is not None and trained.intents:
        note(f"Saved the model. Use it with `textkin classify {output} FILE`")
    elif destination is not None:
        note(f"Saved the model. Use it in any job with {arg('method', str(output))}")
    return trained


def training_settings(name: str) -> dict[str, Any]:
    """The defaults of a method that has other settings in training than in use. They need PyTorch."""
    target = TRAINERS[name].settings if name in TRAINERS else None
    return {} if target is None or find_spec("torch") is None else _import(target)().as_dict()


def _import(target: str) -> Any:
    module, _, attribute = target.partition(":")
    return getattr(importlib.import_module(f"textkin.training.{module}"), attribute)


def _identity(request: TrainRequest) -> dict[str, Any]:
    """What must not change between a run and its resumption."""
    settings = {name: str(value).lower() for name, value in request.settings.items()}
    given: dict[str, Any] = {"method": request.name, "settings": settings}
    given["reading options"] = asdict(request.reading)
    plain = ("seed", "on", "teacher", "vectors", "columns", "label", "task", "split", "folds", "init")
    data: dict[str, Any] = {"training data": request.data, "dev data": request.dev, "trees": request.trees}
    read = [source for source in (*request.vectors, request.init) if isinstance(source, str | PathLike)]
    given["vectors or starting model"] = list(map(fingerprint, read))
    given |= {name: fingerprint(source) for name, source in data.items()}
    return given | {name: getattr(request, name) for name in plain}


def _find_trainer(name: str) -> Trainer:
    if name in TRAINERS:
        return TRAINERS[name]
    entry = find_entry(name)
    if entry is not None and entry.method_class().learns:
        return _BY_FITTING
    trainable = [other for other, found in entries().items() if other in TRAINERS or _learns(found)]
    trainable.append("intents")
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
