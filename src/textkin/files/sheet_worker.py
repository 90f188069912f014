"""Reads one sheet of a workbook, as a program of its own.

calamine lays a sheet out as a full rectangle, so one stray cell in the far corner asks for hundreds of
gigabytes, and a failed allocation aborts the process. Here that ends only this process, under a memory cap.

The workbook comes on stdin and the request as JSON in argv. The reply is JSON on stdout; a date or time
cell is the list [type, value].
"""

import datetime
import io
import json
import sys
from typing import Any

_LARGEST_EXACT_INTEGER = 1e15


def main() -> None:
    request = json.loads(sys.argv[1])
    sys.path[:] = request["path"]
    from python_calamine import PasswordError

    data = sys.stdin.buffer.read()
    _cap_memory(request["memory"])
    try:
        reply = _read(data, request["sheet"])
    except PasswordError:
        reply = {"error": "password"}
    except MemoryError:
        reply = {"error": "memory"}
    except BaseException as error:  # A Rust panic is not an Exception.
        reply = {"error": "damaged", "detail": str(error)[:200]}
    sys.stdout.buffer.write(json.dumps(reply, default=_tagged, ensure_ascii=False).encode("utf-8"))


def _cap_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (size if soft < 0 else min(size, soft), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _read(data: bytes, wanted: str | None) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        choices = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    else:
        choices = _named(wanted, names)
        if not choices:
            return {"error": "sheet", "sheets": names}

    # A cover or a page of notes often comes first: it is passed over for a much larger sheet.
    chosen, chosen_size, rows = None, 0, []
    for name in choices:
        sheet = book.get_sheet_by_name(name)
        size = sheet.height * sheet.width
        if size and (chosen is None or sheet.width > 1 or size >= 10 * chosen_size):
            chosen, chosen_size = name, size
            rows = [[_plain(cell) for cell in row] for row in sheet.to_python()]
            start = sheet.start
            if not _could_be_cover(rows):
                break
    if chosen is None:
        return {"sheets": names, "sheet": None}
    return {"sheets": names, "sheet": chosen, "rows": rows, "start": start}


def _named(wanted: str, names: list[str]) -> list[str]:
    if wanted in names:
        return [wanted]
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return alike[:1] or [name for number, name in enumerate(names, 1) if str(number) == wanted]


def _could_be_cover(rows: list[list[Any]]) -> bool:
    lines = [count for row in rows[:100] if (count := len(row) - row.count(None))]
    return len(lines) <= 1 or (len(lines) <= 5 and max(lines) == 1)


def _plain(cell: Any) -> Any:
    if type(cell) is float and cell.is_integer() and abs(cell) < _LARGEST_EXACT_INTEGER:
        return int(cell)
    return None if cell == "" else cell


def _tagged(cell: Any) -> list[Any]:
    if isinstance(cell, datetime.timedelta):
        return ["timedelta", cell.total_seconds()]
    return [type(cell).__name__, cell.isoformat()]


if __name__ == "__main__":
    main()
