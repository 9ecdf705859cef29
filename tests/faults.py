"""Jobs in a process of their own that is killed, or whose disk is full."""

import errno
import multiprocessing
import os
import threading
import time

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="the job runs in a forked process")


def killed(job, server, requests, delay_s):
    """Kill `job` `delay_s` after its `requests`-th request to `server`. False if it had finished by then."""
    reached = threading.Event()
    server.fail(lambda: None, times=requests - 1)
    server.fail(reached.set)
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    deadline = time.monotonic() + 60
    while process.is_alive() and not reached.wait(0.005) and time.monotonic() < deadline:
        pass
    time.sleep(delay_s)
    process.kill()
    process.join()
    server.faults.clear()
    assert process.exitcode <= 0, "the job failed by itself"
    return process.exitcode < 0


def fails_on_a_full_disk(job, most_bytes):
    """Whether `job` ends in the system's own error when no file may grow past `most_bytes`."""
    import resource

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        try:
            job()
        except OSError as error:
            os._exit(error.errno)

    process = multiprocessing.get_context("fork").Process(target=limited)
    process.start()
    process.join(60)
    process.kill()
    return process.exitcode == errno.EFBIG
