"""What the benchmarks of the search and of k-means share: the simulated forming database, and FAISS."""

import argparse
import os
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_info

import isfbench
from isfbench.baselines.studies.forming_database import in_initial_series
from isfbench.release.build import build
from isfbench.workflows.simulators.isf import simulate_isf


def fair_faiss():
    """FAISS's wheel has an old OpenBLAS that takes new processors for very old ones, and runs 5x slower."""
    for library in threadpool_info():
        if "architecture" in library:
            os.environ.setdefault("OPENBLAS_CORETYPE", library["architecture"])
    import faiss

    return faiss


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--quick", action="store_true", help="a small run")
    arguments.add_argument("--data", help="a forming release; by default simulated-isf is built afresh")
    return arguments


def planes(options):
    """The representations of the initial series, and of the later experiments."""
    with tempfile.TemporaryDirectory() as folder:
        release = options.data or Path(folder, "release")
        if not options.data:
            simulate_isf(Path(folder, "source"), full=not options.quick)
            build(Path(folder, "source"), release)
        dataset = isfbench.load(release)
        print(f"{dataset.manifest.name} ({dataset.manifest.provenance} data)")
        is_initial = in_initial_series(dataset)
        return dataset.planes[is_initial], dataset.planes[~is_initial]
