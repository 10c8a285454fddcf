"""`fit`: a table in; held-out scores and a trained model out."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annealnet.control import Progress
from annealnet.data.folds import FEWEST_ROWS
from annealnet.files import NewFile, unused_name
from annealnet.models.estimator import NetEstimator
from annealnet.models.footprint import Footprint
from annealnet.options import FitOptions
from annealnet.studies.evaluation import Evaluation, Interrupted, evaluate_on, split
from annealnet.studies.scoring.lineup import with_classic_settings
from annealnet.studies.scoring.settings import (
    network_settings,
    search_notes,
    settings_table,
    size_notes,
    sizes_table,
)
from annealnet.tables import Table
from annealnet.tables.formats import Source
from annealnet.translation import Message
from annealnet.wording import listed
from annealnet.workflow.notes import Notes, OnNote
from annealnet.workflow.preparing import network_for, prepare_tables
from annealnet.workflow.publishing import check_destinations, publish, table_facts
from annealnet.workflow.series import series_facts

_DEFAULTS = FitOptions()


@dataclass(frozen=True, repr=False)
class TableFit:
    """What `fit_table` found.

    Attributes:
        model: Trained on all rows of the table.
        method: Its name, or its stages written out.
        table: The rows as they were read, and how they relate.
        evaluation: The scores in full, with the verdict and the figures; None if no rows were held out.
        path: Where the model was saved, if it was.
        notes: What the command says on stderr.
    """

    model: NetEstimator
    method: str
    table: Table
    evaluation: Evaluation | None
    path: Path | None
    notes: list[str]

    @property
    def scores(self) -> dict[str, float]:
        """The model's held-out scores."""
        return self.evaluation.scores if self.evaluation else {}

    @property
    def settings(self) -> pd.DataFrame:
        """Every setting that the model used, as method, part, setting and value."""
        return settings_table({self.method: network_settings(self.model.settings_, self.model.history_)})

    @property
    def sizes_tried(self) -> pd.DataFrame:
        """With `hidden="search"`: the validation loss at each size."""
        return sizes_table({self.method: self.model.settings_})

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts = table_facts(self.table) | {
            "method": self.method,
            "model": self.path and str(self.path),
            "settings": self.settings.to_dict("records"),
            "sizes_tried": self.sizes_tried.to_dict("records"),
        }
        if not (result := self.evaluation):
            return facts | {"scores": {}}
        return facts | {
            **series_facts(result),
            "validation": result.splits.description,
            "test_rows": len(result.trial.held_out[0]),
            "seed": result.seed,
            "verdict": result.verdict,
            "metric": result.metric,
            "scores": result.scores,
            "scores_by_target": result.trial.by_target().to_dict("index"),
            "training_scores": result.trial.scores(training=True),
            "baselines": result.table.drop(result.name).to_dict("index"),
        }

    def __repr__(self) -> str:
        return "\n".join([*self.notes, repr(self.evaluation) if self.evaluation else ""])


