"""The maps: which sets are shown in each direction, and where."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from constellation_report.analyses.constellation.result import (
    CALL_OF,
    Constellation,
    Direction,
    SetMap,
    TestedSets,
)
from constellation_report.analyses.constellation.settings import MAP_SETTINGS, ConstellationSettings
from constellation_report.analyses.constellation.themes import name_groups, strongest_first
from constellation_report.notices import Notice, count
from constellation_report.runtime.program import digest
from constellation_report.runtime.workers import Workers
from constellation_report.stats.bandwidth import cross_validated
from constellation_report.stats.circle_layout import layout
from constellation_report.stats.nmi import FEWEST_SAMPLES, Kernels, nmi_with_later_rows
from constellation_report.stats.rows import Floats, chunks, ratio, rescaled
from constellation_report.stats.set_clusters import cluster_sets

FEWEST_PLACED = 50
"""This many sets get a place, so that a reader can add to a smaller map."""
MOST_SELECTED = 100
"""A selection is mapped whole, up to this many sets a direction, unless `top_n` is given."""
NEAR_COPY = 0.5
"""Sets with a higher Jaccard index than this tell the same story."""

_ROWS_IN_PIECE = 8


def with_maps(
    found: TestedSets, settings: ConstellationSettings, workers: Workers
) -> Constellation:
    whole_selection = found.selected is not None and "top_n" not in settings.model_fields_set
    top_n = MOST_SELECTED if whole_selection else settings.top_n
    sides = [side for side in CALL_OF if settings.direction in (side, "both")]
    maps = tuple(_map(found, side, top_n, settings.map == "distinct", workers) for side in sides)
    used = {**found.used, **settings.model_dump(include=set(MAP_SETTINGS))}
    if whole_selection:
        del used["top_n"]
    notices = (*found.notices, *_selection_notices(found, maps), *_unrelated_notices(found, maps))
    fields = vars(replace(found, used=used, notices=notices))
    return Constellation(**fields, maps=maps, jaccard_threshold=settings.jaccard_threshold)


def _map(
    found: TestedSets, direction: Direction, top_n: int, distinct: bool, workers: Workers
) -> SetMap:
    table, measure = found.ranking.table.set_index("gene_set"), found.ranking.measure
    full = 1 if measure == "nmi" else math.floor(table[measure].abs().fillna(0).max()) + 1
    table = table.assign(strength=table[measure] * (1 if direction == "positive" else -1))
    table = table[(table["strength"] > 0) & table.index.isin(found.selected or table.index)]
    table = table.sort_values(["strength", "gene_set"], ascending=[False, True])
    names, mapped = _placed(table, found, top_n, distinct), min(top_n, len(table))
    # In order of strength, the sets are the same whatever `top_n` is, and so are measured once.
    strongest = table.index[table.index.isin(names)]
    places = strongest.get_indexer(names)
    distances = _distances(found, strongest, workers)[np.ix_(places, places)]
    table = table.loc[names]
    angles, stress = layout(distances, mapped)
    themes = table["theme"][:mapped].where(np.full(mapped, distinct))
    nodes = table.assign(
        rank=np.arange(1, len(names) + 1),
        radius=np.maximum(1 - table["strength"] / full, 0),
        angle=angles,
        cluster=_clusters(themes, distances, found),
    )
    columns = ["rank", "gene_set", "nmi", "radius", "angle", "cluster", "nes", "theme"]
    return SetMap(
        direction=direction,
        nodes=nodes.rename_axis("gene_set").reset_index()[columns],
        mapped=mapped,
        strength=table[measure].to_numpy(),
        full=full,
        distances=distances,
        jaccard=jaccard(found.gene_sets.members[found.gene_sets.names.get_indexer(names)]),
        stress=stress,
    )


def _placed(table: pd.DataFrame, found: TestedSets, top_n: int, distinct: bool) -> pd.Index:
    """Of sets by falling strength: the `top_n` that are mapped, then those a reader may add."""
    most = max(top_n, FEWEST_PLACED)
    if not distinct:
        return table.index[:most]
    names = _distinct_first(table, found, most)
    shown = table[table.index.isin(names[:top_n])]
    # A set that failed its test must not be numbered above a finding.
    order = np.argsort(shown["theme"].isna().to_numpy(), kind="stable")
    return shown.index[order].append(names[top_n:])


def _distances(found: TestedSets, names: pd.Index, workers: Workers) -> Floats:
    """Between these sets' scores or, if there are none, between their leading edges."""
    if found.adjusted is None:
        assert found.leading_edges is not None
        return 1 - jaccard(found.leading_edges[found.gene_sets.names.get_indexer(names)])
    scores = found.adjusted.loc[names].sort_index(axis=1).to_numpy(dtype=float)
    key = digest("pairwise NMI", scores.shape, sha256(scores.tobytes()).digest())
    return 1 - np.nan_to_num(workers.keep(key, partial(_pairwise_nmi, scores, workers)))


