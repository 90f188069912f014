"""Reads one sheet of a workbook, as a program of its own.

calamine lays a sheet out as a full rectangle, so one stray cell in the far corner asks for hundreds of
gigabytes, and a failed allocation aborts the process. Here that ends only this process, under a memory cap.

The workbook comes on stdin and the request as JSON in argv. The reply is JSON on stdout; a date or time
cell is the list [type, value].
"""

import datetime
import io
import json
import re
import sys
import zipfile
from typing import Any
from xml.etree import ElementTree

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
            start = sheet.start or (0, 0)
            if not _could_be_cover(rows):
                break
    if chosen is None:
        return {"sheets": names, "sheet": None}
    return {
        "sheets": names,
        "sheet": chosen,
        "rows": rows,
        "uncalculated": _restore(data, chosen, rows, start),
    }


def _restore(data: bytes, name: str, rows: list[list[Any]], start: tuple[int, int]) -> int:
    """Put back what calamine drops from an xlsx sheet: error values, and zeros that a format such as
    `00000` shows. Returns the number of formulas that have no stored result."""
    if not data.startswith(b"PK"):
        return 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        try:
            xml, digits_of_style = archive.read(_sheet_part(archive, name)), _zero_padded_styles(archive)
        except (KeyError, StopIteration, ElementTree.ParseError):
            return 0  # ods, xlsb, or parts in unusual places
    if not digits_of_style and b't="e"' not in xml and not re.search(rb"</f>(?!<v>[^<])", xml):
        return 0
    uncalculated = 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            element.clear()
        if not element.tag.endswith("}c") or not (
            place := re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))
        ):
            continue
        value = element.findtext("{*}v")
        uncalculated += element.find("{*}f") is not None and not value and element.get("t") != "str"
        row = int(place[2]) - 1 - start[0]
        column = (
            sum((ord(letter) - 64) * 26**power for power, letter in enumerate(place[1][::-1])) - 1 - start[1]
        )
        if 0 <= row < len(rows) and 0 <= column < len(rows[row]):
            cell = rows[row][column]
            if element.get("t") == "e":
                rows[row][column] = value
            elif type(cell) is int and cell >= 0 and (digits := digits_of_style.get(element.get("s", ""))):
                rows[row][column] = str(cell).zfill(digits)
    return uncalculated


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _zero_padded_styles(archive: zipfile.ZipFile) -> dict[str, int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(index): len(code) for index, code in enumerate(used) if re.fullmatch("0{2,30}", code)}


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
