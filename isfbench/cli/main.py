"""The `isfbench` command."""

import sys

import typer

from isfbench.errors import IsfbenchError

app = typer.Typer(
    help="Datasets and benchmarks for sheet-metal forming.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in ():
    app.command()(command)


def main() -> None:
    try:
        app()
    except (IsfbenchError, OSError) as error:
        sys.exit(f"Error: {error}")
