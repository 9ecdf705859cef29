"""What the benchmark scripts share."""

import sys
import time

QUICK = "--quick" in sys.argv


def timed(work, repeats=1):
    """The least wall time of `work()` in seconds, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result
