"""Cells, lanes and runs are not replicates: they are summed to the samples that they came from."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.reading.single_cells import Cells, Scale, sums_of
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.errors import InputError
from constellation_report.formats.matrix import Matrix
from constellation_report.formats.names import bare, caseless
from constellation_report.formats.numbers import mostly_numbers
from constellation_report.inputs.classes import in_order
from constellation_report.inputs.designing import (
    FEWEST_IN_CLASS,
    FEWEST_MEASURED,
    rows_where,
)
from constellation_report.inputs.pools import (
    FEWEST_CELLS,
    Pools,
    design_columns,
    is_per_cell,
    named_like_donors,
    pools_of,
    sheet_of,
    tidy_column,
)
from constellation_report.inputs.sample_sheet import choose
from constellation_report.notices import Notice, examples
from constellation_report.runtime.program import digest
from constellation_report.runtime.workers import Workers

MOST_ONE_BY_ONE = 2000
"""Of more cells than this, each class gives an evenly spaced share."""
_MOST_SHARED_SUMS = 1500

_NAMES_TYPES = re.compile(
    "(^|cell|major|minor|main|broad|fine|predicted)(sub)?type|cell(ontology|state|cycle)|^phase"
    "|clust|leiden|louvain|lineage|annot|population|subset|snnres"
)
_NAMES_CONDITIONS = re.compile("sample|patient|disease|condition|tissue|treatment")
_CELL_TYPE = re.compile(
    r"cells?\b|cyt(e|ic)|blast|phage|phil|neuron|glia|theli|dendritic|^(T|B|NK|DC|CD\d)(\b|\d)"
)


def sample_column(
    annotations: pd.DataFrame, settings: ConstellationSettings, source: Path | str
) -> str | None:
    """The column that the settings name, or else one that plainly names donors, or samples."""
    known = list(annotations.columns)
    if settings.sample:
        is_none = settings.sample == "none"
        return None if is_none else choose(settings.sample, known, "column", source, "sample")
    # A sheet of cells may well call its column of barcodes sample.
    shared = (name for name in named_like_donors(known) if not annotations[name].is_unique)
    return next(
        (name for name in shared if len(set(tidy_column(annotations[name])) - {""}) > 1), None
    )


def pools_in(
    annotations: pd.DataFrame,
    settings: ConstellationSettings,
    source: Path | str,
    *,
    are_cells: bool,
) -> tuple[Pools, ConstellationSettings, bool]:
    """One pool for each sample and class; or for each cell, if they are all one sample's.

    Also the settings for their sheet, and whether it is cells that they pool, and not runs.
    """
    sample = sample_column(annotations, settings, source)
    table, settings = design_columns(annotations, sample, settings, source)
    pools = pools_of(table, sample, settings, source) if sample else None
    if pools is None or (are_cells and pools.sheet.table[sample].nunique() == 1):
        require_cell_types(str(settings.column), table[settings.column], settings)
        return _one_by_one(table, annotations.index, sample, settings, source), settings, True
    if not (are_cells or 2 * (pools.sizes >= FEWEST_CELLS).sum() > len(pools.sizes)):
        return pools, settings, False
    pools = pools.of_at_least(FEWEST_CELLS)
    said = _cell_type_notices(annotations, table, str(sample), pools.sheet.where, settings)
    notices = (*pools.sheet.notices, *(notice for notice in said if notice.items))
    return replace(pools, sheet=replace(pools.sheet, notices=notices)), settings, True


def tested_classes(pools: Pools, settings: ConstellationSettings) -> list[str]:
    """Those with pools enough to be tested."""
    sizes = pools.sheet.table[settings.column].value_counts()
    return in_order(sizes.index[sizes >= FEWEST_IN_CLASS])


def comparable_values(
    name: str, annotations: pd.DataFrame, settings: ConstellationSettings, source: Path | str
) -> Sequence[str]:
    """The values of a column, such as cell types, that have cells enough for the comparison."""
    name = choose(name, list(annotations.columns), "column", source, "for_each")
    sample = sample_column(annotations.drop(columns=name), settings, source)
    listing = settings.model_copy(update={"covariates": (*settings.covariates, name)})
    table, settings = design_columns(annotations, sample, listing, source)
    table = table[rows_where(table[[*settings.where]].astype(object), settings.where, source)[0]]
    enough, rare = _levels(table, name, sample, settings)
    # If none has enough, each comparison says what it lacks.
    return enough or rare


def _levels(
    table: pd.DataFrame, name: str, sample: str | None, settings: ConstellationSettings
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The values of a column within which two classes have replicates, and the others."""
    column, present = str(settings.column), in_order(table[name].unique())
    is_measure = mostly_numbers(table[column].unique()) and table[column].nunique() > 2
    keys = dict.fromkeys(filter(None, (name, sample, None if is_measure else column)))
    sizes = table[table[column] != ""].groupby([*keys], observed=True).size()
    pools = sizes[sizes >= FEWEST_CELLS].index.to_frame(index=False).astype(object)
    wanted = {caseless(each) for each in (settings.target, *settings.references[:1]) if each}

    def has_enough(own: pd.DataFrame) -> bool:
        if is_measure:
            return len(own) >= (FEWEST_MEASURED if sample else 1)
        replicates = own[column].value_counts()
        classes = set(
            map(caseless, replicates.index[replicates >= (FEWEST_IN_CLASS if sample else 1)])
        )
        return len(classes) > 1 and wanted <= classes

    enough = tuple(value for value in present if has_enough(pools[pools[name] == value]))
    return enough, tuple(value for value in present if value not in enough)


