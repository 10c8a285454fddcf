"""The regressor."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import RegressorMixin, clone

from annealnet.control import Progress
from annealnet.data.dataset import Dataset
from annealnet.data.folds import SMALL_TABLE, Fold, scoring_folds, usual_fold_count
from annealnet.data.structure import Structure
from annealnet.files import StrPath
from annealnet.models.estimator import NetEstimator
from annealnet.models.forecasting.calibration import step_errors
from annealnet.models.forecasting.fitting import fit_series
from annealnet.models.forms.finding import Form
from annealnet.models.model import Regressor, State
from annealnet.models.targets import Numbers, learn_numbers
from annealnet.models.training.fitting import Fit
from annealnet.models.training.intervals import PLENTY, error_quantiles, fold_errors, learn_noise
from annealnet.models.training.training_set import TrainingSet

FEWEST_UNITS = 4  # independent rows or groups, for an interval


class _Refits(NamedTuple):
    """What it takes to cross-validate a model later."""

    model: NetEstimator
    data: Dataset
    seed: int


class NetRegressor(RegressorMixin, NetEstimator, Regressor):
    """Neural networks that predict one or more numbers. An option left at None is chosen from the table.

    Args:
        method: "auto" for the most accurate ensemble; a name such as "bp", "sa-bp", "ga-bp" or
            "pso-bp" for one classic network; or a list of stages.
        hidden: The sizes of the hidden layers, or "search".
        activation: "tanh", "logistic", "relu" or "silu".
        n_networks: How many networks answer together.
        solver: "sgd", "adam", "lbfgs" or "lm", for the Backprop stages that name none.
        scaling: "robust", "zscore", "minmax", "minmax-narrow", "quantile", "none" or "search".
        effort: "quick", "normal", or "thorough", which also searches the architecture.
        objective: "mae", "mape" or a function of (y_true, y_pred), optimised after the squared error.
        validation_fraction: The share of the rows that each network holds out; 0 trains on all.
        max_time: The most seconds to take, compilation aside.
        max_work: Each network's budget, in forward passes over its training rows.
        n_jobs: The number of threads; by default every core. It never changes the result.
        random_state: The seed.
    """

    targets_: Numbers
    _task = "regression"
    _refits: _Refits | None = None

    def restore(self, state: State) -> None:
        super().restore(state)
        self._refits = None

    def fit_dataset(
        self,
        data: Dataset,
        validation: Dataset | None = None,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
    ) -> Self:
        """As `fit`, on rows whose kinds of column and structure are already settled."""
        if not data.timeline:
            return super().fit_dataset(data, validation, progress, stop)
        fit_series(self, data, data.timeline, progress, stop)
        self._refits = self._refits and self._refits._replace(data=data)
        return self

    def adopt_errors(self, data: Dataset, folds: Sequence[Fold], models: Sequence[Regressor]) -> None:
        """Take the intervals from a cross-validation of this model on its own rows, which spares it one."""
        if self._refits and len(folds) >= usual_fold_count(len(data)):
            self._take_errors(data, folds, models)

    def forgo_intervals(self) -> None:
        """For a model that only serves to score a method: pickling it then needs no refits."""
        self._refits = None

    def save(self, path: StrPath) -> None:
        """Write the model to a safetensors file, which `annealnet.load` reads."""
        self._settle_errors()
        super().save(path)

    def __getstate__(self) -> dict[str, Any]:
        self._settle_errors()  # or the pickle would hold the training rows
        return super().__getstate__()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _learn_targets(self, data: Dataset, form: Form | None) -> Numbers:
        return learn_numbers(data, form.links if form else None)

    def _prepare_intervals(self, data: Dataset, rows: TrainingSet, fit: Fit, seed: int) -> None:
        """Use the networks' own held-out errors if those can be trusted, or else plan refits.

        A few rows that chose where training stopped have errors that are too small. So do rows between
        earlier and later ones. Refits have neither fault, and wait until an interval is wanted.
        """
        held, structure = fit.held, Structure() if rows.own_validation else data.structure.take(fit.held.rows)
        errors = self._learn_noise(rows, fit, structure.n_units(len(held)))
        is_large = len(data) > SMALL_TABLE
        if len(held) and not structure.ordered and (is_large or structure.n_units(len(held)) >= PLENTY):
            self.targets_.errors = error_quantiles(errors, held.weights, structure)
        elif data.structure.n_units(len(data)) >= FEWEST_UNITS and (len(held) or not is_large):
            twin = clone(self).set_params(
                effort="normal" if self.effort == "thorough" else self.effort,
                max_time=self.max_time and self.max_time / usual_fold_count(len(data)),
            )
            self._refits = _Refits(twin, replace(data, X=data.X.copy(), y=data.y.copy()), seed)

    def _learn_noise(self, rows: TrainingSet, fit: Fit, n_units: int) -> np.ndarray:
        """Give the targets their noise; return the held-out errors in standard deviations."""
        targets = self.targets_
        targets.noise, errors = learn_noise(self.ensemble_, rows, fit, n_units)
        if self.objective is None:  # an objective has tuned the predictions as they are
            triples = zip(targets.links, targets.noise, targets.spread.tolist(), strict=True)
            targets.links = [replace(link, noise=noise.level * spread) for link, noise, spread in triples]
        return errors

    def _take_errors(self, data: Dataset, folds: Sequence[Fold], models: Sequence[Regressor]) -> None:
        if self.series_ and data.timeline:
            errors = step_errors(self.adjustments_, data.timeline, folds, models)
            self.series_ = replace(self.series_, errors=errors)
        else:
            self.targets_.errors = fold_errors(data, folds, models)
        self._refits = None

    def _errors(self) -> np.ndarray:
        self._settle_errors()
        return self.targets_.errors

    def _settle_errors(self) -> None:
        if self._refits:
            twin, data, seed = self._refits
            random = np.random.default_rng(seed)
            folds = scoring_folds(data.structure, len(data), usual_fold_count(len(data)), random)
            models = [
                clone(twin).set_params(random_state=seed + number).fit_dataset(data.take(fold.train))
                for number, fold in enumerate(folds)
            ]
            self._take_errors(data, folds, models)
