"""The rivals' models that scikit-learn does not have in a form fit for a comparison."""

import itertools
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.utils.validation import has_fit_parameter

from annealnet.control import StopSignal
from annealnet.data.structure import Structure
from annealnet.studies.scoring.tuning import Rival, inner_folds

RIDGE_PENALTIES = np.logspace(-6, 3, 19)
KERNEL_ROWS = 300  # that a Gaussian process learns its kernel from
MOST_LENGTH_SCALES = 20
MOST_TREES, PATIENCE = 2_000, 50


class TunedRidge(RegressorMixin, BaseEstimator):
    """Ridge regression, with each target's penalty chosen by leaving out one row or related rows together."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, structure: Structure | None = None) -> Self:
        y = pd.DataFrame(y).to_numpy(float)
        structure = structure or Structure()
        is_related = structure.ordered or structure.units is not None
        most = 20 if np.prod(X.shape) < 5_000 else 5
        if is_related and (folds := inner_folds(structure, len(y), self.random_state, most=most)):
            errors = sum(_ridge_errors(X[train], y[train], X[test], y[test]) for train, test in folds)
            penalties = RIDGE_PENALTIES[np.argmin(errors, axis=0)]
            self.model_ = Ridge(penalties, solver="auto" if sparse.issparse(X) else "svd").fit(X, y)
        else:
            self.model_ = RidgeCV(RIDGE_PENALTIES, alpha_per_target=y.shape[1] > 1).fit(X, y)
            penalties = self.model_.alpha_
        self.chosen_ = {"penalty": float(np.ravel(penalties)[0])}
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.model_.predict(X))


def _ridge_errors(X: Any, y: np.ndarray, held_X: Any, held_y: np.ndarray) -> np.ndarray:
    """Summed squared errors, as penalties by targets, from one eigendecomposition."""
    X, held_X = (own.toarray() if sparse.issparse(own) else own for own in (X, held_X))
    X, held_X, y, held_y = (
        X - X.mean(axis=0),
        held_X - X.mean(axis=0),
        y - y.mean(axis=0),
        held_y - y.mean(axis=0),
    )
    gram, left, right = (X.T @ X, held_X, X.T @ y) if len(X) > X.shape[1] else (X @ X.T, held_X @ X.T, y)
    sizes, axes = np.linalg.eigh(gram)
    shrunk = axes.T @ right / (sizes.clip(0) + RIDGE_PENALTIES[:, np.newaxis])[..., np.newaxis]
    return np.asarray(np.square(left @ axes @ shrunk - held_y).sum(axis=1))


class SecondOrder(TransformerMixin, BaseEstimator):
    """Adds squares and products of the standardised columns, but none that two levels make redundant."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        levels = np.array([len(np.unique(column)) for column in X.T])
        pairs = itertools.combinations_with_replacement(np.flatnonzero(levels > 1), 2)
        self.pairs_ = np.array([(i, j) for i, j in pairs if i != j or levels[i] > 2], int).reshape(-1, 2)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X, X[:, self.pairs_[:, 0]] * X[:, self.pairs_[:, 1]]])


class LatentRegression(BaseEstimator):
    """scikit-learn's partial least squares, with no more components than its rows can give."""

    def __init__(self, components: int = 2) -> None:
        self.components = components

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.cross_decomposition import PLSRegression
        from sklearn.dummy import DummyRegressor

        count = min(self.components, np.linalg.matrix_rank(X - X.mean(axis=0))) if np.ptp(y) else 0
        self.model_ = (PLSRegression(count, scale=False) if count else DummyRegressor()).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.model_.predict(X))


class Forest(Rival):
    """scikit-learn's random forest, one for each target so that none is drowned by another's units."""

    def __init__(
        self, trees: int, classifies: bool, class_weight: Any = None, random_state: int | None = None
    ) -> None:
        self.trees = trees
        self.classifies = classifies
        self.class_weight = class_weight
        self.random_state = random_state

    def _fit_one(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, structure: Structure, stop: StopSignal
    ) -> tuple[list[BaseEstimator], dict[str, float]]:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        kind = RandomForestClassifier if self.classifies else RandomForestRegressor
        return [kind(self.trees, random_state=self.random_state).fit(X, y, weights)], {"trees": self.trees}


