import numpy as np
import pytest
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

from constellation_report.stats.ordering import (
    as_points,
    cluster_rows,
    complete_linkage,
    kmeans,
    prune_tree,
    reorder_tree,
    representatives,
)


def plain_order(square, weights):
    """Complete linkage, merging the nearest pair and putting the heavier of the two first."""
    clusters = [([row], weight) for row, weight in enumerate(weights)]
    while len(clusters) > 1:
        pairs = [(a, b) for i, a in enumerate(clusters) for b in clusters[i + 1 :]]
        pair = min(pairs, key=lambda pair: square[np.ix_(pair[0][0], pair[1][0])].max())
        top, bottom = sorted(pair, key=lambda cluster: -cluster[1])
        clusters = [cluster for cluster in clusters if cluster not in pair]
        clusters.append((top[0] + bottom[0], (top[1] + bottom[1]) / 2))
    return clusters[0][0]


@pytest.mark.parametrize("seed", range(4))
def test_order_equals_the_plain_rule(seed):
    rng = np.random.default_rng(seed)
    distances, weights = pdist(rng.normal(size=(25, 4))), rng.normal(size=25)
    tree = cluster_rows(distances, weights)
    assert tree.order.tolist() == plain_order(squareform(distances), weights)
    assert tree.order.tolist() == leaves_list(tree.linkage).tolist()


def test_equal_weights_put_a_leaf_before_a_cluster():
    assert reorder_tree([[1, 0, 1, 2], [3, 2, 2, 3]], [1, 1, 1]).order.tolist() == [2, 0, 1]


@pytest.mark.parametrize("rows", [0, 1])
def test_fewer_than_two_rows_make_no_merge(rows):
    tree = cluster_rows(np.empty(0), np.ones(rows))
    assert (tree.order.tolist(), tree.linkage.shape) == (list(range(rows)), (0, 4))


def test_a_chain_deeper_than_the_call_stack_is_ordered():
    rows = 5000
    chain = [[rows + step - 1 if step else 0, step + 1, step, step + 2] for step in range(rows - 1)]
    assert reorder_tree(chain, np.arange(rows)).order.tolist() == list(range(rows))[::-1]


def test_pruning_keeps_the_joins_of_thick_branches_and_every_row():
    points = np.array([0, 1, 10, 11, 30, 31, 100.0])
    tree = cluster_rows(pdist(points[:, None]), -points)
    pruned, runs = prune_tree(tree, np.ones(7, np.intp), least=2)
    assert runs.tolist() == [2, 2, 3]
    assert pruned.linkage.tolist() == [[0, 1, 11, 2], [3, 2, 31, 3]]
    assert prune_tree(tree, np.ones(7, np.intp), least=4)[1].tolist() == [7]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("tied", [False, True])
def test_equals_scipy_ties_included(seed, tied):
    rng = np.random.default_rng(seed)
    points = rng.random((rng.integers(2, 1200), 3)) * 9
    distances = pdist(points.round() if tied else points)
    assert np.array_equal(linked(distances), linkage(distances, "complete"))


def linked(distances):
    square = squareform(distances)
    return complete_linkage(lambda rows, others: square[np.ix_(rows, others)], len(square))


def test_equals_scipy_when_the_chain_runs_through_every_row():
    distances = pdist(np.cumsum(np.linspace(2, 1, 300))[:, None]).astype(np.float32)
    assert np.array_equal(linked(distances), linkage(distances, "complete"))


def test_missing_distance_is_refused():
    with pytest.raises(ValueError, match="finite"):
        cluster_rows([1, np.nan, 2], np.ones(3))


def planted(rows, seed=0):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(0, 4, rows)
    return kinds, 6 * np.eye(4, 12)[kinds] + rng.normal(0, 0.5, (rows, 12))


def test_planted_clusters_are_found_despite_missing_cells():
    kinds, matrix = planted(6000)
    matrix[::3, 7] = np.nan
    assert len(set(zip(kinds, kmeans(as_points(matrix), 4), strict=True))) == 4


def test_fewer_patterns_give_fewer_clusters():
    labels = kmeans(as_points(np.array([[0.0, 1], [0, 1], [5, 5]])), 3)
    assert sorted(np.bincount(labels)) == [1, 2]


def test_each_bin_is_of_one_kind_and_holds_its_representative():
    kinds, matrix = planted(2000)
    central, bins = representatives(as_points(matrix), 50)
    assert bins[central].tolist() == list(range(len(central)))
    assert (kinds[central][bins] == kinds).all()
