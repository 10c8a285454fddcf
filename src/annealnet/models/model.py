"""Trained models: everything that needs no training, and so no scikit-learn."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annealnet.data.dataset import Dataset
from annealnet.data.factors import Factors
from annealnet.data.schema import Schema
from annealnet.data.series.lags import Lags, lag_names, with_lags
from annealnet.data.series.timeline import Timeline
from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn
from annealnet.models.ensemble import Ensemble
from annealnet.models.footprint import Footprint
from annealnet.models.series.adjustment import Adjustment, adjusted, restored
from annealnet.models.series.parts import Series
from annealnet.models.targets import Classes, Numbers, Targets, conformal_rank, decide
from annealnet.options import Task
from annealnet.tables.columns import Reading
from annealnet.tables.frames import as_inputs, as_series
from annealnet.tables.recipe import Recipe
from annealnet.translation import Message


@dataclass
class State:
    """All that a model file holds, but for the estimator's options. Each becomes an attribute `name_`."""

    ensemble: Ensemble
    targets: Targets
    records: dict[str, np.ndarray]  # the columns of `history_`
    settings: dict[str, Any]
    work: float
    interrupted: bool
    factors: Factors | None = None  # None in a file of format 1
    recipe: Recipe | None = None  # how its table was read, if it came from one
    series: Series | None = None
    footprint: Footprint | None = None
    outliers: list[int] = field(default_factory=list)  # rows left out for their targets, as `Dataset.rows`
    metadata: dict[str, Any] = field(default_factory=dict)  # the user's alone


