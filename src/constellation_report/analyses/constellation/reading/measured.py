"""The data as a table of genes or sets by samples, and the design that a sheet gives them."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.inputs import Derivation, Kind
from constellation_report.analyses.constellation.reading import pooling
from constellation_report.analyses.constellation.reading.data import (
    Role,
    cleaned,
    distinct_scores,
    orient,
)
from constellation_report.analyses.constellation.reading.locating import sample_names
from constellation_report.analyses.constellation.reading.preparing import (
    is_as_is,
    kind_of,
    logged_counts,
)
from constellation_report.analyses.constellation.reading.quantified import (
    GeneTable,
    summed_to_genes,
)
from constellation_report.analyses.constellation.reading.single_cells import (
    Cells,
    Scale,
    are_cells,
    best_layer,
    described_by,
    glimpse,
    sums_of,
)
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.errors import InputError
from constellation_report.formats.cls import Cls
from constellation_report.formats.matrix import Matrix
from constellation_report.formats.names import bare
from constellation_report.inputs.arguments import text_table
from constellation_report.inputs.design import Design
from constellation_report.inputs.designing import design_of, rows_where
from constellation_report.inputs.gene_matching import GeneMap
from constellation_report.inputs.gene_sets import Collection
from constellation_report.inputs.pools import Pools
from constellation_report.inputs.sample_sheet import Sheet
from constellation_report.inputs.samples import Samples, loosest, shared_names
from constellation_report.notices import Notice, count, examples
from constellation_report.runtime.program import digest
from constellation_report.runtime.workers import Workers

_LANE = re.compile(r"(_S\d+)?[._-](L00[1-8]|lane[._-]?\d)(_R1)?(_001)?(?![a-z\d])", re.IGNORECASE)
_RUN_HEADING = re.compile("(run|lane)(id|name|accession)?")
_SAMPLE_HEADING = re.compile("(bio)?sample(id|name)?")
_MOST_BULK_SAMPLES = 5000
_CELLS_A_SAMPLE = 20


@dataclass(frozen=True)
class Measured:
    """All of the data's samples, or its cells."""

    table: Matrix | Cells
    role: Role = "expression"
    kind: Kind = "counts"
    origin: Derivation = field(default_factory=Derivation)
    sheet: Sheet | None = None
    """What the data's own file says of its samples."""
    has_files: bool = False
    """Whether each sample came from a file of its own."""
    gene_map: GeneMap | None = None
    """Unless it has been used up, in summing transcripts."""


@dataclass(frozen=True)
class Compared:
    """The samples that a comparison chooses from, with any cells or runs summed."""

    matrix: Matrix
    design: Design
    kind: Kind
    origin: Derivation
    key: Hashable = None
    """What tells these sums from those of other comparisons."""


def of_table(
    matrix: Matrix,
    role: Role | None,
    collection: Collection | None,
    gene_map: GeneMap | None,
    settings: ConstellationSettings,
) -> Measured:
    if collection:
        matrix, role = orient(matrix, role, collection.sets, gene_map)
    matrix = cleaned(matrix)
    if role == "scores":
        return Measured(distinct_scores(matrix), role, "log")
    kind = _kind(matrix, settings)
    if kind == "log" and settings.values == "auto" and not is_as_is(settings):
        matrix, kind = _unlogged(matrix)
    is_counted = list(matrix.annotations)[:5] == ["Chr", "Start", "End", "Strand", "Length"]
    table = GeneTable(matrix, Derivation("featureCounts" if is_counted else None), gene_map)
    return _of_genes(table, kind, collection, settings, has_files=False)


def of_files(
    table: GeneTable, collection: Collection | None, settings: ConstellationSettings
) -> Measured:
    """From a file a sample, whose tool knows what the values are."""
    origin, matrix = table.origin, cleaned(table.matrix)
    is_tpm = origin.tool == "StringTie" and not origin.length_scaled
    known: Kind | None = "linear" if is_tpm else "counts" if origin.tool else None
    kind = _kind(matrix, settings, known)
    # A file's other columns could never have been samples.
    notices = tuple(notice for notice in matrix.notices if not notice.private)
    table = replace(table, matrix=replace(matrix, notices=notices))
    return _of_genes(table, kind, collection, settings, has_files=True)


