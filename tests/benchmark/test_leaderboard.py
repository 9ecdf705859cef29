"""Tracked runs and submissions, merged and ranked."""

import csv
import html.parser
import json
import shutil
from pathlib import Path

import mlflow
import pytest
from sklearn.linear_model import Ridge

import isfbench

pytest_plugins = ["small_releases"]
MARKUP = '=HYPERLINK("x") <script>alert(1)</script> [bold]$\\a$'


@pytest.fixture
def task(bowls, workspace):
    return isfbench.load(bowls).task("unseen-experiment")


def scored(task, name, errors, track=True):
    """A result whose error is the given one throughout each experiment."""
    error = (
        task.keys["experiment_id"].map(dict(zip(["E1", "E2", "E3", "E4"], errors, strict=True))).astype(float)
    )
    return task.score(task.keys.assign(prediction_mm=task.tested.labels[:, 0] + error), name, track=track)


class Failing(Ridge):
    def fit(self, X, y):
        raise RuntimeError("out of patience")


def test_a_run_holds_parameters_metrics_predictions_and_provenance(task):
    result = task.evaluate(Ridge(alpha=3), "mine")
    client = mlflow.MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    run, manifest = client.get_run(result.run_id), task.dataset.manifest
    assert (run.info.status, run.info.run_name, run.data.params["model.alpha"]) == ("FINISHED", "mine", "3")
    assert run.data.metrics["rmse_mm"] == result.metrics["rmse_mm"]
    assert run.data.metrics["group_rmse_mm_high"] == result.intervals["group_rmse_mm"][1]
    assert (run.data.tags["provenance"], run.data.tags["content_hash"]) == (
        "simulated",
        manifest.content_hash,
    )
    assert run.data.tags["version.mlflow"] == mlflow.__version__
    assert "submission/predictions.parquet" in [
        one.path for one in client.list_artifacts(result.run_id, "submission")
    ]


def test_ranks_follow_paired_differences(task):
    scored(task, "first", [1, 2, 3, 4])
    scored(task, "close", [1.5, 1.5, 3.5, 3.6])
    scored(task, "always worse", [1.1, 2.1, 3.1, 4.1], track=False).submit("submissions")
    entries = isfbench.leaderboard(task.dataset.folder).entries()
    found = [(one["name"], one["rank"], one["tied"], one["origin"]) for one in entries]
    assert found == [
        ("first", 1, True, "self-reported"),
        ("close", 1, True, "self-reported"),
        ("always worse", 3, False, "self-reported"),
    ]
    assert entries[0]["rank_interval"] == (1, 2) and entries[2]["rank_interval"] == (2, 3)


def test_one_task_and_version_at_a_time_and_each_result_once(task, later_bowls):
    task.evaluate(Ridge(), "kept").submit("submissions")
    task.dataset.task("unseen-geometry").evaluate(Ridge(), "other task").submit("submissions")
    isfbench.load(later_bowls).task(task.name).evaluate(Ridge(), "other version").submit("submissions")
    board = isfbench.leaderboard(task.dataset, task.name, ["submissions"])
    assert [(one.name, one.record.origin) for one in board.results] == [("kept", "harness")]


def test_a_failed_run_and_a_damaged_submission_are_shown_and_not_ranked(task):
    with pytest.raises(RuntimeError):
        task.evaluate(Failing(), "broken")
    Path(scored(task, "cut", [1] * 4, track=False).submit("submissions"), "predictions.parquet").write_bytes(
        b"x"
    )
    board = isfbench.leaderboard(task.dataset, task.name, ["submissions"])
    assert board.results == [] and [one["status"] for one in board.unranked] == ["failed", "refused"]
    assert "out of patience" in board.unranked[0]["cause"]


def test_runs_survive_moving_their_folder(task, workspace, monkeypatch, tmp_path_factory):
    before = task.evaluate(Ridge(), "before")
    moved = shutil.copytree(workspace, tmp_path_factory.mktemp("moved") / "work")
    shutil.rmtree(workspace / "mlruns")
    monkeypatch.chdir(moved)
    task.evaluate(Ridge(2), "after")
    assert not (workspace / "mlruns").exists()
    board = isfbench.leaderboard(task.dataset)
    assert len(board.results) == 2 and board.find("before").metrics == before.metrics


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_every_form(task, cli):
    scored(task, MARKUP, [1, 2, 3, 4])
    shown = cli("leaderboard", "--data", task.dataset.folder, "--html", "board.html", "--csv", "board.csv")
    assert MARKUP in shown.stdout and "simulated" in shown.stdout
    page = Page(Path("board.html").read_text())
    assert MARKUP in page.texts and "script" not in page.tags
    assert len(page.links) == 3 and all(link.startswith("data:image/png") for link in page.links)
    (row,) = csv.DictReader(Path("board.csv").read_text().splitlines())
    assert (row["name"], row["provenance"], float(row["group_rmse_mm"])) == (f"'{MARKUP}", "simulated", 2.5)
    assert (
        json.loads(cli("leaderboard", "--data", task.dataset.folder, "--json").stdout)["entries"][0]["name"]
        == MARKUP
    )
    assert "--overwrite" in cli("leaderboard", "--data", task.dataset.folder, "--csv", "board.csv").stderr
