"""Marker Enrichment Modeling from Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from constellation_report.analyses.mem.compute import compute
from constellation_report.analyses.mem.labelling import Labels
from constellation_report.analyses.mem.locate import files_beside, files_for
from constellation_report.analyses.mem.read import read_inputs
from constellation_report.analyses.mem.result import Mem
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.analyses.mem.sources import CellOrigin
from constellation_report.analyses.mem.study import CellStudy, study_in
from constellation_report.errors import InputError
from constellation_report.formats.cells import as_name, as_names
from constellation_report.formats.h5ad import Annotated, from_anndata, is_anndata
from constellation_report.inputs.arguments import design_options
from constellation_report.inputs.design_settings import TreatAs
from constellation_report.inputs.sample_sheet import as_sheet
from constellation_report.notices import announce
from constellation_report.project.lookup import Lookup
from constellation_report.project.settings import validated
from constellation_report.runtime.workers import open_workers


class _WithChart(Mem):
    """A result that shows its heatmap in a notebook."""

    def _repr_mimebundle_(self, **options: Any) -> Any:
        # The charts take longer to import than a small study takes to analyse.
        from constellation_report.analyses.mem.figures import draw_heatmap
        from constellation_report.charts.style import NOTEBOOK

        chart = draw_heatmap(self, "scores", NOTEBOOK)
        return {**chart._repr_mimebundle_(), "text/plain": repr(self)}


class _Unsearched(Lookup):
    """Finds only the files that the arguments name."""

    def find_all(self, wanted: Sequence[str]) -> list[Path]:
        return []


def mem(
    cells: Any,
    population: str | os.PathLike[str] | Sequence[object] | pd.Series | None = None,
    *,
    unassigned: str | Sequence[object] | None = "auto",
    markers: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    rename: Mapping[str, Any] | None = None,
    layer: str | None = None,
    cofactor: float | Mapping[str, float] | Literal["auto", "none"] | None = "auto",
    compensate: bool | Literal["auto"] = "auto",
    reference: str | Sequence[object] | None = "auto",
    iqr_floor: float | Literal["auto"] | None = None,
    label_threshold: int = 1,
    label_fdr: float = 0.01,
    merge_threshold: int | None = None,
    sample: str | None = None,
    phenotype: Any = None,
    column: str | None = None,
    treat_as: TreatAs | None = None,
    target: object = None,
    reference_class: object = None,
    block: str | None = None,
    covariates: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    interaction: Mapping[str, Sequence[object]] | None = None,
    jobs: int | None = None,
) -> Mem:
    """Label cell populations by their markers, and compare them between conditions.

    The labels are those of Marker Enrichment Modeling (Diggins et al. 2017).

    Parameters
    ----------
    cells
        A DataFrame with a row for each cell, or an AnnData object. Or a dictionary of either, by
        population or by sample. Or the path of a file or folder, as a project would hold it.
    population
        The column of populations, one name for each cell, or the path of a file of them. By
        default, the one column that is named like clusters or cell types.
    unassigned
        The names of cells in no population, which are left out, or None. By default -1 and
        NaN, and FlowSOM's or DBSCAN's 0 where that is no cluster.
    markers, exclude
        The channels to score, or to leave out.
    rename
        New names, as in `{"populations": {1: "B cells"}}`. `markers` and `populations` each take a
        dictionary or the path of a table.
    layer
        For AnnData, a layer's name, `"X"` or `"raw"`.
    cofactor
        Values become arcsinh(x / cofactor). A number, a dictionary by channel, or None for values
        that are transformed already. By default the data decide.
    compensate
        Whether to apply an FCS file's spillover matrix.
    reference
        What each population is scored against: all other cells, a list of populations, or None.
    iqr_floor, label_threshold, label_fdr, merge_threshold
        As the settings of the same names.
    sample
        The column that says which sample each cell is from.
    phenotype
        The sample sheet: a DataFrame, a Series or dictionary by sample, or a path.
    column, treat_as, target, reference_class, block, covariates, where, interaction
        What to compare, as the settings of the same names. With no `phenotype`, the columns are
        the cells' own.
    jobs
        The number of cores to use; by default, all.

    Returns
    -------
    Mem
        It has the DataFrames `labels`, `scores`, `stands_out`, `merged`, `similarity`, `medians`
        and `iqrs`, and `transform` and `notices`. Given samples it has `abundance`, and given
        their conditions `abundance_tests` and `marker_tests`. In a notebook it shows its heatmap.

    Raises
    ------
    InputError
        If the cells cannot be scored, as when their transform is unclear.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> import constellation_report as cr
    >>> noise = np.random.default_rng(0).normal(0, 0.3, (200, 2))
    >>> levels = np.repeat([[4, 0], [0, 2]], 100, axis=0)
    >>> cells = pd.DataFrame(levels + noise, columns=["CD3", "CD19"])
    >>> cr.mem(cells, ["T"] * 100 + ["B"] * 100).labels["label"].to_dict()
    {'B': '▲ CD19+5 ▼ CD3-10', 'T': '▲ CD3+10 ▼ CD19-5'}
    """
    if isinstance(population, os.PathLike):
        population = os.fspath(population)
    named = population is None or pd.api.types.is_scalar(population)
    design = design_options(
        phenotype,
        column=column,
        treat_as=treat_as,
        target=target,
        reference=reference_class,
        block=block,
        covariates=covariates,
        where=where,
        interaction=interaction,
        reference_key=MemSettings.reference_key,
    )
    options = {
        "population": population if named else None,
        "unassigned": unassigned,
        "markers": markers,
        "exclude": exclude,
        "rename": rename or {},
        "layer": layer,
        "cofactor": cofactor,
        "compensate": compensate,
        "reference": reference,
        "iqr_floor": iqr_floor,
        "label_threshold": label_threshold,
        "label_fdr": label_fdr,
        "merge_threshold": merge_threshold,
        "sample": sample,
    }
    settings = validated(MemSettings, options | design)
    study = _study(cells, settings)
    if not named:
        names = as_names(_aligned(population, study.origins))
        study = _with_labels(
            study, Labels(pd.Series(names, name=str(getattr(population, "name", ""))))
        )
    if phenotype is not None:
        study = _with_sheet(study, phenotype)
    thresholds = [] if settings.merge_threshold is None else [settings.merge_threshold]
    with open_workers(jobs) as workers:
        result = compute(read_inputs(study, workers), thresholds, workers)
    result = replace(result, notices=(*result.notices, *result.merging_notices))
    announce(result.notices)
    return _WithChart(*(getattr(result, field.name) for field in fields(result)))


def _study(cells: Any, settings: MemSettings) -> CellStudy:
    lookup = _Unsearched(Path())
    if isinstance(cells, str | os.PathLike):
        return study_in(files_for(Path(cells), lookup, settings), settings)
    role, tables = (
        ("populations", cells) if isinstance(cells, Mapping) else ("cells", {"cells": cells})
    )
    origins = [CellOrigin(as_name(name), _table(table)) for name, table in tables.items()]
    return CellStudy.of(
        origins, "cells", {role: (), **files_beside(None, lookup, settings)}, settings
    )


def _table(cells: Any) -> pd.DataFrame | Annotated:
    if isinstance(cells, pd.DataFrame):
        return cells
    if is_anndata(cells):
        return from_anndata(cells, "cells")
    raise InputError(
        f"cells cannot be read from a value of type {type(cells).__name__}.",
        "Give a DataFrame or an AnnData object, with one row for each cell.",
    )


def _with_labels(study: CellStudy, labels: Labels) -> CellStudy:
    if len(study.origins) != 1:
        fix = "Give each table a column of populations, and name it here."
        raise InputError(
            "one list of names fits only one table of cells.", fix, setting="population"
        )
    return replace(study, origins=[replace(study.origins[0], labels=labels)])


def _with_sheet(study: CellStudy, phenotype: Any) -> CellStudy:
    if not isinstance(phenotype, str | os.PathLike | pd.DataFrame | pd.Series | Mapping):
        fix = "Give a DataFrame, a Series or a dictionary that names the samples, or a path."
        raise InputError("it does not say which sample has which value.", fix, path="phenotype")
    names = pd.Index(list(phenotype.keys()) if isinstance(phenotype, pd.Series | Mapping) else [])
    settings = study.order.settings.model_copy(update={"phenotype": "phenotype"})
    order = replace(study.order, settings=settings)
    return replace(study, order=order, sheet=as_sheet(phenotype, names.map(as_name)))


def _aligned(names: Any, origins: Sequence[CellOrigin]) -> Any:
    """A Series goes by its index where that names the same cells, and by position where none."""
    cells = origins[0].cells if origins else None
    if not isinstance(names, pd.Series) or not isinstance(cells, pd.DataFrame | Annotated):
        return names
    index = cells.index if isinstance(cells, pd.DataFrame) else cells.cells.index
    shared = names.index.isin(index)
    if names.index.equals(index) or not shared.any():
        return names
    if shared.all() and names.index.is_unique and index.is_unique:
        return names.reindex(index)
    raise InputError(
        "the index of the names matches only some of the cells.",
        "Give both the same index, or pass .to_numpy() to match them by position.",
        setting="population",
    )
