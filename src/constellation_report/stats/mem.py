"""Marker Enrichment Modeling scores (Diggins et al. 2017, doi:10.1038/nmeth.4149).

Medians keep their sign here. The R package cytoMEM takes their absolute values, which can turn a
depleted marker into an enriched one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.stats.natural_order import in_natural_order
from constellation_report.stats.pooled_quantiles import Sorter
from constellation_report.stats.rows import Floats

DEFAULT_FLOOR = 0.5
FULL_SCORE = 10
# With no reference, a marker whose median is below this earns nothing for being uniform.
EXPRESSED = 1.44

Group = tuple[int, ...]
NEVER = 21
"""The difference given to rows that lack different markers: more than any two scores have."""


@dataclass(frozen=True)
class MemContrast:
    """Populations beside their references."""

    own: Floats
    """(populations, markers, 3) quartiles."""
    reference: Floats
    """The same of each population's reference."""
    referenceless: bool = False

    @property
    def difference(self) -> Floats:
        """Median less reference median. Rounding error is 0, as its sign would sign the score."""
        own, other = median(self.own), median(self.reference)
        return np.where(np.isclose(own, other, rtol=1e-11, atol=0), 0.0, own - other)

    @property
    def differs(self) -> NDArray[np.bool_]:
        """Where medians are equal a score is all spread, and could name a marker that is absent."""
        return np.abs(self.difference) > 0


def median(quartiles: Floats) -> Floats:
    return quartiles[..., 1]


def iqr(quartiles: Floats) -> Floats:
    return quartiles[..., 2] - quartiles[..., 0]


def against_zero(own: Floats, all_cells: Floats) -> MemContrast:
    """The referenceless contrast: median 0, and the median of the markers' IQRs over all cells."""
    half = np.nanmedian(iqr(all_cells)) / 2
    return MemContrast(own, np.broadcast_to([-half, 0.0, half], own.shape), referenceless=True)


def automatic_floor(contrast: MemContrast) -> float:
    """The mean, over markers and both sides, of the least IQR among the dimmest populations."""
    least = []
    for quartiles in (contrast.own, contrast.reference):
        for medians, spreads in zip(median(quartiles).T, iqr(quartiles).T, strict=True):
            if not np.isnan(medians).all():
                least.append(spreads[medians <= np.nanquantile(medians, 0.25)].min())
    return float(np.mean(least)) if least else 0.0


def raw_scores(contrast: MemContrast, floor: float) -> Floats:
    """(populations, markers) scores before scaling; NaN where either side has no values."""
    ratio = np.maximum(iqr(contrast.reference), floor) / np.maximum(iqr(contrast.own), floor)
    uniformity = np.maximum(ratio - 1, 0)
    difference = contrast.difference
    if contrast.referenceless:
        return np.maximum(difference + np.where(difference < EXPRESSED, 0, uniformity), 0)
    return np.where(difference < 0, difference - uniformity, difference + uniformity)


def scale_factor(raw: Floats) -> float:
    """What makes the largest score ±10; 1 for a table of zeros."""
    largest = np.nanmax(np.abs(raw), initial=0)
    return float(FULL_SCORE / largest) if largest > 1e-300 else 1.0


def similarity(a: Floats, b: Floats) -> Floats:
    """(a's rows, b's rows): 100 less 5 times the RMS difference, on the markers that both have."""
    result = np.full((len(a), len(b)), np.nan)
    for row, scores in zip(result, a, strict=True):
        squares = (b - scores) ** 2
        shared = (~np.isnan(squares)).sum(axis=1)
        np.divide(np.nansum(squares, axis=1), shared, out=row, where=shared > 0)
    return 100 - 5 * np.sqrt(result)


@dataclass(frozen=True)
class Label:
    """Markers and the sizes of their rounded scores, strongest first; ties keep their order."""

    enriched: tuple[tuple[str, int], ...]
    depleted: tuple[tuple[str, int], ...]

    @property
    def terms(self) -> list[tuple[str, int]]:
        """Both sides together, with their signs."""
        signed = [*self.enriched, *((marker, -size) for marker, size in self.depleted)]
        return sorted(signed, key=lambda term: -abs(term[1]))

    def up(self, threshold: float) -> list[str]:
        return [f"{marker}+{size}" for marker, size in self.enriched if size >= threshold]

    def down(self, threshold: float) -> list[str]:
        return [f"{marker}-{size}" for marker, size in self.depleted if size >= threshold]

    def text(self, threshold: float) -> str:
        up, down = (" ".join(side) or "None" for side in (self.up(threshold), self.down(threshold)))
        return f"▲ {up} ▼ {down}"


