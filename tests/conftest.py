"""Settings and fixtures that all tests share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ.update(
    HF_HUB_OFFLINE="1", HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0"
)


@pytest.fixture(scope="session")
def outside_data():
    """Other people's files, which lie beside the checkout and never in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real files are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture
def command(tmp_path):
    """Run the real `isfbench` command in a process of its own, in the test's folder."""

    def run(*arguments, **options):
        line = [Path(sys.executable).with_name("isfbench"), *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, **{"cwd": tmp_path, **options})

    return run
