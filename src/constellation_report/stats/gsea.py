"""Preranked GSEA with weight 1 (Subramanian et al. 2005, doi:10.1073/pnas.0506580102).

Random sets' scores depend on a set only through its size. They are therefore worked out for a few
sizes, by drawing for common scores and by a saddlepoint approximation for rare ones, and each set
is read off between the two sizes around its own.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import betaln, entr, expit

from constellation_report.runtime.workers import Workers
from constellation_report.stats.linear_model import RowTest
from constellation_report.stats.rows import Floats, Indices

SEED = 20050930

_SIZES_A_DOUBLING = 2
_USUAL_DRAWS, _FEWEST_DRAWS = 8000, 2000
# Small sets are cheap, so more are drawn. Large ones are dear, and the approximation suits them.
_GENES_DRAWN = 500_000, 2_000_000
_CACHE_CELLS = 90_000
# The approximation takes over beyond the score that this many draws reach.
_TAIL_DRAWS = 100
_CHECKED_DRAWS = np.array([100, 50, 25])
# A sign that random sets hardly ever have is given this share, so that its p-values stay valid.
_LEAST_SHARE = 0.01
# Random sets are scored in single precision, whose rounding must not part equal scores.
_TIED = 5e-7

# For `_Cuts`: places as shares of the last possible one, and the edges of three runs of bins.
_CUTS = ((np.arange(32)[:, None] + 0.5) / 32) ** 2.5
_BINS = 16
_EDGES = np.sin(np.linspace(0, np.pi / 2, _BINS + 1)[1:]) ** 2
_LEFT_EDGES = np.linspace(0, 1, _BINS + 1) ** 3
_IS_LEFT = np.repeat([1.0, 0], [_BINS, 2 * _BINS + 1])
_MOST_STEPS, _MOST_RETREATS = 20, 10
_LEAST_LOG_P = math.log(1e-300)


@dataclass(frozen=True)
class Enrichment(RowTest):
    """The effect is ES and the statistic NES; NaN for a set with none of the genes, or all."""

    leading_edges: csr_array
    """(sets, genes), 1 for the genes that make up a set's score."""


def gsea(statistics: Floats, members: csr_array, workers: Workers) -> Enrichment:
    """Test (sets, genes) 0/1 memberships against the genes' statistics, in falling order."""
    weights = np.abs(statistics) / (np.abs(statistics).max(initial=0) or 1)
    members = members.sorted_indices()
    sizes = np.diff(members.indptr)
    es, nes, p = np.full((3, len(sizes)), np.nan)
    in_edge = np.zeros(members.nnz, dtype=np.int8)
    tested = (sizes > 0) & (sizes < len(weights))
    for size in np.unique(sizes[tested]):
        sets = np.flatnonzero(sizes == size)
        cells = members.indptr[sets, None] + np.arange(size)
        es[sets], in_edge[cells] = _scores(weights, members.indices[cells])
    if tested.any():
        # Both ways round, a list meets the same random sets: swapping the classes only swaps signs.
        way = -1 if statistics.sum() < 0 else 1
        found = _against_random_sets(weights[::way], sizes[tested], way * es[tested], workers)
        nes[tested], p[tested] = es[tested] / found[0], found[1]
    edges = csr_array((in_edge, members.indices, members.indptr), members.shape)
    edges.eliminate_zeros()
    return Enrichment(es, nes, p, edges)


def running_sum(weights: Floats, places: NDArray[np.integer]) -> tuple[Floats, Floats]:
    """The sum just before and just after each hit, for (sets, hits) places in rising order.

    It stays 0 for a set whose genes all have no weight.
    """
    hits = places.shape[1]
    steps = weights.take(places, mode="clip")
    totals = steps.sum(axis=1, keepdims=True)
    steps /= np.where(totals > 0, totals, 1)
    after = steps.cumsum(axis=1)
    misses = places.astype(weights.dtype)
    misses -= np.arange(hits, dtype=weights.dtype)
    misses *= np.sign(totals) / (len(weights) - hits)
    after -= misses
    return np.subtract(after, steps, out=steps), after


def _scores(weights: Floats, places: Indices) -> tuple[Floats, NDArray[np.bool_]]:
    """Each set's enrichment score, and which of its hits are its leading edge."""
    before, after = running_sum(weights, places)
    es = _extreme(after.max(axis=1), -before.min(axis=1))
    hit, sign = np.arange(places.shape[1]), np.sign(es)[:, None]
    up_to_peak = (sign > 0) & (hit <= after.argmax(axis=1)[:, None])
    return es, up_to_peak | ((sign < 0) & (hit >= before.argmin(axis=1)[:, None]))


