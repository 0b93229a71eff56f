"""A table of expression or scores: turned the right way, cleaned and matched to the gene sets."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.constellation.inputs import Derivation, Kind
from constellation_report.analyses.constellation.reading.selection import Choice
from constellation_report.analyses.constellation.scoring import listed_sets, set_names
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.analyses.interface import Context
from constellation_report.errors import InputError
from constellation_report.formats.layout import is_total
from constellation_report.formats.matrix import Matrix
from constellation_report.formats.names import bare, caseless, pair_up
from constellation_report.inputs.gene_ids import are_transcripts
from constellation_report.inputs.gene_matching import GeneMap, GeneMatch, count_genes, match_genes
from constellation_report.inputs.gene_sets import (
    Collection,
    GeneSets,
    renamed_sets,
    require_descriptions,
)
from constellation_report.inputs.sample_sheet import Sheet
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.stats.rows import Floats, centred

Role = Literal["expression", "scores"]

_FEWEST_GENE_COLUMNS = 15
_NAMES_JUDGED = 5000
_REGION = re.compile(r"^chr|peak|interval|region|[:_.-]\d+[:_.-]\d+$", re.IGNORECASE)


@dataclass(frozen=True)
class Given:
    """What a comparison has besides its data, as far as it could be read."""

    collection: Collection | None
    gene_map: GeneMap | None
    choices: Sequence[Choice]
    settings: ConstellationSettings
    context: Context


@dataclass(frozen=True)
class Measured:
    """A table of genes or sets by samples, and what is known of it."""

    matrix: Matrix
    role: Role = "expression"
    kind: Kind = "counts"
    origin: Derivation = field(default_factory=Derivation)
    sheet: Sheet | None = None
    """What the data's own file says of its samples."""
    has_files: bool = False
    """Whether each sample came from a file of its own."""
    is_mapped: bool = False
    """Whether the gene map has been used up, in summing transcripts."""
    pooling: Hashable = None
    """What tells these sums of cells or runs from those of other comparisons."""


def orient(
    matrix: Matrix, role: Role | None, gene_sets: GeneSets, gene_map: GeneMap | None
) -> tuple[Matrix, Role]:
    """The matrix with its samples in columns, and its role, which its names tell if need be."""
    height, width = matrix.values.shape
    if role == "expression" and width < min(height, _FEWEST_GENE_COLUMNS):
        return matrix, role
    sets = set(map(bare, set_names(gene_sets))) if role != "expression" else set()

    def known(names: pd.Index) -> dict[Role, int]:
        # A few thousand names tell as much as all of them.
        step = 1 + len(names) // _NAMES_JUDGED
        some = names[::step]
        genes = count_genes(some, gene_sets, gene_map) if role != "scores" else 0
        return {"expression": step * genes, "scores": _hits(map(bare, names), sets) if sets else 0}

    rows, columns = known(matrix.values.index), known(matrix.values.columns)
    # C2 and F3 are genes too, but a table with genes in its columns has more of them than that.
    if height > width and columns["expression"] < max(_FEWEST_GENE_COLUMNS, width / 5):
        columns["expression"] = 0
    # Samples numbered 1, 2, 3 may all be Entrez ids, but are fewer than the genes.
    is_numbered = height > width and all(map(str.isdigit, matrix.values.columns))
    if max(columns.values()) > max(rows.values()) and not is_numbered:
        matrix, rows = transposed(matrix), columns
    is_scores = rows["scores"] > rows["expression"]
    return matrix, role or ("scores" if is_scores else "expression")


