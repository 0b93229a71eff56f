import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from constellation_report.errors import InputError
from constellation_report.formats import lines
from constellation_report.formats import table as tables
from constellation_report.formats.table import open_table
from constellation_report.formats.tsv import tsv_chunks

CLEAN = "gene,a,b\nNA,1.5,2\n007,,-3000\nx y,4,5.25\n"
SAVED = {
    "comma": CLEAN,
    "tab": CLEAN.replace(",", "\t"),
    "semicolon with decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tab with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'gene,a,b\nNA,"1,5",2\n007,,-3000\nx y,4,"5,25"\n',
    "quotes": '"gene","a","b"\n"NA","1.5","2"\n"007","","-3000"\n"x y","4","5.25"\n',
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing tabs": CLEAN.replace(",", "\t").replace("\n", "\t\t\n"),
    "trailing tabs on some rows": CLEAN.replace(",", "\t").replace("2\n", "2\t\n"),
    "spaces around cells": CLEAN.replace(",", " , ").replace("x y", '"x y"'),
    "title": "Counts of study 3\n" + CLEAN,
    "padded title": "Counts,,\n,,\n" + CLEAN,
    "title with a comma": "Liver, batch 3\n" + CLEAN,
    "caption as wide as the table": "Exported:,3 May,me\n" + CLEAN,
    "comments": "# tool, version 1\n# more\n" + CLEAN + "# the end\n",
    "header as a comment": "# note\n#" + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "R's short header": CLEAN.removeprefix("gene,").replace(",", "\t"),
    "R's spaces": '"a" "b"\n"NA" 1.5 2\n"007" NA -3000\n"x y" 4 5.25\n',
    "empty first header cell": CLEAN.removeprefix("gene"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "a spreadsheet's error": CLEAN.replace(",,", ",#DIV/0!,"),
    "a row of units": CLEAN.replace("b\n", "b\n,TPM,ng/µl\n"),
    "a row of no units": CLEAN.replace("b\n", "b\n,-,-\n"),
    "a row of units in brackets": CLEAN.replace("b\n", "b\n(symbol),(any),[other]\n"),
    "merged groups above the header": ",treated,\n" + CLEAN,
    "other spellings": 'gene,a,b\nNA,+15e-1,2.\n007,#N/A,"−3,000.0"\nx y,4,5.25\n',
}


@pytest.fixture
def table_of(tmp_path):
    def write(contents, **options):
        (tmp_path / "data.csv").write_bytes(contents.encode())
        return open_table(tmp_path / "data.csv", **options)

    return write


@pytest.mark.parametrize("form", SAVED)
def test_table_reads_the_same_however_it_is_saved(table_of, form):
    table = table_of(SAVED[form])
    batch = table.read(text=[0], numbers=[1, 2])
    assert table.columns[1:] == ("a", "b")
    assert batch.text[0].to_pylist() == ["NA", "007", "x y"]
    np.testing.assert_array_equal(batch.numbers, [[1.5, 2], [np.nan, -3000], [4, 5.25]])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("# note\ng,a,b\nx,1,2\n\ny,3,high\n", 'line 5: "high" in column b is not a number'),
        ("g,a,b\nx,1,2\ny,3,4\nz,5", "line 4: 2 cells, but the table has 3 columns"),
        ("g,a,b\nx,1,2\ny,3,4,5\nz,5,6\nw,7,8\n", "line 3: 4 cells, but the table has 3"),
        ('g,a,b\n"x,1,2\ny,3,4\nz,5,6\n', "line 2: a cell opens a quote"),
        ('g,a,b\n"x,1,2\ny",3,4\nz,5,6\n', "line 2: a cell opens a quote"),
        ("g\ta\tb\nx\t1,234\t2\ny\t3\t4\n", '"1,234" in column a could have a decimal mark or'),
        ("g\ta\tb\nx\t2.014\t986\ny\t3\t4\n", '"2.014" in column a could have a decimal mark or'),
        ("g;a;b\nx;1,5;2,5\ny;3.5;4\n", '"3.5" in column a has another decimal mark'),
        (
            ",wt,ko\ng,a,b\nx,1,2\ny,3,4\n",
            "line 2: .* seems to have a second row: .* a, b ",
        ),
        ("g,a,b\nx,low,2\ny,3,4\nz,5,6\n", 'line 2: "low" in column a is not a number'),
        ("g,a,b\n", "no rows below the header"),
    ],
)
def test_doubtful_table_gets_a_message_with_the_place(table_of, contents, message):
    with pytest.raises(InputError, match=message):
        table_of(contents).read(text=[0], numbers=[1, 2])


@pytest.mark.parametrize("row", ["x;1,234;2,345", "x;1.234;2.345", "x\t1,234\t2,345"])
def test_three_fixed_decimals_are_decimals(table_of, row):
    table = table_of(row[1].join("gab") + f"\n{row}\n")
    assert table.read(numbers=[1, 2]).numbers.tolist() == [[1.234, 2.345]]


def test_names_that_start_with_a_hash_are_rows(table_of):
    frame = table_of("mouse,group,note\n#1,a,\n#2,a,ill\n#3,b,\n#4,b,\n").frame()
    assert list(frame["mouse"]) == ["#1", "#2", "#3", "#4"]


