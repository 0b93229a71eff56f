"""Which gene sets are analysed, and their ssGSEA scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from constellation_report.analyses.constellation.settings import Combine, Normalize
from constellation_report.errors import InputError
from constellation_report.inputs.gene_sets import GeneSets
from constellation_report.notices import Notice, count, notice_of
from constellation_report.runtime.workers import Workers
from constellation_report.stats.rows import Floats, chunks, counts
from constellation_report.stats.ssgsea import ssgsea

MOST_SCORES = 200_000_000
"""Sets times samples. The ranking holds several copies, at 8 bytes a score."""

_SAMPLES_IN_PIECE = 16
_UP, _DOWN = "_UP", "_DN"


@dataclass(frozen=True)
class ChosenSets:
    """The sets to analyse. Each is one of the collection's, or the difference of two."""

    sets: GeneSets
    """A combined set has the genes of both its halves."""
    parts: GeneSets
    signs: csr_array
    """(sets, parts): 1 for a set's own part or its first half, −1 for its second half."""
    notices: tuple[Notice, ...]


def choose_sets(
    gene_sets: GeneSets, measured: pd.Index, min_overlap: int, combine: Combine = "off"
) -> ChosenSets:
    """The sets that have enough measured genes."""
    overlap = overlaps(gene_sets, measured)
    notices = overlap_notices(overlap, min_overlap)
    return combined(listed_sets(gene_sets, overlap.index[overlap >= min_overlap]), combine, notices)


def combined(parts: GeneSets, combine: Combine, notices: tuple[Notice, ...] = ()) -> ChosenSets:
    halves, renamed = combinations(parts.names, combine)
    signs = matching(parts.names, halves["first"]) - matching(parts.names, halves["second"])
    return ChosenSets(unions(parts, halves), parts, signs, (*notices, *renamed))


@dataclass(frozen=True)
class ScoredSets:
    scores: pd.DataFrame
    """(sets, samples)."""
    chosen: ChosenSets

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What became of the sets, and which of these samples lack scores."""
        return (*self.chosen.notices, *_missing_score_notices(self.scores))


def score_gene_sets(
    expression: pd.DataFrame,
    gene_sets: GeneSets,
    *,
    weight: float = 0.75,
    normalize: Normalize = "none",
    min_overlap: int = 10,
    combine: Combine = "off",
    workers: Workers | None = None,
) -> ScoredSets:
    """Score each sample of a (unique genes, samples) table on the genes that it has."""
    chosen = choose_sets(gene_sets, expression.index, min_overlap)
    names = chosen.parts.names
    require_room(len(names), expression.shape[1])
    members = chosen.parts.members @ matching(gene_sets.genes, expression.index).T
    score = partial(
        _score_piece, members=members, weight=weight, normalize=normalize, min_overlap=min_overlap
    )
    values = expression.to_numpy(dtype=float)
    pieces = [values[:, part] for part in chunks(values.shape[1], _SAMPLES_IN_PIECE)]
    scores = np.hstack(list((workers or Workers()).map(score, pieces, "Scoring gene sets")))
    empty = counts(scores) == 0
    notices = (*chosen.notices, *_unscorable_notices(names, empty, min_overlap))
    chosen = combined(listed_sets(chosen.parts, names[~empty]), combine, notices)
    scores = (chosen.signs @ matching(names, chosen.parts.names)) @ scores
    table = pd.DataFrame(scores, chosen.sets.names, expression.columns, copy=False)
    return ScoredSets(table, chosen)


def overlaps(gene_sets: GeneSets, measured: pd.Index) -> pd.Series:
    """How many of each set's genes are among the measured ones."""
    matched = gene_sets.members @ gene_sets.genes.isin(measured).astype(float)
    return pd.Series(matched.astype(int), gene_sets.names)


def overlap_notices(overlap: pd.Series, min_overlap: int) -> tuple[Notice, ...]:
    """The sets that have too few measured genes. It is an error if all do."""
    below = overlap[overlap < min_overlap]
    if len(below) == len(overlap):
        raise InputError(
            f"no gene set has {count(min_overlap, 'gene')} in the data; "
            f"the most is {max(overlap, default=0)}.",
            "Lower min_overlap, or use gene sets that name the measured genes.",
            setting="constellation.ssgsea.min_overlap",
        )
    text = (
        f"Left out {count(len(below), 'gene set')} with fewer than "
        f"{count(min_overlap, 'measured gene')}."
    )
    return tuple(notice_of(text, (f"{name} ({size})" for name, size in below.items())))


