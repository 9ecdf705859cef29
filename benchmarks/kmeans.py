"""k-means beside scikit-learn's default `KMeans` and FAISS. Every SSE is computed from the labels alike."""

from functools import partial

import pandas as pd
import stand_in
from sklearn.cluster import KMeans
from timing import timed

from isfbench.diversity import Embedding, cluster, cluster_scores

faiss = stand_in.fair_faiss()
# Passes, and sampled rows per cluster. The first is FAISS's default.
FAISS_EFFORTS = [(25, 256), (50, 1024), (100, 4096)]


def faiss_labels(vectors, k, passes, rows_per_cluster):
    model = faiss.Kmeans(
        vectors.shape[1], k, niter=passes, max_points_per_centroid=rows_per_cluster, min_points_per_centroid=1
    )
    model.train(vectors)
    return model.assign(vectors)[1]


def compare(vectors, k):
    def measured(work):
        seconds, labels = timed(work)
        return seconds, cluster_scores(vectors, labels)["sse"]

    our_seconds, our_sse = measured(lambda: cluster(vectors, k).labels)
    runs = {"isfbench": (our_seconds, our_sse)}
    runs["scikit-learn"] = measured(lambda: KMeans(k, random_state=0).fit(vectors).labels_)
    # FAISS gets more effort until it matches our SSE, or is slower than we are without matching it.
    for effort in FAISS_EFFORTS:
        seconds, sse = measured(partial(faiss_labels, vectors, k, *effort))
        runs["FAISS, {} passes, {} rows a cluster".format(*effort)] = seconds, sse
        if sse <= our_sse or seconds > 2 * our_seconds:
            break
    return [
        (k, name, seconds, seconds / our_seconds, sse, f"{sse / runs['scikit-learn'][1] - 1:+.2%}")
        for name, (seconds, sse) in runs.items()
    ]


def main():
    parser = stand_in.parser(__doc__)
    parser.add_argument("--k", type=int, nargs="+", default=[150, 1000], help="numbers of clusters")
    options = parser.parse_args()
    initial, _ = stand_in.planes(options)
    vectors = Embedding().fit(initial).transform(initial)
    print(f"{len(vectors):,} rows")
    rows = [row for k in options.k for row in compare(vectors, k)]
    columns = ["k", "method", "seconds", "times ours", "SSE", "SSE beside scikit-learn"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
