"""The description of the samples at the top of a GEO series matrix."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from constellation_report.formats.layout import split_rows
from constellation_report.formats.lines import read_blocks
from constellation_report.formats.names import unused
from constellation_report.formats.xlsx import is_workbook

_MARK = "!Sample_"
_FIELDS = ("geo_accession", "title", "description", "source_name_ch1", "source_name_ch2")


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
                if cell and (named := _named(field, cell)):
                    # A sample may have several descriptions, or one characteristic twice.
                    name = unused(named[0], "{} {}", lambda n: sample in columns[n])  # noqa: B023
                    columns[name][sample] = named[1]
        if b"!series_matrix_table_begin" in block.data:
            break
    table = pd.DataFrame(columns, dtype=object).sort_index().fillna("")
    return table.set_axis([0] * len(table)) if columns else None


def _named(field: str, cell: str) -> tuple[str, str] | None:
    """The column and the value. On a two-colour array, either channel may hold the sample."""
    name, channel = field.removesuffix("_ch1"), "_ch2" if field.endswith("_ch2") else ""
    if not field.startswith("characteristics_"):
        return (name, cell) if field in _FIELDS else None
    # Where samples have different characteristics, one line mixes them.
    tag, colon, value = cell.partition(":")
    return (tag.strip() + channel, value.strip()) if colon else (name, cell)
