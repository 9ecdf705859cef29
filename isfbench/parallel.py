"""Work on all cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib

from isfbench.errors import IsfbenchError
from isfbench.progress import progress

T = TypeVar("T")


def in_chunks(work: Callable[[slice], T], count: int, size: int, label: str = "Working") -> list[T]:
    """Call `work` on slices of `range(count)` in threads; it should release the GIL (`nogil=True`).

    The slices do not depend on the number of cores, so neither do the results.
    """
    chunks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    return in_threads(work, chunks, label)


def in_threads(work: Callable[[Any], T], items: Sequence[Any], label: str) -> list[T]:
    """`work(item)` for each item, in order, on this machine's cores."""
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(progress(label, pool.map(work, items), total=len(items)))


def run_jobs(
    work: Callable[..., T], jobs: Iterable[tuple[Any, ...]], label: str, total: int, threads: int = 1
) -> list[T]:
    """`work(*job)` for each job, in order: on the active joblib backend, else in `threads` local threads."""
    backend, _ = joblib.parallel.get_active_backend()
    is_local = isinstance(backend, joblib.parallel.LokyBackend)
    where = {"backend": "threading", "n_jobs": threads} if is_local else {"n_jobs": -1}
    with joblib.Parallel(return_as="generator", batch_size=1, **where) as parallel:
        return list(progress(label, parallel(joblib.delayed(work)(*job) for job in jobs), total=total))


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Hand `run_jobs` to the Dask scheduler at this address; with None, stay on this machine."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise IsfbenchError('--scheduler needs Dask: install the extra, pip install ".[dask]"') from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise IsfbenchError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
