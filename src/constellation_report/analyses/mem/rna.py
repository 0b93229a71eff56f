"""Single-cell RNA: normalising counts, choosing marker genes, and allowing for depth.

A gene's median rises with the depth of sequencing even after normalising, as fewer cells miss it.
Its mean proportion does not, so a difference in medians counts only where the means differ too.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtr

from constellation_report.errors import InputError
from constellation_report.formats.cells import (
    WIDEST_PANEL,
    WIDEST_SPARSE_PANEL,
    AnnotatedCells,
    CellSource,
    WideSource,
)
from constellation_report.formats.h5ad import Annotated, Layer, Tile, Values, dense
from constellation_report.inputs.design import Design
from constellation_report.notices import Notice
from constellation_report.stats.linear_model import moderated_test
from constellation_report.stats.natural_order import in_natural_order
from constellation_report.stats.pooled_quantiles import Pieces, SortedMarker
from constellation_report.stats.rows import Floats, ratio

MOST_SCORED_WHOLE = 100
"""Of more genes than this, only the best markers are scored."""
_TOTAL = 10_000
_MOST_DETECTED = 0.8
_LARGEST_LOGARITHM = 30
_GENES_AIMED_AT = 60
_UNSCALED_LAYERS = [
    re.compile(form, re.I) for form in ("^raw$", "log|norm|^data$", "count|umi|raw")
]
# Far above the error of 32-bit values, and far below what one molecule gives.
_ROUNDING = 1e-3
# A difference in the detection of genes must be this sure, and in three of four this many log odds.
_UNEVEN_P, _UNEVEN_ODDS = 0.05, 0.2
_DEPTH = re.compile(r"nCount_RNA|total_counts|n_counts|nUMI")
# These are in every cell, and follow its health more than its kind.
_UNINFORMATIVE = re.compile(r"MT-.*|RP[LS]P?\d+[ALXY]?\d?|RPSA|MALAT1", re.IGNORECASE)


GeneSums = tuple[pd.DataFrame, pd.DataFrame, pd.Series]
"""By population: each gene's sum, how many cells it is above 0 in, and how many cells there are."""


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
        is_wide = len(places) > WIDEST_SPARSE_PANEL
        if not isinstance(source, WideSource) or not places or not (is_wide or depths):
            return None
        _, _, part = next(source.pieces(places), (None, None, np.empty((0, 0))))
        values = _sparse(part).data
        scaled = bool((values < 0).any())
        if scaled and (len(places) <= WIDEST_PANEL or abs(values).mean() > 1):
            return None
        if not scaled and len(values) > _MOST_DETECTED * np.prod(part.shape):
            return None
        counted = not scaled and (
            values.max(initial=0) > _LARGEST_LOGARITHM or np.array_equal(values, np.rint(values))
        )
        return cls(source, places, bool(counted), scaled, next(iter(depths), None))

    def factors(self, cells: int) -> Floats:
        """What scales each cell's counts to the same total."""
        totals = self.totals() if len(self.places) <= WIDEST_SPARSE_PANEL else None
        if totals is None:
            totals = np.zeros(cells)
            for rows, _, part in self.source.pieces(self.places):
                totals[rows] += _sparse(part) @ np.ones(part.shape[1])
        return _TOTAL / np.where(totals > 0, totals, np.inf)

    def totals(self) -> Floats | None:
        """Each cell's total count, if the file has a column of them."""
        return (
            None if self.depth is None else self.source.read([], [self.depth])[1][0].astype(float)
        )

    def sums(
        self,
        genes: Mapping[str, int],
        populations: pd.Categorical,
        kept: NDArray[np.bool_],
        factors: Floats | None,
    ) -> GeneSums:
        """Of the kept cells, which have these populations."""
        # The last row takes the cells that are not kept.
        codes = np.full(len(kept), len(populations.categories))
        codes[kept] = populations.codes
        sums = np.zeros((2, len(populations.categories) + 1, len(genes)))
        for rows, columns, part in self.source.pieces(list(genes.values())):
            matrix = _sparse(part)
            values, sizes, shape = matrix.data, np.diff(matrix.indptr), (len(sums[0]), len(columns))
            if factors is not None:
                values = np.log1p(values * factors[rows].repeat(sizes))
            keys = (codes[rows] * shape[1]).repeat(sizes) + matrix.indices
            for total, weights in zip(sums, (values, values > 0), strict=True):
                total[:, columns] += np.bincount(keys, weights, np.prod(shape)).reshape(shape)
        totals, detected = (pd.DataFrame(s[:-1], populations.categories, list(genes)) for s in sums)
        return totals, detected, populations.value_counts().set_axis(totals.index)


def unscaled(data: Annotated) -> AnnotatedCells:
    """X; but of scaled genes, whose depth cannot be allowed for, their values before scaling."""
    given = AnnotatedCells.of(data, "X")
    known, tiles = given.layer.features, given.layer.tiles
    others = [name for form in _UNSCALED_LAYERS for name in data.layers if form.search(name)]
    can_undo = {"mean", "std"} <= set(known)
    if not (others or can_undo) or not (genes := Genes.of(given, range(len(known)))):
        return given
    layers = {
        f"the values of {name} were used": data.layers[name] for name in others if genes.scaled
    }
    if can_undo and (genes.scaled or _is_divided(tiles[0], known)):
        undone = [replace(tile, read=partial(_undone, tile, known, genes.scaled)) for tile in tiles]
        layers["that was undone with their mean and std"] = Layer(known, undone)
    for done, layer in layers.items():
        if _sparse(layer.tiles[0].read()).data.min(initial=0) >= 0:
            notice = Notice(f"X holds scaled genes, so {done}.")
            return replace(given, layer=layer, notices=(notice,))
    return given


