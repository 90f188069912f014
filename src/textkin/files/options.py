"""What a caller may say about a file instead of leaving it to detection."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None means detect it."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool | None = None
    quotes: bool | None = None


DETECT_ALL = ReadOptions()
