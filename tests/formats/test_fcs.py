import flowio
import numpy as np
import pytest

from constellation_report.errors import InputError
from constellation_report.formats.fcs import open_fcs
from tests.formats.fcs_files import DATA_START, fcs_bytes, joined, write_fcs

COLUMNS = {("FL1-A", "CD3"): [1, 20, 300], "FL2-A": [0, 5, 1000]}
END = DATA_START + 23


def columns_of(fcs):
    return fcs.read([], range(len(fcs.channels)))[1]


@pytest.fixture
def read(tmp_path):
    return lambda columns=COLUMNS, **options: open_fcs(
        write_fcs(tmp_path / "a.fcs", columns, **options)
    )[0]


def values(fcs):
    return [column.tolist() for column in columns_of(fcs)]


def test_file_written_by_flowio_reads_back(tmp_path):
    events = np.random.default_rng(0).normal(0, 1000, (100_000, 3)).astype(np.float32)
    with (tmp_path / "a.fcs").open("wb") as file:
        flowio.create_fcs(file, events.ravel().tolist(), ["A", "B", "C"], ["CD3", "", "IFN-γ/x"])
    fcs = open_fcs(tmp_path / "a.fcs")[0]
    assert [channel.name for channel in fcs.channels] == ["CD3", "B", "IFN-γ/x"]
    np.testing.assert_array_equal(np.column_stack(columns_of(fcs)), events)


@pytest.mark.parametrize("stored", ["<f4", ">f4", "<f8", ">f8", "<u2", ">u2", "<u4", ">u4", ">u8"])
def test_every_number_type_and_byte_order(read, stored):
    assert values(read(stored=stored)) == list(COLUMNS.values())


def test_channels_of_different_widths_and_types(read):
    data = (70_000).to_bytes(3, "big") + np.array(1.5, ">f4").tobytes()
    keywords = {"$P1B": 24, "$P2DATATYPE": "F"}
    fcs = read({"A": [0], "B": [0]}, stored=">u4", keywords=keywords, data=data)
    assert values(fcs) == [[70_000], [1.5]]


def test_masks_log_amplifiers_and_gains_are_undone_as_flowio_does(read, tmp_path):
    columns = {"A": [0x8000 + 512, 0], "B": [256, 1023], "C": [10, 30]}
    keywords = {"$P1R": 1000, "$P2R": 1024, "$P2E": "4,0", "$P3G": "2.5"}
    fcs = read(columns, stored="<u2", keywords=keywords | {"$P3R": 1024})
    assert [column[0] for column in values(fcs)] == [512, 10, 4]
    expected = flowio.FlowData(tmp_path / "a.fcs").as_array()
    np.testing.assert_allclose(np.column_stack(columns_of(fcs)), expected, rtol=1e-6)


@pytest.mark.parametrize("delimiter", ["/", "\\", "|", "\f", "*", ".", "^", "]"])
def test_empty_values_and_escaped_delimiters(read, delimiter):
    stain = f"CD$4{delimiter}CD8{delimiter}"
    fcs = read({("A", ""): [1], ("B", stain): [2], ("C", " "): [3]}, delimiter=delimiter)
    assert [channel.name for channel in fcs.channels] == ["A", stain.strip(" "), "C"]


def test_stain_in_windows_text(tmp_path):
    (tmp_path / "a.fcs").write_bytes(fcs_bytes(COLUMNS).replace(b"CD3", b"Ig\xb5"))
    assert open_fcs(tmp_path / "a.fcs")[0].channels[0].stain == "Igµ"


def test_keywords_in_the_supplement_count(tmp_path):
    supplement, start = b"/$P2S/CD8/", END + 1
    keywords = {"$BEGINSTEXT": start, "$ENDSTEXT": start + len(supplement) - 1}
    (tmp_path / "a.fcs").write_bytes(fcs_bytes(COLUMNS, keywords=keywords) + supplement)
    assert open_fcs(tmp_path / "a.fcs")[0].channels[1].stain == "CD8"


