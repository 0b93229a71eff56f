import gzip

import pandas as pd
import pytest

from constellation_report.errors import InputError
from constellation_report.formats.bed import open_bed
from constellation_report.formats.intervals import chromosome_key

CLEAN = "chr1\t0\t10\t1.5\nchr2\t100000\t100020\t-2\n"


def read(tmp_path, text, name="signal.bedgraph"):
    data = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.lower().endswith(".gz") else data)
    bed = open_bed(tmp_path / name)
    numbers = {"value": bed.value_column} if bed.value_column else {}
    return pd.concat(bed.batches(text={}, numbers=numbers)).to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "SIGNAL.BEDGRAPH.GZ"),
        (CLEAN, "signal.txt"),
        (CLEAN, "signal.bedGraph.txt"),
        ('browser position chr1:1-9\ntrack type=bedGraph name="a b"\n' + CLEAN, "signal.bed"),
        (CLEAN.replace("\nchr2", "\n\ntrack name=second\n# note\nchr2"), "signal.bg"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), "signal.bdg"),
        (CLEAN.replace("\n", "\t\t\r"), "signal.bdg"),
        (CLEAN.replace("\t", "  "), "signal.bdg"),
        (CLEAN.replace("\t", ";").replace(".", ","), "signal.csv"),
        ('"chr1",0,10,1.5\n"chr2",1e+05,100020,-2\n', "signal.csv"),
        ("Coverage of sample 1\n\nchrom\tstart\tend\tvalue\n" + CLEAN, "signal.bedgraph"),
        (
            "chr1\t0\t10\tp\t9\t.\t1.5\t3\t2\t5\nchr2\t100000\t100020\tq\t9\t.\t-2\t3\t2\t5\n",
            "a.narrowPeak",
        ),
    ],
)
def test_as_people_save_it(tmp_path, text, name):
    assert read(tmp_path, text, name) == [["chr1", 0, 10, 1.5], ["chr2", 100000, 100020, -2]]


def test_plain_bed_has_no_value(tmp_path):
    assert read(tmp_path, "chr1\t0\t10\tpeak\t500\n", "signal.bed") == [["chr1", 0, 10]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("track name=x\n", "empty"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (CLEAN + "chr1\t30\t20\t1\n", "line 3: the end lies before the start"),
        (CLEAN + "chr1\t-5\t20\t1\n", "line 3: the start is below 0"),
        (CLEAN + "chr1\t1.5\t20\t1\n", "line 3: the start and end are not both whole"),
        (CLEAN + "chr1\t1\tinf\t1\n", "line 3: the start and end are not both whole"),
        (CLEAN + "chr1\t\t20\t1\n", "line 3: the start or the end is missing"),
        (CLEAN + "chr1\t1\t20\thigh\n", 'line 3: "high" in column 4'),
        (CLEAN + "chr1\t1\t2", "line 3: 3 cells"),
        ("chr1\t1O\t20\t1\n" + CLEAN, 'line 1: "1O" in column 2'),
        ("chr1\t0\t10\n", "value should be in column 4"),
    ],
)
def test_faults_name_their_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError) as raised:
        read(tmp_path, text)
    assert message in str(raised.value)


def test_spellings_of_a_chromosome():
    assert len({chromosome_key(name) for name in ("chr1", "1", "Chr01", "CHR1")}) == 1
    assert chromosome_key("chrM") == chromosome_key("MT")
    assert len({chromosome_key(name) for name in ("chr1", "chr10", "chr0", "chr1_alt", "")}) == 5


def test_workbook_gives_the_same_intervals(tmp_path):
    rows = [["chr1", 0, 10, 1.5], ["chr2", 100000, 100020, -2]]
    frame = pd.DataFrame(rows, columns=["chrom", "start", "end", "value"])
    frame.to_excel(tmp_path / "signal.xlsx", index=False)
    bed = open_bed(tmp_path / "signal.xlsx")
    (batch,) = bed.batches(text={}, numbers={"value": bed.value_column})
    assert batch.to_numpy().tolist() == rows


