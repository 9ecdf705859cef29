"""Jobs in a process of their own that is killed, or whose disk is full, or whose memory is capped."""

import errno
import multiprocessing
import os
import signal
import sys
import threading
import time
from itertools import count
from pathlib import Path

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


def _exit_code(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    process.join(60)
    process.kill()
    return process.exitcode


def moments_of(job):
    """Run `job`, and count the moments at which `killed_at` can end it."""
    reached = multiprocessing.get_context("fork").RawValue("q")
    assert _exit_code(lambda: _watched(job, lambda moment: setattr(reached, "value", moment))) == 0
    return reached.value


def killed_at(job, last):
    """Kill `job` at a moment, which unlike a delay is the same on any machine. False if it had finished."""
    code = _exit_code(lambda: _watched(job, lambda now: now >= last and os.kill(os.getpid(), signal.SIGKILL)))
    assert code in (0, -signal.SIGKILL), "the job failed by itself"
    return code != 0


def _watched(job, at_moment):
    """A moment is the one before Python makes, writes, moves or removes a file or folder."""
    moments = count(1)

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir"):
            at_moment(next(moments))

    sys.addaudithook(hook)
    job()


def ends_within(job, spare_bytes, cpu_s):
    """Whether `job` ends well with only so much more memory than this process has, and so much CPU time."""
    import resource

    def limited():
        most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + spare_bytes
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s))
        job()

    return _exit_code(limited) == 0


def fails_on_a_full_disk(job, most_bytes):
    """Whether `job` ends in the system's own error when no file may grow past `most_bytes`."""
    import resource

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        try:
            job()
        except OSError as error:
            os._exit(error.errno)

    return _exit_code(limited) == errno.EFBIG
