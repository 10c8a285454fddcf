"""`annealnet optimize`."""

import typer

from annealnet.cli.parsing import AsJson, ModelArgument, with_flags
from annealnet.cli.terminal import Display, print_columns, print_json
from annealnet.options import OptimizeOptions
from annealnet.translation import in_language


@with_flags
def optimize(model_file: ModelArgument, options: OptimizeOptions, as_json: AsJson = False) -> None:
    """Find the inputs for which a model predicts the highest, the lowest or wanted outputs.

    Example: annealnet optimize model.safetensors --maximize yield --fix pH=7
    """
    from annealnet.workflow.optimizing import optimize_table

    with Display("Searching") as display:
        result = optimize_table(model_file, options=options, progress=display.progress, on_note=display.note)
    if as_json:
        print_json(result.optimum.to_dict())
    else:
        with in_language(options.language):
            for table in result.tables:
                typer.echo(table.title)
                print_columns(table.columns)
                typer.echo()
            typer.echo("\n".join(result.cautions))
    if not result.optimum.met:
        raise typer.Exit(1)
