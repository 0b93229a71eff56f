"""Distances between the rows of a matrix: any block of them, or all in SciPy's condensed form."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import DTypeLike, NDArray

from constellation_report.runtime.workers import Workers
from constellation_report.stats.rows import Floats, Indices, chunks

OCCUPIED_ABOVE = 1e-6
_BLOCK_ROWS = 128
_STRIP = 4
_BAND = 256
_TILE = 512

Metric = Callable[[Indices, Indices], NDArray[np.floating]]
"""The distances from some rows to some others."""


def euclidean_distances(matrix: Floats) -> Floats:
    return condensed(euclidean(matrix), len(matrix))


def closeness_distances(occupied: NDArray[np.bool_]) -> Floats:
    return condensed(closeness(occupied), len(occupied))


def condensed(metric: Metric, size: int, workers: Workers | None = None) -> Floats:
    """The upper triangle, filled from blocks of rows so that the square is never held."""
    distances = np.empty(size * (size - 1) // 2)

    def fill(first: int) -> None:
        filled, others = first * (2 * size - first - 1) // 2, np.arange(first, size)
        for offset, row in enumerate(metric(others, others[:_BLOCK_ROWS]).T):
            later = row[offset + 1 :]
            distances[filled : filled + len(later)] = later
            filled += len(later)

    list((workers or Workers()).here.map(fill, range(0, size, _BLOCK_ROWS)))
    return distances


class Triangle:
    """Each distance once, laid out so that all of a row's are quick to read and write.

    In SciPy's condensed form, a row's distances to the earlier rows each miss the processor's
    cache. Here four rows form a strip, whose distances to any later row lie side by side.
    """

    def __init__(self, metric: Metric, size: int, workers: Workers) -> None:
        self.width = (size // _STRIP + 1) * _STRIP
        """The rows, and at least one that only fills the last strip."""
        rows = np.minimum(np.arange(self.width), size - 1)
        self.dtype = metric(rows[:1], rows[:1]).dtype
        # Strips are computed a band at a time, and each reaches back to its band's first row.
        lengths = self.width - np.arange(0, self.width, _STRIP) // _BAND * _BAND
        self._origins = np.cumsum(lengths) - self.width
        """Where each strip's distances to row 0 would lie."""
        self._cells = np.empty((lengths.sum(), _STRIP), self.dtype)
        self._fours = self._cells.view(f"V{_STRIP * self.dtype.itemsize}")[:, 0]

        def fill(band: slice) -> None:
            own, later = rows[band], rows[band.start :]
            stored = self._fours[self._origins[band.start // _STRIP] + band.start :]
            strips = stored[: len(own) // _STRIP * len(later)].reshape(-1, len(later))
            for piece in chunks(len(later), _TILE):
                strips[:, piece] = metric(later[piece], own).view(strips.dtype).T

        list(workers.here.map(fill, chunks(self.width, _BAND)))

    def read(self, row: int, out: Floats) -> None:
        origins = self._origins[: row // _STRIP + 1]
        fours = out.view(self._fours.dtype)[: len(origins)]
        self._fours[row:].take(origins, out=fours, mode="clip")  # No other mode writes in place.
        out[row:] = self._cells[origins[-1] + row : origins[-1] + self.width, row % _STRIP]

    def write(self, row: int, distances: Floats) -> None:
        origins = self._origins[: row // _STRIP + 1]
        self._fours[row:].put(origins, distances.view(self._fours.dtype)[: len(origins)])
        self._cells[origins[-1] + row : origins[-1] + self.width, row % _STRIP] = distances[row:]


def euclidean(matrix: Floats, dtype: DTypeLike = float) -> Metric:
    """Euclidean distance between the rows of a (rows, columns) matrix, rounded to `dtype`.

    As in R's `dist`, a pair is compared on the columns that both rows have, scaled up to all
    columns. A pair that shares no column is as far apart as the farthest pair that does.
    """
    present = ~np.isnan(matrix)
    terms = np.zeros((len(matrix), 2 + matrix.shape[1]))
    # Distances come from inner products, which lose digits far from the origin.
    values = np.subtract(matrix, _typical_row(matrix, present), out=terms[:, 2:], where=present)
    terms[:, 0], terms[:, 1] = 1, np.square(values).sum(axis=1)
    if not 1e-12 < max(values.max(initial=0), -values.min(initial=0)) < 1e12:
        dtype = float  # The squares would leave the range of single precision.
    squares, has_gaps = _squares(terms, present), not present.all()

    @cache
    def farthest() -> float:
        """No pair can pass the widest column's range, and sparse shares soon reach it."""
        ceiling = np.ptp(values, axis=0).max() ** 2 * values.shape[1] * (1 + 1e-12)
        found, rows = 0.0, np.arange(len(values))
        for block in chunks(len(rows), _BLOCK_ROWS):
            found = np.fmax.reduce(squares(rows[block], rows[block.start :]), None, initial=found)
            if np.array(found, dtype) >= np.array(ceiling, dtype):
                break
        return found

    def between(rows: Indices, others: Indices) -> NDArray[np.floating]:
        block = squares(rows, others).astype(dtype, copy=False)
        if has_gaps and (apart := np.isnan(block)).any():
            block[apart] = farthest()
        return np.sqrt(np.maximum(block, 0, out=block), out=block)

    return between


def occupancy(matrix: Floats) -> NDArray[np.bool_]:
    """Which cells hold signal of either sign. A missing cell holds none."""
    return (matrix >= OCCUPIED_ABOVE) | (matrix <= -OCCUPIED_ABOVE)


def closeness(occupied: NDArray[np.bool_], dtype: DTypeLike = float) -> Metric:
    """Mean number of columns between an occupied cell of one row and one of another.

    This is the closeness of Gu et al. (2018). It is undefined for an empty row, which comes out at
    0 from every other: leave such rows out before clustering.
    """
    columns = np.arange(occupied.shape[1])
    # The sums are whole numbers below a third of the columns cubed, so they are exact.
    exact = np.float32 if len(columns) ** 3 < 3 * 2**24 else np.float64
    cells = occupied.astype(exact)
    reach = cells @ np.abs(columns[:, None] - columns).astype(exact)
    counts = np.maximum(occupied.sum(axis=1), 1).astype(np.float64)

    def between(rows: Indices, others: Indices) -> NDArray[np.floating]:
        pairs = np.outer(counts[rows], counts[others])
        return np.divide(reach[rows] @ cells[others].T, pairs, out=pairs).astype(dtype, copy=False)

    return between


def _typical_row(matrix: Floats, present: NDArray[np.bool_]) -> Floats:
    """Each column's lower median: one of its own values, so that whole numbers stay exact."""
    if not len(matrix):
        return np.zeros(matrix.shape[1])
    middle = np.maximum(present.sum(axis=0) - 1, 0) // 2
    return np.sort(matrix, axis=0)[middle, np.arange(matrix.shape[1])]


def _squares(terms: Floats, present: NDArray[np.bool_]) -> Metric:
    """Squared distances, and NaN for rows that share no column.

    A row's terms are 1, its squared length, and its values with 0 for the missing.
    """
    width = present.shape[1]
    gappy = present.sum(axis=1) < width

    def on_shared(rows: Indices, others: Indices) -> Floats:
        own, theirs = terms[rows, 2:], terms[others, 2:]
        has, have = (present[each].astype(np.float32) for each in (rows, others))
        shared = has @ have.T
        shared[shared == 0] = np.nan
        left, right = np.hstack([has, own**2, -2 * own]), np.hstack([theirs**2, have, theirs])
        return left @ right.T * width / shared

    def between(rows: Indices, others: Indices) -> Floats:
        ours, theirs = gappy[rows], gappy[others]
        if ours.mean() + theirs.mean() > 0.5:
            return on_shared(rows, others)
        left = terms[rows]
        left[:, :2] = left[:, 1::-1]
        left[:, 2:] *= -2
        block = left @ terms[others].T
        # A few rows with gaps, as at a chromosome's end, must not triple the cost of the rest.
        if ours.any():
            block[ours] = on_shared(rows[ours], others)
        if theirs.any():
            block[:, theirs] = on_shared(rows, others[theirs])
        return block

    return between