def _extreme(highest: Floats, deepest: Floats) -> Floats:
    """Whichever is further from 0, and 0 if only rounding tells them apart."""
    return np.where(highest > deepest, highest, -deepest) * (np.abs(highest - deepest) > _TIED)


@dataclass(frozen=True)
class _Null:
    """The scores of one sign that random sets of one size have."""

    mean: float
    unit: float
    """The mean |score| of both signs."""
    scores: Floats
    """Rising, as `_stretched` gives them."""
    log_p: Floats


def _against_random_sets(
    weights: Floats, sizes: Indices, es: Floats, workers: Workers
) -> tuple[Floats, Floats]:
    """The mean |score| of random sets of each set's size and sign, and the share as extreme."""
    genes = len(weights)
    grid = _grid_of_sizes(genes)
    position = np.interp(_log_odds(sizes, genes), _log_odds(grid, genes), np.arange(len(grid)))
    around = np.stack([np.floor(position), np.ceil(position)]).astype(np.intp)
    shares = np.stack([1 - position % 1, position % 1])
    used = np.unique(around)
    jobs = [(int(grid[n]), es[(around == n).any(axis=0)]) for n in used]
    nulls = workers.map(partial(_nulls, weights), jobs, "Testing the sets' genes")
    read = [
        (null, (around == n) & side)
        for n, pair in zip(used, nulls, strict=True)
        for null, side in zip(pair, (es >= 0, es < 0), strict=True)
    ]
    means, units, log_p = np.empty((3, *around.shape))
    for null, sets in read:
        means[sets], units[sets] = null.mean, _stretched(null.unit)

    def between(values: Floats) -> Floats:
        return np.exp((shares * np.log(values)).sum(axis=0))

    # Each of the two sizes is asked about the score that is as far out by its own standard.
    scores = _stretched(es) * units / between(units)
    for null, sets in read:
        log_p[sets] = np.interp(scores[sets], null.scores, null.log_p)
    least = np.maximum(-_log_choices(genes, sizes), _LEAST_LOG_P)
    return between(means), np.exp(np.maximum(1 - between(1 - log_p), least))


def _grid_of_sizes(genes: int) -> Indices:
    """It depends only on the list, so that no set's result depends on the other sets."""
    reach = _SIZES_A_DOUBLING * math.ceil(math.log2(genes))
    odds = 2 ** (np.arange(-reach, reach + 1) / _SIZES_A_DOUBLING)
    return np.unique(np.rint(genes * odds / (1 + odds)).clip(1, genes - 1)).astype(np.intp)


def _log_odds(sizes: Indices, genes: int) -> Floats:
    return np.log(sizes / (genes - sizes))


def _log_choices(genes: float, size: ArrayLike) -> Floats:
    return -np.log1p(genes) - betaln(np.add(size, 1), np.subtract(genes + 1, size))


def _stretched(scores: ArrayLike) -> Floats:
    """A scale of scores along which log p falls almost in a straight line."""
    return -np.log1p(-np.minimum(np.square(scores), 1 - 1e-9))


def _nulls(weights: Floats, job: tuple[int, Floats]) -> tuple[_Null, _Null]:
    """Of positive and of negative scores, for a size, to well beyond the given scores."""
    size, asked = job
    highest, deepest = _random_extremes(weights, size)
    es = _extreme(highest, deepest)
    share = np.clip((np.sum(es > 0) + 1) / (np.sum(es != 0) + 2), _LEAST_SHARE, 1 - _LEAST_SHARE)
    up, down = 1.5 * _stretched([asked.max(initial=0), asked.min(initial=0)])
    return (
        _null(weights, size, es, highest, share, up),
        _null(weights[::-1], size, -es, deepest, 1 - share, down),
    )


