"""Open a file that is too large to read at once, gzipped or not."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from textkin.files.streams import STDIN, gzip_errors, local_path, read_errors, source_name


@contextmanager
def open_unpacked(path: str | Path) -> Iterator[IO[bytes]]:
    """The bytes of a file or of standard input. Gzip is known by its signature, whatever the name."""
    with read_errors(path), gzip_errors(source_name(path)), ExitStack() as opened:
        file = sys.stdin.buffer if str(path) == STDIN else opened.enter_context(local_path(path).open("rb"))
        if cast(BufferedReader, file).peek(2).startswith(b"\x1f\x8b"):
            yield cast(IO[bytes], opened.enter_context(gzip.GzipFile(fileobj=file)))
        else:
            yield file