def require_room(sets: int, samples: int) -> None:
    if sets * samples > MOST_SCORES:
        raise InputError(
            f"{sets:,} gene sets in {samples:,} samples make more than {MOST_SCORES:,} scores.",
            "Use a smaller collection, or fewer samples; sum single cells by sample and type.",
            setting="constellation.gene_sets",
        )


def _score_piece(
    expression: Floats, *, members: csr_array, weight: float, normalize: Normalize, min_overlap: int
) -> Floats:
    samples = np.ascontiguousarray(expression.T)
    return ssgsea(samples, members, weight=weight, normalize=normalize, min_overlap=min_overlap)


def matching(known: pd.Index, wanted: pd.Index | pd.Series) -> csr_array:
    """(wanted, known), 1 where the names are equal."""
    columns = known.get_indexer(wanted)
    rows = np.flatnonzero(columns >= 0)
    return csr_array((np.ones(len(rows)), (rows, columns[rows])), (len(wanted), len(known)))


def _unscorable_notices(
    names: pd.Index, empty: NDArray[np.bool_], min_overlap: int
) -> tuple[Notice, ...]:
    if empty.all():
        raise InputError(
            "no gene set can be scored in any sample. A score needs a sample whose values differ "
            f"after normalisation, and a set with at least {min_overlap} of its measured genes "
            "but not all of them.",
            "Give the whole expression table, with the genes that are in no set too.",
        )
    text = (
        f"Left out {count(empty.sum(), 'gene set')} that no sample can score: a set needs "
        f"{count(min_overlap, 'gene')} with values, and must not hold every measured gene."
    )
    return tuple(notice_of(text, names[empty]))


def _missing_score_notices(scores: pd.DataFrame) -> Iterator[Notice]:
    missing = scores.isna().to_numpy()
    samples = missing.all(axis=0)
    if samples.any():
        yield Notice(
            f"No scores for {count(samples.sum(), 'sample')} whose values are all equal after "
            "normalisation, or too few.",
            tuple(scores.columns[samples]),
        )
    if (sets := missing[:, ~samples].any(axis=1)).any():
        yield Notice(
            f"Some scores are missing for {count(sets.sum(), 'gene set')}, where a sample has too "
            "few of the set's genes, no other gene, or only genes at the sample's mean.",
            tuple(scores.index[sets]),
        )


def set_names(gene_sets: GeneSets) -> list[str]:
    """The names that scores may go by: each set's, and X for a pair of X_UP and X_DN."""
    names = dict.fromkeys(gene_sets.names)
    stems = (name.removesuffix(_UP) for name in names if name.endswith(_UP))
    return list(names | dict.fromkeys(stem for stem in stems if stem + _DOWN in names))


def listed_sets(gene_sets: GeneSets, names: pd.Index) -> GeneSets:
    """The sets of these names. X has the genes of X_UP and X_DN if only those two are listed."""
    listed = set(gene_sets.names)
    halves = [
        (name + _UP, name + _DOWN)
        if name not in listed and {name + _UP, name + _DOWN} <= listed
        else (name, None)
        for name in names
    ]
    return unions(gene_sets, pd.DataFrame(halves, names, ["first", "second"]))


def combinations(names: pd.Index, combine: Combine) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows of the result, each with the set that gives its score and any to subtract."""
    scored = set(names)
    stems = {name.removesuffix(_UP) for name in names if name.endswith(_UP) and combine != "off"}
    stems = {stem for stem in stems if stem and stem + _DOWN in scored}
    replaced = {stem + half for stem in stems for half in (_UP, _DOWN) if combine == "replace"}
    rows: dict[str, tuple[str, str | None]] = {}
    renamed = []
    for name in names:
        if name.endswith(_UP) and (stem := name.removesuffix(_UP)) in stems:
            label = stem
            while label in scored:
                label += " (UP - DN)"
            rows[label] = (name, stem + _DOWN)
            renamed += [label] if label != stem else []
        if name not in replaced:
            rows[name] = (name, None)
    halves = pd.DataFrame(rows.values(), pd.Index(rows, name=names.name), ["first", "second"])
    text = f"Renamed {count(len(renamed), 'combined set')} whose name another set has."
    return halves, tuple(notice_of(text, renamed))


def unions(gene_sets: GeneSets, halves: pd.DataFrame) -> GeneSets:
    """For each row, the genes of whichever of its `first` and `second` the collection lists."""
    genes = gene_sets.members.shape[1]
    padded = vstack([gene_sets.members, csr_array((1, genes))], "csr")  # Row -1 has no genes.
    first, second = (padded[gene_sets.names.get_indexer(halves[h])] for h in ("first", "second"))
    members = first.maximum(second)
    links = {name: gene_sets.links[name] for name in halves.index if name in gene_sets.links}
    return replace(gene_sets, names=halves.index, members=members, links=links)