def fit_table(
    table: Source,
    *,
    options: FitOptions = _DEFAULTS,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    on_result: Callable[[TableFit], None] | None = None,
    **changes: Any,
) -> TableFit:
    """Do what `annealnet fit` does, with the same numbers. Nothing is printed, or written unless asked for.

    Args:
        table: A file's path or a DataFrame.
        options: The command's options as one object.
        progress: Called with the share of the training that is done.
        stop: Setting this event from any thread, like Ctrl-C, raises `Interrupted`, which has the best
            model so far.
        on_note: Called with each note as it arises.
        on_result: Called with the result as soon as it is known, before any report is written.
        changes: The command's options one by one, such as `target="yield"` or `out="m.safetensors"`.
    """
    options, notes = options.updated(changes), Notes(on_note)
    check_destinations([table, options.test, options.test_targets_from], options, _free(options.out))
    data, test = prepare_tables(table, options, notes)
    method = with_classic_settings({"": options.method}, options, options.solver)[""]
    model = network_for(data, options)
    model.set_params(method=method, effort=options.effort, objective=options.objective)

    try:
        untrained, (model, evaluation) = model, _train(model, data, test, options, progress, stop)
        if outliers := model.outliers_:
            is_scored = evaluation is not None and test is None
            notes.add(_outlier_note(data, outliers, evaluation if is_scored else None))
            data = data.take(np.flatnonzero(~np.isin(data.rows, outliers)))
            if is_scored:
                model, evaluation = _train(untrained, data, test, options, progress, stop)
                model.outliers_ = sorted(outliers + model.outliers_)
    except Interrupted as interruption:
        _keep_unfinished(interruption.model, data, options, notes)
        raise
    model.recipe_ = data.recipe
    model.footprint_ = Footprint.of_groups(model.ensemble_.encoder, data.values)
    if path := _free(options.out):
        model.save(path)
    name = options.method if isinstance(options.method, str) else repr(options.method)
    result = TableFit(model, name, data, evaluation, path, notes)
    notes.add(*search_notes(result.settings), *size_notes(result.sizes_tried))
    if on_result:
        on_result(result)
    if not evaluation:
        notes.add(Message("No rows were held out, so there are no scores."))
    if path:
        notes.add(f"Saved the model, trained on all {len(data):,} rows, to {path}")
    if evaluation:
        publish(evaluation, data, options, notes)
    return result


def _train(
    model: NetEstimator,
    data: Table,
    test: Table | None,
    options: FitOptions,
    progress: Progress | None,
    stop: threading.Event | None,
) -> tuple[NetEstimator, Evaluation | None]:
    if progress:
        progress(0.0)
    if test is not None or options.holdout is not None or (options.folds != 0 and len(data) >= FEWEST_ROWS):
        rows, splits = split(data, test, options.holdout, options.folds, options.seed)
        evaluation = evaluate_on(model, rows, splits, options.n_jobs, options.max_time, progress, stop)
        return evaluation.model, replace(evaluation, language=options.language)
    if options.report or options.figures:
        raise ValueError(f"A report and figures need held-out rows: {FEWEST_ROWS} rows or more, and a fold.")
    model.set_params(random_state=options.seed, n_jobs=options.n_jobs, max_time=options.max_time)
    try:
        return model.fit_dataset(data, None, progress, stop), None
    except KeyboardInterrupt:
        raise Interrupted(model if model.is_fitted else None) from None


def _outlier_note(data: Table, outliers: list[int], scored: Evaluation | None) -> str:
    values = data.truth[np.isin(data.rows, outliers)]
    named = [
        Message("row {row} ({values})", row=row, values=", ".join(f"{y:g}" for y in own))
        for row, own in zip(outliers, values, strict=True)
    ]
    if scored:
        outcome = Message(
            "It was left out of training and of the scores, whose RMSE would be {rmse:.4g}.",
            rmse=scored.scores["rmse"],
        )
    else:
        outcome = Message("It was left out of training.")
    return Message(
        "Check the target in {rows}: it is far beyond the other rows', and the inputs do not explain it. "
        "{outcome} To train on every row as it is, pass --scaling robust.",
        rows=listed(named, 10),
        outcome=outcome,
    )


def _keep_unfinished(model: NetEstimator | None, data: Table, options: FitOptions, notes: Notes) -> None:
    if model is None:
        notes.add("Interrupted before training began. Nothing was saved.")
        return
    model.recipe_ = data.recipe
    if options.out:
        wanted = Path(options.out)
        model.save(path := unused_name(wanted.with_stem(f"{wanted.stem}.interrupted")))
        notes.add(f"Interrupted. The best model so far is unfinished and unscored; it was saved to {path}")


def _free(out: Any) -> Path | None:
    return unused_name(Path(out)) if isinstance(out, NewFile) else out and Path(out)
