"""How varied a database's surfaces are, and which formable ones it lacks."""

from isfbench.diversity.candidates import generate_candidates
from isfbench.diversity.embedding import Embedding
from isfbench.diversity.kmeans import Clustering, cluster
from isfbench.diversity.scores import cluster_scores
from isfbench.diversity.search import least_similar, max_correlation

__all__ = [
    "Clustering",
    "Embedding",
    "cluster",
    "cluster_scores",
    "generate_candidates",
    "least_similar",
    "max_correlation",
]