def of_annotated(
    cells: Cells,
    collection: Collection | None,
    gene_map: GeneMap | None,
    settings: ConstellationSettings,
    workers: Workers,
) -> Measured:
    """AnnData holds cells or, now and then, samples."""
    if _holds_cells(cells, settings):
        return Measured(cells, gene_map=gene_map)
    names = cells.annotations.index
    matrix, _ = sums_of(cells, np.arange(len(names)), Scale(), workers)
    matrix = replace(matrix, values=matrix.values.set_axis(names, axis=1))
    measured = of_table(matrix, "expression", collection, gene_map, settings)
    return replace(measured, sheet=Sheet(cells.source, text_table(cells.annotations)))


def _holds_cells(cells: Cells, settings: ConstellationSettings) -> bool:
    first, rows = cells.parts[0], cells.annotations
    if len(rows) > _MOST_BULK_SAMPLES or rows.columns.empty or cells.file_column:
        return True
    sample = pooling.sample_column(rows, settings.model_copy(update={"sample": None}), cells.source)
    if sample and len(rows) >= _CELLS_A_SAMPLE * rows[sample].nunique():
        return True
    layer = first.layers[best_layer(first)[0]]
    return are_cells(rows.index, glimpse(layer)[:100].toarray(), len(layer.features))


