"""Searches a second over HTTP on 100,000 documents, beside a writer. Run it on an otherwise idle machine.

python -m benchmarks.index FOLDER build
python -m benchmarks.service FOLDER [SECONDS]

The clients run on the same cores as the server, so they use the leanest HTTP client at hand.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

import textkin
from benchmarks.index import DOCUMENTS, texts

# Clients, and the seconds from the start of one write to the start of the next (None: no writer).
RUNS = ((1, None), (16, 0.05), (16, 0.0), (256, 0.05))
_KEPT_BEFORE_REMOVAL = 20


@contextmanager
def serving(index: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "textkin", "serve", index, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            ports = (re.search(r"http://127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            yield int(next(filter(None, ports))[1])
        finally:
            server.kill()  # so that only what reached the disk is found afterwards


def call(connection: HTTPConnection, verb: str, path: str, body: object = None) -> tuple[int, Any]:
    content = None if body is None else json.dumps(body).encode()
    connection.request(verb, path, content, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    return reply.status, json.loads(reply.read())


def search_until(deadline: float, port: int, queries: Iterator[str]) -> list[tuple[int, float]]:
    """Each request's status and milliseconds. A client that is refused waits, as Retry-After asks."""
    outcomes = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        while (started := time.perf_counter()) < deadline:
            status, reply = call(connection, "POST", "/search", {"query": next(queries)})
            assert status != 200 or len(reply["results"]) == 10
            outcomes.append((status, 1000 * (time.perf_counter() - started)))
            if status == 503:
                time.sleep(max(min(1, deadline - time.perf_counter()), 0))
    return outcomes


class Writer:
    """Adds documents one by one and removes earlier ones, keeping what the index should then hold."""

    def __init__(self) -> None:
        self.held: dict[str, str] = {}
        self._numbers = itertools.count()

    def write_until(self, deadline: float, port: int, interval: float) -> Counter[int]:
        statuses: Counter[int] = Counter()
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while (started := time.perf_counter()) < deadline:
                statuses[self._write(connection, next(self._numbers))] += 1
                time.sleep(max(started + interval - time.perf_counter(), 0))
        return statuses

    def _write(self, connection: HTTPConnection, number: int) -> int:
        if number % 3 == 0 and len(self.held) > _KEPT_BEFORE_REMOVAL:
            del self.held[id := next(iter(self.held))]
            return call(connection, "DELETE", f"/documents/{id}")[0]
        id, text = f"new-{number}", f"{texts()[0][number]} {number}"
        self.held[id] = text
        return call(connection, "POST", "/documents", {"documents": [{"id": id, "text": text}]})[0]


def load(port: int, clients: int, interval: float | None, seconds: float, writer: Writer) -> str:
    queries, started = itertools.cycle(texts()[1]), time.perf_counter()
    deadline = started + seconds
    with ThreadPoolExecutor(clients + 1) as pool:
        writing = None if interval is None else pool.submit(writer.write_until, deadline, port, interval)
        searching = [pool.submit(search_until, deadline, port, queries) for _ in range(clients)]
    taken = time.perf_counter() - started
    outcomes = [outcome for client in searching for outcome in client.result()]
    answered = [milliseconds for status, milliseconds in outcomes if status == 200]
    writes = writing.result() if writing else Counter()
    statuses = Counter(status for status, _ in outcomes) + writes
    median, tail = np.percentile(answered, [50, 99])
    return (
        f"{clients} clients, {writes[200] / taken:.0f} writes/s: {len(answered) / taken:.0f} searches/s, "
        f"median {median:.1f} ms, 99% {tail:.0f} ms; statuses {dict(statuses)}"
    )


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder, seconds = Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) == 3 else 10.0
    writer = Writer()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = shutil.copytree(folder / "hybrid", Path(scratch, "index"))
        os.sync()  # or the copy would be written out during the first runs
        with serving(path) as port:
            load(port, 2, 0.0, 1, writer)  # loads the kernels that a write needs
            for clients, interval in RUNS:
                print(load(port, clients, interval, seconds, writer), flush=True)
        with textkin.Index(path, create=False) as index:
            found = sum(getattr(index.get(id), "text", None) == text for id, text in writer.held.items())
            print(
                f"After a kill, {found:,} of the {len(writer.held):,} documents added and not removed are "
                f"there, among {len(index) - DOCUMENTS:,} new ones"
            )


if __name__ == "__main__":
    main()
