"""What several benchmarks share: the simulated forming database, and FAISS."""

import argparse
import os
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_info

import isfbench
from isfbench.baselines.studies.forming_database import in_initial_series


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


def release_of(options, folder):
    if options.data:
        return Path(options.data)
    isfbench.fetch("simulated-isf", folder / "source", full=not options.quick)
    isfbench.build(folder / "source", folder / "release")
    return folder / "release"


def planes(options):
    """The representations of the initial series, and of the later experiments."""
    with tempfile.TemporaryDirectory() as folder:
        dataset = isfbench.load(release_of(options, Path(folder)))
        print(f"{dataset.manifest.name} ({dataset.manifest.provenance} data)")
        is_initial = in_initial_series(dataset)
        return dataset.planes[is_initial], dataset.planes[~is_initial]