@pytest.mark.parametrize(
    ("options", "disagree"),
    [
        ({"header": (0, 0)}, False),
        ({"header": ("", "")}, False),
        ({"keywords": {"$BEGINDATA": None, "$ENDDATA": None, "$TOT": None}}, False),
        ({"header": (DATA_START, END + 1), "keywords": {"$ENDDATA": END + 1}}, False),
        ({"header": (DATA_START, END + 1)}, True),
        ({"header": (DATA_START - 8, END)}, True),
        ({"keywords": {"$BEGINDATA": DATA_START + 4}}, True),
        ({"keywords": {"$BEGINDATA": DATA_START + 4, "$ENDDATA": END + 4}}, True),
        ({"keywords": {"$BEGINDATA": DATA_START - 4, "$ENDDATA": END - 4}}, True),
    ],
)
def test_offsets_are_settled_by_the_size(read, options, disagree):
    fcs = read(**options)
    assert values(fcs) == list(COLUMNS.values())
    assert bool(fcs.notices) == disagree


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keywords": {"$TOT": 5}}, "declares 5 events but holds 3"),
        ({"keywords": {"$TOT": 2}}, "declares 2 events but holds 3"),
        ({"keywords": {"$TOT": 0}}, "declares 0 events but holds 3"),
        ({"keywords": {"$TOT": 10**15}}, "but holds 3"),
        ({"header": (1000, 1023), "keywords": {"$BEGINDATA": 2000, "$ENDDATA": 2023}}, "disagree"),
        ({"keywords": {"$MODE": "C"}}, "histograms"),
        ({"keywords": {"$DATATYPE": "A"}}, "cannot be read"),
        ({"keywords": {"$BYTEORD": "3,4,1,2"}}, "byte order"),
        ({"keywords": {"$PAR": "many"}}, r"\$PAR cannot be"),
        ({"keywords": {"$PAR": 3}}, r"\$P3B is missing"),
    ],
)
def test_faults_are_named_with_the_file(read, options, message):
    with pytest.raises(InputError, match=rf"a\.fcs: .*{message}"):
        read(**options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an FCS file"),
        (b"<html>", "not an FCS file"),
        (fcs_bytes(COLUMNS)[:100], "cut short"),
        (fcs_bytes(COLUMNS)[:-4], "declares 3 events but holds 2"),
    ],
    ids=["empty", "page", "keywords", "events"],
)
def test_files_that_are_not_one_whole_data_set(tmp_path, content, message):
    (tmp_path / "a.fcs").write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_fcs(tmp_path / "a.fcs")[0]


@pytest.mark.parametrize(("key", "names"), [("$SPILLOVER", "FL1-A,FL2-A"), ("SPILL", "1,2")])
def test_spillover_by_name_or_number(read, key, names):
    spillover = read(keywords={key: f"2,{names},1,0.2,0.1,1"}).spillover
    assert spillover.detectors == ("FL1-A", "FL2-A")
    assert spillover.matrix.tolist() == [[1, 0.2], [0.1, 1]]


def test_damaged_bytes_give_cells_or_a_message(tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    whole = np.frombuffer(fcs_bytes(COLUMNS, stored="<u2"), np.uint8)
    for _ in range(400):
        damaged = whole.copy()
        damaged[random.integers(280, size=2)] = random.choice(list(b"09/-,e\0\xff "), 2)
        (tmp_path / "a.fcs").write_bytes(damaged.tobytes())
        try:
            outcomes.add(len(columns_of(open_fcs(tmp_path / "a.fcs")[0])[0]))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


@pytest.mark.parametrize("full_scale", ["NA", "-Inf", None])
def test_floating_point_values_need_no_range(read, full_scale):
    assert values(read(keywords={"$P1R": full_scale})) == list(COLUMNS.values())


@pytest.mark.parametrize(
    "mark",
    [{"transformation": "custom"}, {"flowCore_fcsPnGtransform": "linearize-with-PnG-scaling"}],
)
def test_gain_is_not_undone_in_values_that_flowcore_has_changed(read, mark):
    assert values(read(keywords={"$P1G": 2} | mark)) == list(COLUMNS.values())


@pytest.mark.parametrize(("wells", "names"), [("ABC", "ABC"), ("AAB", "123")])
def test_each_data_set_is_read_under_its_well_or_number(tmp_path, wells, names):
    sets = [({"FL1": range(n)}, {"keywords": {"$WELLID": well}}) for n, well in enumerate(wells, 2)]
    (tmp_path / "a.fcs").write_bytes(joined(*sets))
    found = {fcs.name: columns_of(fcs)[0].tolist() for fcs in open_fcs(tmp_path / "a.fcs")}
    assert found == dict(zip(names, ([0, 1], [0, 1, 2], [0, 1, 2, 3]), strict=True))


@pytest.mark.parametrize(
    ("detector", "spillover", "values"),
    [
        ("FL2-A", "2,2,3,1,0.1,0,1", [5000, 70000]),
        ("FL2-A", None, [1, 100]),
        ("FL2-A", "2,1,2,1,0.1,0,1", [1, 100]),
        ("PE-A", "2,2,3,1,0.1,0,1", [1, 100]),
    ],
    ids=["whole", "no matrix", "matrix on scatter", "other names"],
)
def test_lmd_gives_its_linear_events_where_they_can_be_named_and_compensated(
    tmp_path, detector, spillover, values
):
    shown = {"FS INT LIN": [1, 2], ("FL1 INT LOG", "CD3"): [0, 512], ("FL2 INT LOG", "CD4"): [0, 0]}
    logs = {"$P2E": "4,1", "$P2R": 1024, "$DFC1TO2": "10.0"}
    linear = {"FS-A": [1, 2], "FL1-A": [5000, 70000], detector: [3, 4]}
    sets = (
        (shown, {"stored": "<u2", "keywords": logs}),
        (linear, {"stored": "<u4", "keywords": {"$SPILLOVER": spillover}}),
    )
    (tmp_path / "a.lmd").write_bytes(joined(*sets, versions=("FCS2.0", "FCS3.0")))
    (fcs,) = open_fcs(tmp_path / "a.lmd")
    assert [channel.stain for channel in fcs.channels] == ["", "CD3", "CD4"]
    np.testing.assert_allclose(columns_of(fcs)[1], values)