def names_genes(matrix: Matrix, gene_sets: GeneSets) -> bool:
    """Whether genes or transcripts name the rows or columns. A peak's nearest gene does not."""
    rows, columns = matrix.values.axes
    is_located = any(bare(name) in ("start", "chromstart") for name in matrix.annotations)
    are_regions = is_located or 2 * sum(bool(_REGION.search(n)) for n in rows[:100]) > len(
        rows[:100]
    )
    enough = min(_FEWEST_GENE_COLUMNS, len(gene_sets.genes) / 2)
    return are_transcripts(list(rows)) or any(
        count_genes(names, gene_sets) >= enough
        for names in (rows, columns, *(() if are_regions else matrix.annotations.values()))
    )


def transposed(matrix: Matrix) -> Matrix:
    name = Path(matrix.source).name
    notices = (*matrix.notices, Notice(f"{name} has its samples in rows, and was read that way."))
    if others := len(matrix.annotations):
        notices += (Notice(f"Not used: {count(others, 'other column')} of {name}."),)
    return Matrix(matrix.source, matrix.values.T, {}, notices)


def _hits(names: Iterable[str], known: set[str]) -> int:
    return len(known.intersection(names))


def _require_distinct_samples(matrix: Matrix) -> None:
    samples = matrix.values.columns
    if "" in samples:
        raise InputError("a sample has no name.", "Name every sample.", path=matrix.source)
    if samples.has_duplicates:
        raise InputError(
            f"sample names are repeated: {examples(samples[samples.duplicated()].unique())}.",
            "Give each sample a name of its own.",
            path=matrix.source,
        )


def match_rows(
    matrix: Matrix,
    role: Role,
    collection: Collection,
    gene_map: GeneMap | None = None,
    organism: str = "human",
    *,
    as_written: bool = False,
) -> GeneMatch:
    """What each row is called in the gene sets. The notices include the collection's own."""
    ids = matrix.values.index
    if role == "scores":
        require_descriptions(collection, ())
        gene_sets, notices = _match_sets(matrix, collection.sets, collection.name)
        match = GeneMatch(list(ids), list(ids), gene_sets, notices=tuple(notices))
    else:
        _refuse_scores(matrix, collection.sets)
        match = match_genes(
            ids,
            collection,
            source=matrix.source,
            annotations=matrix.annotations,
            gene_map=gene_map,
            organism=organism,
            as_written=as_written,
        )
        require_descriptions(collection, match.names)
    return replace(match, notices=(*collection.notices, *match.notices))


def one_row_each(values: Floats, names: Sequence[str]) -> tuple[NDArray[np.bool_], list[Notice]]:
    """The row that stands for each gene. Of several, it is the one with the highest mean."""
    ids = pd.Index(names, object)
    keep, notices = ids != "", []
    if not keep.all():
        notices.append(Notice(f"Left out: {count(int((~keep).sum()), 'row')} with no gene name."))
    empty = keep & np.isnan(values).all(axis=1)
    notices += notice_of(f"Left out: {count(int(empty.sum()), 'row')} with no values.", ids[empty])
    keep &= ~empty
    repeated = np.flatnonzero(keep)[ids[keep].duplicated(keep=False)]
    # Equal means go by the values, so that the file's order never matters.
    rows = values[repeated]
    best_first = repeated[np.lexsort((*rows.T[:64][::-1], -centred(rows)[0]))]
    keep[best_first[ids[best_first].duplicated()]] = False
    genes = ids[repeated].unique()
    text = f"Repeated: {count(len(genes), 'gene')}. Each keeps its row with the highest mean."
    return keep, notices + notice_of(text, genes)


