"""How a job's memory is shared out. The constants fit the peaks that benchmarks/scale.py measures."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from textkin.methods.base import Method
from textkin.support.arrays import Ints
from textkin.support.errors import TextkinError, arg
from textkin.support.notices import muted

_UNITS = {"m": 10**6, "g": 10**9, "t": 10**12, "mi": 2**20, "gi": 2**30, "ti": 2**40}
#: Python, the libraries and the compiled kernels.
_FIXED = 300 * 10**6
#: Of that, what a model may take. The built-in ones fit.
_FOR_MODELS = 100 * 10**6
LEAST_FOR_TASKS, _LEAST_MEMORY = 25 * 10**6, 350 * 10**6
#: What the coordinating process keeps of a row: its item, its block, its group and so on.
_NUMBERS_PER_ROW = 160
#: Under `record` it keeps more of a row, and each candidate pair with its evidence for each field.
_MORE_PER_RECORD, _PER_CANDIDATE, _PER_CANDIDATE_FIELD = 40, 75, 6
#: A match also describes each pair beside the other candidates of its row.
_MORE_PER_MATCHED = 150
#: It weighs so many pairs at a time, at this cost for each field.
_PAIRS_WEIGHED, _PER_WEIGHED_FIELD = 300_000, 40
#: What a pair takes in the task that judges it.
BYTES_PER_COMPARED_PAIR = 150


def parse_memory(given: object) -> int:
    """Bytes, from `2GB`, `500 MB`, `1.5GiB` or a number of bytes."""
    if type(given) is int:
        return given
    if found := re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)\s*([mgt]i?)b?\s*", str(given).lower()):
        return int(float(found[1]) * _UNITS[found[2]])
    raise TextkinError(f"{arg('memory')} is a size with its unit, such as 2GB or 500MB, not {given!r}.")


@dataclass(frozen=True)
class Budget:
    memory: int
    #: Whether tasks share their process with the numbers of every row.
    is_local: bool
    #: The bytes that the coordinating process keeps besides those numbers.
    reserved: int = 0
    #: What the job's models took as they were loaded.
    models: int = 0

    def after_loading(self, load: Callable[[], Iterable[Method[Any]]]) -> "Budget":
        """With room for the models that `load` gives. Each is tried, since many load on first use."""
        import psutil

        before = psutil.Process().memory_info().rss
        for method in load():
            if method.fitted and not method.reads_records:
                with suppress(TextkinError), muted():  # a model that needs more than texts, such as trees
                    method.score(["one text"], ["another"])
        return replace(self, models=self.models + max(psutil.Process().memory_info().rss - before, 0))

    def for_records(self, rows: int, pairs: int, fields: int, is_match: bool = False) -> "Budget":
        """The budget of a job under `record`, with so many rows, candidate pairs and fields."""
        per_pair = _PER_CANDIDATE + _PER_CANDIDATE_FIELD * fields + _MORE_PER_MATCHED * is_match
        weighing = min(pairs, _PAIRS_WEIGHED) * fields * _PER_WEIGHED_FIELD
        return replace(self, reserved=rows * _MORE_PER_RECORD + pairs * per_pair + weighing)

    def for_tasks(self, rows: int = 0) -> int:
        """The bytes that one task may take, in a job of so many rows."""
        # In steps, so that a resumed job is cut as it was before.
        models = -(-max(self.models - _FOR_MODELS, 0) // LEAST_FOR_TASKS) * LEAST_FOR_TASKS
        held = _FIXED + models + (_NUMBERS_PER_ROW * rows + self.reserved) * self.is_local
        if self.memory < (least := max(held + LEAST_FOR_TASKS, _LEAST_MEMORY)):
            needs = [f"{rows:,} rows"] * bool(rows) + ["this model"] * bool(models)
            raise TextkinError(
                f"{arg('memory')} is too small{' for ' * bool(needs)}{' and '.join(needs)}. Give at least "
                f"{-(-least // 10**6)}MB."
            )
        return self.memory - held

    def for_searches(self, rows: int) -> int:
        """As `for_tasks`. Half of what is reserved for candidates is needed only once they are all judged."""
        return self.for_tasks(rows) + self.reserved // 2 * self.is_local

    @property
    def chunk_size(self) -> int:
        """The characters that are read at a time."""
        return int(np.clip(self.for_tasks() // 400, 2**19, 2**24))


class Rate(NamedTuple):
    """The bytes that a text takes while it is compared."""

    per_byte: int
    per_text: int

    def costs(self, sizes: Ints, columns: int = 1) -> Ints:
        return sizes.astype(np.int64) * self.per_byte + columns * self.per_text


FOR_BAGS = Rate(24, 700)
#: For a whole row under `record`, whose keys grow with its bytes and not with its fields.
FOR_RECORDS = Rate(40, 700)
_FOR_SETS = Rate(48, 700)
#: MinHash's bands, like dense vectors, need the text but none of its features.
_WITHOUT_FEATURES = Rate(8, 1000)
_PER_DIMENSION, _PER_UNKNOWN_VECTOR = 12, 5000


def rate_of(method: Method[Any], threshold: float) -> Rate:
    """What the method takes for each text, in a search from this score up."""
    features, dimensions = method.footprint(threshold)
    rate = {"weighted": FOR_BAGS, "set": _FOR_SETS, None: _WITHOUT_FEATURES}[features]
    vector = _PER_UNKNOWN_VECTOR if dimensions is None else _PER_DIMENSION * dimensions
    return rate._replace(per_text=rate.per_text + vector)


def parts_of(costs: Ints, room: int, multiple: int = 1) -> Iterator[slice]:
    """Runs of about equal cost, which is at most about `room`. That many workers finish together."""
    if len(costs):
        ends = np.cumsum(costs)
        count = -(-int(ends[-1]) // (room * multiple)) * multiple
        cuts = np.flatnonzero(np.diff(((ends - 1) * (count / ends[-1])).astype(np.int64))) + 1
        yield from map(slice, [0, *cuts.tolist()], [*cuts.tolist(), len(costs)])
