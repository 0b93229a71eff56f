"""Tables as an Excel workbook, in which text is never taken for a formula, number or date."""

import io
import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import pandas as pd
import xlsxwriter

from constellation_report.analyses.section import Table
from constellation_report.formats.names import unused

_MOST_MATRIX_CELLS = 50_000
_MOST_ROWS = 100_000
_MOST_COLUMNS = 16_384
_MOST_LETTERS = 32_767
_CUT = " … (cut short: the TSV file has the rest)"


def fits_workbook(table: Table) -> bool:
    rows, columns = table.frame.shape
    most_cells = _MOST_MATRIX_CELLS if table.matrix else math.inf
    return rows <= _MOST_ROWS and columns <= _MOST_COLUMNS and rows * columns <= most_cells


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """One sheet a frame, named by `sheet_names`. The same frames give the same bytes."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, frame in zip(sheet_names(sheets), sheets.values(), strict=True):
            _fill(book.add_worksheet(name), frame, bold)
    return buffer.getvalue()


def sheet_names(wanted: Iterable[str]) -> list[str]:
    """Excel allows 31 letters, none of `[]:*?/\\`, and no two names that differ only in case."""
    names: dict[str, str] = {}
    for name in wanted:
        stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", name)
        choice = unused(stem[:31], "{:.26} {}", lambda each: each.lower() in names)
        names[choice.lower()] = choice
    return list(names.values())


def _fill(sheet: Any, frame: pd.DataFrame, bold: Any) -> None:
    for column, (name, values) in enumerate(frame.items()):
        _write_text(sheet, 0, column, str(name), bold)
        cells = values.astype(object).where(values.notna(), None).tolist()
        for row, value in enumerate(cells, 1):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif value is not None:
                _write_text(sheet, row, column, str(value))
        longest = max((len(cell) for cell in cells[:200] if isinstance(cell, str)), default=10)
        sheet.set_column(column, column, min(60, max(longest, len(str(name)))) + 3)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)


def _write_text(sheet: Any, row: int, column: int, text: str, *look: Any) -> None:
    if len(text) > _MOST_LETTERS:
        text = text[: _MOST_LETTERS - len(_CUT)] + _CUT
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text XML and write it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *look)
    else:
        sheet.write_string(row, column, text, *look)
