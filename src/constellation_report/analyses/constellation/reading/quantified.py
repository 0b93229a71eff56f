"""From what quantifiers wrote to one table of genes: files joined, transcripts and lanes summed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from constellation_report.analyses.constellation.inputs import Derivation
from constellation_report.analyses.constellation.reading.data import Measured
from constellation_report.analyses.constellation.reading.locating import sample_names
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.errors import InputError
from constellation_report.formats.matrix import Matrix, can_name_rows
from constellation_report.formats.names import bare
from constellation_report.formats.quantifiers import STRANDS, Quantified, read_quantified
from constellation_report.formats.table import MOST_NUMBERS
from constellation_report.inputs.designing import rows_where
from constellation_report.inputs.gene_ids import are_transcripts, plain_ids
from constellation_report.inputs.gene_matching import GeneMap
from constellation_report.inputs.sample_sheet import Sheet
from constellation_report.inputs.samples import loosest, shared_names
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.runtime.workers import Workers
from constellation_report.stats.rows import Floats, centred, ratio

_LANE = re.compile(r"(_S\d+)?[._-](L00[1-8]|lane[._-]?\d)(_R1)?(_001)?(?![a-z\d])", re.IGNORECASE)
_IDS_JUDGED = 20_000
_BLANK = ("", "NA", "-", ".")
_GENE_HEADINGS = ("geneid", "ensemblgeneid", "gene", "genename", "genesymbol", "symbol")
_ISOFORMS_A_GENE = 1.2
"""Ids that name their genes more often than this, on average, are not genes themselves."""
_STRANDED = 0.75
"""The share of reads on one strand that shows a stranded library; it is usually over 0.9."""


@dataclass(frozen=True)
class _Genes:
    """The genes that rows are summed to."""

    ids: pd.Index
    of_row: NDArray[np.intp]
    """Each row's place among the genes, or -1."""
    annotations: Mapping[str, Sequence[str]]
    notices: tuple[Notice, ...] = ()
    by_map: bool = False

    @classmethod
    def of(cls, genes: Sequence[str], annotations: Mapping[str, Sequence[str]]) -> "_Genes":
        written = pd.Series(genes, dtype=object)
        codes, ids = pd.factorize(written.mask(written.isin(_BLANK)))
        described = pd.DataFrame(annotations, written.index, dtype=object)
        firsts = (
            described.mask(described.isin(_BLANK))[codes >= 0].groupby(codes[codes >= 0]).first()
        )
        return cls(ids, codes, {name: list(cells.fillna("")) for name, cells in firsts.items()})

    def sums(self, values: Floats) -> Floats:
        """The genes' sums of (rows,) or (rows, samples)."""
        return self._members @ values

    @cached_property
    def _members(self) -> csr_array:
        rows = np.flatnonzero(self.of_row >= 0)
        shape = len(self.ids), len(self.of_row)
        return csr_array((np.ones(len(rows)), (self.of_row[rows], rows)), shape)


def summed_to_genes(table: Measured, gene_map: GeneMap | None, known: pd.Index) -> Measured:
    """A table with its transcripts summed to genes, if its rows are transcripts."""
    matrix, are_counts = table.matrix, table.kind == "counts"
    ids, annotations = list(matrix.values.index), matrix.annotations
    others = {name: cells for name, cells in annotations.items() if not are_transcripts(cells)}
    if len(others) < len(annotations) and matrix.values.index.has_duplicates:
        # The genes come first, and their transcripts beside them.
        genes: _Genes | None = _Genes.of(ids, others)
    else:
        genes = _genes_of(ids, annotations, gene_map, known, matrix.source, may_be=are_counts)
    if genes is None:
        return table
    sums = pd.DataFrame(genes.sums(matrix.values.to_numpy()), genes.ids, matrix.values.columns)
    return replace(
        table,
        matrix=Matrix(matrix.source, sums, genes.annotations, (*matrix.notices, *genes.notices)),
        origin=replace(table.origin, transcripts=True),
        is_mapped=genes.by_map,
    )


