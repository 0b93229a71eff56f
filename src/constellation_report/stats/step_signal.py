"""The mean of a set of valued intervals over any windows."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from constellation_report.stats.rows import Floats
from constellation_report.stats.windows import Positions

MeanMode = Literal["w0", "absolute", "weighted", "coverage"]

_FAR = 2**61


class StepSignal:
    """Intervals on one axis, in any order and overlapping or not, as a step function.

    A step begins wherever an interval starts or ends, so a window costs two binary searches and a
    difference of running sums, however many intervals it holds.
    """

    def __init__(self, starts: Positions, ends: Positions, values: Floats) -> None:
        size = len(starts)
        positions = np.concatenate([[-_FAR], ends, starts, [_FAR]])
        order = np.argsort(positions, kind="stable")
        self._positions = positions[order]
        self._opens = np.repeat(np.array([0, -1, 1, 0], np.int8), [1, size, size, 1])[order]
        self._changes = np.concatenate([[0.0], -values, values, [0.0]])[order]
        self._depth = np.cumsum(self._opens, dtype=np.float64)
        self._level = np.where(self._depth > 0, _RunningSum(self._changes).totals(), 0.0)

    def means(self, starts: Positions, ends: Positions, mode: MeanMode) -> Floats:
        """The value of each window `[start, end)`; NaN where no interval touches it."""
        first = np.searchsorted(self._positions, starts, side="right") - 1
        last = np.searchsorted(self._positions, ends, side="left") - 1
        touching = self._depth[first] + (self._opened[last] - self._opened[first])
        if mode == "absolute":
            total = self._level[first] + self._opened_values.between(first, last)
            return _ratio(total, touching, touching)
        before_last = np.maximum(last - 1, first)
        head = np.minimum(self._positions[first + 1], ends) - starts
        tail = np.where(last > first, ends - self._positions[last], 0)

        def integral(steps: _Integrand) -> Floats:
            inner = steps.areas.between(first, before_last)
            return steps.heights[first] * head + steps.heights[last] * tail + inner

        if mode == "weighted":
            bases = integral(self._overlap)
        elif mode == "w0" and self._surplus is not None:
            bases = integral(self._surplus) + (ends - starts)
        else:
            bases = (ends - starts).astype(np.float64)
        return _ratio(integral(self._signal), bases, touching)

    @cached_property
    def _opened(self) -> NDArray[np.int64]:
        return np.cumsum(self._opens > 0)

    @cached_property
    def _opened_values(self) -> "_RunningSum":
        return _RunningSum(np.where(self._opens > 0, self._changes, 0.0))

    @cached_property
    def _signal(self) -> "_Integrand":
        return _Integrand(self._level, self._positions)

    @cached_property
    def _overlap(self) -> "_Integrand":
        return _Integrand(self._depth, self._positions)

    @cached_property
    def _surplus(self) -> "_Integrand | None":
        """Intervals beyond the first on a base: w0 divides by these and the window's width."""
        if self._depth.max() <= 1:
            return None
        return _Integrand(np.maximum(self._depth - 1, 0), self._positions)


class _Integrand:
    def __init__(self, heights: Floats, positions: Positions) -> None:
        self.heights = heights
        self.areas = _RunningSum(heights * np.diff(positions, append=_FAR))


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


def _ratio(total: Floats, divisor: Floats, touching: Floats) -> Floats:
    return np.divide(total, divisor, out=np.full(total.shape, np.nan), where=touching > 0)
