"""The bytes of a file or of standard input, unpacked if they are gzipped."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textkin.files import limits
from textkin.support.errors import TextkinError
from textkin.support.notices import note

STDIN = "-"
_CHUNK_BYTES = 2**22
_BYTES_KEPT_UNMEASURED = 2**25


def source_name(path: str | Path) -> str:
    """What messages call the input at `path`."""
    return "standard input" if str(path) == STDIN else str(path)


def local_path(path: str | Path) -> Path:
    """`path` with `~` expanded. `Path.expanduser` would raise on a name such as `~$book.xlsx`."""
    return Path(path) if "\0" in str(path) else Path(os.path.expanduser(path))  # noqa: PTH111


def format_suffix(path: str | Path) -> str:
    """The extension that tells the format: `.csv` for `Names.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def missing_file(path: str | Path, remedy: str = "") -> TextkinError:
    """The error for a file that is not there, with a near name from the same folder suggested."""
    import difflib

    wanted = Path(path)
    try:
        names = {entry.name.casefold(): entry for entry in wanted.parent.iterdir()}
    except (OSError, ValueError):
        names = {}
    nearest = difflib.get_close_matches(wanted.name.casefold()[:255], names, n=1, cutoff=0.7)
    hint = f"Did you mean {str(names[nearest[0]])!r}?" if nearest else "Check the name and the folder."
    shown = str(path) if len(str(path)) <= 300 else f"{str(path)[:60]}..."
    return TextkinError(f"There is no file {shown!r}. {hint} {remedy}".rstrip())


@contextmanager
def read_errors(path: str | Path) -> Iterator[None]:
    """Word what goes wrong while the file is opened and read."""
    if "\0" in str(path):
        raise missing_file(path)
    try:
        yield
    except FileNotFoundError:
        raise missing_file(path) from None
    except OSError as error:
        raise TextkinError(
            f"Cannot read {source_name(path)}: {error.strerror or error}. "
            "Check that it is a file that you may read."
        ) from error


@contextmanager
def gzip_errors(source: str) -> Iterator[None]:
    import gzip
    import zlib

    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TextkinError(
            f"{source} is a damaged or incomplete gzip file ({error}). Copy it again."
        ) from error


def read_bytes(path: str | Path) -> bytes:
    """Everything in the file. Gzip is known by its signature, whatever the name."""
    source = source_name(path)
    with read_errors(path):
        if str(path) == STDIN:
            data = _read_stdin()
        else:
            with local_path(path).open("rb") as file:
                limits.check_file_size(os.fstat(file.fileno()).st_size, source)
                data = _read_all(file, source)
    return unpacked(data, source)


def unpacked(data: bytes, source: str) -> bytes:
    """`data` without its gzip wrapping, if it has one."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    # A large file is measured first and unpacked again, so that refusing one takes little memory.
    kept, size = [], 0
    for chunk in _gzip_chunks(data, source):
        size += len(chunk)
        limits.check_expansion(size, len(data), source)
        if size <= _BYTES_KEPT_UNMEASURED:
            kept.append(chunk)
    return b"".join(kept if size <= _BYTES_KEPT_UNMEASURED else _gzip_chunks(data, source))


def _gzip_chunks(data: bytes, source: str) -> Iterator[bytes]:
    import gzip

    with gzip_errors(source), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _read_stdin() -> bytes:
    if sys.stdin is None:
        raise TextkinError("Standard input is closed. Pipe a table in, or name a file.")
    if sys.stdin.isatty():
        note("Reading what you type; end with Ctrl-D (on Windows, Ctrl-Z and Enter).")
    if not hasattr(sys.stdin, "buffer"):
        return sys.stdin.read().encode("utf-8", "surrogateescape")
    return _read_all(sys.stdin.buffer, source_name(STDIN))


def _read_all(file: BinaryIO, source: str) -> bytes:
    data = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        data.write(chunk)
        limits.check_file_size(data.tell(), source)
    return data.getvalue()
