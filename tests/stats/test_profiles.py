import numpy as np

from constellation_report.stats.profiles import (
    category_shares,
    mean_profile,
    merge_columns,
    resample_rows,
    smooth_rows,
)

NAN = np.nan
MATRIX = np.array([[1, NAN, NAN], [3, 4, NAN], [NAN, NAN, NAN], [8, NAN, NAN]])


def test_error_counts_only_the_cells_present():
    means, errors = mean_profile(MATRIX)
    np.testing.assert_allclose(means, [4, 4, NAN])
    np.testing.assert_allclose(errors, [np.std([1, 3, 8], ddof=1) / np.sqrt(3), NAN, NAN])


def test_shrinking_ignores_missing_cells():
    shrunk = resample_rows(MATRIX, np.array([3, 2, 1, 0]), 2)
    np.testing.assert_array_equal(shrunk, [[8, NAN, NAN], [2, 4, NAN]])


def test_few_rows_are_repeated():
    assert resample_rows(MATRIX, np.array([3, 0]), 4)[:, 0].tolist() == [8, 8, 1, 1]


def test_merging_columns_ignores_missing_cells():
    merged = merge_columns(MATRIX, np.array([0, 2, 3]))
    np.testing.assert_array_equal(merged, [[1, NAN], [3.5, NAN], [NAN, NAN], [8, NAN]])


def test_each_cell_is_a_tricube_weighted_quadratic_fit():
    row = np.random.default_rng(0).normal(size=110)
    offsets = np.arange(-5, 6)
    weights = (1 - np.abs(offsets / 6) ** 3) ** 3
    expected = np.polyfit(offsets, row[45:56], 2, w=np.sqrt(weights))[-1]
    np.testing.assert_allclose(smooth_rows(row[None])[0, 50], expected)


def test_gaps_are_bridged_and_the_range_is_kept():
    row = np.full((1, 60), np.nan)
    row[0, [5, 30, 31, 50]] = [0, 0, 1, 1]
    smoothed = smooth_rows(row)
    assert (smoothed.min(), smoothed.max()) == (0, 1)
    assert 0 < smoothed[0, 30] < smoothed[0, 31] < 1


def test_rows_with_under_three_values_stay_as_they_are():
    rows = np.array([[np.nan] * 4, [np.nan, 2, np.nan, np.nan], [1, np.nan, np.nan, 5]])
    np.testing.assert_array_equal(smooth_rows(rows), rows)


def test_missing_cells_count_only_among_scattered_categories():
    tiled = np.array([[0, 0, 1], [np.nan, 1, 1]])
    assert category_shares(tiled, 2).tolist() == [[1, 0.5, 0], [0, 0.5, 1]]
    scattered = np.array([[0, np.nan], [np.nan, np.nan]])
    assert category_shares(scattered, 1).tolist() == [[0.5, 0]]
