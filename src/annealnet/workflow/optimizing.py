"""`optimize`: a model and goals in; the best settings, and the trade-offs between the goals, out."""

import threading
from dataclasses import dataclass
from typing import Any

import pandas as pd

from annealnet.control import Progress
from annealnet.files import StrPath, check_outputs, paths_among
from annealnet.models.model import Model
from annealnet.options import OptimizeOptions
from annealnet.spreadsheets import check_table_name, write_table
from annealnet.studies.experiments.optimize import optimize
from annealnet.studies.experiments.optimum import point_table
from annealnet.studies.reports.optima import OptimumReport
from annealnet.tables import read_like
from annealnet.translation import Message
from annealnet.wording import counted
from annealnet.workflow.assignments import Assignments, assigned
from annealnet.workflow.notes import Notes, OnNote
from annealnet.workflow.predicting import usable_model
from annealnet.workflow.publishing import check_destinations, write_outputs

_DEFAULTS = OptimizeOptions()


@dataclass(frozen=True, repr=False)
class TableOptimum(OptimumReport):
    """What `optimize_table` found: the `optimum`, its `tables`, `charts` and reports, and the `notes`."""

    notes: list[str]

    @property
    def sheet(self) -> pd.DataFrame:
        """What `out` holds: the Pareto front or, with one goal, the optimum and its alternatives."""
        return point_table(self.optimum.front_points or [self.optimum, *self.optimum.alternatives])

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.verdict])


def optimize_table(
    model: Model | StrPath,
    *,
    options: OptimizeOptions = _DEFAULTS,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    **changes: Any,
) -> TableOptimum:
    """Do what `annealnet optimize` does. Settings may be typed, as "heat=90", or mappings as in `optimize`.

    `model` is a trained model or the path of one. The other arguments work as in `fit_table`.
    """
    options, notes = options.updated(changes), Notes(on_note)
    if not (options.maximize or options.minimize or options.reach):
        raise ValueError(
            Message("Give a goal, or several: --maximize COL, --minimize COL or --reach COL=VALUE.")
        )
    sources = paths_among([model, options.data])
    check_table_name(options.out)
    check_outputs([options.out, *options.reports], sources)
    check_destinations([*sources], options)
    model = usable_model(model, notes)
    typed = Assignments.of_model(model)
    runs = None if options.data is None else read_like(model.table_recipe(), options.data, options).X
    optimum = optimize(
        model,
        maximize=typed.goals(options.maximize),
        minimize=typed.goals(options.minimize),
        reach=assigned(options.reach, typed.wanted),
        weights=assigned(options.weights, typed.weighted),
        fix=assigned(options.fix, typed.fixed),
        bounds=assigned(options.bounds, typed.bounded),
        require=options.require,
        whole=typed.columns(options.whole),
        continuous=typed.columns(options.continuous),
        keep_sums=options.keep_sums,
        data=runs,
        seed=options.seed,
        progress=progress,
        stop=stop,
    )
    result = TableOptimum(optimum, model, runs, tuple(options.require), notes)
    notes.add(*optimum.notes)
    if not optimum.met:
        notes.add(Message("No allowed inputs give the outputs that were asked for. These come nearest."))
    if options.out:
        write_table(result.sheet, options.out)
        notes.add(f"Wrote {counted(len(result.sheet), 'setting')} to {options.out}")
    write_outputs(result, options, None, [], notes)
    return result
