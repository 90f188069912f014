"""The work folder, and running tasks in it.

A task is a pure function of a job and some arrays. Its result is written whole or not at all, under a name
made from its arguments. So a task that ran before a kill is not run again, and one that runs twice because a
worker was lost does no harm.
"""

import gc
import json
import os
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from pathlib import Path
from threading import Semaphore
from typing import Any

import numpy as np

from textkin.files.atomic import atomic_path
from textkin.support.arrays import Array
from textkin.support.errors import TextkinError, require
from textkin.support.notices import collected, counted, note, warn
from textkin.support.threads import using_threads
from textkin.support.version import VERSION

Arrays = dict[str, Array]
FORMAT = 1
_MANIFEST = "textkin-work.json"
_SECONDS_TO_CONNECT = 10
_SECONDS_WORTH_COLLECTING = 0.1


def digest(*values: object) -> str:
    hashed = blake2b(digest_size=16)
    for value in values:
        if isinstance(value, np.ndarray):
            hashed.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        else:
            hashed.update(ascii(value).encode())
    return hashed.hexdigest()


def as_array(value: object) -> Array:
    """Anything that JSON holds, as part of a task's result."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_array(array: Array) -> Any:
    return json.loads(array.tobytes())


@dataclass(frozen=True)
class WorkFolder:
    path: Path
    #: A digest of the inputs and the options.
    job: str

    @property
    def _manifest(self) -> str:
        return json.dumps({"format": FORMAT, "textkin": VERSION, "job": self.job})

    def is_ours(self) -> bool:
        file = self.path / _MANIFEST
        return file.is_file() and file.read_text(encoding="utf-8") == self._manifest

    def open(self, resume: bool) -> bool:
        """Returns whether there was earlier work."""
        if self.is_ours() and resume:
            done = len(list(self.path.glob("task-*")))
            note(f"Resuming from {self.path}, which holds {counted(done, 'finished task')}.")
            return True
        if self.is_ours():
            raise TextkinError(f"{self.path} holds this job, unfinished. Pass --resume, or delete it.")
        if self.path.exists():
            raise TextkinError(
                f"{self.path} holds work on other inputs or options, or by another version of textkin. "
                "Give the same command again with --resume, or delete that folder."
            )
        if resume:
            note(f"There is nothing to resume in {self.path}, so the job starts from the beginning.")
        with atomic_path(self.path) as draft:
            draft.mkdir(mode=0o770)
            (draft / _MANIFEST).write_text(self._manifest, encoding="utf-8")
        return False

    def remove(self) -> None:
        # Renamed first, so that neither a kill nor a late task can leave half of it under its own name.
        shutil.rmtree(self.path.rename(f"{self.path}-{os.urandom(4).hex()}"), ignore_errors=True)


def _perform(folder: WorkFolder, name: str, task: Callable[[], Arrays], threads: int | None) -> None:
    if not folder.is_ours():
        raise TextkinError(
            f"A worker cannot see {folder.path}, or runs another version of textkin. Put the inputs and "
            "--work where every worker finds them at the same path, and install one version everywhere."
        )

    def run() -> None:
        with using_threads(threads), collected() as notices:
            arrays: dict[str, Any] = task()
        with atomic_path(folder.path / name) as draft, draft.open("wb") as file:
            np.savez(file, notices=as_array(notices), **arrays)

    if not (folder.path / name).exists():
        start = time.monotonic()
        Context().run(run)  # a context of its own keeps the task's progress bars off the job's
        if time.monotonic() - start > _SECONDS_WORTH_COLLECTING:
            gc.collect()  # the command line collects rarely, and one cycle can hold a whole index


class Runner:
    """Runs tasks in this process, one at a time, or with a Dask client."""

    def __init__(self, folder: WorkFolder, client: Any, threads: int | None) -> None:
        self.folder, self.client = folder, client
        self.threads = threads or (1 if client else None)
        self._said: set[str] = set()

    @property
    def slots(self) -> int:
        return max(sum(self.client.nthreads().values()), 1) if self.client else 1

    def map(
        self, task: Callable[..., Arrays], job: object, calls: Iterable[tuple[Any, ...]]
    ) -> Iterator[Arrays]:
        """Yield `task(job, *arguments)` in order. A cluster works a few tasks ahead."""
        # Dask cannot know which tasks are long, and might queue two on one worker while another idles. So a
        # task is sent only when a thread is free.
        free, ahead = Semaphore(self.slots), 8 * self.slots if self.client else 0
        started: deque[tuple[str, Any]] = deque()
        try:
            for arguments in calls:
                name, future = f"task-{task.__name__.strip('_')}-{digest(*arguments)}.npz", None
                if not (self.folder.path / name).exists():
                    call = partial(_perform, self.folder, name, partial(task, job, *arguments), self.threads)
                    if self.client:
                        key = f"textkin{task.__name__}-{os.urandom(8).hex()}"
                        free.acquire()
                        future = self.client.submit(call, key=key)
                        future.add_done_callback(lambda _: free.release())
                    else:
                        call()
                started.append((name, future))
                if len(started) > ahead:
                    yield self._result(*started.popleft())
            while started:
                yield self._result(*started.popleft())
        finally:
            for _, future in started:
                if future:
                    future.release()

    def _result(self, name: str, future: Any) -> Arrays:
        if future:
            self._await(future)
        with np.load(self.folder.path / name, allow_pickle=False) as stored:
            arrays = dict(stored)
        for say, messages in zip((note, warn), from_array(arrays.pop("notices")), strict=True):
            for message in messages:
                if message not in self._said:
                    self._said.add(message)
                    say(message)
        return arrays

    def _await(self, future: Any) -> None:
        from concurrent.futures import CancelledError

        from distributed.scheduler import KilledWorker

        try:
            future.result()
        except KilledWorker as error:
            raise TextkinError(
                "Several workers died on one task, perhaps for want of memory. Lower --memory, or give the "
                "workers more, and pass --resume."
            ) from error
        except CancelledError as error:
            raise TextkinError("The cluster dropped the job. Check it, then pass --resume.") from error


@contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """A client for a scheduler's address. A client, or None, is passed through."""
    if cluster is None or hasattr(cluster, "nthreads"):
        yield cluster
        return
    if not isinstance(cluster, str) or not cluster.strip():
        raise TextkinError(
            f"The cluster is a Dask client or an address such as tcp://127.0.0.1:8786, not {cluster!r}."
        )
    distributed = require("distributed", "scale", "--cluster")
    try:
        client = distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TextkinError(
            f"Cannot reach a Dask scheduler at {cluster} ({error}). Check the address, and that it runs."
        ) from error
    with client:
        yield client