def read_samples(
    paths: Sequence[Path], gene_map: GeneMap | None, known: pd.Index, workers: Workers
) -> Measured:
    """The genes of a file a sample. Each file is summed as it arrives, which bounds memory."""
    files = workers.map(read_quantified, paths, "Reading samples")
    first = next(files)
    ids = first.ids.to_pylist()
    annotations = {name: cells.to_pylist() for name, cells in first.annotations.items()}
    summed = None
    if first.transcripts:
        summed = _genes_of(ids, annotations, gene_map, known, paths[0], may_be=True)
    genes = summed or _Genes.of(ids, annotations)
    if len(genes.ids) * len(first.numbers) * len(paths) > MOST_NUMBERS:
        raise InputError(
            f"{len(paths):,} files like this hold more than the limit of {MOST_NUMBERS:,} numbers.",
            "Keep only the samples that the analysis needs.",
            path=paths[0],
        )
    sums = {name: np.empty((len(genes.ids), len(paths)), order="F") for name in first.numbers}
    for place, (path, own) in enumerate(zip(paths, chain([first], files), strict=True)):
        own_genes = _aligned(own, first, genes, path, paths[0])
        for name, values in own.numbers.items():
            weighted = values * own.numbers["abundance"] if name == "length" else values
            sums[name][:, place] = own_genes.sums(weighted)
    is_scaled = summed is not None and "length" in sums
    strand, mixed = _strand(sums, genes.ids) if STRANDS[0] in sums else (None, ())
    values = _length_scaled(**sums) if is_scaled else sums[strand or "values"]
    table = pd.DataFrame(values, genes.ids, pd.Index(sample_names(paths), object), copy=False)
    return Measured(
        Matrix("the samples' files", table, genes.annotations, (*genes.notices, *mixed)),
        kind="linear" if first.tool == "StringTie" and not is_scaled else "counts",
        origin=Derivation(first.tool, strand, summed is not None, is_scaled),
        has_files=True,
        is_mapped=genes.by_map,
    )


