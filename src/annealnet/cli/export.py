"""`annealnet export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from annealnet.cli.parsing import ModelArgument
from annealnet.files import check_kind, check_outputs


class _Form(StrEnum):
    onnx = "onnx"
    python = "python"
    matlab = "matlab"
    excel = "excel"
    formula = "formula"


def export(
    model: ModelArgument,
    to: Annotated[
        _Form | None,
        typer.Option(metavar="FORM", help=f"One of {', '.join(_Form)}. Default: from the suffix of --out."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The file to write. --to formula and --to python print without one."
        ),
    ] = None,
) -> None:
    """Write a model as ONNX, Python, MATLAB, an Excel workbook or a formula.

    Example: annealnet export model.safetensors --to matlab --out my_net.m
    """
    if out is None and to not in (_Form.formula, _Form.python):
        raise ValueError("Name the file to write with --out, or print the equations with --to formula.")
    check_outputs([out], [model])
    check_kind(out, "an export")
    from annealnet.models import exports
    from annealnet.models.loading import load

    trained = load(model)
    if trained.interrupted_:
        typer.echo(f"The training of {model} was interrupted before it finished.", err=True)
    if out is not None:
        exports.export(trained, out, to)
        typer.echo(f"Wrote {out}.", err=True)
    else:
        # As bytes, since on Windows redirected text takes the local code page, which Python cannot import.
        typer.echo(exports.render(trained, str(to)), nl=False)
