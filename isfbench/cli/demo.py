"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[
        Path | None, typer.Argument(help="The folder to write; by default ./isfbench-demo.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="The paper's sizes and every baseline.")] = False,
) -> None:
    """Run the whole flow on simulated data, offline, and write one HTML report."""
    from isfbench.workflows.demo import demo

    report = demo(out or Path("isfbench-demo-full" if full else "isfbench-demo"), full=full)
    print(f"The report, on simulated data: {report}\nThe runs, in MLflow: isfbench ui")