def _aligned(own: Quantified, first: Quantified, genes: _Genes, path: Path, other: Path) -> _Genes:
    """The genes of a file whose rows may be in another order than the first file's."""
    if own.numbers.keys() != first.numbers.keys():
        raise InputError(
            f"it is another kind of file than {other}.",
            "Give every sample's file from the same tool.",
            path=path,
        )
    if own.ids.equals(first.ids):
        return genes
    theirs = pd.Series(genes.of_row, first.ids.to_numpy())
    theirs, ours = theirs[~theirs.index.duplicated()], pd.Index(own.ids.to_numpy())
    odd = theirs.index.symmetric_difference(ours)
    # Even when told not to, StringTie assembles a few transcripts of its own in each sample.
    is_stringtie = own.tool == "StringTie"
    if len(odd) > (len(ours) // 100 if is_stringtie else 0):
        told = ", with the option -e" if is_stringtie else ""
        raise InputError(
            f"only one of it and {other} has {examples(odd, 3)}.",
            "If a file is cut short, copy it again. Otherwise count every sample against the "
            f"same annotation{told}.",
            path=path,
        )
    return replace(genes, of_row=theirs.reindex(ours, fill_value=-1).to_numpy())


def _strand(sums: Mapping[str, Floats], ids: pd.Index) -> tuple[str, tuple[Notice, ...]]:
    """The column of STAR's that fits every library. Counting both strands fits any."""
    genes = ~ids.str.startswith("N_")
    forward, reverse = (np.nansum(sums[strand][genes], axis=0) for strand in STRANDS[1:])
    shares = ratio(forward, forward + reverse)[forward + reverse > 0]
    found = set(np.select([shares > _STRANDED, shares < 1 - _STRANDED], STRANDS[1:], STRANDS[0]))
    if len(found) == 1:
        return str(found.pop()), ()
    text = "The libraries differ in their strandedness, so reads of both strands were counted."
    return STRANDS[0], (Notice(text),)


def _length_scaled(values: Floats, abundance: Floats, length: Floats) -> Floats:
    """Counts that a switch to a longer isoform does not raise: tximport's `lengthScaledTPM`.

    `length` is the sum of each transcript's length times its abundance (Soneson et al. 2015).
    """
    lengths = ratio(length, abundance)
    typical = np.exp(centred(np.log(np.where(lengths > 0, lengths, np.nan)))[0])
    usual = np.where(np.isnan(lengths), typical[:, None], lengths).mean(axis=1, keepdims=True)
    scaled = abundance * np.nan_to_num(usual)
    return scaled * np.nan_to_num(ratio(np.nansum(values, axis=0), np.nansum(scaled, axis=0)))


def _genes_of(
    ids: list[str],
    annotations: Mapping[str, Sequence[str]],
    gene_map: GeneMap | None,
    known: pd.Index,
    source: Path | str,
    *,
    may_be: bool,
) -> _Genes | None:
    """The gene of each transcript, or None if these are no transcripts.

    Ids of an unknown form count as transcripts where they `may_be`, and several name one gene.
    """
    some, plainly = ids[:: 1 + len(ids) // 200], are_transcripts(ids)
    if not (plainly or may_be) or 2 * pd.Index(plain_ids(some)).isin(known).sum() > len(some):
        return None
    genes = (gene_map and _by_map(ids, gene_map)) or _by_own_columns(ids, annotations)
    are_isoforms = genes and (genes.of_row >= 0).sum() > _ISOFORMS_A_GENE * len(genes.ids)
    if not (plainly or are_isoforms):
        return None
    lacking = tuple(np.array(ids, object)[genes.of_row < 0] if genes else ids)
    if not genes or 2 * len(lacking) > len(ids):
        given = f"{Path(gene_map.source).name} does not say" if gene_map else "nothing says"
        raise InputError(
            f"its rows are transcripts, and {given} which gene these belong to: "
            f"{examples(lacking, 3)}.",
            "In the setting gene_map, name the GTF file that the transcripts came from, or a "
            "table of each transcript and its gene.",
            path=source,
        )
    text = f"Left out: {count(len(lacking), 'transcript')} with no gene."
    return replace(genes, notices=tuple(notice_of(text, lacking)))


def _by_own_columns(ids: list[str], annotations: Mapping[str, Sequence[str]]) -> _Genes | None:
    if ids[0].count("|") >= 6:
        # GENCODE names a transcript by its id, its gene's, three more names and its gene's symbol.
        fields = [(name + "|" * 6).split("|", 6) for name in ids]
        return _Genes.of([each[1] for each in fields], {"gene_name": [each[5] for each in fields]})
    headings = {bare(name): name for name in annotations}
    column = next((headings[key] for key in _GENE_HEADINGS if key in headings), None)
    others = {name: cells for name, cells in annotations.items() if name != column}
    return _Genes.of(annotations[column], others) if column else None


def _by_map(ids: list[str], gene_map: GeneMap) -> _Genes | None:
    """By the map's column of these transcripts, and its first column that repeats them least."""
    wanted = pd.Index(plain_ids(name.partition("|")[0] for name in ids))
    columns = gene_map.table.to_numpy().T[:50]
    # The top of a column is enough to tell which it is.
    tops = [pd.Index(plain_ids(cells[1:_IDS_JUDGED])) for cells in columns]
    own = max(range(len(tops)), key=lambda n: tops[n].isin(wanted).sum())
    transcripts = pd.Index(plain_ids(columns[own]))
    rows = pd.Series(range(len(transcripts)), transcripts)[~transcripts.duplicated()]
    places = rows.reindex(wanted, fill_value=-1).to_numpy()
    others = [
        np.where(places < 0, "", cells[places])
        for cells, top in zip(columns, tops, strict=True)
        if not top.equals(tops[own]) and can_name_rows(cells)
    ]
    if not others or places.max() < 0:
        return None
    # Row numbers and the transcripts' own names have as many values as the transcripts.
    genes, *rest = sorted(others, key=lambda cells: len(set(cells) - {""}) == (places >= 0).sum())
    found = _Genes.of(list(genes), {"gene_name": list(rest[0])} if rest else {})
    return replace(found, by_map=True)


def without_lane(name: str) -> str:
    return _LANE.sub("", name) or name


def with_lanes_joined(table: Measured) -> Measured:
    """Counts are summed, and other values averaged."""
    matrix, lanes = table.matrix, table.matrix.values.columns
    samples = pd.Index(map(without_lane, lanes), object)
    if not samples.has_duplicates:
        values = matrix.values.set_axis(samples, axis=1) if table.has_files else matrix.values
        return replace(table, matrix=replace(matrix, values=values))
    by_sample = matrix.values.T.groupby(samples, sort=False)
    values = (by_sample.sum(min_count=1) if table.kind == "counts" else by_sample.mean()).T
    text = f"Joined {len(lanes):,} lanes into {count(values.shape[1], 'sample')}."
    notices = (*matrix.notices, *notice_of(text, lanes, private=True))
    matrix = replace(matrix, values=values, notices=notices)
    return replace(table, matrix=matrix, origin=replace(table.origin, lanes=True))


def with_sample_names(sheet: Sheet, names: Sequence[str]) -> Sheet:
    """The sheet with a column of files, folders or lanes as the samples that those are."""
    table = sheet.table.copy()
    for place, cells in enumerate(sheet.table.to_numpy().T):
        paths = [PurePosixPath(cell.replace("\\", "/") or "-") for cell in dict.fromkeys(cells)]
        short = dict(zip(dict.fromkeys(cells), map(without_lane, sample_names(paths)), strict=True))
        if shared_names(names, [*short.values()]) > shared_names(names, [*short]):
            table.iloc[:, place] = [short[cell] for cell in cells]
    return replace(sheet, table=table)


def require_files(sheet: Sheet, names: pd.Index, settings: ConstellationSettings) -> None:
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
