from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from constellation_report.runtime.workers import Workers
from constellation_report.stats.row_distances import (
    closeness_distances,
    condensed,
    euclidean,
    euclidean_distances,
    occupancy,
)


@pytest.mark.parametrize("rows", [0, 1, 2, 129, 300])
def test_euclidean_equals_scipy_far_from_the_origin(rows):
    matrix = np.random.default_rng(rows).normal(1e7, 1, (rows, 20))
    np.testing.assert_allclose(euclidean_distances(matrix), pdist(matrix), rtol=1e-10)


@pytest.mark.parametrize("share", [0.005, 0.3])
def test_missing_cells_are_skipped_and_the_rest_scaled_up(share):
    rng = np.random.default_rng(1)
    matrix = np.where(rng.random((40, 30)) < share, np.nan, rng.normal(size=(40, 30)))
    expected = [np.sqrt(np.nanmean((a - b) ** 2) * 30) for a, b in combinations(matrix, 2)]
    np.testing.assert_allclose(euclidean_distances(matrix), expected, rtol=1e-10)


def test_rows_that_share_no_column_are_farthest_apart():
    matrix = np.array([[1, np.nan, np.nan], [np.nan, 2, np.nan], [4, 3, np.nan]])
    np.testing.assert_allclose(euclidean_distances(matrix), np.sqrt([27, 27, 3]))


@pytest.mark.parametrize("columns", [15, 500])
def test_closeness_is_the_mean_gap_between_occupied_cells(columns):
    occupied = np.random.default_rng(2).random((12, columns)) < 0.8
    cells = [np.flatnonzero(row) for row in occupied]
    expected = [np.abs(p[:, None] - q).mean() for p, q in combinations(cells, 2)]
    np.testing.assert_allclose(closeness_distances(occupied), expected, rtol=1e-14)


def test_missing_and_tiny_cells_are_not_occupied():
    cells = np.array([[np.nan, 0, 9e-7, -1e-6, 3]])
    assert occupancy(cells).tolist() == [[False, False, False, True, True]]


def test_threads_fill_the_same_distances():
    matrix = np.random.default_rng(0).normal(size=(700, 9))
    with ThreadPoolExecutor(3) as threads:
        found = condensed(euclidean(matrix), 700, Workers(threads, 3))
    assert (found == euclidean_distances(matrix)).all()
    np.testing.assert_allclose(found, pdist(matrix))


def test_single_precision_only_rounds_the_distances():
    matrix = np.random.default_rng(0).normal(1e7, 1, (200, 9))
    found = euclidean(matrix, np.float32)(np.arange(100), np.arange(100, 200))
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, cdist(matrix[:100], matrix[100:]), rtol=2e-7)


def test_farthest_pair_is_found_in_a_late_block():
    matrix = np.random.default_rng(0).random((300, 2))
    matrix[0, 0] = matrix[1, 1] = np.nan
    matrix[-2:] = [[-4, -4], [5, 5]]
    assert euclidean_distances(matrix)[0] == pytest.approx(9 * np.sqrt(2))
