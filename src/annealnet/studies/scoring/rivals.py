"""Other kinds of model that a comparison can take: by name, or as the user's own estimator."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

from annealnet.data.dataset import Dataset
from annealnet.models.estimator import NetEstimator
from annealnet.options import Task
from annealnet.studies.scoring.baselines import quadratic_model, standard_inputs, unscaled_inputs
from annealnet.studies.scoring.rival_models import BoostedTrees, Forest, GaussianProcess, LatentRegression
from annealnet.studies.scoring.tuning import Tuned
from annealnet.translation import Message

BOOSTING_LIBRARIES = ("xgboost", "lightgbm", "catboost")
FOREST_TREES = 300
MOST_COMPONENTS = 20


@runtime_checkable
class Estimator(Protocol):
    """Anything in scikit-learn's style. Some libraries do not inherit from `BaseEstimator`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def fit(self, X: Any, y: Any) -> Any: ...


def _forest(data: Dataset, class_weight: Any) -> Pipeline:
    return make_pipeline(
        *standard_inputs(data, dense=True), Forest(FOREST_TREES, data.classifies, class_weight)
    )


def _support_vectors(data: Dataset, class_weight: Any) -> Pipeline:
    from sklearn.svm import SVC, SVR

    grid = {"C": 4.0 ** np.arange(-2, 6), "gamma": 3.0 ** np.arange(-5, 4) / data.X.shape[1]}
    grid |= {} if data.classifies else {"epsilon": np.array([0.02, 0.1])}
    machine = SVC() if data.classifies else SVR()
    tuned = Tuned(machine, {name: own.tolist() for name, own in grid.items()}, data.classifies, class_weight)
    return make_pipeline(*standard_inputs(data, dense=True), tuned)


def _gaussian_process(data: Dataset, class_weight: Any) -> Pipeline:
    return make_pipeline(*standard_inputs(data, dense=True), GaussianProcess(data.classifies))


def _latent_regression(data: Dataset, class_weight: Any) -> Pipeline:
    width = data.X.shape[1] + sum(map(len, data.categories.values()))
    grid = {"components": list(range(1, min(width, len(data), MOST_COMPONENTS) + 1))}
    return make_pipeline(*standard_inputs(data, dense=True), Tuned(LatentRegression(), grid, data.classifies))


def _boosted_trees(library: str, data: Dataset, class_weight: Any) -> Pipeline:
    if not find_spec(library):
        raise ValueError(f"The rival {library} is not installed. Install it with: pip install {library}")
    trees = BoostedTrees(library, data.classifies, class_weight)
    return make_pipeline(*standard_inputs(data, dense=True), trees)


class NamedRival(NamedTuple):
    build: Callable[[Dataset, Any], Pipeline]  # from the data and the class weights
    description: str  # for a paper's methods section
    most_rows: float = np.inf


RIVALS = {
    "rf": NamedRival(_forest, Message("a random forest of {count} trees", count=FOREST_TREES)),
    "svr": NamedRival(
        _support_vectors,
        Message(
            "a support vector machine with a radial kernel, tuned by cross-validation "
            "within the training rows"
        ),
        20_000,
    ),
    "gp": NamedRival(
        _gaussian_process,
        Message("a Gaussian process with a Matérn 5/2 kernel fitted by marginal likelihood"),
        5_000,
    ),
    "pls": NamedRival(
        _latent_regression,
        Message(
            "partial least squares, with its components counted by cross-validation within the training rows"
        ),
    ),
    "quadratic": NamedRival(
        quadratic_model,
        Message(
            "a quadratic response surface, with a ridge penalty cross-validated within the training rows"
        ),
    ),
} | {
    library: NamedRival(
        partial(_boosted_trees, library),
        Message(
            "the mean of five boosted models with a learning rate of 0.05, each stopped early on its "
            "own fifth of the training rows"
        ),
    )
    for library in BOOSTING_LIBRARIES
}
RIVALS["svm"] = RIVALS["svr"]


def named_rival(name: str, data: Dataset, class_weight: Any = None) -> Pipeline:
    rival = RIVALS[name]
    if len(data) > rival.most_rows:
        raise ValueError(
            Message(
                "The rival {name} is limited to {limit:,} rows, as it would take hours on {count:,}. "
                "Leave it out, or compare on a sample.",
                name=name,
                limit=rival.most_rows,
                count=len(data),
            )
        )
    return rival.build(data, class_weight)


def own_rival(name: str, estimator: BaseEstimator, data: Dataset) -> BaseEstimator:
    """The user's estimator. Unless it has a pipeline of its own, it is given the table as numbers."""
    if isinstance(estimator, type):
        raise ValueError(f"Give {name!r} as {estimator.__name__}(), with the brackets.")
    if task_of(estimator) not in (None, data.task):
        raise ValueError(f"{name!r} is for {task_of(estimator)}, and the task is {data.task}. See task=.")
    model = clone(estimator)
    if isinstance(model, NetEstimator):
        return model.set_params(n_jobs=1)
    is_plain = set(data.schema.kinds) == {"number"} and all(kind.kind in "fiub" for kind in data.X.dtypes)
    has_pipeline = any(isinstance(part, Pipeline) for part in (model, *model.get_params().values()))
    if has_pipeline or (is_plain and not data.X.isna().any(axis=None)):
        return model
    return make_pipeline(*unscaled_inputs(data), model)


def task_of(estimator: BaseEstimator) -> Task | None:
    """What an estimator declares itself to be for, if anything."""
    from sklearn.utils import get_tags

    tasks: dict[str | None, Task] = {"classifier": "classification", "regressor": "regression"}
    return tasks.get(get_tags(estimator).estimator_type) if isinstance(estimator, BaseEstimator) else None
