"""How varied a database's surfaces are, and which formable ones it lacks."""

from isfbench.diversity.candidates import generate_candidates
from isfbench.diversity.embedding import Embedding
from isfbench.diversity.search import least_similar, max_correlation

__all__ = ["Embedding", "generate_candidates", "least_similar", "max_correlation"]
