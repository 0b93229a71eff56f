"""Clustering rows: hierarchically, with the heavier branch on top, and by k-means."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from constellation_report.runtime.workers import Workers
from constellation_report.stats.row_distances import Metric, Triangle
from constellation_report.stats.rows import Floats, chunks

_AT_HAND = 64
Points = NDArray[np.float32]
Labels = NDArray[np.intp]

SEED = 2018
STARTS = 10
_START_SAMPLE = 5_000


@dataclass(frozen=True)
class Tree:
    order: NDArray[np.intp]
    """Row indices, from top to bottom."""
    linkage: NDArray[np.float64]
    """SciPy's (rows - 1, 4) linkage matrix, in which the first child is the upper one."""


def cluster_rows(distances: ArrayLike, weights: ArrayLike, method: str = "complete") -> Tree:
    """Cluster rows by their condensed `distances`, then reorder the tree by their `weights`."""
    return reorder_tree(link_rows(distances, np.size(weights), method), weights)


def link_rows(distances: ArrayLike, size: int, method: str = "complete") -> NDArray[np.float64]:
    """SciPy's linkage matrix for the finite, condensed `distances` of `size` rows."""
    if size < 2:
        return np.empty((0, 4))
    from scipy.cluster.hierarchy import linkage

    return linkage(distances, method)


def reorder_tree(linkage: ArrayLike, weights: ArrayLike) -> Tree:
    """Put the heavier child of each node on top, as EnrichedHeatmap does.

    A node weighs the plain mean of its two children, whatever their sizes. Of two equal children
    the one with the lower index, a leaf or the earlier cluster, goes on top.
    """
    merges = np.array(linkage, dtype=np.float64)
    weight = np.asarray(weights, dtype=np.float64).tolist()
    leaves = len(weight)
    children = np.sort(merges[:, :2], axis=1).astype(np.intp).tolist()
    for pair in children:
        first, second = weight[pair[0]], weight[pair[1]]
        if second > first:
            pair.reverse()
        weight.append((first + second) / 2)
    merges[:, :2] = np.reshape(children, (-1, 2))
    return Tree(_leaf_order(children, leaves), merges)


def prune_tree(tree: Tree, sizes: NDArray[np.intp], least: float) -> tuple[Tree, NDArray[np.intp]]:
    """Only the joins of two branches with `least` rows each, for leaves of `sizes` rows.

    Returns a tree over runs of rows, numbered from the top, and the rows in each run. A thinner
    branch is counted with the run beside it.
    """
    rows = sizes.tolist()
    ends = np.empty(len(sizes), np.intp)
    ends[tree.order] = sizes[tree.order].cumsum()
    bottoms, heights = ends.tolist(), {}
    for (upper, lower), height in zip(
        tree.linkage[:, :2].astype(np.intp).tolist(), tree.linkage[:, 2], strict=True
    ):
        rows.append(rows[upper] + rows[lower])
        bottoms.append(bottoms[lower])
        if min(rows[upper], rows[lower]) >= least:
            heights[bottoms[upper]] = height
    cuts = sorted(heights)
    nodes, merges = np.arange(len(cuts) + 1), []
    for join, (cut, height) in enumerate(heights.items(), len(nodes)):
        pair = nodes[cuts.index(cut) :][:2].copy()
        joined = np.isin(nodes, pair)
        merges.append([*pair, height, joined.sum()])
        nodes[joined] = join
    pruned = Tree(np.arange(len(nodes)), np.array(merges, dtype=np.float64).reshape(-1, 4))
    return pruned, np.diff([0, *cuts, sizes.sum()])


def _leaf_order(children: list[list[int]], leaves: int) -> NDArray[np.intp]:
    order = []
    pending = [leaves + len(children) - 1] if leaves else []
    while pending:
        node = pending.pop()
        if node < leaves:
            order.append(node)
        else:
            pending.extend(reversed(children[node - leaves]))
    return np.array(order, dtype=np.intp)


def complete_linkage(metric: Metric, size: int, workers: Workers | None = None) -> Floats:
    """SciPy's linkage matrix for `size` rows, with their distances in the metric's own precision.

    This is SciPy's nearest-neighbour chain (Müllner 2011), with its ties and so with its result.
    """
    clusters = _Clusters(metric, size, workers or Workers())
    chain: list[int] = []
    merges = []
    for _ in range(size - 1):
        chain = chain or [clusters.first()]
        while True:
            reach = clusters.distances_from(chain[-1])
            nearest = int(reach.argmin())
            if len(chain) > 1 and reach[chain[-2]] <= reach[nearest]:
                break
            chain.append(nearest)
        low, high = sorted((chain.pop(), chain.pop()))
        merges.append((float(reach[nearest]), low, high))
        clusters.merge(low, high)
    return _numbered(sorted(merges, key=lambda merge: merge[0]), size)


