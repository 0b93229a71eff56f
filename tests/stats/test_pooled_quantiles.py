import numpy as np
import pytest
from scipy.stats import hypergeom

from constellation_report.stats.pooled_quantiles import Sorter


def table(seed):
    random = np.random.default_rng(seed)
    cells, populations = random.choice([1, 2, 9, 400, 20_000]), random.choice([1, 2, 5, 300])
    values = random.normal(0, 30, cells).round(random.choice([-2, 0, 9]))
    values[random.random(cells) < random.choice([0, 0.3])] = random.choice([np.nan, np.inf])
    codes = random.integers(populations, size=cells).astype(np.uint16)
    pools = random.random((6, populations)) < random.random((6, 1))
    return values.astype(random.choice(["f4", "f8"])), codes, pools


@pytest.mark.parametrize("cofactor", [None, 5])
def test_quartiles_of_any_pool_equal_those_of_its_gathered_cells(cofactor):
    for seed in range(150):
        values, codes, pools = table(seed)
        found = Sorter(codes, pools.shape[1]).sort([values]).quartiles(pools, cofactor)
        for pool, quartiles in zip(pools, found, strict=True):
            kept = values[pool[codes] & np.isfinite(values)].astype(float)
            kept = np.arcsinh(kept / cofactor) if cofactor else kept
            expected = np.quantile(kept, [0.25, 0.5, 0.75]) if len(kept) else [np.nan] * 3
            np.testing.assert_allclose(quartiles, expected, rtol=0, atol=1e-10)


def test_histogram_counts_each_population_and_keeps_the_outliers():
    edges = np.linspace(-40.5, 40.5, 10)
    for seed in range(20):
        values, codes, pools = table(seed)
        counts = Sorter(codes, pools.shape[1]).sort([values]).histogram(edges)
        for code, row in enumerate(counts):
            kept = values[(codes == code) & np.isfinite(values)]
            assert row.tolist() == np.histogram(kept.clip(-40, 40), edges)[0].tolist()


def test_input_is_left_as_it_was():
    values = np.array([3.1, 1.1, 2.1])
    Sorter(np.array([0, 0, 1]), 2).sort([values])
    assert values.tolist() == [3.1, 1.1, 2.1]


def test_chance_closely_bounds_the_exact_chance_of_a_random_group():
    checked = 0
    for seed in range(60):
        values, codes, pools = table(seed)
        groups = pools & (np.arange(pools.shape[1]) == 0)
        values = values + 40 * (codes == 0).astype(values.dtype)
        found = Sorter(codes, pools.shape[1]).sort([values]).chance(groups, pools)
        for group, pool, sides in zip(groups, pools, found, strict=True):
            for sign, p in zip((-1, 1), sides, strict=True):
                own, every = (
                    np.sort(sign * values[c[codes] & np.isfinite(values)]) for c in (group, pool)
                )
                n, ranks = len(own), [int((len(own) - 1) * q) for q in (0.05, 0.25, 0.5)]
                tails = [
                    hypergeom.sf(n - k - 1, len(every), (every >= own[k]).sum(), n)
                    for k in ranks
                    if n
                ]
                exact = min(6 * min(tails, default=1), 1)
                assert p >= exact * (1 - 1e-6)
                if 1e-200 < exact < 0.01:
                    checked += 1
                    assert p < 1.15 * exact
    assert checked > 10


def test_medians_of_runs_leave_out_missing_values_and_follow_the_transform():
    values = np.array([3, np.nan, 1, -np.inf, np.nan, 40, 10, 20, 5], np.float32)
    found = Sorter(np.repeat([1, 2, 3], [4, 1, 4]), 5).sort([values]).medians(5)
    middles = [[np.nan], [1, 3], [np.nan], [10, 20], [np.nan]]
    np.testing.assert_allclose(found, [np.arcsinh(np.array(m) / 5).mean() for m in middles])
