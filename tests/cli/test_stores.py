"""Real MLflow stores: one that two processes create at once, and a server on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

pytest_plugins = ["small_releases"]


def names(board):
    return sorted(entry["name"] for entry in json.loads(board.stdout)["entries"])


def test_two_first_runs_at_once_lose_nothing(cli, command, bowls, workspace):
    (workspace / "mlflow.db").unlink()
    with ThreadPoolExecutor() as pool:
        ended = list(pool.map(lambda name: command("run", name, "--data", bowls), ["mean", "ridge"]))
    assert [(one.returncode, one.stderr) for one in ended] == [(0, "")] * 2
    assert names(cli("leaderboard", "--data", bowls, "--json")) == ["mean", "ridge"]


@pytest.fixture
def ui(workspace):
    """`isfbench ui`, which is an `mlflow server` on the working folder's store."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [Path(sys.executable).with_name("isfbench"), "ui", "--port", str(port)]
    with subprocess.Popen(line, start_new_session=True) as server:
        try:
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.mark.skipif(os.name != "posix", reason="the server is stopped by its process group")
def test_the_ui_shows_the_runs_and_a_server_takes_new_ones(cli, ui, bowls, monkeypatch, tmp_path_factory):
    (local,) = json.loads(cli("run", "mean", "--data", bowls, "--json").stdout)
    shown = requests.get(f"{ui}/api/2.0/mlflow/runs/get", {"run_id": local["run_id"]}, timeout=60)
    assert shown.json()["run"]["info"]["run_name"] == "mean"

    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("client"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", ui)
    assert cli("run", "ridge", "--data", bowls).code == 0
    assert names(cli("leaderboard", "--data", bowls, "--json")) == ["mean", "ridge"]
    assert list(elsewhere.iterdir()) == []
