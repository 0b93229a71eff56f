"""From a comparison's files to its inputs, with every problem found on the way."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.inputs import (
    ConstellationInputs,
    GeneValues,
    Preparation,
)
from constellation_report.analyses.constellation.reading import measured as measuring
from constellation_report.analyses.constellation.reading import pooling
from constellation_report.analyses.constellation.reading.data import (
    Role,
    match_rows,
    names_genes,
    one_row_each,
)
from constellation_report.analyses.constellation.reading.locating import (
    DATA_ROLES,
    SAMPLE_ROLES,
    Located,
    names_a_file,
    sample_names,
)
from constellation_report.analyses.constellation.reading.measured import Compared, Measured
from constellation_report.analyses.constellation.reading.preparing import (
    is_as_is,
    prepare,
    quality_notices,
    quality_of,
)
from constellation_report.analyses.constellation.reading.quantified import read_samples
from constellation_report.analyses.constellation.reading.selection import (
    Choice,
    read_choices,
    select_sets,
)
from constellation_report.analyses.constellation.reading.single_cells import Cells, read_cells
from constellation_report.analyses.constellation.scoring import (
    overlap_notices,
    overlaps,
    require_room,
    set_names,
)
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.analyses.interface import Context, Files, RankedGenes
from constellation_report.errors import InputError, InputErrors, Problems, naming_file
from constellation_report.formats import ranked as ranked_lists
from constellation_report.formats.cls import Cls
from constellation_report.formats.gmt import read_gene_sets
from constellation_report.formats.matrix import Matrix, read_column_names, read_matrix
from constellation_report.inputs import designing
from constellation_report.inputs.gene_matching import GeneMap, GeneMatch, read_gene_map
from constellation_report.inputs.gene_sets import Collection, collect
from constellation_report.inputs.named_sets import built_in
from constellation_report.inputs.sample_sheet import Sheet, named_samples, read_sheet
from constellation_report.inputs.samples import Samples, shared_names, shown_names
from constellation_report.notices import Notice, count
from constellation_report.runtime.workers import Workers

_TABLE_ROLES: dict[str, Role] = {"expression": "expression", "scores": "scores"}
_SET_ROLES = ("gene_sets", "gene_map")
_KINDS = {"counts": "counts", "linear": "linear values", "log": "log values", "cells": "counts"}


@dataclass(frozen=True)
class Given:
    """What a comparison has besides its data, as far as it could be read."""

    collection: Collection | None
    gene_map: GeneMap | None
    choices: Sequence[Choice]
    settings: ConstellationSettings
    context: Context


def load(
    files: Files, settings: ConstellationSettings, context: Context, workers: Workers
) -> ConstellationInputs:
    problems = Problems()
    given = _given(files, settings, context, workers, problems)
    role, paths = _data_files(files)
    if role == "ranked":
        with problems.gather():
            ranked = ranked_lists.read_ranked(paths[0], settings.target, settings.reference)
        problems.raise_any()
        inputs = from_ranked(ranked, given)
    else:
        treatment = settings.values, is_as_is(settings), settings.sample == "none"
        key = (role, paths, *map(files.get, _SET_ROLES), treatment)
        measured = sheet = None
        with problems.gather():
            shared = ("constellation data", key, given.collection is None)
            measured = workers.once(shared, lambda: _read_data(files, given, workers))
        with problems.gather():
            sheet = _sheet(files)
        if not measured or ("phenotype" in files and not sheet):
            problems.raise_any()
        assert measured
        inputs = from_samples(measured, sheet, given, key, workers, problems)
        role = measured.role
    return _naming_files(inputs, files, role)


def load_ranked(
    genes: RankedGenes,
    files: Files,
    settings: ConstellationSettings,
    context: Context,
    workers: Workers,
) -> ConstellationInputs | None:
    """Another analysis's statistics as a ranked list; None if they are not of the sets' genes."""
    problems = Problems()
    given = _given(files, settings, context, workers, problems)
    problems.raise_any()
    try:
        ranked = ranked_lists.read_ranked(
            genes.statistics.rename("t"), genes.target, [genes.reference]
        )
        inputs = from_ranked(replace(ranked, statistic=genes.what), replace(given, choices=()))
    except InputError:
        return None
    return _naming_files(_selecting(inputs, given), files, "ranked")


def from_ranked(ranked: ranked_lists.RankedList, given: Given) -> ConstellationInputs:
    assert given.collection
    matrix = ranked.matrix
    rows = match_rows(
        matrix, "expression", given.collection, given.gene_map, given.context.organism
    )
    named = matrix.values.assign(gene=matrix.values.index, symbol=rows.symbols)
    genes = ranked_lists.one_row_each(named.set_axis(pd.Index(rows.names, object)))
    finding = f"Ranked list: {count(len(genes), 'gene')}, by {ranked.statistic}"
    inputs = replace(
        _matched(rows, given, matrix, finding),
        ranked=genes,
        ranked_by=ranked.statistic,
        label=ranked.group,
        reference=ranked.reference,
        used={"target": ranked.group} if ranked.group else {},
    )
    return _selecting(_covering(inputs, genes.index, 1, matrix.source), given)


def from_samples(
    measured: Measured,
    sheet: Cls | Sheet | None,
    given: Given,
    key: Hashable,
    workers: Workers,
    problems: Problems,
) -> ConstellationInputs:
    """`problems` are those found so far. They are raised with any others.

    Comparisons with an equal `key` read the same data in the same way, and share their work.
    """
    settings, collection, compared = given.settings, given.collection, None
    organism, as_is = given.context.organism, is_as_is(settings)
    with problems.gather():
        compared = measuring.compared(measured, sheet, settings, key, workers)
    key = key, organism
    matrix = compared.matrix if compared else measured.table
    if collection and isinstance(matrix, Matrix):
        with problems.gather():
            rows = workers.once(
                ("constellation rows", key),
                lambda: match_rows(
                    matrix, measured.role, collection, measured.gene_map, organism, as_written=as_is
                ),
            )
    problems.raise_any()
    assert compared
    compared = _under_shown_names(compared, anonymize=given.context.anonymize)
    values, design = compared.matrix.values, compared.design
    rows_held = count(len(values), "gene" if measured.role == "expression" else "gene set")
    finding = f"{measured.role.title()}: {rows_held} by {count(values.shape[1], 'sample')}"
    inputs = replace(
        _matched(rows, given, compared.matrix, finding), design=design, used=design.used
    )
    with naming_file(compared.matrix.source):
        if measured.role == "scores":
            inputs = _with_scores(inputs, values[design.samples])
        else:
            inputs = _with_expression(inputs, compared, rows, key, workers)
    return _noting(_selecting(inputs, given), design.findings, design.notices)


def list_classes(files: Files, settings: ConstellationSettings) -> Sequence[str]:
    """The classes of the data's samples, controls last, or a ranked table's clusters."""
    role, paths = _data_files(files)
    if role == "ranked":
        return ranked_lists.ranked_groups(paths[0])
    sheet, samples = _described(files, settings)
    if isinstance(samples, Cells):
        pools, settings, _ = measuring.pools_of_cells(samples, sheet, settings)
        own = Samples(samples.source, pools.names)
        listed = designing.classes_of(pools.sheet, own, settings)
        return [name for name in listed if name in pooling.tested_classes(pools, settings)]
    assert sheet
    return designing.classes_of(sheet, samples, settings)


def list_values(column: str, files: Files, settings: ConstellationSettings) -> Sequence[str]:
    """A column's values. Among cells, only those that have enough for the comparison."""
    if _data_files(files)[0] == "ranked":
        return ()
    sheet, samples = _described(files, settings)
    if isinstance(samples, Cells):
        annotations = measuring.annotations_of(samples, sheet)
        return pooling.comparable_values(column, annotations, settings, (sheet or samples).source)
    assert sheet
    return designing.values_of(sheet, samples, settings, column)


