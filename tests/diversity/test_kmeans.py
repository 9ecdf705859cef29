import numpy as np
import pytest
from embedded_rows import random_rows, real_planes, unit
from sklearn import metrics
from sklearn.cluster import KMeans

from isfbench import IsfbenchError
from isfbench.diversity import Embedding, cluster, cluster_scores


@pytest.fixture(scope="module")
def vectors():
    return Embedding().fit(real_planes()).transform(real_planes())


def squared_error(rows, labels):
    return sum(
        np.square(rows[labels == label] - rows[labels == label].mean(axis=0)).sum() for label in set(labels)
    )


def test_the_result_is_a_fixed_point_as_good_as_scikit_learns(vectors):
    found = cluster(vectors, 60, seed=1)
    r = vectors @ found.centres.T
    np.testing.assert_allclose(r[np.arange(len(r)), found.labels], r.max(axis=1), atol=1e-6)
    means = unit(np.array([vectors[found.labels == label].mean(axis=0) for label in range(60)]))
    np.testing.assert_allclose(np.vecdot(means, found.centres), 1, atol=1e-4)
    assert squared_error(vectors, found.labels) < 1.01 * KMeans(60, random_state=0).fit(vectors).inertia_


def test_groups_of_very_unequal_size_are_found_through_the_samples():
    truth = np.repeat(np.arange(8), [150_000, 30_000, 5000, 1000, 300, 100, 100, 60])
    rows = unit(np.eye(8)[truth] + np.random.default_rng(0).normal(0, 0.003, (len(truth), 8)))
    assert metrics.adjusted_rand_score(truth, cluster(rows, 8).labels) == 1


def test_a_row_that_the_samples_miss_still_gets_its_cluster():
    rows = np.eye(4)[np.r_[np.zeros(200_000, int), 1, 2, 3]]
    assert len(set(cluster(rows, 4).labels[-4:])) == 4


def test_the_seed_alone_decides(vectors, monkeypatch):
    labels = cluster(vectors, 20, seed=3).labels
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    np.testing.assert_array_equal(cluster(vectors, 20, seed=3).labels, labels)
    assert (cluster(vectors, 20, seed=4).labels != labels).any()


@pytest.mark.parametrize(
    ("different", "repeats", "k"), [(1, 1, 1), (30, 1, 30), (30, 1, 1), (5, 40, 12), (40, 9, 39)]
)
def test_clusters_stay_empty_only_for_want_of_different_rows(different, repeats, k):
    found = cluster(np.tile(random_rows(different), (repeats, 1)), k)
    assert len(set(found.labels)) == min(k, different)
    np.testing.assert_allclose(np.linalg.norm(found.centres, axis=1), np.ones(k), atol=1e-6)


def test_zero_rows_take_no_centre():
    found = cluster(np.r_[np.zeros((50, 75)), random_rows(20)], 6)
    assert len(set(found.labels[50:])) == 6


@pytest.mark.parametrize("labelling", ["k-means", "random, with gaps and a singleton"])
def test_scores_equal_scikit_learns(vectors, labelling):
    rows = vectors[::6].astype(float)
    labels = cluster(rows, 25).labels
    if labelling != "k-means":
        labels = np.r_[99, 3 * np.random.default_rng(0).integers(5, size=len(rows) - 1)]
        rows[5:9] = 0
    expected = {
        "sse": squared_error(rows, labels),
        "mse": squared_error(rows, labels) / len(rows),
        "davies_bouldin": metrics.davies_bouldin_score(rows, labels),
        "silhouette": metrics.silhouette_score(rows, labels, metric="cosine"),
        "calinski_harabasz": metrics.calinski_harabasz_score(rows, labels),
    }
    assert cluster_scores(rows, labels) == pytest.approx(expected, rel=1e-5)


def test_the_silhouettes_distance_is_one_minus_r(vectors):
    rows, labels = vectors[::40], cluster(vectors[::40], 9).labels
    expected = metrics.silhouette_score(rows, labels, metric="correlation")
    assert cluster_scores(rows, labels)["silhouette"] == pytest.approx(expected, abs=1e-5)


def test_bad_input_is_named():
    rows = random_rows(10)
    for call, message in [
        (lambda: cluster(rows, 11), "11 clusters need at least as many rows"),
        (lambda: cluster(rows, 0), "k must be"),
        (lambda: cluster(rows * 3, 2), "has length 3"),
        (lambda: cluster(rows * 0, 2), "nothing to cluster"),
        (lambda: cluster_scores(rows, [0] * 10), "at least 2 clusters"),
        (lambda: cluster_scores(rows, [0, 1]), "one label for each of 10 rows"),
    ]:
        with pytest.raises(IsfbenchError, match=message):
            call()
