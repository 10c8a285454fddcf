"""The tables of a study that are too long for a page. The workbook has them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from annealnet.studies.reports.names import label
from annealnet.studies.scoring.results import PREDICTION_COLUMNS, ScoredMethods, ScoredModel
from annealnet.studies.scoring.scores import named_metrics
from annealnet.studies.scoring.steps import has_steps, step_scores
from annealnet.translation import tr, translated

if TYPE_CHECKING:
    from annealnet.studies.reports.charts import Chart


def study_sheets(
    result: ScoredModel | ScoredMethods, charts: Mapping[str, "Chart"]
) -> dict[str, pd.DataFrame]:
    sheets = {tr("Predictions"): _predictions(result)}
    if result.data.classifies:
        sheets[tr("Probabilities")] = _probabilities(result)
    sheets[tr("Scores by run")] = _runs(result)
    if has_steps(result):
        scores = step_scores(result)[1].rename(columns=label).rename_axis([tr("target"), tr("steps ahead")])
        sheets[tr("Scores by step")] = scores.reset_index(allow_duplicates=True)
    sheets[tr("Inputs")] = _inputs(charts)
    headings = [tr("method"), tr("part"), tr("setting"), tr("value")]
    return sheets | {tr("Settings"): result.settings.set_axis(headings, axis=1)}


def _predictions(result: ScoredModel | ScoredMethods) -> pd.DataFrame:
    table = result.predictions
    kinds = {"training": tr("training"), "test": tr("held-out"), "held-out": tr("held-out")}
    headings = [tr("Row"), tr("rows"), tr("target"), tr("Measured")]
    methods = map(label, table.columns[len(PREDICTION_COLUMNS) :])
    return table.assign(set=table["set"].map(kinds)).set_axis([*headings, *methods], axis=1)


def _probabilities(result: ScoredModel | ScoredMethods) -> pd.DataFrame:
    """Of the held-out rows, a column for each method and class."""
    data, rows = result.data, next(iter(result.trials.values())).held_out[0]
    columns = [pd.DataFrame({tr("Row"): data.rows[rows], tr("Measured"): data.classes[data.truth[rows]]})]
    for name, trial in result.trials.items():
        headings = [f"{label(name)}: P({own})" for own in data.classes]
        columns.append(pd.DataFrame(trial.held_out[1].probabilities, columns=headings))
    return pd.concat(columns, axis=1)


def _runs(result: ScoredModel | ScoredMethods) -> pd.DataFrame:
    """Every held-out score of every run, as a mean over the targets."""
    metrics, count = named_metrics(result.data), len(result.splits.first_repeat)
    runs = pd.RangeIndex(len(result.splits.folds))
    return pd.concat(
        pd.DataFrame(
            {tr("method"): label(name), tr("repeat"): runs // count + 1, tr("fold"): runs % count + 1}
            | {translated(metric.label): trial.by_fold(key) for key, metric in metrics.items()}
        )
        for name, trial in result.trials.items()
    )


def _inputs(charts: Mapping[str, "Chart"]) -> pd.DataFrame:
    """The rankings of the inputs, side by side."""
    rankings = [
        own for name, own in charts.items() if name.startswith(("importance", "garson", "miv", "shap-bar"))
    ]
    columns = [
        chart.numbers.iloc[:, 0].rename(
            translated(chart.title) + (f": {chart.target}" if chart.target else "")
        )
        for chart in rankings
    ]
    return pd.concat(columns, axis=1).rename_axis(tr("input")).reset_index(allow_duplicates=True)
