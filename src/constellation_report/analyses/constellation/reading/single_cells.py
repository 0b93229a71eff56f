"""Single cells as one study: their annotations, their counts, and the sums of groups of them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from constellation_report.analyses.constellation.reading.locating import sample_names
from constellation_report.errors import InputError
from constellation_report.formats.cls import Cls
from constellation_report.formats.h5ad import Annotated, Layer, Tile, read_h5ad, tiles_in_memory
from constellation_report.formats.lines import format_suffix
from constellation_report.formats.matrix import Matrix
from constellation_report.formats.names import bare, unused
from constellation_report.formats.table import MOST_NUMBERS
from constellation_report.formats.tenx import read_h5, read_matrix_market
from constellation_report.inputs.arguments import as_texts
from constellation_report.inputs.pools import Pools
from constellation_report.inputs.sample_sheet import Sheet
from constellation_report.inputs.samples import loosest
from constellation_report.notices import Notice, examples
from constellation_report.runtime.program import digest
from constellation_report.runtime.workers import Workers
from constellation_report.stats.rows import Floats

_BARCODE = "[ACGT]{12,}"
FEWEST_COLUMNS = 100
"""A table with fewer is not taken for cells."""
_MOSTLY_ZERO = 0.75
_MOST_GENES_IN_CELL = 9000
_LARGEST_LOG = 20
_MOST_SAMPLES = 10_000
_MOST_SHARED_SUMS = 1500


@dataclass(frozen=True)
class Scale:
    """How a layer's values become counts, or as near to counts as they can."""

    log_base: float | None = None
    one_count: float = 1
    centred: bool = False
    """Centred values and scores cannot become counts. They are averaged."""

    @property
    def is_counts(self) -> bool:
        return self == Scale()


@dataclass(frozen=True)
class Cells:
    """The cells of one file, or of a file a sample. The rows of AnnData may also be samples."""

    source: Path | str
    parts: Sequence[Annotated]
    annotations: pd.DataFrame
    file_column: str | None = None
    """With a file a sample, the annotation that names each cell's."""

    @classmethod
    def of(cls, part: Annotated) -> "Cells":
        return cls(part.source, [part], part.cells)

    @classmethod
    def of_table(cls, matrix: Matrix) -> "Cells":
        values = matrix.values
        layer = Layer(pd.DataFrame(index=values.index), tiles_in_memory(values.to_numpy().T))
        return cls.of(Annotated(matrix.source, pd.DataFrame(index=values.columns), {"X": layer}))


def read_cells(paths: Sequence[Path]) -> Cells:
    """Each `matrix.mtx` is followed by its features and its barcodes."""
    if format_suffix(paths[0]) == "mtx":
        parts = [read_matrix_market(*paths[n : n + 3]) for n in range(0, len(paths), 3)]
    else:
        parts = [
            read_h5(path) if format_suffix(path) == "h5" else read_h5ad(path) for path in paths
        ]
    if len(parts) == 1:
        return Cells.of(parts[0])
    names = sample_names([Path(part.source) for part in parts])
    column = unused("sample", "{} {}", lambda name: any(name in part.cells for part in parts))
    frames = [
        part.cells.assign(**{column: name}).add_prefix(f"{name}_", axis=0)
        for name, part in zip(names, parts, strict=True)
    ]
    return Cells("the samples' files", parts, pd.concat(frames), column)


def are_cells(names: pd.Index, values: Floats, genes: int) -> bool:
    """Whether these are plainly cells: by their barcodes, or by how little some `values` hold."""
    zeros, least = np.mean(values == 0), values.min()
    # Shallow libraries of many cells each, as in a screen, have barcodes too, but far more genes.
    if len(names) < FEWEST_COLUMNS or (least >= 0 and (1 - zeros) * genes > _MOST_GENES_IN_CELL):
        return False
    is_shallow = np.array_equal(values, values.round()) and 0 <= least <= values.mean() < 10
    has_barcodes = names[:100].str.contains(_BARCODE).mean() > 0.5
    return bool(is_shallow or zeros > _MOSTLY_ZERO or has_barcodes)


