"""A sheet of an Excel workbook as text, which is then read as if it had been saved so."""

import csv
import warnings
from contextlib import closing
from io import StringIO
from pathlib import Path
from typing import Any

from ...estimators.nominal import written
from ..wording import some_names
from .sheet import require_room_for

Rows = list[list[Any]]


def read_workbook(path: Path, wanted: str | None, decimal: str | None) -> tuple[str, str]:
    """The name of the sheet that is wanted or holds the table, and its rows with tabs."""
    sheets = _load(path, wanted)
    tables = [name for name, rows in sheets.items() if sum(len(row) > 1 for row in rows) > 1]
    tables = tables or [name for name, rows in sheets.items() if any(rows)]
    if not tables:
        raise ValueError("the sheet is empty" if wanted else "the workbook is empty")
    if len(tables) > 1:
        raise ValueError(f"several sheets hold a table ({some_names(tables)}): give --sheet")
    rows = sheets[tables[0]]
    width = max(map(len, rows))
    require_room_for(len(rows), width)
    writer = csv.writer(text := StringIO(), delimiter="\t", lineterminator="\n")
    for row in rows:
        writer.writerow([_text(cell, decimal or ".") for cell in row] + [""] * (width - len(row)))
    return tables[0], text.getvalue()


def _load(path: Path, wanted: str | None) -> dict[str, Rows]:
    # pandas' reader would turn each error, such as #DIV/0!, into a gap.
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                names = book.sheetnames
                sheets = {s.title: _rows(s) for s in book.worksheets if _is_wanted(s, wanted)}
        except Exception as error:  # A damaged file raises errors of zipfile, XML and openpyxl.
            raise ValueError(f"this workbook cannot be read ({error})") from None
    if wanted and not sheets:
        raise ValueError(f"no sheet is {wanted!r}; there are {some_names(names, 12)}")
    return sheets


def _is_wanted(sheet: Any, wanted: str | None) -> bool:
    return sheet.title.casefold() == wanted.casefold() if wanted else sheet.sheet_state == "visible"


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # Some programs state the wrong size, which would cut the table off.
    rows = []
    for cells in sheet.iter_rows(values_only=True):
        rows.append(row := list(cells))
        while row and row[-1] is None:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _text(cell: Any, decimal: str) -> str:
    text = written(cell)
    return text.replace(".", decimal) if isinstance(cell, float) else " ".join(text.split())
