"""The `annealnet` command. Command modules import the library only when they run, so `--help` is quick."""

import gc
import os
import sys
import threading
import warnings
from pathlib import Path
from typing import Annotated

import typer

import annealnet
from annealnet.cli.app import app as open_app
from annealnet.cli.compare import compare
from annealnet.cli.export import export
from annealnet.cli.fit import fit
from annealnet.cli.optimize import optimize
from annealnet.cli.parsing import Command, Group
from annealnet.cli.plan import design, suggest
from annealnet.cli.predict import predict
from annealnet.cli.terminal import INTERRUPTED
from annealnet.cli.tsp import tsp

app = typer.Typer(cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (fit, predict, compare, optimize, design, suggest, export, tsp, open_app):
    app.command(cls=Command)(command)


@app.callback(invoke_without_command=True)
def describe(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Train small neural networks on tables by backpropagation and global search.

    To start, try: annealnet fit example:wine

    For a command's options and an example: annealnet COMMAND --help
    """
    if version:
        typer.echo(f"annealnet {annealnet.__version__}")
        raise typer.Exit


def _with_home(argument: str) -> str:
    """Windows shells leave ~ to the program."""
    return str(Path.home() / argument[2:]) if argument.startswith(("~/", "~\\")) else argument


def main() -> None:
    # Names that the terminal's encoding lacks must not end the run.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Importing makes many lasting objects. Scanning them again and again, and once more at exit,
    # would take a fifth of a small job's time.
    gc.set_threshold(500_000)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        # Left to fetch the arguments itself, Typer expands them on Windows: data[1].csv becomes data1.csv.
        app([_with_home(argument) for argument in sys.argv[1:]], prog_name="annealnet")
    except (ValueError, OSError, MemoryError) as error:
        typer.echo(f"Error: {str(error) or 'There is not enough memory.'}", err=True)
        raise SystemExit(1) from None
    except SystemExit as ending:
        # All is saved by now, and a normal exit would wait for a thread that is compiling.
        if ending.code == INTERRUPTED and any("ThreadPoolExecutor" in t.name for t in threading.enumerate()):
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()