def rounded(scores: Floats) -> Floats:
    """Whole scores, halves to even, where a half is one to the digits that tables show."""
    return np.rint(np.round(scores, 9))


def make_labels(
    scores: Floats, counted: NDArray[np.bool_], markers: Sequence[str]
) -> tuple[Label, ...]:
    """The label of each row of (populations, markers) scores, from the markers that count there."""
    labels = []
    for own, sizes, counts in zip(scores, np.abs(rounded(scores)), counted, strict=True):
        order = np.argsort(-sizes, kind="stable")
        sides = (order[(counts & side)[order]] for side in (own >= 0, own < 0))
        labels.append(Label(*(tuple((markers[n], int(sizes[n])) for n in side) for side in sides)))
    return tuple(labels)


def passing_p(p: Floats, tests: int, fdr: float) -> float:
    """The largest p-value that Benjamini-Hochberg would pass, were these the least of `tests`."""
    limits = fdr * np.arange(1, p.size + 1) / tests
    return (
        1.0 if fdr == 1 else float(limits[np.sort(p, axis=None) <= limits].max(initial=limits[0]))
    )


def label_classes(
    values: Floats, classes: Sequence[str], features: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, Label]]:
    """Each class's MEM scores and label against all other samples.

    `values` is (features, samples), on one scale. The scores are (classes, features).
    """
    names = in_natural_order(list(set(classes)))
    sorter = Sorter(pd.Index(names).get_indexer(list(classes)), len(names))
    alone = np.eye(len(names), dtype=bool)
    pools = np.vstack([alone, ~alone])
    quartiles = np.empty((len(pools), len(features), 3))
    for feature, row in enumerate(values):
        quartiles[:, feature] = sorter.sort([row]).quartiles(pools, None)
    contrast = MemContrast(quartiles[: len(names)], quartiles[len(names) :])
    raw = raw_scores(contrast, DEFAULT_FLOOR)
    scores = raw * scale_factor(raw)
    labels = make_labels(scores, contrast.differs, features)
    return pd.DataFrame(scores, names, list(features)), dict(zip(names, labels, strict=True))


def largest_differences(scores: Floats) -> Floats:
    """The largest difference on any marker between each pair of rows."""
    missing = np.isnan(scores)
    filled = np.where(missing, 0, scores)
    return np.array(
        [
            np.where(missing != absent, NEVER, np.abs(filled - row)).max(axis=1)
            for row, absent in zip(filled, missing, strict=True)
        ]
    )


def merge_tree(scores: Floats) -> Floats:
    """The complete linkage of the rows by their largest difference, in SciPy's form.

    Whole scores tie often. A tie goes to the earliest pair of rows, which SciPy does not promise.
    """
    rows = len(scores)
    distance = largest_differences(scores)
    np.fill_diagonal(distance, np.inf)
    node, size = list(range(rows)), [1] * rows
    linkage = np.empty((rows - 1, 4))
    for step in range(rows - 1):
        kept, joined = divmod(int(distance.argmin()), rows)
        size[kept] += size[joined]
        linkage[step] = node[kept], node[joined], distance[kept, joined], size[kept]
        node[kept] = rows + step
        distance[kept] = distance[:, kept] = np.maximum(distance[kept], distance[joined])
        distance[joined] = distance[:, joined] = np.inf
    return linkage


def groups_at(linkage: Floats, threshold: float) -> list[Group]:
    """The groups of rows in which no two differ by more than the threshold."""
    rows = len(linkage) + 1
    groups: dict[int, Group] = {row: (row,) for row in range(rows)}
    for node, (a, b, _, _) in enumerate(linkage[linkage[:, 2] <= threshold].astype(int), rows):
        groups[node] = tuple(sorted(groups.pop(a) + groups.pop(b)))
    return sorted(groups.values())
