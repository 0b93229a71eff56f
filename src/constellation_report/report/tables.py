"""Writing the tables of a report's folder."""

from collections.abc import Sequence
from pathlib import Path

from constellation_report.analyses.section import Table
from constellation_report.formats.tsv import tsv_chunks
from constellation_report.report.workbook import fits_workbook, workbook_bytes


def table_path(folder: Path, table: Table) -> Path:
    return folder / "tables" / f"{table.name}.tsv"


def write_tables(tables: Sequence[Table], folder: Path) -> None:
    (folder / "tables").mkdir(exist_ok=True)
    for table in tables:
        with table_path(folder, table).open("wb") as file:
            file.writelines(tsv_chunks(table.frame))
    sheets = {table.name: table.frame for table in tables if fits_workbook(table)}
    (folder / "tables" / "tables.xlsx").write_bytes(workbook_bytes(sheets))
