"""Choosing the estimator for a task, or for a saved model."""

from annealnet.files import StrPath
from annealnet.models.classifier import NetClassifier
from annealnet.models.model_file import read_model
from annealnet.models.regressor import NetRegressor
from annealnet.models.targets import Classes
from annealnet.network.stages.stored import from_plain
from annealnet.options import Task
from annealnet.translation import Message


def estimator_for(task: Task) -> type[NetClassifier] | type[NetRegressor]:
    return NetClassifier if task == "classification" else NetRegressor


def load(path: StrPath) -> NetClassifier | NetRegressor:
    """Read a model that `save` wrote. The file holds only numbers and text, so nothing in it is run."""
    state, parameters = read_model(path)
    estimator = NetClassifier if isinstance(state.targets, Classes) else NetRegressor
    try:
        model = estimator(**{name: from_plain(value) for name, value in parameters.items()})
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(
            Message("{path} is damaged: its options cannot be read ({error}).", path=path, error=str(error))
        ) from None
    model.n_jobs = None  # the machine that trained it is not this one
    model.restore(state)
    return model
