"""The cheap |NMI| that permutation tests compare: fixed kernel widths, on a coarse grid.

Each sample spreads the same total weight over the grid. Relabelling then leaves both margins as
they are, so a labelling's |NMI| is higher exactly when its joint entropy is lower.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from constellation_report.stats.bandwidth import widest
from constellation_report.stats.kernels import Kernels
from constellation_report.stats.rows import Floats, chunks, rescaled

Singles = NDArray[np.float32]

GRID = 12
TOLERANCE = 2e-6
"""Entropies within this share of each other differ only by float32 rounding, and count as tied."""

_CACHE_CELLS = 60_000
_FEWEST_SETS_AT_ONCE = 16


@dataclass(frozen=True)
class Observed:
    """Sets' scores beside a phenotype, as weights on the grid."""

    scores: Singles
    """(samples, sets, GRID)."""
    phenotype: Singles
    """(samples, grid points), with two points for two classes."""
    entropy: Singles
    """(sets, 1), under the true labels."""

    @classmethod
    def of(cls, scores: Floats, phenotype: Floats) -> "Observed":
        two_classes = np.isin(phenotype, (phenotype.min(), phenotype.max())).all()
        x = _on_grid(scores, GRID) / np.float32(len(phenotype))
        y = _on_grid(phenotype[None], 2 if two_classes else GRID)[:, 0]
        return cls(x, y, _entropy(_joint(x, y[:, :, None])))

    def __getitem__(self, sets: NDArray[np.bool_]) -> "Observed":
        return Observed(self.scores.compress(sets, axis=1), self.phenotype, self.entropy[sets])

    def labels(self, labellings: NDArray[np.intp]) -> Singles:
        """(samples, grid points, labellings), from (labellings, samples) indices."""
        return np.take(self.phenotype, labellings.T, axis=0).mT.copy()

    def matched_by(
        self, labels: Singles, shuffles: NDArray[np.intp], *, seldom: bool = False
    ) -> NDArray[np.bool_]:
        """Whether |NMI| is at least the observed one: (sets, shuffles × labellings).

        Each of the (shuffles, samples) permutations of the scores meets each labelling. Where
        that is `seldom` so, a cheap bound is tried first; the answer is the same.
        """
        samples, sets, _ = self.scores.shape
        shuffled = np.take(self.scores, shuffles.T, axis=0).reshape(samples, -1, GRID)
        ceilings = np.tile(self.entropy * (1 + TOLERANCE), (len(shuffles), 1))
        at_once = max(_CACHE_CELLS // (GRID * labels[0].size), _FEWEST_SETS_AT_ONCE)
        matched = np.zeros((len(ceilings), labels.shape[2]), dtype=bool)
        for part in chunks(len(ceilings), at_once):
            joint, ceiling = _joint(shuffled[:, part], labels), ceilings[part]
            near = (_entropy_floor(joint) <= ceiling).any(axis=1) if seldom else slice(None)
            if len(joint := joint[near]):
                matched[part][near] = _entropy(joint) <= ceiling[near]
        return matched.reshape(len(shuffles), sets, -1).swapaxes(0, 1).reshape(sets, -1)


def _joint(scores: Singles, labels: Singles) -> Singles:
    """(sets, cells, labellings) probabilities, from one matrix product."""
    samples, _, labellings = labels.shape
    joint = scores.reshape(samples, -1).T @ labels.reshape(samples, -1)
    return joint.reshape(scores.shape[1], -1, labellings)


def _entropy(joint: Singles) -> Singles:
    return -np.einsum("scl,scl->sl", joint, np.log(joint))


def _entropy_floor(joint: Singles) -> Singles:
    """At most 0.07 below the entropy, with no logarithms.

    A float32's bits, as an integer over 2^23, fall short of 127 + log2 by 0 to 0.0861 (Mitchell
    1962, doi:10.1109/TEC.1962.5219391). The rest of 0.09 covers rounding.
    """
    bits = np.einsum("scl,scl->sl", joint, joint.view(np.int32).astype(np.float32))
    return (127 - 0.09 - bits / 2**23) * math.log(2)


def _on_grid(values: Floats, points: int) -> Singles:
    """(samples, rows, points) weights."""
    kernels = Kernels.of(rescaled(values), widest)
    # A kernel under half a step wide could not tell where a sample lies between two grid points.
    widths = np.maximum(kernels.widths, 1 / (GRID - 1))
    grid = (2 * np.arange(points) + 1 - points) / (points - 1)
    weights = Kernels(kernels.centres, widths).at(grid)
    return (weights / weights.sum(axis=1, keepdims=True)).transpose(2, 0, 1).copy()
