"""The steps that `fit` and `compare` share: from a table and options to a dataset and an estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annealnet.data.relations import find_structure
from annealnet.data.structure import Structure
from annealnet.models.estimator import NetEstimator
from annealnet.models.loading import estimator_for
from annealnet.options import LAST_SEED, FileOptions, HoldOutOptions, NetworkOptions, StudyOptions
from annealnet.tables import OptionNeeded, Table, read_dataset, read_like
from annealnet.tables.formats import Source
from annealnet.tables.names import find_column, find_columns, split_list
from annealnet.tables.series import in_time_order
from annealnet.tables.summary import summarize
from annealnet.translation import Message, message_of
from annealnet.workflow.notes import Notes
from annealnet.workflow.series import as_series, as_test_series, with_time_column


def prepare_table(source: Source, options: StudyOptions) -> Table:
    """Read a table to train on, settle how its rows relate, and put them in time order if they have one."""
    aside = [reference for reference in (options.time, options.group) if reference is not None]
    table = read_dataset(source, options, options, aside=aside, series=options.is_series)
    group, time = (
        None if own is None else find_column(own, table.recipe.names) for own in (options.group, options.time)
    )
    if ordered := bool(options.ordered or time or options.is_series):
        table = replace(table, recipe=replace(table.recipe, time=time))
        table, moments = in_time_order(with_time_column(table, options) if options.is_series else table)
        times = None if moments is None else pd.factorize(moments.ffill().bfill())[0]
        table = replace(table, structure=Structure(times=times))
        table = as_series(table, moments, options) if options.is_series else table
    found = find_structure(
        table,
        groups=None if group is None else table.others[group].to_numpy(),
        ordered=ordered,
        times=table.structure.times,
        shuffle=options.shuffle,
        others=table.others,
    )
    table.structure = found = replace(found, column=group or time or found.column)
    is_kept = found.column in find_columns(options.keep, table.recipe.names)
    if found.is_label and found.column in table.X and table.X.shape[1] > 1 and not is_kept:
        table = table.without(str(found.column), Message("the groups' label"))
    if found.times is not None and not ordered:
        table = table.take(np.argsort(found.times, kind="stable")).renumbered()
    return table


def prepare_tables(source: Source, options: StudyOptions, notes: Notes) -> tuple[Table, Table | None]:
    """The table to train on, and the user's own test rows if there are any."""
    if not 0 <= options.seed <= LAST_SEED:
        raise ValueError(
            Message(
                "--seed takes a whole number from 0 to {last:,}; got {seed}.",
                last=LAST_SEED,
                seed=options.seed,
            )
        )
    data = prepare_table(source, options)
    notes.add(summarize(data))
    if not options.has_test:
        return data, None
    test = read_test_rows(source, data, options, options)
    notes.add(*(Message("{table}: {note}", table=test.source, note=note) for note in test.notes))
    return data, test


def read_test_rows(source: Source, training: Table, options: FileOptions, places: HoldOutOptions) -> Table:
    """Read the test rows as the training table was read. By default they lie in its `source`."""
    label = [name] if (name := training.structure.column) and training.structure.groups is not None else []
    if places.test is None:
        options = replace(options, sheet=options.sheet if places.test_sheet is None else places.test_sheet)
    else:
        source, options = places.test, replace(options, sheet=places.test_sheet)
    options = replace(options, range=places.test_range)
    try:
        test = read_like(
            training.recipe,
            source,
            options,
            labelled=True,
            aside=label,
            series=bool(training.lags),
            targets_from=places.test_targets_from,
        )
    except OptionNeeded as stop:
        if stop.option not in ("sheet", "range", "targets_from"):
            raise
        flag = stop.option.replace("_", "-")
        message = Message.composed(str.replace, message_of(stop), f"--{flag}", f"--test-{flag}")
        raise OptionNeeded(message, f"test_{stop.option}", stop.choices) from None
    return as_test_series(test, training.timeline) if training.timeline else test


def network_for(table: Table, options: NetworkOptions) -> NetEstimator:
    """An untrained estimator for the table's task, with the options that the user gave."""
    model = estimator_for(table.task)(
        hidden=_layer_sizes(options.hidden),
        activation=options.activation,
        n_networks=options.n_networks,
        solver=options.solver,
        scaling=options.scaling,
    )
    if options.class_weight is not None:
        model.set_params(class_weight=_class_weights(options.class_weight, table))
    return model


def _layer_sizes(given: Sequence[int] | int | str | None) -> Any:
    if not isinstance(given, str) or given == "search":
        return given
    try:
        return tuple(int(size) for size in split_list(given))
    except ValueError:
        raise ValueError(
            Message("--hidden takes sizes like 12 or 32,16, or the word search; got {given!r}.", given=given)
        ) from None


def _class_weights(given: Mapping[Any, float] | str, table: Table) -> dict[Any, float] | str:
    if not table.classifies:
        raise ValueError("--class-weight needs classes, and this target was read as amounts. See --task.")
    if given == "balanced":
        return "balanced"
    classes = {str(label): label for label in table.classes.tolist()}
    try:
        pairs = (
            [pair.rsplit("=", 1) for pair in split_list(given)] if isinstance(given, str) else given.items()
        )
        return {classes[str(label).strip()]: float(weight) for label, weight in pairs}
    except (KeyError, ValueError):
        raise ValueError(
            f"--class-weight takes balanced, or weights like {next(iter(classes))}=5; got {given!r}. "
            f"The classes are {', '.join(classes)}."
        ) from None
