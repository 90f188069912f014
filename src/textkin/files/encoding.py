"""Bytes to text.

In order: a byte-order mark; UTF-16 if there are NUL bytes and it reads well; strict UTF-8; the Chinese
encoding that gives the larger share of common characters, if that is over half; cp1252. Bytes that read
well in none of these are an error.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from textkin.files.streams import read_bytes, source_name
from textkin.support.errors import TextkinError
from textkin.support.notices import note, warn

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_CHINESE = {"gb18030": "GBK/GB18030", "cp950": "Big5", "big5hkscs": "Big5-HKSCS"}
# Lead bytes of the punctuation and of the first-level (everyday) characters of each standard.
_COMMON_LEADS = {
    "gb2312": (0xA1, 0xA3, *range(0xB0, 0xD8)),
    "big5": (0xA1, *range(0xA4, 0xC7)),
    "gb2312 level 2": tuple(range(0xD8, 0xF8)),
}
_CREDIT_FOR_RARER = 0.7
_SAMPLE_SIZE = 200_000
_TELLING_BYTES = 2**21
_EURO_HANDLER = "textkin-gbk-euro"
_REMEDY = "Name its encoding with --encoding (such as utf-8, gb18030, big5, cp1252), or save it as UTF-8."


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a file, which may be gzipped. Line ends are left as they are."""
    return decode(read_bytes(path), source_name(path), encoding)


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """Decode `data`, detecting the encoding unless it is given."""
    encoding = encoding or next((name for mark, name in _MARKS if data.startswith(mark)), None)
    text = _decode_as(data, encoding, source) if encoding else _detect(data, source)
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _decode_as(data: bytes, encoding: str, source: str) -> str:
    try:
        return data.decode(encoding, _error_handler(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise TextkinError(f"Line {line:,} of {source} is not valid {encoding}. {_REMEDY}") from None
    except (LookupError, ValueError):
        raise TextkinError(
            f"There is no encoding {encoding!r}. Try utf-8, utf-16, gb18030, big5 or cp1252."
        ) from None


def decode_blocks(blocks: Callable[[], Iterator[bytes]], source: str, encoding: str | None) -> Iterator[str]:
    """As `decode`, for a file too large to hold. `blocks()` reads it from the start, a megabyte at a time."""
    encoding = encoding or _encoding_of_blocks(blocks, source)
    _decode_as(b"\0" * 4, encoding, source)  # refuses an unknown name
    decoder, line, held = codecs.getincrementaldecoder(encoding)(_error_handler(encoding)), 1, ""
    try:
        for block in blocks():
            text = decoder.decode(block)
            line += text.count("\n")
            yield held
            held = text if held else text.lstrip("\ufeff")
        yield (held + decoder.decode(b"", final=True)).removesuffix("\x1a")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise TextkinError(f"Line {line:,} of {source} is not valid {encoding}. {_REMEDY}") from None


def _encoding_of_blocks(blocks: Callable[[], Iterator[bytes]], source: str) -> str:
    head = next(blocks(), b"")
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    # A block may end between the halves of a surrogate pair.
    found = (_as_utf16(head) or _as_utf16(head[:-2])) if b"\0" in head else None
    if found is None:
        _check_is_text(head, source)
        sample, line = _telling_lines(blocks())
        if line is None:
            return "utf-8"
        found = _as_legacy(sample, source, line)
    note(f"Read {source} as {found[0]} (--encoding overrides this).")
    return {name: codec for codec, name in _CHINESE.items()}.get(found[0], found[0])


def _telling_lines(blocks: Iterable[bytes]) -> tuple[bytes, int | None]:
    """The first lines that are not ASCII, and the number of the first that is not UTF-8, if there is one."""
    sample, rest, lines, first_bad = b"", b"", 1, None
    for block in chain(blocks, [b"\n"]):
        data = rest + block
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        data, rest = data[:end], data[end:]
        if first_bad is None:
            try:
                data.decode("utf-8")
                lines += data.count(b"\n")
            except UnicodeDecodeError as error:
                first_bad = lines + data.count(b"\n", 0, error.start)
        if len(sample) > _TELLING_BYTES:
            if first_bad:  # after so much sound UTF-8, the file is damaged
                return sample, first_bad
        elif not data.isascii():
            sample += b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())
    return sample, first_bad


def _check_is_text(data: bytes, source: str) -> None:
    head = data[:4096]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19\x1c]", head)) > max(4, len(head) // 25):
        raise TextkinError(
            f"{source} does not look like text or a table. Save it as CSV, xlsx or plain text; "
            "if it is text, name its encoding with --encoding."
        )


def _detect(data: bytes, source: str) -> str:
    found = _as_utf16(data) if b"\0" in data else None
    if found is None:
        _check_is_text(data, source)
        try:
            return data.decode("utf-8")
        except UnicodeDecodeError as error:
            found = _as_legacy(data, source, line=data.count(b"\n", 0, error.start) + 1)
    note(f"Read {source} as {found[0]} (--encoding overrides this).")
    return found[1]


