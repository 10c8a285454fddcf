"""The simple models that a network has to beat. They read the columns through the network's own schema."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from annealnet.data.dataset import Dataset
from annealnet.data.schema import Schema
from annealnet.studies.scoring.rival_models import SecondOrder, TunedRidge, smallest_leaf
from annealnet.studies.scoring.rolling import naive_baselines
from annealnet.studies.scoring.scores import has_rare_class
from annealnet.studies.scoring.tuning import Tuned
from annealnet.translation import Message

BASELINES = ("linear", "boosting", "last-value", "seasonal-naive", "majority")
BOOSTED_CATEGORIES = 255  # the most that scikit-learn's trees take; more become target means
DENSE_CATEGORIES = 300  # of one input, for models that cannot take a sparse table; rarer ones share a column
MOST_QUADRATIC_COLUMNS = 60
DESIGNED_RUNS, DESIGNED_FACTORS, DESIGNED_LEVELS = 200, 8, 7  # the most of each


def simple_baselines(data: Dataset, class_weight: Any = None) -> dict[str, BaseEstimator]:
    """A linear model; for a time series the naive forecasts; and beside a rare class the majority guess."""
    baselines: dict[str, BaseEstimator] = {"linear": linear_model(data, class_weight)}
    if data.timeline:
        baselines |= naive_baselines(data.timeline)
    if has_rare_class(data):
        baselines["majority"] = DummyClassifier(strategy="prior")
    return baselines


def linear_model(data: Dataset, class_weight: Any = None) -> Pipeline:
    width = data.X.shape[1] + sum(map(len, data.categories.values()))
    if data.classifies:
        model = LogisticRegression(max_iter=1000, class_weight=class_weight)
    elif len(data) > 100_000 or min(len(data), width) > 2000:  # choosing a penalty would take seconds
        model = Ridge(copy_X=False)
    else:
        model = TunedRidge()
    return make_pipeline(*standard_inputs(data), model)


def quadratic_model(data: Dataset, class_weight: Any = None) -> Pipeline:
    """A response surface: every input, square and product of two."""
    width = data.X.shape[1] + sum(len(codes) - 1 for codes in data.categories.values())
    if width > MOST_QUADRATIC_COLUMNS:
        raise ValueError(
            Message(
                "A quadratic is limited to {limit} inputs and categories, and there are {count:,}. "
                "Leave it out, or try pls.",
                limit=MOST_QUADRATIC_COLUMNS,
                count=width,
            )
        )
    logistic = Tuned(LogisticRegression(max_iter=1000), {"C": [0.01, 0.1, 1, 10, 100]}, True, class_weight)
    model = logistic if data.classifies else TunedRidge()
    return make_pipeline(*standard_inputs(data, dense=True), SecondOrder(), model)


def is_designed(data: Dataset) -> bool:
    """Whether the rows look like the runs of a response-surface design.

    Those are few, each factor has a few levels, and there are more distinct runs than a quadratic has terms.
    """
    n_factors = data.X.shape[1]
    if data.classifies or data.lags or len(data) > DESIGNED_RUNS or n_factors > DESIGNED_FACTORS:
        return False
    levels = data.X.nunique().to_numpy()
    curved = sum(levels[at] > 2 for at in data.schema.positions("number"))
    n_terms = 1 + n_factors * (n_factors + 1) // 2 + curved
    has_few_levels = levels.max() <= min(DESIGNED_LEVELS, len(data) / 2)
    return bool(curved and has_few_levels and len(np.unique(data.values, axis=0)) >= n_terms)


def standard_inputs(data: Dataset, dense: bool = False) -> list[BaseEstimator]:
    """Steps that give standardised numbers, flags for their gaps, and a column for every category."""
    return _as_numbers(data, [StandardScaler()], dense)


def unscaled_inputs(data: Dataset) -> list[BaseEstimator]:
    return _as_numbers(data, [], dense=True)


def _as_numbers(data: Dataset, steps: list[BaseEstimator], dense: bool) -> list[BaseEstimator]:
    if data.X.isna().any(axis=None):  # medians cost several copies of the table
        steps = [SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True), *steps]
    if not data.categories:
        return [SchemaReader(data.schema), *steps]
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=DENSE_CATEGORIES if dense else None)
    columns = make_column_transformer(
        (one_hot, list(data.categories)),
        remainder=make_pipeline(*steps) if steps else "passthrough",
        sparse_threshold=0 if dense else 0.1,
    )
    return [SchemaReader(data.schema), columns]


def gradient_boosting(data: Dataset, class_weight: Any = None) -> Pipeline:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    many = [at for at, codes in data.categories.items() if len(codes) > BOOSTED_CATEGORIES]
    few = [at for at in data.categories if at not in many]
    steps: list[BaseEstimator] = [SchemaReader(data.schema)]
    if many:
        means = TargetEncoder(target_type="auto" if data.classifies else "continuous")
        steps.append(make_column_transformer(("passthrough", few), (means, many), remainder="passthrough"))
        few = list(range(len(few)))
    if data.classifies:
        model = HistGradientBoostingClassifier(
            class_weight=class_weight,
            early_stopping="auto" if np.bincount(data.truth).min() >= 5 else False,  # it splits every class
        )
    else:
        model = HistGradientBoostingRegressor()
    boosting = make_pipeline(
        *steps, model.set_params(categorical_features=few or None, min_samples_leaf=smallest_leaf(len(data)))
    )
    if len(data.targets) == 1:
        return boosting
    return make_pipeline(steps[0], MultiOutputRegressor(boosting[1:]))


class SchemaReader(TransformerMixin, BaseEstimator):
    """Gives each column as numbers: dates in days, and categories by their rank in the training rows."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.categories_ = self.schema.categories(X)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.schema.read(X, self.categories_), float)
