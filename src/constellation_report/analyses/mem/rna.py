"""Single-cell RNA: normalising counts, choosing marker genes, and allowing for depth.

A gene's median rises with the depth of sequencing even after normalising, as fewer cells miss it.
Its mean proportion does not, so a difference in medians counts only where the means differ too.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtr

from constellation_report.formats.cells import CellSource, WideSource
from constellation_report.stats.pooled_quantiles import SortedMarker
from constellation_report.stats.rows import Floats, ratio

MOST_SCORED_WHOLE = 100
"""Of more genes than this, only the best markers are scored."""
_TOTAL = 10_000
# No antibody panel is both this wide and mostly zeros, or this wide at all.
_WIDEST_SPARSE_PANEL = 60
_WIDEST_PANEL = 500
_MOST_DETECTED = 0.8
_LARGEST_LOGARITHM = 30
_GENES_AIMED_AT = 60
_DEPTH = re.compile(r"nCount_RNA|total_counts|n_counts|nUMI")
# These are in every cell, and follow its health more than its kind.
_UNINFORMATIVE = re.compile(r"MT-.*|RP[LS]P?\d+[ALXY]?\d?|RPSA|MALAT1", re.IGNORECASE)


@dataclass(frozen=True)
class Genes:
    """The channels of a source that are genes."""

    source: WideSource
    places: Sequence[int]
    counted: bool
    """Whether the values are counts, or in proportion to them."""
    scaled: bool
    """Whether they are z-scores."""
    depth: int | None
    """The column of each cell's total count, which also covers genes that the file has lost."""

    @classmethod
    def of(cls, source: CellSource, places: Sequence[int]) -> "Genes | None":
        """None unless these channels look like genes, by their number and their first values."""
        depths = [n for n, channel in enumerate(source.channels) if _DEPTH.fullmatch(channel.name)]
        is_wide = len(places) > _WIDEST_SPARSE_PANEL
        if not isinstance(source, WideSource) or not places or not (is_wide or depths):
            return None
        _, _, part = next(source.pieces(places), (None, None, np.empty((0, 0))))
        values = _sparse(part).data
        scaled = bool((values < 0).any())
        if scaled and (len(places) <= _WIDEST_PANEL or abs(values).mean() > 1):
            return None
        if not scaled and len(values) > _MOST_DETECTED * np.prod(part.shape):
            return None
        counted = not scaled and (
            values.max(initial=0) > _LARGEST_LOGARITHM or not (values % 1).any()
        )
        return cls(source, places, bool(counted), scaled, None if is_wide else depths[0])

    def factors(self, cells: int) -> Floats:
        """What scales each cell's counts to the same total."""
        totals = np.zeros(cells)
        if self.depth is not None:
            totals += self.source.read([], [self.depth])[1][0]
        for rows, _, part in self.source.pieces(self.places) if self.depth is None else ():
            totals[rows] += _sparse(part).sum(axis=1)
        return _TOTAL / np.where(totals > 0, totals, np.inf)

    def sums(
        self,
        genes: Mapping[str, int],
        populations: pd.Categorical,
        kept: NDArray[np.bool_],
        factors: Floats | None,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """(populations, genes): the sum of the kept cells' values, and how many are above 0."""
        cells, shape = np.flatnonzero(kept), (len(kept), len(populations.categories))
        members = csr_array((np.ones(len(cells)), (cells, populations.codes[cells])), shape)
        sums = np.zeros((2, shape[1], len(genes)))
        for rows, columns, part in self.source.pieces(list(genes.values())):
            values = _sparse(part)
            if factors is not None:
                values = (diags_array(factors[rows]) @ values).log1p()
            for total, each in zip(sums, (values, values > 0), strict=True):
                total[:, columns] += (members[rows].T @ each).toarray()
        totals, detected = (pd.DataFrame(s, populations.categories, list(genes)) for s in sums)
        return totals, detected


def _sparse(values: object) -> csr_array:
    matrix = csr_array(values, dtype=np.float64)
    matrix.data = np.nan_to_num(matrix.data, posinf=0, neginf=0)
    return matrix


def marker_genes(sums: pd.DataFrame, detected: pd.DataFrame, cells: NDArray[np.intp]) -> list[str]:
    """For each population, the genes whose mean most exceeds that of the other cells.

    The frames are (populations, genes). Genes found in over half of a population come first, since
    only those have a median above zero.
    """
    own, sizes = sums.to_numpy(), cells[:, None]
    excess = own / sizes - (own.sum(axis=0) - own) / np.maximum(sizes.sum() - sizes, 1)
    shows = (2 * detected.to_numpy() > sizes) & (excess > 0)
    dull = np.broadcast_to([bool(_UNINFORMATIVE.fullmatch(gene)) for gene in sums], own.shape)
    each = int(np.clip(_GENES_AIMED_AT // len(own), 2, 10))
    best = np.lexsort((-excess, ~shows, dull), axis=1)[:, :each]
    return list(dict.fromkeys(sums.columns[best.T.ravel()]))[:MOST_SCORED_WHOLE]


def proportion_sums(logs: SortedMarker) -> Floats:
    """(3, groups): the number of cells, and the sums of a gene's proportions and their squares."""
    values = np.nan_to_num(np.expm1(logs.values, dtype=np.float64), copy=False)
    return np.array([logs.sizes, logs.sums(values), logs.sums(values**2)])


def log_means(sums: Floats) -> Floats:
    return np.log1p(ratio(sums[1], sums[0]))


def chance_of_mean(sums: Floats, groups: NDArray[np.bool_], others: NDArray[np.bool_]) -> Floats:
    """(groups, 2): two-sided p-values for each group's mean lying below, and above, the others'.

    The others are tried together and one by one, since a single bright population can lift their
    mean, though not their median, above the group's.
    """
    own, together = (sums @ pools.T for pools in (groups, others))
    alone = _z(own[:, :, None], sums[:, None, :])
    z = np.nan_to_num(np.column_stack([_z(own, together), np.where(others, alone, 0)]))
    tails = ndtr(np.column_stack([z.min(axis=1), -z.max(axis=1)]))
    return np.minimum(2 * tails * (others.sum(axis=1, keepdims=True) + 1), 1)


def _z(first: Floats, second: Floats) -> Floats:
    """The difference of two means, over Welch's error or the pooled one, whichever is less.

    Each is far too wide for some small group with a true marker, and this test only screens what
    another has passed.
    """

    def variance(sums: Floats) -> Floats:
        return ratio(sums[2], sums[0]) - ratio(sums[1], sums[0]) ** 2

    welch = ratio(variance(first), first[0]) + ratio(variance(second), second[0])
    pooled = ratio(variance(first + second), first[0]) + ratio(variance(first + second), second[0])
    difference = ratio(first[1], first[0]) - ratio(second[1], second[0])
    return difference / np.sqrt(np.maximum(np.minimum(welch, pooled), 1e-18))