def _random_extremes(weights: Floats, size: int) -> tuple[Floats, Floats]:
    """The highest and the deepest point of the running sums of random sets.

    Each shuffle of the list is dealt out into as many sets as it holds. Every gene is then drawn
    equally often, which matters where a few genes have most of the weight.
    """
    genes, weights = len(weights), weights.astype(np.float32)
    draws = max(np.clip(_USUAL_DRAWS * size, *_GENES_DRAWN) // size, _FEWEST_DRAWS)
    generator, extremes = np.random.default_rng([SEED, size]), []
    # One fresh shuffle, read in several fixed orders, is as good as several and much quicker.
    lists = np.tile(np.arange(genes), (max(_CACHE_CELLS // genes, 1), 1))
    orders = generator.permuted(lists, axis=1)[:, : genes - genes % size].reshape(-1, size)
    sets = np.arange(len(orders))
    for _ in range(math.ceil(draws / len(orders))):
        places = generator.permutation(genes).astype(np.int32).take(orders, mode="clip")
        places.sort(axis=1)
        before, after = running_sum(weights, places)
        # Along short rows, NumPy finds the place of an extreme sooner than its value.
        extremes.append((after[sets, after.argmax(axis=1)], -before[sets, before.argmin(axis=1)]))
    highest, deepest = np.hstack(extremes, dtype=float)
    return highest, deepest


def _null(
    weights: Floats, size: int, es: Floats, highest: Floats, share: float, reach: float
) -> _Null:
    """Of the positive scores, which this share of the random sets have."""
    own, draws = np.sort(es[es > 0]), np.count_nonzero(es) + 1
    unit = (np.abs(es).sum() + 1) / draws
    highest = np.maximum(np.sort(highest), 1 / len(weights))
    start = highest[-_TAIL_DRAWS]
    common = np.append(own[own < start], start)
    common = np.unique(common[-np.geomspace(1, len(common), 200).round().astype(np.intp)])
    reached = len(own) - np.searchsorted(own, common - _TIED) + 1
    checked = _stretched(highest[-_CHECKED_DRAWS])
    rare, log_tail = _tail(weights, size, start, max(reach, checked.max()))
    # The approximation runs low by a steady factor, most where a few genes have great weight.
    at_least = _CHECKED_DRAWS - np.sqrt(_CHECKED_DRAWS)
    shortfall = np.log(at_least / draws) - np.interp(checked, rare, log_tail)
    log_tail += max(shortfall.max(), 0)
    log_p = np.concatenate([[np.inf], np.log(reached / draws), log_tail[1:]]) - np.log(share)
    return _Null(
        mean=(own.sum() + unit) / (len(own) + 1),
        unit=unit,
        scores=np.concatenate([[0], _stretched(common), rare[1:]]),
        log_p=np.minimum.accumulate(np.minimum(log_p, 0)),
    )


def _tail(weights: Floats, size: int, start: float, reach: float) -> tuple[Floats, Floats]:
    """Stretched scores from `start` to `reach`, and the log chance that a sum rises to each."""
    genes, lightest = len(weights), np.flatnonzero(weights == weights.min())
    summed = np.append(0, np.cumsum(weights / (weights.mean() or 1)))
    scores, log_p, tilt = [float(_stretched(start))], [], None
    while True:
        score = math.sqrt(-math.expm1(-scores[-1]))
        last = (1 - score) * (genes - size) + size
        cuts = _Cuts.of(summed, lightest, last * _CUTS, size)
        tilt = cuts.likeliest_tilt(score, tilt)
        # A set with all its genes up to the last cut gets there, whatever their weights.
        surely = _log_choices(last, size) - _log_choices(genes, size)
        log_p.append(max(cuts.log_chance(score, tilt), float(surely)))
        if scores[-1] >= reach or last < size + 1 or log_p[-1] < _LEAST_LOG_P:
            return np.array(scores), np.array(log_p)
        scores.append(scores[-1] + min(0.4 * scores[-1], 0.5))


class _Tilt(NamedTuple):
    """For each cut, gene i is in the set with the log odds `level + slope × gain_i`."""

    level: Floats
    slope: Floats
    hits: Floats
    """How many of the set's genes then lie left of the cut."""
    mass: Floats
    """The set's weight, then."""


@dataclass(frozen=True)
class _Cuts:
    """Places at which a running sum may pass a score, with the genes in bins around each.

    The sum's density at a cut is the saddlepoint approximation (Daniels 1954,
    doi:10.1214/aoms/1177728652), from the likeliest way for a random set to reach the score there.
    That density times the sum's rate of fall is the chance that it passes there for the last time.
    """

    places: Floats
    """(cuts, 1)."""
    numbers: Floats
    """(cuts, bins) genes."""
    weights: Floats
    """(cuts, bins) means."""
    genes: int
    size: int

    @classmethod
    def of(cls, summed: Floats, lightest: Indices, places: Floats, size: int) -> Self:
        """Bins are narrow at the list's ends and where weights are least, which count the most."""
        genes = len(summed) - 1
        gap = (genes - places) / 1000
        low = np.clip(lightest[0], places + gap, genes - 2 * gap)
        high = np.clip(lightest[-1], low + gap, genes - gap)
        falling, rising = places + (low - places) * _EDGES, high + (genes - high) * _EDGES
        edges = np.hstack([places * _LEFT_EDGES, falling, high, rising])
        numbers = np.diff(edges)
        weights = np.diff(np.interp(edges, np.arange(genes + 1), summed)) / numbers
        return cls(places, numbers, weights, genes, size)

    @property
    def misses(self) -> int:
        return self.genes - self.size

    def likeliest_tilt(self, score: float, start: _Tilt | None) -> _Tilt:
        """Newton's method, until sets have the right size and the right score on average."""
        ones = np.ones_like(self.places)
        even = np.log(self.size / self.misses)
        flat = _Tilt(even * ones, 0 * ones, self.size / self.genes * self.places, self.size * ones)
        impossible = _log_choices(self.genes, self.size) + 10
        tilt = start or flat
        for steps in range(_MOST_STEPS):
            gains = self._gains(score, tilt)
            cost = self._cost(tilt.level, tilt.slope, gains)
            level, slope = np.where(cost < 0, flat[:2], tilt[:2])
            cost, chances = np.maximum(cost, 0), expit(level + slope * gains)
            count, middle, variance = self._moments(chances, gains)
            excess = self._total(chances) - self.size
            to_slope = (middle * excess - self._total(chances * gains)) / variance
            to_level = -excess / count - middle * to_slope
            promise = excess**2 / count + to_slope**2 * variance
            stride = 1.0 * ((promise > 0.01) & (cost < impossible))
            if steps and not stride.any():
                break
            for _ in range(_MOST_RETREATS):
                tried = level + stride * to_level, slope + stride * to_slope
                poor = self._cost(*tried, gains) < cost + stride * promise / 10 - 1e-6
                if not poor.any():
                    break
                stride = np.where(poor, stride / 4, stride)
            tilt = self._tilt(level + stride * to_level, slope + stride * to_slope, gains)
        return tilt

    def log_chance(self, score: float, tilt: _Tilt) -> float:
        gains = self._gains(score, tilt)
        chances = expit(tilt.level + tilt.slope * gains)
        count, _, variance = self._moments(chances, gains)
        density = np.sqrt(self.size * self.misses / self.genes / (2 * np.pi * count * variance))
        chance, weight = chances[:, [_BINS]], self.weights[:, [_BINS]]
        fall = np.maximum((1 - chance) * tilt.mass / self.misses - chance * weight, 1e-12)
        factor = np.minimum(density * fall * np.gradient(self.places, axis=0), 1)
        terms = np.log(factor) - np.maximum(self._cost(tilt.level, tilt.slope, gains), 0)
        return float(np.logaddexp.reduce(terms[:, 0]))

    def _total(self, values: Floats) -> Floats:
        return np.vecdot(self.numbers, values)[:, None]

    def _gains(self, score: float, tilt: _Tilt) -> Floats:
        """What a gene adds to the set's weight × (running sum − score), near the tilt's sets."""
        needed = score + (self.places - tilt.hits) / self.misses
        one_miss_fewer = tilt.mass / self.misses * (_IS_LEFT - tilt.hits / self.size)
        return self.weights * (_IS_LEFT - needed) + one_miss_fewer

    def _cost(self, level: Floats, slope: Floats, gains: Floats) -> Floats:
        """Chernoff's bound on −log chance. The likeliest tilt has the highest."""
        odds = level + slope * gains
        softplus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
        flat = entr(self.size / self.genes) + entr(self.misses / self.genes)
        return level * self.size - self._total(softplus) + self.genes * flat

    def _moments(self, chances: Floats, gains: Floats) -> tuple[Floats, Floats, Floats]:
        """The variance of a set's size, the slope of its gain on that, and the variance left."""
        spread = chances * (1 - chances)
        count = self._total(spread) + 1e-9
        middle = self._total(spread * gains) / count
        return count, middle, self._total(spread * (gains - middle) ** 2) + 1e-12

    def _tilt(self, level: Floats, slope: Floats, gains: Floats) -> _Tilt:
        chances = expit(level + slope * gains)
        chances *= self.size / (self._total(chances) + 1e-9)
        hits = np.minimum(self._total(chances * _IS_LEFT), self.places)
        return _Tilt(level, slope, hits, self._total(chances * self.weights))
