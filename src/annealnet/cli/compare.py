"""`annealnet compare`."""

from typing import TYPE_CHECKING

import typer

from annealnet.cli.parsing import AsJson, TableArgument, with_flags
from annealnet.cli.terminal import Display, print_columns, print_json, print_steps, terminal_width
from annealnet.options import CompareOptions
from annealnet.translation import in_language

if TYPE_CHECKING:
    from annealnet.workflow.comparing import TableComparison


@with_flags
def compare(table: TableArgument, options: CompareOptions, as_json: AsJson = False) -> None:
    """Compare training methods on the same folds, network and budget, and test their differences.

    Example: annealnet compare example:wine --methods bp,ga-bp,pso-bp,rf
    """
    from annealnet.workflow.comparing import compare_table

    def show(result: "TableComparison") -> None:
        display.hide_bar()
        if as_json:
            print_json(result.to_dict())
        else:
            with in_language(options.language):
                _print_comparison(result)

    with Display("Comparing") as display:
        compare_table(table, options=options, progress=display.progress, on_note=display.note, on_result=show)


def _print_comparison(result: "TableComparison") -> None:
    from annealnet.studies.reports.summaries import budget_note, method_table, splits_note

    typer.echo(splits_note(result))
    typer.echo(f"{budget_note(result)}\n")
    print_columns(method_table(result).columns, terminal_width())
    print_steps(result)
    typer.echo(f"\n{result.verdict}")
