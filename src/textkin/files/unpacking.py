"""Open a file that is too large to read at once, gzipped or not."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from textkin.files.streams import STDIN, local_path, missing_file, source_name
from textkin.support.errors import TextkinError


@contextmanager
def open_unpacked(path: str | Path) -> Iterator[IO[bytes]]:
    """The bytes of a file or of standard input. Gzip is known by its signature, whatever the name."""
    source = source_name(path)
    if "\0" in source:
        raise missing_file(path)
    try:
        with ExitStack() as opened:
            file = (
                sys.stdin.buffer if str(path) == STDIN else opened.enter_context(local_path(path).open("rb"))
            )
            if cast(BufferedReader, file).peek(2).startswith(b"\x1f\x8b"):
                yield cast(IO[bytes], opened.enter_context(gzip.GzipFile(fileobj=file)))
            else:
                yield file
    except FileNotFoundError:
        raise missing_file(path) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TextkinError(
            f"{source} is a damaged or incomplete gzip file ({error}). Copy it again."
        ) from error
    except OSError as error:
        raise TextkinError(
            f"Cannot read {source}: {error.strerror or error}. Check that it is a file that you may read."
        ) from error
