import pandas as pd

from constellation_report.analyses.section import Table
from constellation_report.report.tables import write_tables


def test_workbook_names_the_files_when_no_table_fits_it(tmp_path):
    write_tables([Table("rows", "Rows", pd.DataFrame({"n": range(100_001)}), {})], tmp_path)
    book = pd.read_excel(tmp_path / "tables/tables.xlsx", engine="openpyxl")
    assert book.to_dict("list") == {"Too large for a workbook": ["rows.tsv"]}
    assert len(pd.read_csv(tmp_path / "tables/rows.tsv")) == 100_001
