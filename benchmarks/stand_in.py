"""What several benchmarks share: their releases, the forming baselines, and FAISS."""

import argparse
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_info

import isfbench
from isfbench.baselines.studies.forming_database import in_initial_series

MODELS = ("mean", "ridge", "neighbours", "mlp", "boosting", "best")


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


@contextmanager
def opened(data, name="simulated-isf", full=False):
    """The release in the folder `data`; without one, the named source, built in a passing folder."""
    with tempfile.TemporaryDirectory() as folder:
        if not data:
            isfbench.fetch(name, Path(folder, "source"), full=full)
            isfbench.build(Path(folder, "source"), data := Path(folder, "release"))
        yield isfbench.load(data)


def planes(options):
    """The representations of the initial series, and of the later experiments."""
    with opened(options.data, full=not options.quick) as dataset:
        print(f"{dataset.manifest.name} ({dataset.manifest.provenance} data)")
        rows, is_initial = dataset.planes, in_initial_series(dataset)
        return rows[is_initial], rows[~is_initial]
