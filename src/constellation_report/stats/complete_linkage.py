"""Complete linkage for many thousands of rows.

This is SciPy's nearest-neighbour chain (Müllner 2011), with its ties and so with its result. SciPy
rewrites a column of the distance matrix at each merge, which misses the processor's cache at every
cell. Here a cluster's distances catch up with the merges only when they are next read.
"""

import numpy as np

from constellation_report.stats.rows import Floats

_KEPT_IN_CHAIN = 64


def complete_linkage(distances: Floats, size: int) -> Floats:
    """SciPy's linkage matrix for the condensed `distances` of `size` rows."""
    if not np.isfinite(distances.sum()):
        raise ValueError("distances must be finite")
    clusters = _Clusters(distances, size)
    chain: list[int] = []
    merges = []
    for _ in range(size - 1):
        if not chain:
            chain.append(clusters.first())
        while True:
            reach = clusters.distances_from(chain[-1])
            nearest = int(reach.argmin())
            if len(chain) > 1 and reach[chain[-2]] <= reach[nearest]:
                break
            chain.append(nearest)
            if len(chain) > _KEPT_IN_CHAIN:
                clusters.forget(chain[-_KEPT_IN_CHAIN])
        low, high = sorted((chain.pop(), chain.pop()))
        merges.append((float(reach[nearest]), low, high))
        clusters.merge(low, high)
    return _numbered(sorted(merges, key=lambda merge: merge[0]), size)


class _Clusters:
    """The clusters so far, each known by its highest row."""

    def __init__(self, distances: Floats, size: int) -> None:
        rows = np.arange(size)
        self._condensed = distances
        self._offsets = rows * (2 * size - rows - 3) // 2 - 1
        self._alive = np.ones(size, dtype=bool)
        self._single = np.ones(size, dtype=bool)
        self._merges = 0
        self._absorbed = np.empty(size, dtype=np.intp)
        self._now_in = np.empty(size, dtype=np.intp)
        self._known: dict[int, tuple[Floats, int]] = {}
        """Distances from a cluster, and how many merges they take into account."""

    def first(self) -> int:
        return int(self._alive.argmax())

    def distances_from(self, cluster: int) -> Floats:
        """Infinite for the cluster itself, and for the rows that no longer name one."""
        reach, seen = self._known.get(cluster) or (self._row(cluster), 0)
        absorbed = self._absorbed[seen : self._merges]
        np.maximum.at(reach, self._now_in[seen : self._merges], reach[absorbed])
        reach[absorbed] = np.inf
        self._known[cluster] = (reach, self._merges)
        return reach

    def merge(self, low: int, high: int) -> None:
        reach = self.distances_from(high)
        np.maximum(reach, self.distances_from(low), out=reach)
        del self._known[low]
        self._alive[low] = self._single[high] = False
        self._absorbed[self._merges], self._now_in[self._merges] = low, high
        if not self._single[low]:
            earlier = self._now_in[: self._merges]
            earlier[earlier == low] = high
        self._merges += 1

    def forget(self, cluster: int) -> None:
        """Free what can be read again, so that a long chain does not copy the whole matrix."""
        if self._single[cluster]:
            self._known.pop(cluster, None)

    def _row(self, row: int) -> Floats:
        later = self._offsets[row] + row + 1
        above = self._condensed.take(self._offsets[:row] + row)
        below = self._condensed[later : later + len(self._offsets) - row - 1]
        return np.concatenate([above, [np.inf], below])


def _numbered(merges: list[tuple[float, int, int]], size: int) -> Floats:
    """Name each cluster as SciPy does, by the step that formed it."""
    node, leaves = list(range(size)), [1] * size
    linkage = np.empty((size - 1, 4))
    for step, (height, low, high) in enumerate(merges):
        leaves[high] += leaves[low]
        linkage[step] = (*sorted((node[low], node[high])), height, leaves[high])
        node[high] = size + step
    return linkage
