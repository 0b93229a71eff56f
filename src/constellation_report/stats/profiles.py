"""Summaries of a (targets, windows) matrix that skip its missing cells."""

import numpy as np
from numpy.typing import NDArray

from constellation_report.stats.rows import Floats, ratio


def mean_profile(matrix: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and its standard error; NaN where too few cells have a value."""
    present = ~np.isnan(matrix)
    counts = present.sum(axis=0)
    means = _column_means(matrix)
    deviations = np.subtract(matrix, means, out=np.zeros(matrix.shape), where=present)
    squares = np.einsum("ij,ij->j", deviations, deviations)
    return means, np.sqrt(ratio(squares, counts * (counts - 1)))


def resample_rows(matrix: Floats, rows: NDArray[np.intp], pixels: int) -> Floats:
    """The given rows, in that order, averaged or repeated to fill so many rows of pixels."""
    if len(rows) <= pixels:
        return matrix[rows[(2 * np.arange(pixels) + 1) * len(rows) // (2 * pixels)]]
    cuts = np.arange(1, pixels) * len(rows) // pixels
    return np.array([_column_means(matrix[band]) for band in np.split(rows, cuts)])


def merge_columns(matrix: Floats, cuts: NDArray[np.intp]) -> Floats:
    """The mean of each run of columns from one cut to the next."""
    if len(cuts) - 1 == matrix.shape[1]:
        return matrix
    present = ~np.isnan(matrix)
    totals = np.add.reduceat(np.where(present, matrix, 0.0), cuts[:-1], axis=1)
    return ratio(totals, np.add.reduceat(present, cuts[:-1], axis=1, dtype=np.intp))


def _column_means(matrix: Floats) -> Floats:
    present = ~np.isnan(matrix)
    return ratio(np.where(present, matrix, 0.0).sum(axis=0), present.sum(axis=0))
