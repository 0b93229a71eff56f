"""Against the outputs of EnrichedHeatmap, with its off-by-one faults corrected."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

from constellation_report import order_rows, signal_matrix
from constellation_report.stats.profiles import mean_profile
from constellation_report.stats.row_distances import closeness_distances, occupancy

pytestmark = pytest.mark.filterwarnings("ignore::constellation_report.notices.InputWarning")

CASES = [
    "neg_cr_tss",
    "h3k4me3_tss",
    "methylation_tss",
    "h3k4me3_gene_bodies",
    "transcripts_overlap",
]


@pytest.fixture
def folder(reference, case):
    return reference / "signal" / case


def read(folder, *names):
    path = next(folder / name for name in names if (folder / name).exists())
    return pd.read_csv(path, sep="\t", index_col=0)


def computed(folder, **changes):
    params = json.loads((folder / "params.json").read_text())
    same = ("extend", "mean_mode", "value_column", "mapping_column", "target_ratio", "keep")
    options = {key: params[key] for key in (*same, "background")}
    options |= {"window": params["w"], "anchor": "body" if params["include_target"] else "start"}
    return signal_matrix(folder / params["signal"], folder / "targets.bed", **options | changes)


@pytest.mark.parametrize("case", CASES)
def test_matrix_is_the_corrected_one(folder):
    expected = read(folder, "matrix_corrected.tsv.gz", "matrix.tsv.gz")
    ours = computed(folder).frame
    assert (list(ours.index), list(ours.columns)) == (list(expected.index), list(expected.columns))
    np.testing.assert_allclose(ours, expected, rtol=1e-8, atol=0)


@pytest.mark.parametrize("case", ["transcripts_overlap"])
@pytest.mark.parametrize("mode", ["absolute", "coverage"])
def test_other_modes_on_overlapping_intervals(folder, mode):
    expected = read(folder, f"matrix_{mode}.tsv.gz")
    np.testing.assert_allclose(computed(folder, mean_mode=mode).frame, expected, rtol=1e-8)


@pytest.mark.parametrize("case", CASES)
def test_scores_of_the_package_matrix(folder):
    expected = read(folder, "enriched_score_corrected.tsv", "enriched_score.tsv")
    table = order_rows(folder / "matrix.tsv.gz").table
    np.testing.assert_allclose(table["enriched_score"], expected["enriched_score"], rtol=1e-8)


@pytest.mark.parametrize("case", CASES)
def test_profile_divides_by_the_cells_present(folder):
    expected = read(folder, "profile.tsv")
    means, errors = mean_profile(read(folder, "matrix.tsv.gz").to_numpy(float))
    np.testing.assert_allclose(means, expected["mean"], rtol=1e-8)
    np.testing.assert_allclose(errors, expected["sd"] / np.sqrt(expected["n"]), rtol=1e-7)


@pytest.mark.parametrize("case", ["neg_cr_tss", "h3k4me3_tss"])
def test_closeness_distances(folder):
    occupied = occupancy(read(folder, "matrix.tsv.gz").to_numpy(float)[:40])
    ours = squareform(closeness_distances(occupied))
    np.testing.assert_allclose(ours, read(folder, "closeness_first40.tsv"), rtol=1e-6)


@pytest.mark.parametrize("case", ["h3k4me3_tss"])
def test_enriched_order(folder):
    expected = (folder / "order_enriched_score.txt").read_text().split()
    assert order_rows(folder / "matrix.tsv.gz").names == expected


@pytest.mark.parametrize("case", ["neg_cr_tss"])
def test_closeness_keeps_neighbours_together_and_empty_rows_last(folder):
    matrix = computed(folder)
    occupied = occupancy(np.asarray(matrix))[order_rows(matrix, "closeness").positions]
    filled = occupied[: occupied.any(axis=1).sum()]
    assert filled.any(axis=1).all()
    centres = filled @ np.arange(200) / filled.sum(axis=1)
    assert np.abs(np.diff(centres)).mean() < centres.std() / 5


@pytest.mark.parametrize("case", ["methylation_tss"])
def test_smoothing_resembles_locfit_where_there_are_measurements(folder):
    measured = read(folder, "matrix.tsv.gz").notna().to_numpy()
    ours = np.asarray(computed(folder, smooth=True))
    gaps = np.abs(ours - read(folder, "matrix_smoothed.tsv.gz").to_numpy())[measured]
    assert np.nanquantile(gaps, 0.9) < 0.02