class _Clusters:
    """The clusters so far, each known by its highest row.

    The distances of those that were used last are at hand, and go back into the triangle only when
    they must make room. Most are absorbed before that.
    """

    def __init__(self, metric: Metric, size: int, workers: Workers) -> None:
        self._triangle = triangle = Triangle(metric, size, workers)
        self._gone = np.zeros(triangle.width, triangle.dtype)
        """Infinite for the rows that name no cluster."""
        self._gone[size:] = np.inf
        self._lines = np.zeros((_AT_HAND, triangle.width), triangle.dtype)
        self._owners = np.full(_AT_HAND, size)
        self._free = list(range(_AT_HAND))
        self._places: dict[int, int] = {}
        """The line of each cluster at hand, in the order of their last use."""
        self._unwritten: set[int] = set()

    def first(self) -> int:
        return int(self._gone.argmin())

    def distances_from(self, cluster: int) -> Floats:
        """Infinite for the cluster itself, and for the rows that no longer name one."""
        place = self._places.pop(cluster, None)
        if place is None:
            place = self._free.pop() if self._free else self._vacate()
            self._owners[place], reach = cluster, self._lines[place]
            self._triangle.read(cluster, reach)
            reach[self._owners] = self._lines[:, cluster]
            reach[cluster] = np.inf
            reach += self._gone
        self._places[cluster] = place
        return self._lines[place]

    def merge(self, low: int, high: int) -> None:
        reach = self.distances_from(high)
        np.maximum(reach, self.distances_from(low), out=reach)
        self._lines[:, high] = reach[self._owners]
        self._lines[:, low] = self._gone[low] = np.inf
        self._free.append(self._places.pop(low))
        self._unwritten.add(high)

    def _vacate(self) -> int:
        oldest = next(iter(self._places))
        if oldest in self._unwritten:
            self._unwritten.remove(oldest)
            self._triangle.write(oldest, self._lines[self._places[oldest]])
        return self._places.pop(oldest)


def _numbered(merges: list[tuple[float, int, int]], size: int) -> Floats:
    """Name each cluster as SciPy does, by the step that formed it."""
    node, leaves = list(range(size)), [1] * size
    linkage = np.empty((size - 1, 4))
    for step, (height, low, high) in enumerate(merges):
        leaves[high] += leaves[low]
        linkage[step] = (*sorted((node[low], node[high])), height, leaves[high])
        node[high] = size + step
    return linkage


def as_points(matrix: NDArray[np.floating]) -> Points:
    """The rows, centred and on one common scale, with a missing cell at its column's mean."""
    present = ~np.isnan(matrix)
    means = np.sum(matrix, axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
    centred = np.subtract(matrix, means, out=np.zeros(matrix.shape), where=present)
    centred /= max(centred.max(), -centred.min()) or 1.0
    return centred.astype(np.float32)


def kmeans(points: Points, k: int) -> Labels:
    """Each point's cluster, from the best of several k-means++ starts.

    With fewer than `k` distinct points there are fewer clusters.
    """
    from scipy.cluster import vq

    rng = np.random.default_rng(SEED)
    sample = _sample(points, _START_SAMPLE, rng)
    if _distinct(sample, k) < k:  # The sample may have missed a rare pattern.
        sample, k = points, _distinct(points, k)
    starts = (vq.kmeans2(sample, k, iter=1, minit="++", seed=rng)[0] for _ in range(STARTS))
    settled = (vq.kmeans(sample, start)[0] for start in starts)
    best = min(settled, key=lambda centres: np.square(vq.vq(sample, centres)[1]).sum())
    return _renumbered(vq.vq(points, vq.kmeans(points, best)[0])[0])


def representatives(points: Points, most: int) -> tuple[NDArray[np.intp], Labels]:
    """Up to `most` bins of similar points: each bin's central point, and each point's bin."""
    from scipy.cluster import vq

    rng = np.random.default_rng(SEED)
    sample = _sample(points, 5 * most, rng)
    # The mean distance to a centre soon falls by less than this, on the scale of `as_points`.
    centres = vq.kmeans(sample, _sample(np.unique(sample, axis=0), most, rng), thresh=0.01)[0]
    nearest = [vq.vq(points[block], centres) for block in chunks(len(points), _START_SAMPLE)]
    labels, distances = map(np.concatenate, zip(*nearest, strict=True))
    labels = _renumbered(labels)
    central_first = np.argsort(distances, kind="stable")
    return central_first[np.unique(labels[central_first], return_index=True)[1]], labels


def _distinct(points: Points, most: int) -> int:
    """The number of different points, counted no further than `most`."""
    seen = set()
    for point in points:
        seen.add((point + 0).tobytes())
        if len(seen) == most:
            break
    return len(seen)


def _sample(points: Points, most: int, rng: np.random.Generator) -> Points:
    return points if len(points) <= most else points[rng.choice(len(points), most, replace=False)]


def _renumbered(labels: Labels) -> Labels:
    return np.unique(labels, return_inverse=True)[1]
