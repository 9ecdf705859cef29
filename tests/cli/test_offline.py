"""Only commands whose job is a transfer use the network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

pytest_plugins = ["small_releases"]
OFFLINE = Path(__file__).parents[1] / "offline.py"


def watched(*lines, **variables):
    # Libraries keep quiet in tests and in CI, so they must not notice either.
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT") if name in os.environ}
    return subprocess.run(
        [sys.executable, OFFLINE, *lines], env=kept | variables, capture_output=True, text=True
    )


def test_local_work_opens_no_connection(bowls, workspace):
    shutil.copytree(bowls.parent / "source", "source")
    ended = watched(
        "build source release",
        "verify release",
        "run ridge --data release --log-model",
        "submit ridge submissions --data release",
        "leaderboard --data release --html board.html",
    )
    assert ended.returncode == 0, ended.stderr


def test_the_watch_notices_a_connection(workspace):
    ended = watched("download lab/bowls copy", HF_ENDPOINT="http://127.0.0.1:9", HF_HOME=str(workspace))
    assert ended.returncode == 99 and "127.0.0.1" in ended.stderr
