import numpy as np
import pytest

from constellation_report.stats.windows import (
    SpanIndex,
    Spans,
    Windows,
    enriched_scores,
    window_bounds,
    window_values,
)


def bounds(windows, left, right, minus):
    starts, ends = window_bounds(windows, np.array([left]), np.array([right]), np.array([minus]))
    return list(zip(starts[0].tolist(), ends[0].tolist(), strict=True))


def test_unequal_flanks_swap_sides_on_the_minus_strand():
    windows = Windows(1, 0, 2, 10)
    assert bounds(windows, 100, 100, False) == [(90, 100), (100, 110), (110, 120)]
    assert bounds(windows, 100, 100, True) == [(100, 110), (90, 100), (80, 90)]


def test_body_is_cut_left_to_right_and_then_reversed():
    cuts = [(100, 103), (103, 106), (106, 110)]
    assert bounds(Windows(0, 3, 0), 100, 110, False) == cuts
    assert bounds(Windows(0, 3, 0), 100, 110, True) == cuts[::-1]


def test_body_shorter_than_its_windows_repeats_bases():
    assert bounds(Windows(0, 4, 0), 10, 12, False) == [(10, 11), (10, 11), (11, 12), (11, 12)]


def test_score_weighs_each_cell_by_its_own_place_and_skips_missing_ones():
    row = np.array([[1, 10, 100, 100, 100, np.nan, 1000]])
    expected = 1 / 2 + 10 + 100 * (1 + 1 + 0) + 1000 / 2
    assert enriched_scores(row, Windows(2, 3, 2)) == pytest.approx([expected])


@pytest.mark.parametrize("seed", range(5))
def test_index_finds_exactly_the_intervals_that_touch(seed):
    rng = np.random.default_rng(seed)
    starts, a = rng.integers(0, 500, 200), rng.integers(100, 400, 8)
    ends, b = starts + rng.geometric(0.05, 200), a + rng.integers(1, 30, 8)
    expected = np.flatnonzero(((starts[:, None] < b) & (ends[:, None] > a)).any(axis=1))
    assert sorted(SpanIndex(starts, ends).touching(Spans.merge(a, b))) == list(expected)


def plain_mean(intervals, a, b, mode):
    touching = [(s, e, v) for s, e, v in intervals if s < b and e > a]
    if not touching:
        return np.nan
    overlaps = np.array([min(e, b) - max(s, a) for s, e, _ in touching])
    values = np.array([v for _, _, v in touching])
    gaps = sum(not any(s <= base < e for s, e, _ in touching) for base in range(a, b))
    divisors = {"weighted": overlaps.sum(), "w0": overlaps.sum() + gaps, "coverage": b - a}
    return values.mean() if mode == "absolute" else overlaps @ values / divisors[mode]


@pytest.mark.parametrize("mode", ["absolute", "weighted", "w0", "coverage"])
@pytest.mark.parametrize("size", [0, 1, 15, 120])
def test_means_equal_a_count_of_bases(mode, size):
    rng = np.random.default_rng(size)
    starts, values = rng.integers(0, 300, size), rng.normal(size=size)
    ends = starts + rng.integers(1, 30, size)
    a = rng.integers(-20, 340, 300)
    b = a + rng.integers(1, 25, 300)
    intervals = list(zip(starts, ends, values, strict=True))
    expected = [plain_mean(intervals, *window, mode) for window in zip(a, b, strict=True)]
    ours = window_values((starts, ends, values), a, b, mode)
    np.testing.assert_allclose(ours, expected, rtol=1e-12, atol=1e-15)


def test_small_values_keep_their_digits_after_a_huge_one():
    starts = np.array([0, 10**8, 10**8 + 1, 10**8 + 2])
    ends = np.array([10**8, 10**8 + 1, 10**8 + 2, 10**8 + 3])
    signal = (starts, ends, np.array([1e9 / 3, 1e-3, 2e-3, 6e-3]))
    assert window_values(signal, starts[1:2], ends[3:], "w0") == pytest.approx(3e-3, rel=1e-13)
