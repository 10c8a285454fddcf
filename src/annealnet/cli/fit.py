"""`annealnet fit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from annealnet.cli.parsing import AsJson, TableArgument, with_flags
from annealnet.cli.terminal import Display, print_columns, print_json, print_steps, terminal_width
from annealnet.files import NewFile
from annealnet.options import FitOptions
from annealnet.translation import in_language

if TYPE_CHECKING:
    from annealnet.workflow.fitting import TableFit


@with_flags
def fit(table: TableArgument, options: FitOptions, as_json: AsJson = False) -> None:
    """Train a network on a table, score it on held-out rows, and save it.

    Example: annealnet fit example:diabetes --method ga-bp --report report.html
    """
    from annealnet.workflow.fitting import fit_table

    def show(result: "TableFit") -> None:
        display.hide_bar()
        if as_json:
            print_json(result.to_dict())
        else:
            with in_language(options.language):
                _print_scores(result)

    out = options.out or NewFile(f"{Path(table.removeprefix('example:')).stem}.safetensors")
    with Display("Training") as display:
        fit_table(
            table,
            options=replace(options, out=out),
            progress=display.progress,
            on_note=display.note,
            on_result=show,
        )


def _print_scores(fit: "TableFit") -> None:
    from annealnet.studies.reports.summaries import score_columns, splits_note, undefined_scores

    if result := fit.evaluation:
        typer.echo(f"{splits_note(result)}\n")
        print_columns(score_columns(result), terminal_width())
        print_steps(result)
        typer.echo("\n".join(["", result.verdict, *undefined_scores(result)]))
