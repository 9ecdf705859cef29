"""Time each command and public function in a process of its own, with peak memory, on simulated data.

A command's time is that of its whole process. A function's is that of the call, and its memory includes
its input. A function that a command only wraps, such as `build`, is timed as the command.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

SIZES = {"small": (20, 20_000), "paper": (70, 1_000_000), "tenfold": (700, 10_000_000)}  # experiments, points
CALLS = [sys.executable, str(Path(__file__).resolve().with_name("everything_calls.py"))]
COMMAND = str(Path(sys.executable).with_name("isfbench"))


@dataclass(frozen=True)
class Step:
    """`line` is a command's arguments; without one, the step is a function of `everything_calls.py`."""

    line: str = ""
    needs: str = "build"
    sizes: tuple[str, ...] = tuple(SIZES)


SMALL, TO_PAPER, DATA = ("small",), ("small", "paper"), "--data release"
HEATING = "--data heating --thickness 14"
PREPARATIONS = {
    "data": Step(needs=""),
    "longer_plan": Step(),
    "lab_folder": Step(needs="data"),
    "predictions": Step(),
}
STEPS = {
    "help": Step("--help", "", SMALL),
    "demo": Step("demo", "", SMALL),
    "fetch": Step("fetch simulated-isf fetched", "", SMALL),
    "fetch-full": Step("fetch simulated-isf fetched --full", "", ("paper",)),
    "init": Step("init lab", "lab_folder"),
    "build": Step("build source release", "data"),
    "build-one-more": Step("build source release", "longer_plan"),
    "verify": Step("verify release"),
    "info": Step("info release"),
    "publish": Step("publish release lab/shapes", sizes=TO_PAPER),
    "download": Step("download lab/shapes copy", "publish", TO_PAPER),
    "run-mean": Step(f"run mean {DATA}"),
    "run-ridge": Step(f"run ridge {DATA}", sizes=TO_PAPER),
    "run-boosting": Step(f"run boosting {DATA}", sizes=TO_PAPER),
    "run-clustering": Step(f"run clustering {DATA}", sizes=TO_PAPER),
    "run-candidate-search": Step(f"run candidate-search {DATA}", sizes=TO_PAPER),
    "export": Step(f"export exported {DATA} --format parquet"),
    "score": Step(f"score guess.csv {DATA}", "predictions"),
    "submit": Step(f"submit guess handed-in {DATA}", "score"),
    "check": Step(f"check handed-in {DATA}", "submit"),
    "leaderboard": Step(f"leaderboard {DATA} --html board.html", "run-mean score"),
    "compare": Step(f"compare mean guess {DATA}", "run-mean score"),
    "suggest": Step(f"suggest suggested {DATA}", sizes=TO_PAPER),
    "predict": Step(f"predict part.stl predicted {DATA} --model ridge --step-depth-mm 0.5", sizes=TO_PAPER),
    "fetch-heating": Step("fetch simulated-line-heating cases", "", SMALL),
    "build-heating": Step("build cases heating", "fetch-heating", SMALL),
    "heating-predict": Step(
        f"heating predict {HEATING} --voltage 30 --current 400 --speed 8 --efficiency 0.75",
        "build-heating",
        SMALL,
    ),
    "heating-plan": Step(f"heating plan {HEATING} --bend-rad 0.005", "build-heating", SMALL),
    "load": Step(),
    "folds": Step(),
    "read_part": Step(needs="data", sizes=SMALL),
    "write_source": Step(needs=""),
    "read_toolpath": Step(needs="write_source"),
    "surface_representation": Step(needs=""),
    "embedding": Step(),
    "cluster": Step(),
    "cluster_scores": Step(),
    "generate_candidates": Step(needs=""),
    "max_correlation": Step(),
    "least_similar": Step(),
}


class Folder:
    """The steps of one size, each run once and after those that it needs."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self.stack, self.cells = path, stack, {}
        self.environment = os.environ | {
            "MLFLOW_TRACKING_URI": f"sqlite:///{path / 'mlflow.db'}",
            "HF_HOME": str(path / "hf"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    def cell(self, name: str) -> str:
        if name not in self.cells:
            step = (PREPARATIONS | STEPS)[name]
            if any(self.cell(needed) == "failed" for needed in step.needs.split()):
                return "failed"
            if name == "publish":
                self._start_hub()
            self.cells[name] = self._measured([COMMAND, *step.line.split()] if step.line else [*CALLS, name])
            print(f"{name}: {self.cells[name]}", file=sys.stderr)
        return self.cells[name]

    def _start_hub(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        hub = self.stack.enter_context(subprocess.Popen([*CALLS, "hub"], cwd=self.path, **pipes))
        url, token = hub.stdout.readline().split()
        self.environment |= {"HF_ENDPOINT": url, "HF_TOKEN": token, "HF_HUB_OFFLINE": "0"}

    def _measured(self, line: list[str]) -> str:
        log, reported = self.path / "log.txt", self.path / "seconds.txt"
        reported.unlink(missing_ok=True)
        with log.open("w") as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                line, cwd=self.path, env=self.environment, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
        seconds = float(reported.read_text()) if reported.exists() else time.perf_counter() - start
        if status:
            print(log.read_text()[-2_000:], file=sys.stderr)
            return "failed"
        peak_gb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        cpu = "" if reported.exists() else f" ({usage.ru_utime + usage.ru_stime:.1f})"
        return f"{seconds:.{1 if seconds > 1 else 2}f} s{cpu}, {peak_gb:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument(
        "--steps", nargs="+", choices=STEPS, default=list(STEPS), metavar="STEP", help=", ".join(STEPS)
    )
    parser.add_argument("--skip", nargs="+", choices=STEPS, default=[], metavar="STEP")
    parser.add_argument("--quick", action="store_true", help="only build, verify and load, at the small size")
    parser.add_argument("--seed", type=int, default=0, help="of the shapes")
    parser.add_argument("--one-part", action="store_true", help="one geometry, which gives unseen-region")
    parser.add_argument("--keep", type=Path, help="a new folder for the data, which is else deleted")
    options = parser.parse_args()
    if options.quick:
        options.sizes, options.steps = ["small"], ["build", "verify", "load"]
    names, columns = [name for name in STEPS if name in options.steps and name not in options.skip], {}
    for size in options.sizes:
        with ExitStack() as stack:
            path = Path(options.keep or stack.enter_context(tempfile.TemporaryDirectory()), size).resolve()
            path.mkdir(parents=True)
            (path / "size.json").write_text(json.dumps([*SIZES[size], options.seed, options.one_part]))
            folder = Folder(path, stack)
            columns[size] = [folder.cell(name) if size in STEPS[name].sizes else "" for name in names]

    print("Simulated data. Wall time (a command's CPU seconds), peak memory.\n")
    rows = [("Step", *columns), ["---"] * (1 + len(columns)), *zip(names, *columns.values(), strict=True)]
    print(*(f"| {' | '.join(row)} |" for row in rows if any(row[1:])), sep="\n")
    if any("failed" in column for column in columns.values()):
        sys.exit("A step failed; its output is above.")


if __name__ == "__main__":
    main()