def lacks_genes(path: Path, files: Files) -> bool:
    """Whether a table counts something else, such as reads in peaks or cells in clusters."""
    if "gene_map" in files or not files["gene_sets"]:
        return False
    try:
        return not names_genes(read_matrix(path), _read_collection(files["gene_sets"]).sets)
    except InputError:
        # It stays the constellation's, which will say what is wrong with it.
        return False


def _given(
    files: Files,
    settings: ConstellationSettings,
    context: Context,
    workers: Workers,
    problems: Problems,
) -> Given:
    problems.errors += Located.missing_from(files)
    collection, gene_map, choices = None, None, []
    with problems.gather():
        if paths := files["gene_sets"]:
            collection = workers.once(("gene sets", paths), lambda: _read_collection(paths))
    before = len(problems.errors)
    with problems.gather():
        for path in files.get("gene_map", ()):
            gene_map = workers.once(("gene map", path), lambda: read_gene_map(path))  # noqa: B023
    if len(problems.errors) > before or files.get("gene_map") == ():
        # Without their map, the genes would only seem not to match.
        collection = None
    with problems.gather():
        choices = read_choices(files.get("select", ()), settings.select)
    return Given(collection, gene_map, choices, settings, context)


def _read_collection(paths: Sequence[Path]) -> Collection:
    problems, lists = Problems(), []
    for path in paths:
        with problems.gather():
            lists.append(read_gene_sets(path))
    problems.raise_any()
    return collect(lists)


