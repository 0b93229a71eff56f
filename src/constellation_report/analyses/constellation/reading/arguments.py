"""Python objects in the forms that files are read into, so that both are matched alike."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.inputs import ConstellationInputs
from constellation_report.analyses.constellation.reading.data import (
    Given,
    cleaned,
    distinct_scores,
    match_rows,
    one_row_each,
    orient,
    transposed,
)
from constellation_report.analyses.constellation.reading.loading import from_ranked, from_samples
from constellation_report.analyses.constellation.reading.locating import names_a_file
from constellation_report.analyses.constellation.reading.measured import of_annotated, of_table
from constellation_report.analyses.constellation.reading.selection import Choice, read_choices
from constellation_report.analyses.constellation.reading.single_cells import Cells, read_cells
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.analyses.interface import Context
from constellation_report.errors import InputError, Problems
from constellation_report.formats.h5ad import from_anndata, is_anndata
from constellation_report.formats.lines import format_suffix
from constellation_report.formats.matrix import (
    Matrix,
    describes_rows,
    read_matrix,
    without_row_numbers,
)
from constellation_report.formats.numbers import mostly_numbers, not_a_number, parse_column
from constellation_report.formats.ranked import read_ranked
from constellation_report.inputs.arguments import as_text, as_texts, text_table, wrong_type
from constellation_report.inputs.gene_matching import as_gene_map
from constellation_report.inputs.gene_sets import GeneSets, as_set_lists, collect
from constellation_report.inputs.sample_sheet import as_sheet, named_samples
from constellation_report.inputs.samples import shared_names
from constellation_report.runtime.workers import Workers

_PATH = (str, os.PathLike)


def inputs_of(
    data: Any,
    phenotype: Any,
    gene_sets: Any,
    *,
    gene_map: Any,
    select: Any,
    block: Any,
    settings: ConstellationSettings,
    workers: Workers,
) -> ConstellationInputs:
    """What `load` gives for a project's files. AnnData needs no phenotype beside its own."""
    given = _given(gene_sets, gene_map, select, settings)
    if is_anndata(data):
        measured = of_annotated(Cells.of(from_anndata(data, "data")), given, workers)
    elif isinstance(data, _PATH) and format_suffix(Path(data)) in ("h5ad", "h5"):
        measured = of_annotated(read_cells([Path(data)]), given, workers)
    else:
        measured = of_table(as_matrix(data, "data"), None, given)
    if isinstance(measured, Cells):
        names, is_described = measured.annotations.index, phenotype is None
    else:
        names, is_described = (
            measured.matrix.values.columns,
            phenotype is None and bool(measured.sheet),
        )
    sheet = None if is_described else as_sheet(phenotype, names, block)
    return from_samples(measured, sheet, given, None, workers, Problems())


def ranked_inputs_of(
    ranked: Any, gene_sets: Any, gene_map: Any, select: Any, settings: ConstellationSettings
) -> ConstellationInputs:
    if isinstance(ranked, Mapping):
        ranked = pd.Series(ranked)
    if isinstance(ranked, _PATH):
        ranked = Path(ranked)
    if not isinstance(ranked, Path | pd.Series | pd.DataFrame):
        raise wrong_type(ranked, "ranked", "a Series indexed by gene, a table of results or a file")
    listed = read_ranked(ranked, settings.target, settings.reference)
    return from_ranked(listed, _given(gene_sets, gene_map, select, settings))


def expression_of(expression: Any, gene_sets: Any, gene_map: Any) -> tuple[Matrix, GeneSets]:
    """The caller's own numbers, with one row for each gene, named as the sets name it."""
    collection, translation = collect(as_set_lists(gene_sets)), as_gene_map(gene_map)
    matrix = as_matrix(expression, "expression")
    matrix = cleaned(orient(matrix, "expression", collection.sets, translation)[0])
    rows = match_rows(matrix, "expression", collection, translation, as_written=True)
    stands, repeats = one_row_each(matrix.values.to_numpy(), rows.names)
    values = matrix.values.copy(deep=False)
    values.index = pd.Index(rows.names, object)
    notices = (*matrix.notices, *rows.notices, *repeats)
    values = values if stands.all() else values[stands]
    return Matrix(matrix.source, values, {}, notices), rows.gene_sets