class Model:
    """A `Classifier` or a `Regressor`."""

    ensemble_: Ensemble
    targets_: Targets
    records_: dict[str, np.ndarray]
    settings_: dict[str, Any]
    work_: float
    interrupted_: bool
    factors_: Factors | None
    recipe_: Recipe | None
    series_: Series | None
    footprint_: Footprint | None
    outliers_: list[int]
    metadata_: dict[str, Any]
    n_jobs: int | None = None

    def restore(self, state: State) -> None:
        vars(self).update({f"{name}_": value for name, value in vars(state).items()})
        self.n_features_in_ = len(self.schema_.names)
        if self.schema_.by_name:
            self.feature_names_in_ = np.array(self.schema_.names, object)

    @property
    def is_fitted(self) -> bool:
        return "ensemble_" in vars(self)

    @property
    def schema_(self) -> Schema:
        return self.ensemble_.encoder.schema

    @property
    def lags_(self) -> Lags:
        return self.series_.setup.lags if self.series_ else ()

    @property
    def adjustments_(self) -> tuple[Adjustment, ...]:
        """For a series of numbers, what is taken out of each target before the networks see it."""
        return self.series_.adjustments if self.series_ else ()

    @property
    def columns_(self) -> list[Column]:
        """What was learned about each input column. Its range is in the user's units."""
        columns = list(self.ensemble_.encoder.columns)
        for at, adjustment in self._lag_columns():
            if isinstance(own := columns[at], NumberColumn):
                low, high = adjustment.low, adjustment.high
                columns[at] = replace(own, low=low, high=high, fill=(low + high) / 2, integer=False)
        return columns

    @property
    def target_names_(self) -> list[str]:
        return list(self.targets_.names)

    @property
    def output_names_(self) -> list[str]:
        """A regressor's targets, or a classifier's classes."""
        return list(
            map(str, self.targets_.labels if isinstance(self.targets_, Classes) else self.targets_.names)
        )

    @property
    def history_(self) -> pd.DataFrame:
        """Each network's course: network, stage, work, seconds, train_loss and validation_loss."""
        return pd.DataFrame(self.records_)

    def table_recipe(self) -> Recipe:
        """How to read a table for this model: as its own was read, or as its columns suggest."""
        if self.recipe_:
            return self.recipe_
        lagged, classifies = lag_names(self.target_names_, self.lags_), isinstance(self, Classifier)
        inputs = tuple(
            Reading(
                own.name, "category", labels=tuple(label for label in own.categories if label is not None)
            )
            if isinstance(own, CategoryColumn)
            else Reading(own.name, kind, parts=("days",) if kind == "date" else ())
            for own, kind in zip(self.columns_, self.schema_.kinds, strict=True)
            if own.name not in lagged
        )
        is_text = isinstance(self.targets_, Classes) and self.targets_.labels.dtype.kind not in "fiu"
        targets = tuple(Reading(name, "category" if is_text else "number") for name in self.target_names_)
        names = tuple(reading.name for reading in inputs + targets)
        task: Task = "classification" if classifies else "regression"
        dates = tuple(reading for reading in inputs if reading.kind == "date")
        return Recipe(names, self.schema_.by_name, inputs, targets, task, dates)

    def predict(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict_members(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def outside_range(self, X: Any) -> pd.DataFrame:
        """Mark each value that training never saw the like of: out of range, a new category, or missing."""
        values, marks = self._encodable(X), {}
        for column, own in zip(self._usual_ranges(), values.T, strict=True):
            if isinstance(column, CategoryColumn):
                marks[column.name] = own < 0
            else:
                is_new_gap = np.isnan(own) & (not column.has_gaps)
                marks[column.name] = (own < column.low) | (own > column.high) | is_new_gap
        return pd.DataFrame(marks, index=X.index if isinstance(X, pd.DataFrame) else None)

    def _usual_ranges(self) -> list[Column]:
        """A series' adjusted lags are mostly noise, so only a jump far beyond their range is news."""
        columns = list(self.ensemble_.encoder.columns)
        for at, adjustment in self._lag_columns():
            if isinstance(own := columns[at], NumberColumn) and adjustment.leaves_changes:
                margin = (own.high - own.low) / 2
                columns[at] = replace(own, low=own.low - margin, high=own.high + margin)
        return columns

    def _lag_columns(self) -> list[tuple[int, Adjustment]]:
        each = [own for own in self.adjustments_ for _ in self.lags_]
        return list(enumerate(each, len(self.schema_.names) - len(each)))

    def inputs(self, X: Any) -> pd.DataFrame:
        """The model's own columns of X, which may be the table as the user has it, dates and all."""
        return self.schema_.frame(self._as_inputs(X), type(self).__name__)

    def read(self, X: Any) -> np.ndarray:
        """As `inputs`, in numbers."""
        X = self._as_inputs(X)
        return self.ensemble_.encoder.read(X, type(self).__name__)

    def _encodable(self, X: Any) -> np.ndarray:
        """As `read`, with the lags of a series as the networks learned them."""
        values = self.read(X)
        return adjusted(self.adjustments_, values)[0] if self.adjustments_ else values

    def other_inputs(self, line: Timeline) -> np.ndarray:
        """At every step of a series, the inputs that are not lags, as numbers."""
        values = self.ensemble_.encoder.read(with_lags(line.X, line.y, self.lags_))
        return np.array(values[:, : line.X.shape[1]], float)

    def _as_series(self, X: Any) -> tuple[Timeline, np.ndarray] | None:
        is_frame = isinstance(X, pd.DataFrame)
        return as_series(self.table_recipe(), X, self.series_.setup) if self.series_ and is_frame else None

    def _as_inputs(self, X: Any) -> Any:
        self.check_fitted()
        if found := self._as_series(X):
            line, steps = found
            return with_lags(line.X, line.y, self.lags_).iloc[steps]
        has_recipe = self.recipe_ or self.lags_
        return as_inputs(self.table_recipe(), X) if has_recipe and isinstance(X, pd.DataFrame) else X

    def check_fitted(self) -> None:
        if not self.is_fitted:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _outputs(self, X: Any) -> np.ndarray:
        values = self._encodable(X)
        return self._answered(self.ensemble_.outputs(values, self.n_jobs), values)

    def _answered(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        if self.lags_:  # the lags are the last inputs, and a row without its history has no answer
            lagged = values[:, -len(self.lags_) * len(self.targets_.names) :]
            outputs[..., np.isnan(lagged).any(axis=1)] = np.nan
        return outputs

    def _member_outputs(self, X: Any) -> np.ndarray:
        values = self._encodable(X)
        return self.ensemble_.member_outputs(values)


class Classifier(Model):
    targets_: Classes

    @property
    def classes_(self) -> np.ndarray:
        return self.targets_.labels

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class of each row or, with an `objective`, the one that serves it best."""
        outputs = self._outputs(X)
        labels = self.classes_[self.class_numbers(outputs)]
        unanswered = np.isnan(outputs[0])
        return np.where(unanswered, np.array(None), labels) if unanswered.any() else labels

    def class_numbers(self, outputs: np.ndarray) -> np.ndarray:
        """The position among `classes_` of the class that the ensemble's outputs choose."""
        gains = self.targets_.gains
        return decide(outputs if gains is None else _softmax(outputs), gains)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each class, in the order of `classes_`."""
        return _softmax(self._outputs(X)).T

    def predict_members(self, X: Any) -> np.ndarray:
        """Return each network's own probabilities: networks by rows by classes."""
        return np.stack([_softmax(outputs).T for outputs in self._member_outputs(X)])


class Uncertainty(NamedTuple):
    """Standard deviations in the targets' units, shaped as the predictions are."""

    model: np.ndarray
    noise: np.ndarray


class Regressor(Model):
    targets_: Numbers

    def predict(self, X: Any) -> np.ndarray:
        """Return a number for each row, or rows by targets if y was not a vector."""
        return self._restored(self._in_units(self._outputs(X)), X)

    def predict_members(self, X: Any) -> np.ndarray:
        """Return each network's own predictions, stacked."""
        return self._restored(self._in_units(self._member_outputs(X)), X)

    def predict_samples(self, X: Any) -> np.ndarray:
        """Return equally likely versions of the noise-free function: samples by rows, or by rows by targets.

        Sample i is the same function in every call. They are draws from the posterior where the model has
        them, as "auto" does on small tables and "bayes" always, and otherwise its few networks.
        """
        values = self._encodable(X)
        return self._restored(
            self._in_units(self._answered(self.ensemble_.plausible_outputs(values), values)), X
        )

    def predict_uncertainty(self, X: Any) -> Uncertainty:
        """Return two standard deviations for each prediction: of the model's own error, and of the noise.

        More rows would shrink the first and not the second. The first is 0 for a single network.
        """
        X = self._as_inputs(X)
        values, targets = self._encodable(X), self.targets_
        outputs = self._answered(self.ensemble_.outputs(values, self.n_jobs), values)
        if targets.noise:
            noise = np.array([own.at(row, values) for own, row in zip(targets.noise, outputs, strict=True)])
        else:
            noise = np.sqrt(np.square(self._known_errors()).mean(axis=1, keepdims=True))

        def in_units(deviations: np.ndarray) -> np.ndarray:
            high, low = (
                self._restored(self._in_units(outputs + own), X) for own in (deviations, -deviations)
            )
            return np.asarray(high - low) / 2

        return Uncertainty(in_units(self.ensemble_.deviations(values)), in_units(noise))

    def standard_errors(self, data: Dataset) -> np.ndarray:
        """Return each row's error over its relative standard deviation, as targets by rows."""
        values = self._encodable(data.X)
        outputs = self.ensemble_.outputs(values, self.n_jobs)
        return np.asarray((outputs - self.targets_.encode(data)[0].T) / self._deviations(outputs, values))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Return bounds that hold the true value for about `coverage` of rows like the training rows.

        They are wider where the noise is larger or the model is less sure, and keep within any limits
        that the training targets rest on.
        """
        from annealnet.search.checks import check_share  # `predict` need not wait for all of `search`

        check_share("coverage", coverage)
        self.check_fitted()
        if self.adjustments_:
            rows = (predicted := self.predict(X)).reshape(len(predicted), -1)
            low, high = self.forecast_bounds(rows, coverage, np.ones(len(rows), int))
            return low.reshape(predicted.shape), high.reshape(predicted.shape)
        values, errors, targets = self._encodable(X), self._known_errors(), self.targets_
        rank = conformal_rank(coverage, errors.shape[1])
        outputs = self._answered(self.ensemble_.outputs(values, self.n_jobs), values)
        reach, predicted = errors[:, [rank - 1]] * self._deviations(outputs, values), targets.unscale(outputs)
        low, high = targets.values_at(outputs - reach), targets.values_at(outputs + reach)
        positive = np.array([[link.is_positive] for link in targets.links]) & (predicted >= 0)
        low = np.where(positive, np.maximum(low, 0), low)
        return self._shaped(np.minimum(low, predicted)), self._shaped(np.maximum(high, predicted))

    def _deviations(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The standard deviation of each output's error, from noise and model, over the noise's level.

        A few rows tell that level poorly, so the width of an interval is left to the held-out errors.
        """
        if not self.targets_.noise:
            return np.ones_like(outputs)
        triples = zip(self.targets_.noise, outputs, self.ensemble_.deviations(values), strict=True)
        return np.array(
            [noise.at(own, values, deviations) / noise.level for noise, own, deviations in triples]
        )

    def _known_errors(self) -> np.ndarray:
        if not (errors := self._errors()).size:
            raise self._no_errors()
        return errors

    def _no_errors(self) -> ValueError:
        if self.interrupted_:
            cause = Message("its training was interrupted")
        else:
            cause = Message("it could hold no rows out")
        return ValueError(
            Message("Intervals need held-out errors, and this model has none because {cause}.", cause=cause)
        )

    def next_values(self, values: np.ndarray) -> np.ndarray:
        """The networks' next step of a series, as rows by targets, from its inputs as numbers.

        Other forecasts will build on these, so they are kept from running away.
        """
        if not (adjustments := self.adjustments_):
            return self.targets_.unscale(self.ensemble_.outputs(values, self.n_jobs)).T
        values, offsets = adjusted(adjustments, values)
        learned = self.targets_.unscale(self.ensemble_.outputs(values, self.n_jobs))
        for own, row, offset in zip(adjustments, learned, offsets.T, strict=True):
            row[:] = own.unscaled(np.minimum(np.maximum(row, own.limits[0]), own.limits[1]) + offset)
        return learned.T

    def with_smoothers(self, networks: np.ndarray, line: Timeline, steps: np.ndarray) -> np.ndarray:
        """The forecasts of some steps of a series, from those that the networks made."""
        if not (self.series_ and self.series_.smoothers):
            return networks
        smoothed = self.series_.smoothed(line.y.to_numpy(float), self.other_inputs(line), steps[:0], 0)[0]
        return self.series_.blended(networks, smoothed[steps])

    def forecast_bounds(
        self, forecasts: np.ndarray, coverage: float, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return bounds for forecasts of a series, as rows by targets, that each lie some `steps` ahead."""
        from annealnet.search.checks import check_share

        check_share("coverage", coverage)
        self._errors()  # a trained estimator measures them when they are first wanted
        if not (self.series_ and self.series_.errors):
            raise self._no_errors()
        return self.series_.bounds(forecasts, coverage, steps)

    def _restored(self, learned: np.ndarray, X: Any) -> np.ndarray:
        """Put back what was taken out of a series. Given the series itself, its smoothers have their say."""
        if not (self.series_ and self.adjustments_):
            return learned
        learned = learned[..., None] if self.targets_.flat else learned
        values = restored(self.adjustments_, learned + adjusted(self.adjustments_, self.read(X))[1])
        if self.series_.smoothers and (found := self._as_series(X)):
            values = self.with_smoothers(values, *found)
        return values[..., 0] if self.targets_.flat else values

    def _errors(self) -> np.ndarray:
        return self.targets_.errors

    def _in_units(self, outputs: np.ndarray) -> np.ndarray:
        return self._shaped(self.targets_.unscale(outputs))

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values[..., 0, :] if self.targets_.flat else values.swapaxes(-1, -2)


def _softmax(outputs: np.ndarray) -> np.ndarray:
    """In place, down the classes."""
    outputs -= outputs.max(axis=0)
    np.exp(outputs, out=outputs)
    outputs /= outputs.sum(axis=0)
    return outputs