def test_quoted_line_break_stays_in_its_cell(table_of):
    frame = table_of('s,group,note\na,x,"one\ntwo"\nb,y,\nc,y,\n').frame()
    assert frame["note"].to_dict() == {2: "one\ntwo", 4: "", 5: ""}


def test_table_with_no_header_skips_named_lines(table_of):
    table = table_of(
        "track name=x\nchr1 5  9\n# c\ntrack2 1 2 extra\n", header=False, ignore=("track",)
    )
    batch = table.read(text=[0], numbers=[1, 2])
    assert (batch.text[0].to_pylist(), batch.lines.tolist()) == (["chr1", "track2"], [2, 4])
    assert batch.numbers.tolist() == [[5, 9], [1, 2]]


def test_batches_add_up_to_the_table_and_keep_line_numbers(table_of, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_SIZE", 256)
    values = np.random.default_rng(0).normal(size=(200, 2)).round(4)
    table = table_of("title\n" + pd.DataFrame(values, columns=["a", "b"]).to_csv())
    batches = list(table.batches(numbers=[2, 1], dtype=np.float32))
    assert len(batches) > 5
    np.testing.assert_array_equal(
        np.vstack([b.numbers for b in batches]), values[:, ::-1].astype("f4")
    )
    assert np.concatenate([batch.lines for batch in batches]).tolist() == list(range(3, 203))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.text("ab,;\"' é", min_size=1), st.floats(allow_nan=False), st.integers(-99, 99)
        ),
        min_size=2,
        max_size=6,
    ),
    delimiter=st.sampled_from("\t,;"),
)
def test_what_pandas_writes_reads_back(tmp_path_factory, rows, delimiter):
    frame = pd.DataFrame([(f"g{name}g", *rest) for name, *rest in rows], columns=["g", "a", "b"])
    path = tmp_path_factory.getbasetemp() / "written.txt"
    frame.to_csv(path, sep=delimiter, index=False)
    batch = open_table(path).read(text=[0], numbers=[1, 2])
    assert batch.text[0].to_pylist() == list(frame["g"])
    np.testing.assert_array_equal(batch.numbers, frame[["a", "b"]])


def test_points_are_decimal_and_commas_doubtful_between_commas(table_of):
    table = table_of("g,a,b\nx,1.234,250\ny,12.500,7\n")
    assert table.read(numbers=[1, 2]).numbers.tolist() == [[1.234, 250], [12.5, 7]]
    with pytest.raises(InputError, match="or a thousands separator"):
        table_of('g,a\nx,"1,234"\ny,"12,500"\n').read(numbers=[1])


def test_german_excels_missing_value(table_of):
    np.testing.assert_array_equal(
        table_of("g;a;b\nx;#NV;1,5\n").read(numbers=[1, 2]).numbers, [[np.nan, 1.5]]
    )


def test_first_sample_with_no_values_is_neither_units_nor_a_header(table_of):
    for blank in ("-", "unknown", "n/a", "n/d", "5%", "(1.5)"):
        table = table_of(f"s,age,bmi\na,{blank},{blank}\nb,40,21\nc,50,25\n")
        assert (list(table.frame()["s"]), table.notices) == (["a", "b", "c"], ())


def test_first_row_longer_than_a_block_is_a_row(table_of, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_SIZE", 64)
    table = table_of(f"g,a\n{'x' * 200},1\ny,2\n")
    assert table.read(numbers=[1]).numbers.tolist() == [[1], [2]]


def test_table_far_past_the_limit_is_refused_unread(table_of, monkeypatch):
    table = table_of("g,a\n" + "x,1\n" * 5000)
    monkeypatch.setattr(tables, "MOST_NUMBERS", 5000)
    assert len(table.read(numbers=[1]).lines) == 5000
    monkeypatch.setattr(tables, "MOST_NUMBERS", 2000)
    monkeypatch.delattr(tables, "read_blocks")
    with pytest.raises(InputError, match="limit of 2,000 numbers"):
        table.read(numbers=[1])


def test_arrows_threads_keep_nothing_of_pythons(table_of):
    """If they did, they would abort the process whenever they let go of it during the exit."""
    table, block = table_of(CLEAN), lines.Block(b"x,1,2\n" * 1000, 2)
    usual, held = sys.getswitchinterval(), sys.getrefcount(block.data)
    sys.setswitchinterval(10)
    try:
        for _ in range(300):
            assert tables._parse_regular(table, block, [], [])
            now = sys.getrefcount(block.data)
            assert now == held
    finally:
        sys.setswitchinterval(usual)


@pytest.mark.parametrize("ragged", ["", "\t"])
def test_formulas_are_written_as_text_and_read_back_as_they_were(table_of, ragged):
    plain = ["CD4-", "-ve", "+ LPS", "+/-", "-", "-1.5", "-1e-05", "-500 bp", "5'", "'a", "a=b"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C x'!A0", '=LINK("a")', "'=1", "-f(x)"]
    frame = pd.DataFrame({"=name": plain + formulas, "n": 1.5})
    written = b"".join(tsv_chunks(frame)).decode()
    cells = [line.split("\t")[0] for line in written.splitlines()]
    assert cells[1 : 1 + len(plain)] == plain
    assert all(cell.lstrip('"').startswith("'") for cell in [cells[0], *cells[1 + len(plain) :]])
    read = table_of(written[:-1] + ragged + "\n").frame()
    assert list(read["=name"]) == plain + formulas
