"""`annealnet design` and `annealnet suggest`."""

from annealnet.cli.parsing import TableArgument, with_flags
from annealnet.cli.terminal import Display
from annealnet.options import DesignOptions, SuggestOptions


@with_flags
def design(options: DesignOptions) -> None:
    """Plan the first runs of an experiment from its factors.

    Example: annealnet design --factor heat=60:140 --factor metal=iron,tin
    """
    from annealnet.spreadsheets import write_table
    from annealnet.workflow.planning import design_table

    with Display("Planning") as display:
        sheet = design_table(options=options, progress=display.progress, on_note=display.note)
    if options.out is None:
        write_table(sheet, None)


@with_flags
def suggest(table: TableArgument, options: SuggestOptions) -> None:
    """Choose the next runs of an experiment from the runs so far.

    A row with a blank result is taken for a run that is still under way.

    Example: annealnet suggest runs.csv --maximize yield --out next.csv
    """
    from annealnet.spreadsheets import write_table
    from annealnet.workflow.planning import suggest_table

    with Display("Choosing") as display:
        sheet = suggest_table(table, options=options, progress=display.progress, on_note=display.note)
    if options.out is None:
        write_table(sheet, None)