def require_cell_types(column: str, labels: pd.Series, settings: ConstellationSettings) -> None:
    """Cells can stand for their type, or for a measure of their own, but never for a condition."""
    classes = in_order(labels.unique())
    are_types = 2 * sum(bool(_CELL_TYPE.search(name)) for name in classes) > len(classes)
    if not (settings.sample == "none" or _names_types(column) or are_types or is_per_cell(labels)):
        raise InputError(
            f"these are single cells, and nothing says that they are from several donors. Cells "
            f"are not replicates of {examples(classes, 3)}: any two samples would seem to differ.",
            "Name the column of donors or samples in the setting sample. If these are kinds of "
            "cell within one sample, compare them cell by cell with sample: none",
            setting="sample",
        )


def _names_types(column: str) -> bool:
    return bool(_NAMES_TYPES.search(bare(column)) and not _NAMES_CONDITIONS.search(bare(column)))


def _cell_type_notices(
    annotations: pd.DataFrame,
    table: pd.DataFrame,
    sample: str,
    where: Mapping[str, tuple[str, ...]],
    settings: ConstellationSettings,
) -> Iterator[Notice]:
    """The kinds of cell that were summed together, or that are too rare to be chosen instead."""
    if not where and not any(map(_names_types, table.columns)):
        yield Notice(
            "Cells of all types were summed together, so a change in the types' shares looks like "
            "a change in expression. The setting for_each compares within each type.",
            tuple(n for n in annotations if _names_types(n) and annotations[n].nunique() > 1),
            private=True,
        )
    for name, values in where.items():
        if len(values) == 1:
            rare = _levels(table, name, sample, settings)[1]
            yield Notice(f"These values of {name} have too few cells for such a report.", rare)


def pooled(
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


def require_replicates(pools: Pools, settings: ConstellationSettings, *, are_cells: bool) -> None:
    table = pools.sheet.table
    labels = table[settings.column]
    is_measure = labels.nunique() > 2 and mostly_numbers(labels)
    if not is_measure and len(tested_classes(pools, settings)) < 2:
        sizes = examples(f"{name} has {size}" for name, size in labels.value_counts().items())
        parts, enough, fix = (
            ("Cells", f" with {FEWEST_CELLS} cells or more", "choose more cells with where")
            if are_cells
            else ("Runs", "", "set sample: none if each run is a sample of its own")
        )
        raise InputError(
            f"there are too few values of {pools.sheet.donor}{enough} to compare: "
            f"{sizes or 'none is left'}. {parts} of one sample are not replicates.",
            f"Each class needs {FEWEST_IN_CLASS} samples. Name the column of donors or samples in "
            f"the setting sample, or {fix}.",
            setting="sample",
        )


def _one_by_one(
    table: pd.DataFrame,
    cells: pd.Index,
    sample: str | None,
    settings: ConstellationSettings,
    source: Path | str,
) -> Pools:
    chosen, where = rows_where(table[[*settings.where]].astype(object), settings.where, source)
    rows = table[chosen & (table[[sample or settings.column, settings.column]] != "").all(axis=1)]
    labels, places = rows[settings.column], rows.index.to_series()
    by_class = places.groupby(labels.notna() if is_per_cell(labels) else labels, observed=True)
    share = max(MOST_ONE_BY_ONE // max(by_class.ngroups, 1), FEWEST_CELLS)
    step = np.maximum(by_class.transform("size") / share, 1) if len(rows) > MOST_ONE_BY_ONE else 1
    kept = places[by_class.cumcount() % step < 1].to_numpy()
    groups = np.full(len(cells), -1)
    groups[kept] = range(len(kept))
    names = pd.Series(cells[kept])
    names = names.where(~names.duplicated(), names + " " + names.index.astype(str))
    some = Notice(f"Compared {len(kept):,} of the {len(rows):,} cells: at most {share:,} a class.")
    sheet = sheet_of(list(names), rows.loc[kept], source, where)
    sheet = replace(sheet, notices=(some,) if len(kept) < len(rows) else ())
    return Pools(sheet, groups, np.arange(len(kept)), np.ones(len(kept), np.intp))