def _data_files(files: Files) -> tuple[str, tuple[Path, ...]]:
    return next((role, files[role]) for role in DATA_ROLES if role in files)


def _sheet(files: Files) -> Cls | Sheet | None:
    return next(map(read_sheet, files.get("phenotype", ())), None)


def _read_data(files: Files, given: Given, workers: Workers) -> Measured:
    role, paths = _data_files(files)
    known = given.collection, given.gene_map, given.settings
    if role in ("annotated", "cell_files"):
        return measuring.of_annotated(read_cells(paths), *known, workers)
    if role == "sample_files":
        genes = given.collection.sets.genes if given.collection else pd.Index([])
        table = read_samples(paths, given.gene_map, genes, workers)
        return measuring.of_files(table, given.collection, given.settings)
    return measuring.of_table(read_matrix(paths[0]), _TABLE_ROLES.get(role), *known)


def _described(
    files: Files, settings: ConstellationSettings
) -> tuple[Cls | Sheet | None, Samples | Cells]:
    """The sheet and the samples that it describes, mostly without reading their values."""
    if missing := Located.missing_from(files):
        raise InputErrors(missing)
    (role, paths), sheet = _data_files(files), _sheet(files)
    if role == "sample_files" and isinstance(sheet, Sheet):
        names = pd.Index(map(measuring.without_lane, sample_names(paths)), object).unique()
        return measuring.with_sample_names(sheet, names), Samples(paths[0].parent, names)
    if role in ("expression", "scores", "matrix"):
        names = pd.Index(read_column_names(paths[0]), object)
        if isinstance(sheet, Cls):
            in_columns = all(len(each.values) == len(names) for each in sheet.series.values())
        else:
            in_columns = shared_names(list(names), named_samples(sheet)) > 1
        if in_columns:
            return sheet, Samples(paths[0], names)
    problems, workers = Problems(), Workers()
    measured = _read_data(files, _given(files, settings, Context(), workers, problems), workers)
    table = measured.table
    return sheet or measured.sheet, table if isinstance(table, Cells) else Samples.of(table)


def _under_shown_names(compared: Compared, *, anonymize: bool) -> Compared:
    values = compared.matrix.values.copy(deep=False)
    names = shown_names(values.columns, anonymize=anonymize)
    values.columns = values.columns.map(names)
    design = compared.design.shown_as(names, anonymize=anonymize)
    return replace(compared, matrix=replace(compared.matrix, values=values), design=design)


def _matched(rows: GeneMatch, given: Given, matrix: Matrix, finding: str) -> ConstellationInputs:
    """What all kinds of data have in common."""
    assert given.collection
    sources = (Path(sets.source) for sets in given.collection.lists)
    return ConstellationInputs(
        rows.gene_sets,
        collections=tuple(built_in(path) or path.name for path in sources),
        organism=rows.organism,
        gene_method=rows.method,
        settings=given.settings,
        findings=(finding,),
        notices=(*matrix.notices, *rows.notices),
    )


def _with_scores(inputs: ConstellationInputs, scores: pd.DataFrame) -> ConstellationInputs:
    require_room(*scores.shape)
    listed = int(scores.index.isin(set_names(inputs.gene_sets)).sum())
    finding = f"Gene sets: {len(inputs.gene_sets.names):,}, among them {listed:,} of those scored"
    return _noting(replace(inputs, scores=scores), [finding])