def _is_divided(tile: Tile, genes: pd.DataFrame) -> bool:
    """Whether the genes were scaled without centring, which keeps a matrix sparse."""
    values, (mean, std) = _sparse(tile.read()), genes[["mean", "std"]][tile.features].to_numpy().T
    undone, as_given = (abs(values.mean(axis=0) * factor - mean).sum() for factor in (std, 1))
    return bool((values.data % 1).any() and undone < min(as_given, mean.sum() / 2))


def _undone(tile: Tile, genes: pd.DataFrame, centred: bool) -> Values:
    """By what scanpy's `scale` keeps of each gene."""
    mean, std = genes[["mean", "std"]][tile.features].to_numpy(float).T
    if not centred:
        return _sparse(tile.read()) @ diags_array(std)
    values = dense(tile.read()) * std + mean
    return np.where(abs(values) < _ROUNDING, 0, values)


def detections(genes: Iterable[Pieces], totals: Sequence[Floats | None]) -> Iterable[NDArray]:
    """Where each gene is above its least value; or by the totals, the chance for a usual gene."""
    if len(known := [own for own in totals if own is not None]) == len(totals):
        each = np.concatenate(known)
        return [np.nan_to_num(ratio(each, each + np.nanmedian(each)), nan=0.5)]
    return (values > np.nanmin(values) for values in map(np.concatenate, genes))


def depth_doubts(
    found: Iterable[NDArray],
    populations: NDArray,
    samples: NDArray,
    design: Design,
    layer: str | None,
) -> list[Notice]:
    """Refuse a comparison whose conditions differ in depth, or note it if `layer` was chosen.

    `found` says of each gene which cells it is detected in. Depth moves nearly all genes one way,
    where a true change moves some.
    """
    shape = len(design.samples), int(populations.max()) + 1
    keys, odds = np.ravel_multi_index((samples, populations), shape), []
    cells = np.bincount(keys, minlength=np.prod(shape)).reshape(shape)
    for detected in found:
        showing = np.bincount(keys, detected, cells.size).reshape(shape)
        share = showing.sum(axis=0) / cells.sum(axis=0)
        # Peto's log odds ratio of each sample against all, within populations.
        variance = cells @ (share * (1 - share))
        if np.median(variance) >= 1:
            odds.append(ratio(showing.sum(axis=1) - cells @ share, variance))
    if not odds:
        return []
    genes = np.array(odds)
    usual = moderated_test(pd.DataFrame(genes).median().to_numpy()[None], design.model)
    changes = moderated_test(genes, design.model).effect * np.sign(usual.effect[0])
    most = pd.Series(changes).quantile(0.25) * np.ptp(design.values)
    if not (usual.p[0] < _UNEVEN_P and most > _UNEVEN_ODDS):
        return []
    cause = (
        "conditions differ in sequencing depth, which can pass for changes in markers, and cannot "
        "be allowed for in genes that are scaled or not normalised."
    )
    if layer:
        return [Notice(f"The {cause}")]
    raise InputError(
        f"the {cause}",
        "Give the counts of all genes, or of some beside a column total_counts, and leave "
        "cofactor unset. For AnnData, name a layer of counts here, or X to go on regardless.",
        setting="layer",
    )


def are_unnormalised(logs: Mapping[str, NDArray[np.floating]]) -> bool:
    """Whether these are log(1 + x) of whole counts."""
    counts = np.expm1(np.concatenate(list(logs.values())))
    return bool(np.mean(abs(counts - np.rint(counts)) > 0.01) < 0.01 * np.mean(counts > 0))


def _sparse(values: Values) -> csr_array:
    """With 0 for what is missing."""
    matrix = csr_array(values, dtype=np.result_type(values.dtype, np.float32))
    if not (finite := np.isfinite(matrix.data)).all():
        matrix.data = np.where(finite, matrix.data, 0)
    return matrix


def marker_genes(parts: Sequence[GeneSums], renamed: Mapping[str, str]) -> tuple[list[str], int]:
    """The genes whose mean in a population most exceeds the others', and of how many candidates.

    Genes found in over half of a population come first, since only those have a median above zero.
    """
    sums, detected, cells = (
        pd.concat(own, join="inner").rename(index=renamed).groupby(level=0).sum()
        for own in zip(*parts, strict=True)
    )
    if sums.empty:
        raise InputError("no gene has cells in all the files.", "Name the genes alike in each.")
    sums, detected, cells = (
        each.loc[in_natural_order(cells.index)] for each in (sums, detected, cells)
    )
    own, sizes = sums.to_numpy(), cells.to_numpy()[:, None]
    excess = own / sizes - (own.sum(axis=0) - own) / np.maximum(sizes.sum() - sizes, 1)
    shows = (2 * detected.to_numpy() > sizes) & (excess > 0)
    dull = np.broadcast_to([bool(_UNINFORMATIVE.fullmatch(gene)) for gene in sums], own.shape)
    each = int(np.clip(_GENES_AIMED_AT // len(own), 2, 10))
    best = np.lexsort((-excess, ~shows, dull), axis=1)[:, :each]
    return list(dict.fromkeys(sums.columns[best.T.ravel()]))[:MOST_SCORED_WHOLE], own.shape[1]


def moments(marker: SortedMarker, *, unlogged: bool = True) -> Floats:
    """(3, groups): the number of cells, and the sums of a gene's proportions and their squares."""
    values = marker.values.astype(np.float64)
    values = np.nan_to_num(np.expm1(values) if unlogged else values, copy=False)
    return np.array([marker.sizes, marker.sums(values), marker.sums(values**2)])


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