def test_truncated_gzip_is_a_message(tmp_path):
    (tmp_path / "signal.bed.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(InputError, match="cut short"):
        open_bed(tmp_path / "signal.bed.gz")


@pytest.mark.parametrize(
    "text",
    [
        "chrom\tstart\tend\tvalue\n7\t1\t0\t10\t1.5\n8\t2\t100000\t100020\t-2\n",
        ",chrom,start,end,value\n0,1,0,10,1.5\n1,2,100000,100020,-2\n",
        '"","chr","start","end","reads"\n"1","1",0,10,1.5\n"2","2",1e+05,100020,-2\n',
        "Value,Gene,Chr,Start,End\n1.5,a,1,0,10\n-2,b,2,100000,100020\n",
        "chr,start,end,length,value\n1,1,10,10,1.5\n2,100001,100020,20,-2\n",
        "Chromosome 21 peaks\n1,0,10,1.5\n2,100000,100020,-2\nTotal,,,-0.5\n",
    ],
    ids=["write.table", "to_csv", "write.csv", "any order", "counted from 1", "title and total"],
)
def test_header_says_which_column_is_which(tmp_path, text):
    assert read(tmp_path, text, "signal.csv") == [["1", 0, 10, 1.5], ["2", 100000, 100020, -2]]


@pytest.mark.parametrize("first", ["chr1 0 10 1\n", "1,0,10,1\n", "chr1\t5\n"])
def test_odd_first_interval_is_not_taken_for_a_title(tmp_path, first):
    with pytest.raises(InputError, match="line 1: this interval is incomplete"):
        read(tmp_path, first + CLEAN * 3)


def test_positions_that_a_spreadsheet_rounded_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: a spreadsheet has rounded"):
        read(tmp_path, CLEAN + "chr1\t1.23E+08\t1.23E+08\t1\n")


@pytest.mark.parametrize(
    "track",
    [
        'track description="cell type=HeLa" type=narrowPeak',
        "track type=narrowPeak description='cell type=HeLa'",
        '"track type=narrowPeak description=""cell type=HeLa"""',
        'track name="" type="narrowPeak" description="x"',
        "My peaks\ntrack type=narrowPeak",
    ],
)
def test_track_type_is_not_read_from_a_description(tmp_path, track):
    text = f"{track}\nchr1\t0\t10\tp\t0\t.\t5.5\t1\t1\t3\n"
    assert read(tmp_path, text, "signal.bed") == [["chr1", 0, 10, 5.5]]


def test_tracks_may_share_a_file_but_not_a_chromosome(tmp_path):
    text = "track name=a\nchr1\t0\t10\t5\ntrack name=b\n{}\t0\t10\t-5\n"
    assert read(tmp_path, text.format("chr2")) == [["chr1", 0, 10, 5], ["chr2", 0, 10, -5]]
    with pytest.raises(InputError, match="line 3: a second track with values on chr1"):
        read(tmp_path, text.format("chr1"))


@pytest.mark.parametrize("rest", ["A 960 + 10 50 0 2 5,4, 0,36", "A 0 + 10 50 255,0,0"])
def test_commas_in_cells_that_spaces_separate(tmp_path, rest):
    text = f"chr22 10 50 {rest}\nchr22 20 60 {rest}\n"
    assert read(tmp_path, text, "a.bed") == [["chr22", 10, 50], ["chr22", 20, 60]]


def test_table_browser_header_places_the_columns(tmp_path):
    text = "#bin\tchrom\tchromStart\tchromEnd\n585\tchr1\t10\t50\n585\tchr1\t20\t60\n"
    assert read(tmp_path, text, "a.bed") == [["chr1", 10, 50], ["chr1", 20, 60]]


@pytest.mark.parametrize(
    ("text", "name", "start"),
    [
        ("chr1 157 158 67.500000 27 13\n", "signal.txt", 156),
        ("chr1 157 158 75 3 1\nchr1 170 171 66.666667 2 1\n", "signal.cov", 157),
        ("".join(f"chr1 {n} {n + 1} 75 6 2\n" for n in range(157, 999, 9)), "signal.cov", 157),
        ("chr1 156 158 67.500000 27 13\n", "a.merged_CpG_evidence.cov", 156),
        ("chr1 157 158 75 3 1\nchr1 170 171 66.6666666666667 2 1\n", "signal.cov", 157),
        ("chr1 157 158 75.000000 3 1\nchr1 158 159 75.000000 3 1\n", "signal.cov", 157),
        ("chr1 157 158 75 3 1\nchr1 158 159 75 3 1\n", "a.merged_CpG_evidence.cov", 156),
    ],
    ids=["merged", "rounded", "sparse", "merged from 0", "from 0", "both strands", "named"],
)
def test_bismarks_merged_cpgs_are_known_by_their_lines(tmp_path, text, name, start):
    assert read(tmp_path, text, name)[0][1:3] == [start, 158]