def cleaned(matrix: Matrix) -> Matrix:
    """The matrix without rows of totals, and with its infinite values missing."""
    _require_distinct_samples(matrix)
    values, notices, name = matrix.values, list(matrix.notices), Path(matrix.source).name
    if totals := tuple(filter(is_total, values.index.tolist())):
        values = values.drop(list(totals))
        notices.append(Notice("Rows of totals were left out.", totals))
    infinite = np.isinf(values.to_numpy())
    if infinite.any():
        text = f"Treated as missing: {count(int(infinite.sum()), 'infinite value')}, in these rows."
        notices.append(Notice(text, tuple(values.index[infinite.any(axis=1)].unique())))
        values = values.mask(infinite)
    missing = np.isnan(values.to_numpy())
    if missing.all():
        raise InputError("it holds no numbers.", "Export it again.", path=matrix.source)
    if gaps := int((missing & ~infinite)[:, ~missing.all(axis=0)].sum()):
        notices.append(Notice(f"Missing from {name}: {count(gaps, 'value')}. The rest are used."))
    if matrix.annotations and [bare(column) for column in matrix.annotations] != ["description"]:
        # One of them may be a sample that was meant to be left out.
        text = f"Not samples: {count(len(matrix.annotations), 'column')} of {name}."
        notices.append(Notice(text, tuple(matrix.annotations), private=True))
    kept = ~matrix.values.index.isin(totals)
    annotations = {name: list(compress(cells, kept)) for name, cells in matrix.annotations.items()}
    return Matrix(matrix.source, values, annotations, tuple(notices))


def distinct_scores(matrix: Matrix) -> Matrix:
    """One row for each set. Nothing can choose between two rows of scores that differ."""
    names = matrix.values.index
    if "" in names:
        raise InputError("a row of scores has no name.", "Name or remove it.", path=matrix.source)
    if not names.has_duplicates:
        return matrix
    repeated = matrix.values[names.duplicated(keep=False)]
    hashes = pd.util.hash_pandas_object(repeated, index=True)
    different = hashes.index[~hashes.duplicated().to_numpy()]
    if different.has_duplicates:
        raise InputError(
            "gene sets are repeated with different scores: "
            f"{examples(different[different.duplicated()].unique())}.",
            "Keep one row of each, or rename the others.",
            path=matrix.source,
        )
    notice = Notice("A row of scores that is repeated counts once.", tuple(different))
    return Matrix(matrix.source, matrix.values[~names.duplicated()], {}, (*matrix.notices, notice))


def _refuse_scores(matrix: Matrix, gene_sets: GeneSets) -> None:
    rows = matrix.values.index
    if _hits(rows, set(gene_sets.names)) > max(len(rows) // 2, _hits(rows, set(gene_sets.genes))):
        raise InputError(
            f"its rows are gene sets, such as {rows[0]}, and not genes.",
            "Name the file scores, or give it in the setting scores.",
            path=matrix.source,
        )


def _match_sets(
    matrix: Matrix, gene_sets: GeneSets, sets_name: str
) -> tuple[GeneSets, list[Notice]]:
    """The collection under the names that the scores use."""
    scored = matrix.values.index.unique()
    pairs = pair_up(gene_sets.names, scored, (caseless, bare))
    loose = {theirs: ours for theirs, ours in pairs.items() if theirs != ours}
    gene_sets = renamed_sets(gene_sets, loose)
    unlisted = tuple(scored[listed_sets(gene_sets, scored).members.sum(axis=1) == 0])
    if len(unlisted) == len(scored):
        are_genes = 2 * _hits(scored, set(gene_sets.genes)) > min(len(scored), len(gene_sets.genes))
        raise InputError(
            f"none of its {count(len(scored), 'row')} is a gene set of {sets_name}. It has names "
            f"such as {examples(scored[:3])}, and the sets are {examples(gene_sets.names, 3)}.",
            "Its rows are genes: name the file expression, or give it in the setting expression."
            if are_genes
            else "Give the gene sets that these scores were computed from.",
            path=matrix.source,
        )
    return gene_sets, notice_of(
        f"Matched to {sets_name} by ignoring case and punctuation: {count(len(loose), 'set')}.",
        (f"{ours} as {theirs}" for theirs, ours in loose.items()),
    ) + notice_of(
        f"Not listed in {sets_name}, so ranked and mapped with no size and no edges: "
        f"{count(len(unlisted), 'scored set')}.",
        unlisted,
    )
