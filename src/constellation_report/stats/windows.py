"""The windows around genomic targets, and the mean of a signal in each.

Coordinates count from 0 and exclude their end.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from constellation_report.stats.rows import Floats, ratio

Positions = NDArray[np.int64]
Intervals = tuple[NDArray, ...]
"""Starts, ends and values; then, for measurements that state them, their numbers of reads."""

_FAR = 2**61


@dataclass(frozen=True)
class Windows:
    """How many columns lie upstream of a target, across its body and downstream of it."""

    upstream: int
    body: int
    downstream: int
    width: int | None = None
    """Bases in a flank window. A ready-made matrix may not say."""
    unscaled: tuple[int, int] = (0, 0)
    """How many of the body's first and last windows are as wide as a flank's, as in deepTools."""

    def __len__(self) -> int:
        return self.upstream + self.body + self.downstream

    @property
    def labels(self) -> list[str]:
        parts = {"u": self.upstream, "t": self.body, "d": self.downstream}
        return [f"{part}{i}" for part, size in parts.items() for i in range(1, size + 1)]

    def cuts(self, most: int) -> NDArray[np.intp]:
        """The edges of about `most` runs of columns, none of which crosses a target's boundary."""
        step = -(-len(self) // most)
        first, last = self.unscaled
        edges = np.cumsum(
            [0, self.upstream, first, self.body - first - last, last, self.downstream]
        )
        parts = (np.linspace(a, b, -(-(b - a) // step) + 1) for a, b in pairwise(edges))
        return np.unique(np.concatenate(list(parts)).round().astype(np.intp))


def window_bounds(
    windows: Windows, left: Positions, right: Positions, minus: NDArray[np.bool_]
) -> tuple[Positions, Positions]:
    """Starts and ends, (targets, windows) from 5' to 3', around the bodies `[left, right)`.

    A point has `left == right`: the boundary between its upstream and downstream windows.
    """
    width = windows.width or 0
    left, right, minus = left[:, None], right[:, None], minus[:, None]
    before = np.arange(-windows.upstream, 0) * width
    after = np.arange(windows.downstream) * width
    body_starts, body_ends = _body_bounds(windows.body, left, right)
    upstream = np.where(minus, right - width - before, left + before)
    downstream = np.where(minus, left - width - after, right + after)
    starts = [upstream, np.where(minus, body_starts[:, ::-1], body_starts), downstream]
    ends = [upstream + width, np.where(minus, body_ends[:, ::-1], body_ends), downstream + width]
    return np.hstack(starts), np.hstack(ends)


def enriched_scores(matrix: NDArray[np.float64], windows: Windows) -> NDArray[np.float64]:
    """Each row's sum, weighted towards the target (Gu et al. 2018). Missing cells add nothing."""
    inside = np.arange(1, windows.body + 1)
    weights = np.concatenate(
        [
            np.arange(1, windows.upstream + 1) / max(windows.upstream, 1),
            np.minimum(inside, windows.body - inside),
            np.arange(windows.downstream, 0, -1) / max(windows.downstream, 1),
        ]
    )
    return np.sum(matrix * weights, axis=1, where=~np.isnan(matrix))


def _body_bounds(count: int, left: Positions, right: Positions) -> tuple[Positions, Positions]:
    """EnrichedHeatmap's cuts, rounded as it rounds them. A short body repeats 1 bp windows."""
    step = (right - left - 1) / max(count, 1)
    cuts = np.rint(left + 1 + np.arange(count) * step).astype(np.int64) - 1
    return cuts, np.maximum(np.hstack([cuts, right])[:, 1:], cuts + 1)


@dataclass(frozen=True)
class Spans:
    """At least one span, in order, with a gap between each and the next."""

    starts: Positions
    ends: Positions

    @classmethod
    def merge(cls, starts: Positions, ends: Positions) -> "Spans":
        """The union of intervals in any order."""
        starts, ends = np.sort(starts), np.sort(ends)
        gaps = np.flatnonzero(starts[1:] > ends[:-1])
        return cls(starts[np.r_[0, gaps + 1]], ends[np.r_[gaps, -1]])

    def touch(self, starts: Positions, ends: Positions) -> NDArray[np.bool_]:
        """Whether each interval shares a position with a span."""
        following = np.searchsorted(self.ends, starts, side="right")
        return np.append(self.starts, np.iinfo(np.int64).max)[following] < ends


class SpanIndex:
    """Intervals in any order, sorted once so that a query looks only at its own stretch."""

    def __init__(self, starts: Positions, ends: Positions) -> None:
        self._rows = np.argsort(starts, kind="stable")
        self._starts, self._ends = starts[self._rows], ends[self._rows]
        self._farthest = np.maximum.accumulate(self._ends)

    def touching(self, spans: Spans) -> NDArray[np.intp]:
        """The indices of the intervals that touch the spans, by their starts."""
        first = np.searchsorted(self._farthest, spans.starts[0], side="right")
        stretch = slice(first, np.searchsorted(self._starts, spans.ends[-1]))
        return self._rows[stretch][spans.touch(self._starts[stretch], self._ends[stretch])]


def window_values(intervals: Intervals, starts: Positions, ends: Positions, mode: str) -> Floats:
    """Each window's mean or, if `categorical`, the value that covers most of it; NaN if none."""
    first, last, values, *reads = intervals
    if mode == "pooled":
        both = ((first, last, each) for each in (values * reads[0], reads[0]))
        return ratio(*(_means(each, starts, ends, "weighted") for each in both))
    if mode != "categorical":
        return _means((first, last, values), starts, ends, mode)
    most, chosen = np.zeros(starts.shape), np.full(starts.shape, np.nan)
    for level in np.unique(values):
        own = values == level
        covered = _means((first[own], last[own], np.ones(own.sum())), starts, ends, "coverage")
        chosen[covered > most] = level
        most = np.fmax(most, covered)
    return chosen


def _means(intervals: Intervals, starts: Positions, ends: Positions, mode: str) -> Floats:
    """The intervals, in any order and overlapping or not, are taken as a step function.

    A step begins wherever an interval starts or ends, so a window costs two binary searches and a
    difference of running sums, however many intervals it holds.
    """
    begins, stops, values = intervals
    edges = np.concatenate([[-_FAR], stops, begins, [_FAR]])
    order = np.argsort(edges, kind="stable")
    edges, changes = edges[order], np.concatenate([[0.0], -values, values, [0.0]])[order]
    opens = np.repeat(np.array([0, -1, 1, 0], np.int8), [1, len(values), len(values), 1])[order]
    depth, opened = np.cumsum(opens, dtype=np.float64), np.cumsum(opens > 0)
    level = np.where(depth > 0, _RunningSum(changes).totals(), 0.0)

    first = np.searchsorted(edges, starts, side="right") - 1
    last = np.searchsorted(edges, ends, side="left") - 1
    touching = depth[first] + (opened[last] - opened[first])
    if mode == "absolute":
        later = _RunningSum(np.where(opens > 0, changes, 0.0)).between(first, last)
        return ratio(level[first] + later, touching)

    head = np.minimum(edges[first + 1], ends) - starts
    tail = np.where(last > first, ends - edges[last], 0)

    def integral(heights: Floats) -> Floats:
        areas = _RunningSum(heights * np.diff(edges, append=_FAR))
        inner = areas.between(first, np.maximum(last - 1, first))
        return heights[first] * head + heights[last] * tail + inner

    bases = integral(depth) if mode == "weighted" else (ends - starts).astype(np.float64)
    if mode == "w0" and depth.max() > 1:  # A base counts once for each interval on it.
        bases += integral(np.maximum(depth - 1, 0))
    return ratio(integral(level), np.where(touching > 0, bases, 0))


class _RunningSum:
    """A cumulative sum whose differences keep their digits however large it has grown.

    Each term is split into a part on a grid coarse enough to add up exactly, and a tiny rest.
    """

    def __init__(self, terms: Floats) -> None:
        grid = np.ldexp(1.0, max(int(np.frexp(np.abs(terms).sum())[1]) - 52, -1000))
        coarse = np.rint(terms / grid) * grid
        self._coarse, self._fine = np.cumsum(coarse), np.cumsum(terms - coarse)

    def totals(self) -> Floats:
        return self._coarse + self._fine

    def between(self, after: NDArray[np.intp], through: NDArray[np.intp]) -> Floats:
        coarse, fine = self._coarse, self._fine
        return (coarse[through] - coarse[after]) + (fine[through] - fine[after])