def _distinct_first(table: pd.DataFrame, found: TestedSets, most: int) -> pd.Index:
    """A called set of each theme in turn, then the other sets; near-copies only if room is left."""
    members = found.gene_sets.members[found.gene_sets.names.get_indexer(table.index)]
    sizes, sets_by_gene = np.diff(members.indptr), members.T.tocsr()
    table = table.assign(row=np.arange(len(table)))
    called = strongest_first(table[table["theme"].notna()], found.ranking.measure)
    themes = [iter(sets["row"]) for _, sets in called.groupby("theme", sort=False)]
    is_copy = np.zeros(len(table), dtype=bool)
    taken: list[int] = []
    for queues in (deque(themes), deque([iter(table["row"][table["theme"].isna()])])):
        while queues and len(taken) < most:
            queue = queues.popleft()
            if (row := next((row for row in queue if not is_copy[row]), None)) is not None:
                taken.append(row)
                queues.append(queue)
                genes = members.indices[members.indptr[row] : members.indptr[row + 1]]
                listings = sets_by_gene[genes].indices
                shared = np.bincount(listings, minlength=len(table))
                is_copy |= shared > NEAR_COPY * (sizes + sizes[row] - shared)
    return table.index[taken].append(table.index.delete(taken))[:most]


def jaccard(members: csr_array) -> Floats:
    """Of every pair of rows of a (sets, genes) 0/1 matrix; 0 for a row with no genes."""
    members = members.astype(float)
    shared = (members @ members.T).toarray()
    sizes = shared.diagonal()
    return np.nan_to_num(ratio(shared, sizes[:, None] + sizes - shared))


def _pairwise_nmi(scores: Floats, workers: Workers) -> Floats:
    result = np.zeros((len(scores), len(scores)))
    if not len(scores):
        return result
    scores = rescaled(np.ascontiguousarray(scores))
    upper_rows = partial(nmi_with_later_rows, scores, Kernels.of(scores, cross_validated))
    pieces = workers.map(upper_rows, chunks(len(scores), _ROWS_IN_PIECE), "Mapping gene sets")
    result[np.triu_indices(len(scores))] = np.concatenate(list(pieces))
    return result + np.triu(result, 1).T


def _clusters(themes: pd.Series, distances: Floats, found: TestedSets) -> pd.Series:
    """Each mapped set's theme or, for those with none, a cluster of sets that lie close."""
    clusters, rest = themes.astype(object), np.flatnonzero(themes.isna())
    if len(rest):
        groups = cluster_sets(distances[np.ix_(rest, rest)])
        members = [list(themes.index[rest[groups == group]]) for group in range(groups.max() + 1)]
        taken = found.themes["theme"] if themes.notna().any() else ()
        names = name_groups(members, found.gene_sets.genes, taken)
        clusters.iloc[rest] = [names[group] for group in groups]
    return clusters


def _selection_notices(found: TestedSets, maps: Sequence[SetMap]) -> Iterator[Notice]:
    mapped = {name for set_map in maps for name in set_map.nodes["gene_set"][: set_map.mapped]}
    tested = found.gene_sets.names
    if left := tuple(
        name for name in found.selected or () if name in tested and name not in mapped
    ):
        yield Notice(
            f"The map leaves out {count(len(left), 'selected gene set')}: beyond top_n, "
            "in a direction that is not mapped, or not ranked.",
            left,
        )


def _unrelated_notices(found: TestedSets, maps: Sequence[SetMap]) -> Iterator[Notice]:
    if found.scores is None:
        return
    pairs = []
    for set_map in maps:
        names = set_map.nodes["gene_set"][: set_map.mapped]
        present = found.scores.loc[names].notna().to_numpy(dtype=float)
        few = np.argwhere(np.triu(present @ present.T < FEWEST_SAMPLES))
        pairs += [f"{names[a]} and {names[b]}" for a, b in few]
    if pairs:
        yield Notice(
            f"Placed {count(len(pairs), 'pair')} of mapped sets as unrelated, at distance 1: "
            "too few samples have scores for both.",
            tuple(pairs),
        )
