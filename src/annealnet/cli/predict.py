"""`annealnet predict`."""

from annealnet.cli.parsing import ModelArgument, TableArgument, with_flags
from annealnet.cli.terminal import Display
from annealnet.options import PredictOptions


@with_flags
def predict(model_file: ModelArgument, table: TableArgument, options: PredictOptions) -> None:
    """Predict each row of a table with a saved model.

    The first column is the prediction, in the original labels or units.

    Example: annealnet predict model.safetensors new.xlsx --out answers.xlsx
    """
    from annealnet.spreadsheets import write_table
    from annealnet.workflow.predicting import predict_table

    with Display("Predicting") as display:
        predictions = predict_table(
            model_file, table, options=options, progress=display.progress, on_note=display.note
        )
    if options.out is None:
        write_table(predictions, None)