def scores_of(scores: Any, phenotype: Any, gene_sets: Any) -> tuple[Matrix, GeneSets | None]:
    """(sets, samples). With no gene sets, the phenotype tells whether samples are in rows."""
    matrix = as_matrix(scores, "scores")
    if gene_sets is None:
        names = named_samples(phenotype)
        in_rows, in_columns = (shared_names(list(axis), names) for axis in matrix.values.axes)
        matrix = transposed(matrix) if in_rows > in_columns == 0 else matrix
        return distinct_scores(cleaned(matrix)), None
    collection = collect(as_set_lists(gene_sets))
    matrix = distinct_scores(cleaned(orient(matrix, "scores", collection.sets, None)[0]))
    rows = match_rows(matrix, "scores", collection)
    return replace(matrix, notices=(*matrix.notices, *rows.notices)), rows.gene_sets


def _given(gene_sets: Any, gene_map: Any, select: Any, settings: ConstellationSettings) -> Given:
    collection = collect(as_set_lists(gene_sets))
    return Given(collection, as_gene_map(gene_map), as_choices(select), settings, Context())


def as_matrix(data: Any, name: str) -> Matrix:
    if isinstance(data, _PATH):
        return read_matrix(Path(data))
    if not isinstance(data, pd.DataFrame):
        raise wrong_type(data, name, "a DataFrame with one column for each sample, or a file")
    later_levels = list(range(1, data.index.nlevels))
    frame = data.reset_index(later_levels, allow_duplicates=True) if later_levels else data
    columns = [as_text(column) for column in frame.columns]
    is_sample = [
        not named and _holds_numbers(frame.iloc[:, n], dtype)
        for n, (named, dtype) in enumerate(zip(describes_rows(columns), frame.dtypes, strict=True))
    ]
    if not (any(is_sample) and len(frame)):
        raise InputError("it holds no numbers.", "Give one column for each sample.", path=name)
    others = {
        columns[n]: as_texts(frame.iloc[:, n]) for n, kept in enumerate(is_sample) if not kept
    }
    samples = frame.loc[:, is_sample]
    ids, names = (
        pd.Index(axis, object) for axis in (_row_names(frame.index), as_texts(samples.columns))
    )
    matrix = Matrix(name, pd.DataFrame(_numbers(samples, name), ids, names), others)
    return without_row_numbers(matrix, as_text(frame.index.name))


def as_choices(select: Any) -> list[Choice]:
    if select is None:
        return []
    if isinstance(select, pd.DataFrame):
        return [Choice("select", text_table(select))]
    entries = as_texts(select if pd.api.types.is_list_like(select) else [select])
    paths = [Path(entry) for entry in entries if names_a_file(entry)]
    return read_choices(paths, entries) or [Choice(None, [])]


def _row_names(index: pd.Index) -> list[str]:
    """pandas reads the gene NA as missing. Several missing names are rows with no gene."""
    names = as_texts(index)
    return [name or "NA" for name in names] if index.isna().sum() == 1 else names


def _holds_numbers(column: pd.Series, dtype: Any) -> bool:
    if pd.api.types.is_numeric_dtype(dtype):
        return not (pd.api.types.is_bool_dtype(dtype) or pd.api.types.is_complex_dtype(dtype))
    return mostly_numbers(as_texts(column[:100]))


def _numbers(samples: pd.DataFrame, name: str) -> np.ndarray:
    if all(map(pd.api.types.is_numeric_dtype, samples.dtypes)):
        return samples.to_numpy(float, na_value=np.nan)
    return np.column_stack([_parsed(column, name) for _, column in samples.items()])


def _parsed(column: pd.Series, name: str) -> np.ndarray:
    cells = as_texts(column)
    values = parse_column(cells)
    if None in values:
        row = values.index(None)
        raise not_a_number(cells[row], f"row {column.index[row]}, column {column.name}", name)
    return np.array(values)