class GaussianProcess(Rival):
    """scikit-learn's, with a Matérn 5/2 kernel fitted by marginal likelihood. It takes no class weights."""

    class_weight = None

    def __init__(self, classifies: bool, random_state: int | None = None) -> None:
        self.classifies = classifies
        self.random_state = random_state

    def _fit_one(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, structure: Structure, stop: StopSignal
    ) -> tuple[list[BaseEstimator], dict[str, float]]:
        from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

        if structure.copies is not None:  # exact copies would pass for proof that there is no noise
            distinct = np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1]
            X, y = X[distinct], y[distinct]
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:KERNEL_ROWS]
        count = 1 if self.classifies or X.shape[1] > MOST_LENGTH_SCALES else X.shape[1]
        kernel = ConstantKernel(1, (1e-2, 1e4)) * Matern(
            np.full(count, X.shape[1] ** 0.5), (1e-2, 1e4), nu=2.5
        )
        if self.classifies:
            kind, present = GaussianProcessClassifier, np.unique(y[rows])
            targets = [y[rows] == label for label in present[len(present) <= 2 :]]
        else:
            kind, kernel, targets = GaussianProcessRegressor, kernel + WhiteKernel(0.1, (1e-6, 10)), [y[rows]]
        parts = [kind(kernel, optimizer=None).fit(X[rows], target) for target in targets]

        # The estimators' own optimiser cannot be stopped, and warns of every input that it finds idle.
        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            stop.check()
            values, slopes = zip(*(part.log_marginal_likelihood(theta, True) for part in parts), strict=True)
            return -sum(values), -np.sum(slopes, axis=0)

        if parts:
            found = optimize.minimize(loss, kernel.theta, jac=True, bounds=kernel.bounds, tol=1e-6)
            kernel = kernel.clone_with_theta(found.x)
        return [kind(kernel, optimizer=None).fit(X, y)], {}


class BoostedTrees(Rival):
    """The mean of one model from `library` for each inner fold, stopped early on that fold's rows."""

    def __init__(
        self, library: str, classifies: bool, class_weight: Any = None, random_state: int | None = None
    ) -> None:
        self.library = library
        self.classifies = classifies
        self.class_weight = class_weight
        self.random_state = random_state

    def _fit_one(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, structure: Structure, stop: StopSignal
    ) -> tuple[list[BaseEstimator], dict[str, float]]:
        folds = inner_folds(structure, len(y), self.random_state, y if self.classifies else None)
        if not folds:
            raise ValueError("There are too few unrelated rows to hold any out, which early stopping needs.")
        weights, models, counts = np.ones(len(y)) if weights is None else weights, [], []
        for train, test in folds:
            stop.check()
            model, count = self._stopped_early(*((X[rows], y[rows], weights[rows]) for rows in (train, test)))
            models.append(model)
            counts.append(count)
        return models, {"trees": float(np.median(counts))}

    def _stopped_early(
        self, training: tuple[np.ndarray, ...], held: tuple[np.ndarray, ...]
    ) -> tuple[BaseEstimator, int]:
        library, (X, y, weights) = import_module(self.library), training
        prefix = {"xgboost": "XGB", "lightgbm": "LGBM", "catboost": "CatBoost"}[self.library]
        model = getattr(library, prefix + ("Classifier" if self.classifies else "Regressor"))(
            n_estimators=MOST_TREES,
            learning_rate=0.05,
            early_stopping_rounds=PATIENCE,
            random_state=(self.random_state or 0) % 2**31,
        )
        if self.library == "xgboost":
            model.set_params(n_jobs=1, subsample=0.8, colsample_bynode=0.8)
            model.fit(
                X,
                y,
                sample_weight=weights,
                eval_set=[held[:2]],
                sample_weight_eval_set=[held[2]],
                verbose=False,
            )
            return model, model.best_iteration + 1
        if self.library == "lightgbm":
            leaf = smallest_leaf(len(y))
            model.set_params(
                n_jobs=1, verbose=-1, subsample=0.8, subsample_freq=1, feature_fraction_bynode=0.8
            )
            model.set_params(min_child_samples=leaf, min_data_in_bin=min(leaf - 1, 3))
            if has_fit_parameter(model, "eval_X"):  # which replaces eval_set in newer releases
                model.fit(X, y, weights, eval_X=held[0], eval_y=held[1], eval_sample_weight=[held[2]])
            else:
                model.fit(X, y, weights, eval_set=[held[:2]], eval_sample_weight=[held[2]])
            return model, model.best_iteration_
        model.set_params(thread_count=1, verbose=False, allow_writing_files=False, allow_const_label=True)
        model.fit(X, y, sample_weight=weights, eval_set=library.Pool(*held[:2], weight=held[2]))
        return model, model.tree_count_


def smallest_leaf(n_rows: int) -> int:
    """The usual 20 rows in a leaf cannot split a tiny table."""
    return int(np.clip(n_rows // 20, 2, 20))
