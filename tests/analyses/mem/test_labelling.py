"""Labels in a file of their own, and new names."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from constellation_report import InputError, mem
from tests.analyses.mem.donors import donors
from tests.analyses.mem.test_analysis import load

MARKERS = ["CD3", "CD4", "CD19"]
SAVED = {
    "bare": lambda labels: "\n".join(labels),
    "header": lambda labels: "\n".join(["metacluster", *labels]),
    "title": lambda labels: "\n".join(["From FlowSOM", "", "cluster", *labels]),
    "savetxt": lambda labels: "\n".join(f"{int(label):.18e}" for label in labels),
    "pandas": lambda labels: pd.Series(list(labels)).to_csv(),
    "pandas, no index": lambda labels: pd.Series(list(labels)).to_csv(index=False),
    "write.csv": lambda labels: (
        '"","x"\n' + "".join(f'"{n}",{c}\n' for n, c in enumerate(labels, 1))
    ),
    "write.table": lambda labels: (
        '"x"\n' + "".join(f'"{n}" "{c}"\n' for n, c in enumerate(labels, 1))
    ),
    "by name": lambda labels: (
        "Barcode,Cluster\n" + "".join(f"c{n},{c}\n" for n, c in labels[::-1].items())
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_file_of_labels_as_programs_write_it(cells, tmp_path, form):
    (tmp_path / "labels.csv").write_text(SAVED[form](cells["cluster"]))
    named = cells[MARKERS].assign(cell=[f"c{n}" for n in cells.index])
    assert_frame_equal(mem(named, tmp_path / "labels.csv").scores, mem(cells).scores)


def test_labels_with_spaces_are_one_column(cells, tmp_path):
    (tmp_path / "labels.txt").write_text("CD4 T\nCD8 T\n" * 65)
    assert list(mem(cells, tmp_path / "labels.txt").scores.index) == ["CD4 T", "CD8 T"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cluster\n" + "1\n" * 129, "129 names for 130 cells"),
        ("x\n" + "1\n" * 129, "129 names for 130 cells"),
        ("id,som,meta\n1,2,3\n", "unclear which of its columns"),
        ("cell,cluster\n" + "".join(f"other{n},1\n" for n in range(130)), "cells such as other0"),
    ],
)
def test_labels_that_do_not_fit_the_cells_are_refused(cells, tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=rf"labels\.csv.*{message}"):
        mem(cells.assign(cell=[f"c{n}" for n in cells.index]), str(tmp_path / "labels.csv"))


def test_labels_are_found_by_name_where_the_cells_have_none_and_by_setting_always(cells, tmp_path):
    (tmp_path / "clusters.txt").write_text("a\nb\n" * 65)
    cells[MARKERS].to_csv(tmp_path / "cells.csv")
    assert load(tmp_path).populations.names == ("a", "b")
    cells.to_csv(tmp_path / "cells.csv")
    assert load(tmp_path).populations.names == ("0", "1", "10")
    assert load(tmp_path, population="clusters.txt").populations.names == ("a", "b")


def test_folder_of_cells_takes_a_folder_of_labels(cells, tmp_path):
    for folder, columns in {"cells": MARKERS, "labels": ["cluster"]}.items():
        (tmp_path / folder).mkdir()
        for first, name in enumerate("ab"):
            cells[first::2][columns].to_csv(tmp_path / folder / f"{name}.csv", index=False)
    assert load(tmp_path).populations.sizes.tolist() == [60, 40, 30]
    assert_frame_equal(mem(tmp_path / "cells", tmp_path / "labels").scores, mem(cells).scores)
    (tmp_path / "labels" / "b.csv").unlink()
    with pytest.raises(InputError, match="no file of labels for b"):
        load(tmp_path)


@pytest.mark.parametrize("as_tables", [False, True])
def test_new_names_pool_populations_and_make_markers_of_bare_metals(cells, tmp_path, as_tables):
    names = {
        "populations": {0: "T", 1: "T", 10: "B", 7: "NK"},
        "markers": {"Nd145Di": "CD4", "CD19": "B220"},
    }
    for kind, pairs in names.items() if as_tables else ():
        names[kind] = tmp_path / f"{kind}.csv"
        pd.Series(pairs, name="new").to_csv(names[kind], index_label="old")
    result = mem(
        cells.rename(columns={"CD3": "170Er_CD3", "CD4": "Nd145Di"}),
        rename=names,
        reference=["10"],
        cofactor=None,
    )
    plain = cells.rename(columns={"CD19": "B220"}).assign(cluster=np.repeat(["T", "B"], [100, 30]))
    assert_frame_equal(result.scores, mem(plain, reference=["B"]).scores)
    assert [notice.items for notice in result.notices] == [("7",)]


@pytest.mark.parametrize("heading", ["cell_id", None])
def test_sorted_labels_are_matched_by_the_cells_numbers(cells, heading, tmp_path):
    cells = cells.rename_axis(heading)
    cells[MARKERS].to_csv(tmp_path / "cells.csv")
    cells[["cluster"]].sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv")
    result = mem(tmp_path / "cells.csv", tmp_path / "labels.csv")
    assert_frame_equal(result.scores, mem(cells[[*MARKERS, "cluster"]]).scores)
    with pytest.raises(InputError, match="row numbers are out of order"):
        mem(cells[MARKERS], tmp_path / "labels.csv")


CLUSTERED = donors(cells=200).drop(columns="sample")
CODES = CLUSTERED.pop("cluster").astype("category").cat.codes.to_numpy()
PASSED_OVER = np.arange(len(CODES)) % 4 == 0


@pytest.mark.parametrize(
    ("heading", "code"),
    [
        ("PhenoGraph", -1),
        ("cluster", "−1.0"),
        ("cluster", "NaN"),
        ("FlowSOM", 0),
        ("metacluster", 0),
    ],
)
def test_cells_in_no_cluster_are_no_population(heading, code, tmp_path):
    labels = pd.Series(CODES + 1, dtype=object, name=heading).mask(PASSED_OVER, code)
    labels.to_csv(tmp_path / "labels.csv", index=False)
    expected = mem(CLUSTERED[~PASSED_OVER], CODES[~PASSED_OVER] + 1).scores
    for given in (
        (CLUSTERED.join(labels),),
        (CLUSTERED, labels),
        (CLUSTERED, tmp_path / "labels.csv"),
    ):
        result = mem(*given)
        assert_frame_equal(result.scores, expected)
        assert result.notices[-1].items == (f"{code} ({PASSED_OVER.sum():,} cells)",)
    assert str(code) in mem(CLUSTERED, labels, unassigned=None).scores.index
    assert "Rest" in mem(CLUSTERED, labels, rename={"populations": {code: "Rest"}}).scores.index


@pytest.mark.parametrize("first", range(5))
def test_zero_of_a_flowsom_that_counts_from_it_is_a_population(first):
    assert len(mem(CLUSTERED.assign(FlowSOM=(CODES - first) % 5)).scores) == 5


@pytest.mark.parametrize("heading", ["seurat_clusters", "leiden", "cluster"])
def test_zero_of_other_programs_is_a_population_however_wide(heading):
    assert "0" in mem(CLUSTERED.assign(**{heading: (CODES + 1) * ~PASSED_OVER})).scores.index


def test_debris_is_left_out_of_a_file_that_flowsom_saved_or_by_name():
    saved = CLUSTERED.assign(FlowSOM_meta=CODES, FlowSOM_x=0.5, FlowSOM_y=0.5)
    assert list(mem(saved).scores.index) == [*"1234"]
    result = mem(CLUSTERED, CODES, unassigned=[1, 3, 7])
    assert (list(result.scores.index), result.notices[-1].items) == ([*"024"], ("7",))


@pytest.mark.parametrize(
    ("centre", "spread"),
    [([0, 0, 0, 4], 0.7), ([0, 0, 0, 4], 2), ([1, 1, 1, 0], 1.2), ([4, 0, 0, 0], 0.4)],
    ids=["wide", "very wide", "between the others", "on top of another"],
)
def test_real_metacluster_zero_is_a_population(centre, spread):
    codes = np.arange(800) % 4
    centres, spreads = np.vstack([centre, 4 * np.eye(3, 4)]), np.array([spread, 0.4, 0.4, 0.4])
    values = np.random.default_rng(0).normal(centres[codes], spreads[codes, None])
    cells = pd.DataFrame(values).add_prefix("CD").assign(metacluster=codes)
    assert list(mem(cells).scores.index) == [*"0123"]


@pytest.mark.parametrize("names", [[-1, 1], [-2, -1, 1, 2]])
def test_minus_one_that_no_clustering_gave_is_a_population(names):
    result = mem(CLUSTERED, np.resize(names, len(CLUSTERED)))
    assert set(result.scores.index) == set(map(str, names))
