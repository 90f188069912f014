import datetime
import io

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from textkin.support.errors import TextkinError

SHEETS = {
    "Cover": [["Prepared for the board"]],
    "Empty": [],
    "客户": [["Customer list"], [], ["id", "name"], ["007", "北京烤鸭"], [], ["008", "=1+1"]],
    "Old": [["id", "name"], ["1", "gone"]],
}


def xlsx(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(
        file, {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def xls(sheets):
    book, file = xlwt.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(number, column, cell)
    book.save(file)
    return file.getvalue()


def ods(sheets):
    book, file = opendocument.OpenDocumentSpreadsheet(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for row in rows:
            line = table.TableRow()
            for value in row:
                cell = table.TableCell(valuetype="string")
                cell.addElement(text.P(text=value))
                line.addElement(cell)
            sheet.addElement(line)
        book.spreadsheet.addElement(sheet)
    book.write(file)
    return file.getvalue()


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_several_sheets(read, said, make):
    data, name = make(SHEETS), f"in.{make.__name__}"
    assert read(data, name) == {"id": ["007", "008"], "name": ["北京烤鸭", "=1+1"]}
    assert "only sheet '客户'" in said.warnings
    assert read(data, name, sheet=" old")["name"] == ["gone"]


def test_sheet_by_number_and_wrong_sheets(read):
    assert read(xlsx(SHEETS), "misnamed.csv", sheet="4")["name"] == ["gone"]
    with pytest.raises(TextkinError, match="Did you mean 'Old'"):
        read(xlsx(SHEETS), "in.xlsx", sheet="Olde")
    with pytest.raises(TextkinError, match="no rows in sheet 'Empty'"):
        read(xlsx(SHEETS), "in.xlsx", sheet="Empty")


def test_hidden_sheets_are_passed_over(read):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(SHEETS)))
    book["客户"].sheet_state = "hidden"
    assert read(saved(book), "in.xlsx")["name"] == ["gone"]


def test_cells_keep_their_types(read):
    row = [42, 1.5, True, datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 9, 30), None, "1" * 18]
    cells = [column[0] for column in read(xlsx({"S": [list("abcdefg"), row]}), "in.xlsx").values()]
    assert [(type(cell), cell) for cell in cells] == [(type(cell), cell) for cell in row]


def test_what_the_sheet_shows_survives(read, said):
    book = openpyxl.Workbook()
    for row in ([], [None, "id", "name", "total"], [None, 123, "#N/A", "=1+1"], [None, 1.1e17, "b", 2]):
        book.active.append(row)
    book.active["B3"].number_format = "00000"
    assert read(saved(book), "in.xlsx") == {
        "id": ["00123", 1.1e17],
        "name": ["#N/A", "b"],
        "total": [None, 2],
    }
    assert "1 formula with no stored result" in said.warnings
    assert "over 15 digits" in said.warnings


def test_blank_cells_of_one_column_are_rows(read):
    assert read(xlsx({"S": [["name"], ["a"], [], [], ["b"]]}), "in.xlsx") == {"name": ["a", None, None, "b"]}
