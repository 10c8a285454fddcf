"""`design` and `suggest`: sheets of runs to make, first from the factors and then from the results so far."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from annealnet.control import Progress
from annealnet.files import StrPath, check_outputs, paths_among, unused_name
from annealnet.options import Assigned, DesignOptions, SuggestOptions
from annealnet.spreadsheets import check_table_name, write_table
from annealnet.studies.experiments.design import design
from annealnet.studies.experiments.rules import parse_rules
from annealnet.tables.formats import Source, read_cells
from annealnet.tables.names import find_column, find_columns, match_names
from annealnet.tables.runs import as_sheet, describe_runs, holds_results, read_runs
from annealnet.translation import Message
from annealnet.wording import counted
from annealnet.workflow.assignments import Assignments, assigned, each_name
from annealnet.workflow.notes import Notes, OnNote

_DESIGN_DEFAULTS, _SUGGEST_DEFAULTS = DesignOptions(), SuggestOptions()


def design_table(
    factors: Assigned | None = None,
    *,
    options: DesignOptions = _DESIGN_DEFAULTS,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """Do what `annealnet design` does. The notes are in `attrs`.

    `factors` are typed, as "heat=60:140", or a mapping as in `design`. The rest works as in `fit_table`.
    """
    options = options.updated(changes if factors is None else changes | {"factors": factors})
    notes, typed = Notes(on_note), Assignments()
    _check_out(options.out, [])
    levels = assigned(options.factors, typed.factor)
    sheet = design(
        levels,
        options.runs,
        kind=options.kind,
        require=options.require,
        whole=Assignments(list(levels)).columns(options.whole),
        total=options.total,
        results=options.targets,
        seed=options.seed,
        progress=progress,
        stop=stop,
    )
    for name in levels:  # typed levels such as 10,20,50 are numbers to a spreadsheet
        numbers = pd.to_numeric(sheet[name], errors="coerce")
        if sheet[name].dtype.kind not in "fiub" and numbers.map("{:g}".format).equals(sheet[name].map(str)):
            sheet[name] = numbers
    notes.add(
        f"{counted(len(sheet), 'run')} of a {options.kind} design, in random order. Make them in that order."
    )
    return _delivered(sheet, options.out, notes)


def suggest_table(
    table: Source,
    *,
    options: SuggestOptions = _SUGGEST_DEFAULTS,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """Do what `annealnet suggest` does: return the table's own columns, and then the predictions.

    Settings may be typed, as "heat=90", or mappings as in `suggest`. The notes are in `attrs`, and the other
    arguments work as in `fit_table`.
    """
    from annealnet.studies.experiments.suggest import suggest  # `design` need not wait for scikit-learn

    options, notes = options.updated(changes), Notes(on_note)
    _check_out(options.out, paths_among([table]))
    cells = read_cells(table, options)
    names = cells.names
    goals = [
        *each_name([*options.maximize, *options.minimize], names),
        *_assigned_names(options.reach, names),
    ]
    results = {*find_columns(options.targets, names), *(find_column(name, names) for name in goals)}
    settings = [
        *_assigned_names(options.fix, names),
        *each_name([*options.whole, *options.continuous], names),
    ]
    keep = find_columns([*options.keep, *settings], names)
    runs = read_runs(table, cells, options, sorted(results, key=names.index), keep)
    # A column that is only limited may be either kind, and the first reading tells which.
    limited = {name for rule in parse_rules(options.require, names) for name in rule.names}
    limited |= set(_assigned_names(options.bounds, names))
    if left_out := {name: why for name, why in runs.left_out.items() if name in limited}:
        results |= {*runs.targets, *(name for name, why in left_out.items() if why == "a result")}
        keep += [name for name in left_out if name not in results]
        runs = read_runs(table, cells, options, sorted(results, key=names.index), keep)
    notes.add(describe_runs(runs))

    typed = Assignments.of_table(runs)
    chosen = suggest(
        runs.X,
        runs.y,
        maximize=find_columns(each_name(options.maximize, names), names),
        minimize=find_columns(each_name(options.minimize, names), names),
        reach=assigned(options.reach, typed.wanted),
        weights=assigned(options.weights, typed.weighted),
        runs=options.runs,
        fix=assigned(options.fix, typed.fixed),
        bounds=assigned(options.bounds, typed.bounded),
        require=options.require,
        whole=typed.columns(options.whole),
        continuous=typed.columns(options.continuous),
        keep_sums=options.keep_sums,
        seed=options.seed,
        n_jobs=options.n_jobs,
        progress=progress,
        stop=stop,
    )
    notes.add(*chosen.attrs["notes"])
    if not goals:
        notes.add(Message("With no goal, these are the runs that teach the model most."))
    return _delivered(as_sheet(chosen, runs, cells, options), options.out, notes)


def _assigned_names(given: Assigned, names: Sequence[str]) -> list[str]:
    """The column of each COL=VALUE. A name may hold "=" itself."""
    if isinstance(given, Mapping):
        return [find_column(str(name), names) for name in given]
    found = []
    for parts in (text.replace("＝", "=").split("=") for text in given):
        starts = ["=".join(parts[:count]) for count in range(1, len(parts))]
        found.append(find_column(next((own for own in starts if match_names([own], names)), parts[0]), names))
    return found


def _check_out(out: StrPath | None, sources: list[StrPath]) -> None:
    check_table_name(out)
    check_outputs([out], sources)


def _delivered(sheet: pd.DataFrame, out: StrPath | None, notes: Notes) -> pd.DataFrame:
    """A sheet is filled in by hand, so a repeated command must not put a blank one in its place."""
    if out:
        if Path(out).is_file() and holds_results(out, sheet):
            taken, out = out, unused_name(Path(out))
            notes.add(f"{taken} may hold results, so it was left as it is.")
        write_table(sheet, out)
        notes.add(f"Wrote {counted(len(sheet), 'run')} to {out}")
    sheet.attrs = {"notes": list(notes)}
    return sheet
