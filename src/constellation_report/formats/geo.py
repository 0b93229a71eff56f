"""The description of the samples at the top of a GEO series matrix."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from constellation_report.formats.layout import split_rows
from constellation_report.formats.lines import read_blocks
from constellation_report.formats.xlsx import is_workbook

_MARK = "!Sample_"
_FIELDS = ("geo_accession", "title", "description", "source_name_ch1")


def read_series_samples(path: Path) -> pd.DataFrame | None:
    """A row of text for each sample, with a column for each characteristic, such as `tissue`.

    None if the file is no series matrix.
    """
    top = None if is_workbook(path) else next(read_blocks(path), None)
    if not top or not top.data.lstrip().lstrip(b'"').startswith((b"!Series_", _MARK.encode())):
        return None
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for block in read_blocks(path):
        lines = [line if line.lstrip('"').startswith(_MARK) else "" for line in block.lines()]
        for row in split_rows(path, lines, block.line, "\t"):
            field = row.cells[0].removeprefix(_MARK)
            for sample, cell in enumerate(row.cells[1:]):
                if cell and field in _FIELDS:
                    columns[field.removesuffix("_ch1")].setdefault(sample, cell)
                elif cell and field == "characteristics_ch1":
                    # Where samples have different characteristics, one line mixes them.
                    name, _, value = cell.partition(":") if ":" in cell else (field, "", cell)
                    columns[name.strip()].setdefault(sample, value.strip())
        if b"!series_matrix_table_begin" in block.data:
            break
    table = pd.DataFrame(columns, dtype=object).sort_index().fillna("")
    return table.set_axis([0] * len(table)) if columns else None