def _with_expression(
    inputs: ConstellationInputs,
    compared: Compared,
    rows: GeneMatch,
    key: Hashable,
    workers: Workers,
) -> ConstellationInputs:
    settings, design, kind = inputs.settings, compared.design, compared.kind
    table, raw = compared.matrix.values, compared.matrix.values.to_numpy()
    stands, repeats = one_row_each(raw, rows.names)
    own = np.where(stands, np.array(rows.names, object), "")
    names = pd.DataFrame({"symbol": rows.symbols, "set_name": own}, table.index)
    places = table.columns.get_indexer(design.samples)
    prepared = prepare(
        raw if len(places) == raw.shape[1] else raw[:, places], kind, design, workers
    )
    as_is = is_as_is(settings)
    if as_is or kind == "log":
        # Here no sample's values depend on the others, so all comparisons share one scoring.
        scored, scoring = pd.DataFrame(raw, names["set_name"], table.columns, copy=False), None
    else:
        scored = pd.DataFrame(
            prepared.scored, names["set_name"][prepared.kept], design.samples, copy=False
        )
        scoring = (tuple(places.tolist()), prepared.fewest_samples)
    scored.index = scored.index.rename(None)
    scored = scored if stands.all() else scored[scored.index != ""]
    tested = pd.DataFrame(prepared.tested, table.index[prepared.kept], design.samples, copy=False)
    quality = quality_of(prepared, design, workers, are_cells=compared.origin.cell_by_cell)
    preparation = Preparation(
        kind,
        as_is=as_is,
        genes_read=len(table),
        genes_kept=len(tested),
        fewest_samples=prepared.fewest_samples,
        origin=compared.origin,
    )
    inputs = replace(
        inputs,
        expression=scored,
        genes=GeneValues(tested, names[prepared.kept], prepared.weights, prepared.has_trend),
        preparation=preparation,
        qc=quality,
        used={
            **inputs.used,
            "values": "as-is" if as_is else "counts" if kind == "cells" else kind,
            "ssgsea": settings.ssgsea.model_dump(),
        },
        scoring_key=("ssGSEA", key, compared.key, kind, scoring, settings.ssgsea),
        findings=(*inputs.findings, _preparation_finding(preparation)),
        notices=(*quality_notices(quality), *inputs.notices, *prepared.notices, *repeats),
    )
    return _covering(inputs, scored.index, scored.shape[1], compared.matrix.source)


def _preparation_finding(preparation: Preparation) -> str:
    origin = preparation.origin
    facts = [
        _KINDS[preparation.values] + (f" from {origin.tool}" if origin.tool else ""),
        origin.strand and f"{origin.strand} column",
        origin.transcripts and "transcripts summed to genes",
        origin.cells and f"{origin.cells:,} cells summed by sample",
        origin.cell_by_cell and "compared cell by cell",
        preparation.as_is and "scored as they are",
        preparation.values != "log" and f"{count(preparation.genes_kept, 'gene')} kept",
    ]
    return f"Values: {'; '.join(str(fact) for fact in facts if fact)}"


def _covering(
    inputs: ConstellationInputs, genes: pd.Index, samples: int, source: Path | str
) -> ConstellationInputs:
    """With how well the measured genes cover the sets."""
    sets, least = inputs.gene_sets, inputs.settings.ssgsea.min_overlap
    overlap = overlaps(sets, genes)
    try:
        notices = overlap_notices(overlap, least)
        require_room(int((overlap >= least).sum()), samples)
    except InputError as error:
        raise InputError(error.cause, error.fix, path=source) from None
    matched, listed = int(sets.genes.isin(genes).sum()), len(sets.genes)
    finding = (
        f"Gene sets: {(overlap >= least).sum():,} of {len(overlap):,} will be tested; "
        f"{matched:,} of their {listed:,} genes are measured ({matched / listed:.0%})"
    )
    return _noting(inputs, [finding], notices)


def _selecting(inputs: ConstellationInputs, given: Given) -> ConstellationInputs:
    """With the sets that are chosen for the map, and the settings that every kind of data uses."""
    settings = given.settings
    shown = {"fdr", "select_fdr"} if settings.select else {"fdr"}
    shown |= {"mix_cell_types"} if settings.mix_cell_types else set()
    inputs = replace(inputs, used={**inputs.used, **settings.model_dump(include=shown)})
    if not given.choices:
        return inputs
    known = set_names(inputs.gene_sets) if inputs.scores is None else list(inputs.scores.index)
    selected, unknown = select_sets(given.choices, known, settings.select_fdr)
    finding = f"Selected: {count(len(selected), 'gene set')}"
    return _noting(replace(inputs, selected=selected), [finding], unknown)


def _noting(
    inputs: ConstellationInputs, findings: Sequence[str], notices: Sequence[Notice] = ()
) -> ConstellationInputs:
    return replace(
        inputs, findings=(*inputs.findings, *findings), notices=(*inputs.notices, *notices)
    )


def _naming_files(inputs: ConstellationInputs, files: Files, role: str) -> ConstellationInputs:
    """With the files as the report names them: never a folder, nor a sample's own file."""
    names: dict[str, Any] = {"gene_sets": [(built_in(p) or p).name for p in files["gene_sets"]]}
    for own, paths in files.items():
        if own in SAMPLE_ROLES:
            names[role] = count(len(paths), "file")
        elif own not in ("gene_sets", "select"):
            names[role if own in DATA_ROLES else own] = paths[0].name
    if inputs.settings.select:
        typed = (entry for entry in inputs.settings.select if not names_a_file(entry))
        names["select"] = [*(path.name for path in files.get("select", ())), *typed]
    return replace(inputs, used={**names, **inputs.used})