def has_dropouts(values: Floats) -> bool:
    """Whether even the highest genes are often 0, as in cells however deeply they are sequenced."""
    highest = values[np.argsort(np.nansum(values, axis=1))[-(1 + len(values) // 4) :]]
    return values.shape[1] >= FEWEST_COLUMNS and bool(np.mean(highest == 0) > 0.05)


def glimpse(layer: Layer) -> csr_array:
    """Enough of a layer to tell what it holds."""
    return csr_array(layer.tiles[0].read()[:500])


def described_by(cells: Cells, sheet: Cls | Sheet | None) -> Sheet:
    """A row a cell: its annotations, and what a sheet of cells or of samples says of it."""
    if sheet is None:
        return Sheet(cells.source, cells.annotations)
    if isinstance(sheet, Cls):
        raise InputError(
            "a CLS file cannot say which sample each cell is from.",
            "Give a sheet with a row for each cell, or for each sample.",
            path=sheet.source,
        )
    table, own = sheet.table.loc[:, ~sheet.table.columns.duplicated()], cells.annotations
    key, rows = _rows_by_cell(cells, table)
    if (rows < 0).all():
        key, rows = _rows_by_sample(own, table)
    if (rows < 0).all():
        raise InputError(
            f"it names none of the cells of {Path(cells.source).name}, nor their samples. It has "
            f"{examples(table.iloc[:, 0], 3)}, and the data has {examples(own.index, 3)}.",
            "Give the sheet a column with the cells' barcodes, or with their samples' names.",
            path=sheet.source,
        )
    added = {
        name: np.append(column.to_numpy(), "")[rows]
        for name, column in table.items()
        if name != key
    }
    return Sheet(sheet.source, own.assign(**added))


def _rows_by_cell(cells: Cells, table: pd.DataFrame) -> tuple[str, NDArray[np.intp]]:
    """The sheet's column of cells, and each cell's row. Tools put the sample around a barcode."""
    names, top = cells.annotations.index.to_series(), table[:200]
    spelled = set(map(loosest, names[:_MOST_SAMPLES]))
    key = max(
        table.columns,
        key=lambda c: top[c].str.contains(_BARCODE).sum() + top[c].map(loosest).isin(spelled).sum(),
    )
    theirs = table[key]
    found = [_places(names, theirs)]
    if found[0].min() < 0 and len(names) <= _MOST_SAMPLES:
        found.append(_places(names.map(loosest), theirs.map(loosest)))
    if found[-1].min() < 0:
        ours, barcodes = (each.str.extract(f"({_BARCODE})")[0] for each in (names, theirs))
        found.append(_places(ours, barcodes))
        if cells.file_column:
            files = cells.annotations[cells.file_column]
            around = theirs.str.replace(rf"[-_.:#]?{_BARCODE}([-.]1\b)?[-_.:#]?", "", regex=True)
            for samples in (around, *(table[name] for name in table if name != key)):
                if samples[:200].isin(set(files)).any():
                    found.append(_places(ours + files, barcodes + samples))
    return key, max(found, key=lambda rows: (rows >= 0).sum())


def _rows_by_sample(own: pd.DataFrame, table: pd.DataFrame) -> tuple[str, NDArray[np.intp]]:
    """By the annotation, and the sheet's column, that share the most names.

    Numbers count for less under different headings, since clusters are numbered as mice are.
    """
    best, most, key = np.full(len(own), -1), (False, 0), ""
    for name, column in own.items():
        codes, values = pd.factorize(column)
        if max(len(values), len(table)) <= _MOST_SAMPLES:
            ours = pd.Series(as_texts(values), dtype=object).map(loosest)
            for heading, theirs in table.items():
                places = _places(ours, theirs.map(loosest))
                shared = ours[places >= 0]
                is_sure = bare(str(name)) == bare(heading) or not shared.str.isdigit().all()
                if (merit := (is_sure and len(shared) > 1, len(shared))) > most:
                    best, most, key = np.append(places, -1)[codes], merit, heading
    return key, best


def _places(ours: pd.Series, theirs: pd.Series) -> NDArray[np.intp]:
    """Where each of our names is among theirs, if it is once on each side; else -1."""
    places = pd.Series(range(len(theirs)), theirs.to_numpy())
    places = places[~theirs.duplicated(keep=False).to_numpy() & theirs.notna().to_numpy()]
    found = places.reindex(ours.to_numpy(), fill_value=-1).to_numpy()
    return np.where(ours.duplicated(keep=False), -1, found)


def best_layer(part: Annotated) -> tuple[str, Scale]:
    """The counts of the most genes; failing that, values that are not centred."""
    scales = {name: scale_of(glimpse(layer)) for name, layer in part.layers.items()}

    def merit(name: str) -> tuple[object, ...]:
        is_main = name in ("X", "raw") or "count" in name.lower() or "umi" in name.lower()
        scale, genes = scales[name], len(part.layers[name].features)
        return not scale.centred, is_main, scale.is_counts, genes, name == "counts", name == "X"

    return (name := max(scales, key=merit)), scales[name]


def scale_of(values: csr_array) -> Scale:
    """Of (cells, genes). A cell's smallest value nearly always stands for one molecule."""
    values = csr_array(values, dtype=float, copy=True)
    np.nan_to_num(values.data, copy=False)
    values.eliminate_zeros()
    if values.data.min(initial=0) < 0:
        return Scale(centred=True)
    if np.array_equal(values.data, values.data.round()):
        return Scale()
    base = None
    if values.data.max() < _LARGEST_LOG:
        sums = {base: (values * np.log(base)).expm1().sum(axis=1) for base in (math.e, 2.0, 10.0)}
        # Where each cell was scaled to one total, the right base shows it again.
        base = next((b for b, s in sums.items() if s.std() < 0.01 * s.mean()), math.e)
        values = (values * np.log(base)).expm1()
    elif np.mean(values.data == values.data.round()) > 0.3:
        return Scale()
    smallest = np.minimum.reduceat(values.data, np.unique(values.indptr)[:-1])
    return Scale(base, float(np.median(smallest)))


def sums_of_pools(
    cells: Cells, pools: Pools, scale: Scale | None, key: Hashable, workers: Workers
) -> tuple[Matrix, Scale]:
    """(genes, pools): sums, or means if the values are centred."""
    if len(pools.pool_of_group) > _MOST_SHARED_SUMS:
        # So many groups' sums would fill the memory, so this comparison sums only its own pools.
        pools = replace(pools, groups=pools.of_row, pool_of_group=np.arange(len(pools.sizes)))
    shared = ("constellation sums", key, scale, digest(pools.groups.tobytes()))
    matrix, scale = workers.once(shared, lambda: sums_of(cells, pools.groups, scale, workers))
    sums, values = matrix.values.to_numpy().T, np.zeros((len(pools.sizes), len(matrix.values)))
    for group in np.flatnonzero(pools.pool_of_group >= 0):
        values[pools.pool_of_group[group]] += sums[group]
    values /= pools.sizes[:, None] if scale.centred else 1
    table = pd.DataFrame(values.T, matrix.values.index, pools.names, copy=False)
    return replace(matrix, values=table), scale


def sums_of(
    cells: Cells, groups: NDArray[np.intp], scale: Scale | None, workers: Workers
) -> tuple[Matrix, Scale]:
    """(genes, groups) sums, where -1 is no group. By default, the values show their scale."""
    name, found = best_layer(cells.parts[0])
    scale, total = scale or found, int(groups.max()) + 1
    features = _features(cells, name)
    if total * len(features) > MOST_NUMBERS:
        raise InputError(
            f"{total:,} sums of {len(features):,} genes are over {MOST_NUMBERS:,} numbers.",
            "Check the settings sample and column, or choose some cells with the setting where.",
            path=cells.source,
        )
    pieces, first = [], 0
    for part in cells.parts:
        own, first = groups[first : first + len(part.cells)], first + len(part.cells)
        pieces += [(t, own[t.cells]) for t in part.layers[name].tiles if own[t.cells].max() >= 0]
    sums, add = np.zeros((total, len(features))), partial(_sum_tile, log_base=scale.log_base)
    on_disk = all(isinstance(part.source, Path) for part in cells.parts)
    results = (workers if on_disk else workers.here).map(add, pieces, "Summing cells")
    for (tile, _), (present, part_sums) in zip(pieces, results, strict=True):
        sums[present, tile.features] += part_sums
    sums /= scale.one_count
    is_gene = _are_genes(features)
    genes = features[is_gene].select_dtypes(exclude=["number", "bool"])
    values = pd.DataFrame((sums if is_gene.all() else sums[:, is_gene]).T, copy=False)
    matrix = Matrix(
        cells.source,
        values.set_axis(pd.Index(as_texts(genes.index), object)),
        {str(column): as_texts(texts) for column, texts in genes.items()},
    )
    if name != "X":
        matrix = replace(matrix, notices=(Notice(f"The values were taken from the layer {name}."),))
    return matrix, scale


def _are_genes(features: pd.DataFrame) -> NDArray[np.bool_]:
    """Cell Ranger lists antibodies and guides among the genes."""
    is_gene = np.ones(len(features), bool)
    for name, column in features.items():
        is_type = bare(name) in ("featuretypes", "featuretype")
        if is_type and (expressed := column == "Gene Expression").any():
            is_gene &= expressed.to_numpy()
    return is_gene


def _features(cells: Cells, layer: str) -> pd.DataFrame:
    first, *others = cells.parts
    features = first.layers[layer].features
    for part in others:
        if layer not in part.layers or not part.layers[layer].features.index.equals(features.index):
            raise InputError(
                f"its genes are not those of {first.source}.",
                "Count every sample against the same reference, or join them in one .h5ad file.",
                path=part.source,
            )
    return features


def _sum_tile(
    piece: tuple[Tile, NDArray[np.intp]], log_base: float | None
) -> tuple[NDArray[np.intp], Floats]:
    """The groups that a tile's cells are in, and their (groups, genes) sums."""
    tile, groups = piece
    present, places = np.unique(groups, return_inverse=True)
    values, wanted = tile.read(), slice(int(present[0] < 0), None)
    if isinstance(values, np.ndarray):
        members = csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
        return present[wanted], members[wanted] @ _unlogged(values, log_base)
    rows = values.tocsr()
    # With every entry moved to its group's stretch of one long row, making it dense adds them up.
    moved = np.repeat((places * rows.shape[1]).astype(rows.indices.dtype), np.diff(rows.indptr))
    moved += rows.indices
    ends = np.array([0, len(moved)], moved.dtype)
    long_row = csr_array(
        (_unlogged(rows.data, log_base), moved, ends), (1, len(present) * rows.shape[1])
    )
    return present[wanted], long_row.toarray().reshape(len(present), -1)[wanted]


def _unlogged(values: np.ndarray, base: float | None) -> np.ndarray:
    """In a type that holds their sums."""
    wide = values.astype(np.float32) if values.itemsize < 4 else values
    return np.expm1(wide * np.log(base)) if base else wide