def _as_utf16(data: bytes) -> tuple[str, str] | None:
    head = data[:_SAMPLE_SIZE]
    orders = ["utf-16-le", "utf-16-be"]
    if head[::2].count(0) > head[1::2].count(0):
        orders.reverse()
    for encoding in orders:
        if text := _attempt(data, encoding):
            sample = text[:4096]
            plain = sum(
                char < "\u0500" or char in _common("gb2312") or char in _common("big5") for char in sample
            )
            if plain > 0.7 * len(sample) and sample.count("\0") < 0.1 * len(sample):
                return encoding.upper(), text
    return None


def _as_legacy(data: bytes, source: str, line: int) -> tuple[str, str]:
    damaged = TextkinError(
        f"{source} is mostly UTF-8, but line {line:,} is not: it is damaged or mixes encodings. "
        "Mend that line, or force one encoding with --encoding."
    )
    as_utf8 = data.decode("utf-8", "ignore")
    bad_bytes = len(data) - len(as_utf8.encode("utf-8"))
    good_characters = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if good_characters >= max(8, 3 * bad_bytes):
        raise damaged

    chinese = _chinese_readings(data)
    if chinese:
        share, name, text = chinese[0]
        rivals = [other for close, other, reading in chinese if reading != text and close > share - 0.15]
        if rivals:
            warn(f"{source} could be {name} or {rivals[0]}. Check its text, or set --encoding.")
        return name, text
    if good_characters >= bad_bytes:
        raise damaged
    western = _attempt(data, "cp1252")
    if western and _reads_as_western(western):
        return "cp1252", western
    raise TextkinError(f"Cannot tell the encoding of {source}: line {line:,} is not UTF-8. {_REMEDY}")


def _chinese_readings(data: bytes) -> list[tuple[float, str, str]]:
    """The share of common characters, name and text of each reading that looks Chinese, best first."""
    readings = []
    for encoding, name in _CHINESE.items():
        text = _attempt(data, encoding) or ""
        runs = _non_ascii_runs(text)
        # A Western accent and the letter after it, as in "°C" or "Än", can pass for one Chinese character.
        if all(len(run) == 1 and run.encode(encoding, "replace")[-1] < 0x80 for run in runs):
            continue
        # So can two accents inside a word, as in "ASSOCIAÇÃO".
        if len(re.findall("(?<=[A-Za-z])[^\0-\x7f](?=[A-Za-z])", text[:_SAMPLE_SIZE])) >= len(runs):
            continue
        characters = "".join(runs)
        common = _common("gb2312" if encoding == "gb18030" else "big5")
        credit: float = sum(map(common.__contains__, characters))
        # Names bring rarer characters, and GBK files traditional ones. They count only beside other Han.
        rarer = (_common("gb2312") | _common("big5") | _common("gb2312 level 2")) - common
        credit += _CREDIT_FOR_RARER * sum(char in rarer for run in runs if len(run) > 1 for char in run)
        if credit > 0.5 * len(characters):
            readings.append((credit / len(characters), name, text))
    return sorted(readings, key=lambda reading: -reading[0])


def _reads_as_western(text: str) -> bool:
    """Western languages scatter their accents; other scripts read as cp1252 give long runs of them."""
    runs = _non_ascii_runs(text)
    in_long_runs = sum(len(run) for run in runs if len(set(run)) >= 4)
    return in_long_runs <= 0.3 * sum(map(len, runs))


def _non_ascii_runs(text: str) -> list[str]:
    pattern = re.compile(r"[^\x00-\x7f]+")
    first = pattern.search(text)
    return pattern.findall(text, first.start(), first.start() + _SAMPLE_SIZE) if first else []


@cache
def _common(name: str) -> frozenset[str]:
    standard, leads = name.split()[0], _COMMON_LEADS[name]
    trails = (*range(0x40, 0x7F), *range(0xA1, 0xFF))
    decoded = (bytes((lead, trail)).decode(standard, "ignore") for lead in leads for trail in trails)
    return frozenset(char for char in decoded if not char.isascii())


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding, _error_handler(encoding))
    except UnicodeDecodeError:
        return None


def _error_handler(encoding: str) -> str:
    return _EURO_HANDLER if codecs.lookup(encoding).name in ("gbk", "gb18030") else "strict"


def _euro_sign(error: UnicodeError) -> tuple[str, int]:
    """Chinese Windows saves the euro sign as the byte 0x80, which Python's codecs refuse."""
    if isinstance(error, UnicodeDecodeError) and error.object[error.start] == 0x80:
        return "€", error.start + 1
    raise error


codecs.register_error(_EURO_HANDLER, _euro_sign)