def compared(
    measured: Measured,
    sheet: Cls | Sheet | None,
    settings: ConstellationSettings,
    key: Hashable,
    workers: Workers,
) -> Compared:
    """Match the sheet to the data. Cells, and the runs of one sample, are summed first."""
    table = measured.table
    if isinstance(table, Cells):
        if table.file_column and isinstance(sheet, Sheet) and len(sheet.table) < _MOST_BULK_SAMPLES:
            names = pd.Index(table.annotations[table.file_column].unique())
            _require_files(sheet, names, settings)
        table = replace(table, annotations=annotations_of(table, sheet))
        pools = pooling.pools_in(
            table.annotations, settings, (sheet or table).source, are_cells=True
        )
        scale = Scale() if settings.values == "counts" else None
        return _pooled(table, pools, scale, measured, key, workers)
    sheet = sheet or measured.sheet
    assert sheet
    names, values = table.values.columns, table.values.to_numpy()
    if isinstance(sheet, Sheet) and (measured.has_files or measured.origin.lanes):
        sheet = with_sample_names(sheet, names)
        if measured.has_files:
            _require_files(sheet, names, settings)
    single = are_cells(names, values[:: 1 + len(values) // 2000, :500], len(values))
    if isinstance(sheet, Sheet) and (
        sample := _pooled_by(sheet, names, settings, are_cells=single)
    ):
        cells, own = Cells.of_table(table), settings.model_copy(update={"sample": sample})
        cells = replace(cells, annotations=described_by(cells, sheet))
        pools = pooling.pools_in(cells.annotations, own, sheet.source, are_cells=single)
        scale = Scale() if measured.kind == "counts" else Scale(centred=True)
        is_found = single and measured.role == "expression" and settings.values != "counts"
        result = _pooled(cells, pools, None if is_found else scale, measured, key, workers)
        return replace(result, matrix=replace(table, values=result.matrix.values))
    return _column_by_column(table, measured, sheet, settings, single=single)


def _column_by_column(
    table: Matrix,
    measured: Measured,
    sheet: Cls | Sheet,
    settings: ConstellationSettings,
    *,
    single: bool,
) -> Compared:
    """Nothing is summed: each column is a sample or, if they are `single`, a cell."""
    origin = measured.origin
    try:
        design = design_of(sheet, _samples(table, measured.kind), settings)
    except InputError as error:
        if origin.lanes:
            error.fix += (
                " Lanes of a sample were joined; the setting sample: none keeps them apart."
            )
        raise
    if single:
        column, labels = next(iter(design.columns.items()))
        pooling.require_cell_types(column, pd.Series(labels).astype(str), settings)
    kind = measured.kind
    if (
        measured.role == "expression"
        and not origin.tool
        and len(design.samples) < table.values.shape[1]
    ):
        # The other columns may be no samples at all, but lengths, or the same samples' TPM.
        kind = _kind(replace(table, values=table.values[design.samples]), settings)
    kind = "cells" if single and kind != "log" else kind
    return Compared(table, design, kind, replace(origin, cell_by_cell=single))


def pools_of_cells(
    cells: Cells, sheet: Cls | Sheet | None, settings: ConstellationSettings
) -> tuple[Pools, ConstellationSettings, bool]:
    source = sheet.source if sheet else cells.source
    return pooling.pools_in(annotations_of(cells, sheet), settings, source, are_cells=True)


def annotations_of(cells: Cells, sheet: Cls | Sheet | None) -> pd.DataFrame:
    if isinstance(sheet, Cls):
        raise InputError(
            "a CLS file cannot say which sample each cell is from.",
            "Give a sheet with a row for each cell, or for each sample.",
            path=sheet.source,
        )
    return described_by(cells, sheet) if sheet else cells.annotations


def with_sample_names(sheet: Sheet, names: Sequence[str]) -> Sheet:
    """The sheet with a column of files, folders or lanes as the samples that those are."""
    table = sheet.table.copy()
    for place, cells in enumerate(sheet.table.to_numpy().T):
        paths = [PurePosixPath(cell.replace("\\", "/") or "-") for cell in dict.fromkeys(cells)]
        short = dict(zip(dict.fromkeys(cells), map(without_lane, sample_names(paths)), strict=True))
        if shared_names(names, [*short.values()]) > shared_names(names, [*short]):
            table.iloc[:, place] = [short[cell] for cell in cells]
    return replace(sheet, table=table)


def _of_genes(
    table: GeneTable,
    kind: Kind,
    collection: Collection | None,
    settings: ConstellationSettings,
    *,
    has_files: bool,
) -> Measured:
    if collection and not table.origin.transcripts and kind != "log":
        table = summed_to_genes(table, collection.sets.genes, are_counts=kind == "counts")
    matrix, origin = table.matrix, table.origin
    has_lanes = matrix.values.columns.map(without_lane).has_duplicates
    if settings.sample != "none" and (has_files or has_lanes):
        matrix = _joined_lanes(matrix, add=kind == "counts")
        origin = replace(origin, lanes=has_lanes)
    return Measured(matrix, "expression", kind, origin, None, has_files, table.gene_map)


def _kind(matrix: Matrix, settings: ConstellationSettings, known: Kind | None = None) -> Kind:
    values = matrix.values.to_numpy()
    if settings.values == "counts" and (least := np.nanmin(values)) < 0:
        raise InputError(
            f"{Path(matrix.source).name} holds {least:g}, and counts cannot be negative.",
            "Remove the setting values, or make it linear or log.",
            setting="values",
        )
    if settings.values in ("counts", "linear", "log"):
        return settings.values
    return known or kind_of(values, matrix.source, must_know=not is_as_is(settings))


def _unlogged(matrix: Matrix) -> tuple[Matrix, Kind]:
    table = matrix.values
    if (counts := logged_counts(table.to_numpy())) is None:
        return matrix, "log"
    notice = Notice("The values are log2(count + 1), and were turned back into counts.")
    table = pd.DataFrame(counts, table.index, table.columns, copy=False)
    return replace(matrix, values=table, notices=(*matrix.notices, notice)), "counts"


def without_lane(name: str) -> str:
    return _LANE.sub("", name) or name


def _joined_lanes(matrix: Matrix, *, add: bool) -> Matrix:
    lanes = matrix.values.columns
    samples = pd.Index(map(without_lane, lanes), object)
    if not samples.has_duplicates:
        return replace(matrix, values=matrix.values.set_axis(samples, axis=1))
    by_sample = matrix.values.T.groupby(samples, sort=False)
    values = (by_sample.sum(min_count=1) if add else by_sample.mean()).T
    text = f"Joined {len(lanes):,} lanes into {count(values.shape[1], 'sample')}."
    notice = Notice(text, tuple(lanes), private=True)
    return replace(matrix, values=values, notices=(*matrix.notices, notice))


def _require_files(sheet: Sheet, names: pd.Index, settings: ConstellationSettings) -> None:
    """A sample whose run failed must not drop out of the comparison unseen."""
    headings = set(map(bare, sheet.table.columns))
    where = {name: values for name, values in settings.where.items() if bare(name) in headings}
    rows = sheet.table[rows_where(sheet.table, where, sheet.source)[0]]
    known = set(map(loosest, names))
    cells = max(rows.to_numpy().T, key=lambda column: shared_names(list(names), list(column)))
    lacking = [row for row, cell in enumerate(cells) if cell and loosest(cell) not in known]
    if lacking and len(lacking) < len(cells):
        raise InputError(
            f"there is no file for {examples(dict.fromkeys(cells[lacking]))}. "
            f"The files are those of {examples(names)}.",
            "Add each missing file, or take its row out of the sheet.",
            path=sheet.source,
            line=int(rows.index[lacking[0]]),
        )


def _pooled_by(
    sheet: Sheet, names: pd.Index, settings: ConstellationSettings, *, are_cells: bool
) -> str | None:
    """The column of samples, if the sheet's rows are cells or sequencing runs."""
    table = sheet.table.loc[:, ~sheet.table.columns.duplicated()]
    if are_cells:
        return pooling.sample_column(table, settings, sheet.source)
    if settings.sample:
        sample = pooling.sample_column(table, settings, sheet.source)
    else:
        sample = _sample_of_runs(table, settings)
    # A column that names the data's own samples leaves nothing to sum.
    is_summed = sample and 2 * shared_names(list(names), list(table[sample])) > len(names)
    return None if is_summed else sample


def _sample_of_runs(table: pd.DataFrame, settings: ConstellationSettings) -> str | None:
    has_runs = any(_RUN_HEADING.fullmatch(bare(n)) and table[n].is_unique for n in table)
    named = [n for n in table if _SAMPLE_HEADING.fullmatch(bare(n)) and n != settings.column]
    if not (has_runs and named) or table.shape[1] < 3:
        return None
    # SRA's tables have a BioSample for each sample, and may have its class as the Sample Name.
    sample = min(named, key=lambda name: not bare(name).startswith("bio"))
    return None if table[sample].is_unique else sample


def _pooled(
    cells: Cells,
    found: tuple[Pools, ConstellationSettings, bool],
    scale: Scale | None,
    measured: Measured,
    key: Hashable,
    workers: Workers,
) -> Compared:
    # The design comes first, so that a mistake in the settings shows before the cells are read.
    pools, settings, are_cells = found
    if pools.sheet.donor:
        pooling.require_replicates(pools, settings, are_cells=are_cells)
    design = design_of(pools.sheet, Samples(cells.source, pools.names), settings)
    if pools.sheet.donor and are_cells:
        mixing = pooling.mixing_notices(cells.annotations, pools, design, settings)
        design = replace(design, notices=(*design.notices, *mixing))
    matrix, scale = pooling.pooled(cells, pools, scale, key, workers)
    kind: Kind = "counts" if pools.sheet.donor else "cells"
    if scale.centred:
        kind = measured.kind if isinstance(measured.table, Matrix) else "log"
    if not scale.is_counts and are_cells and measured.role == "expression":
        done = "averaged" if scale.centred else "scaled back to near counts"
        notice = Notice(f"The cells' raw counts are not given, so their values were {done}.")
        design = replace(design, notices=(*design.notices, notice))
    summed = int(pools.sizes[pools.names.isin(design.samples)].sum())
    origin = replace(
        measured.origin,
        lanes=measured.origin.lanes or not are_cells,
        cells=summed if pools.sheet.donor and are_cells else 0,
        cell_by_cell=not pools.sheet.donor,
    )
    own = digest(pools.groups.tobytes(), pools.pool_of_group.tobytes())
    return Compared(matrix, design, kind, origin, own)


def _samples(matrix: Matrix, kind: Kind) -> Samples:
    """A library with no reads at all has no data."""
    samples = Samples.of(matrix)
    if kind == "log":
        return samples
    empty = ~(matrix.values.to_numpy() > 0).any(axis=0)
    return replace(samples, unmeasured=tuple(samples.names[empty]))
