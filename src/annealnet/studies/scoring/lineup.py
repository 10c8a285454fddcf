"""From what the user listed to untrained models: ways to train the network, and rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator, clone

from annealnet.data.dataset import Dataset
from annealnet.models.estimator import NetEstimator
from annealnet.network.methods import METHODS, ClassicSettings
from annealnet.options import ClassicOptions, Task, flag_of
from annealnet.studies.scoring.baselines import BASELINES
from annealnet.studies.scoring.results import MULTI_START, PREDICTION_COLUMNS
from annealnet.studies.scoring.rivals import RIVALS, Estimator, named_rival, own_rival, task_of
from annealnet.translation import Message

Methods = Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Lineup:
    models: dict[str, BaseEstimator]  # in the order given, and then multi-start BP
    rivals: dict[str, str]  # their descriptions

    @property
    def methods(self) -> list[str]:
        return [name for name in self.models if name not in self.rivals]

    def with_budget(self, budget: float) -> dict[str, BaseEstimator]:
        return self.models | {
            name: clone(self.models[name]).set_params(max_work=budget) for name in self.methods
        }


def line_up(methods: Methods, network: NetEstimator, data: Dataset, options: ClassicOptions) -> Lineup:
    """Each method trains a copy of `network`."""
    listed = _by_name(methods)
    if not set(listed) - {MULTI_START}:
        raise ValueError(Message("Name at least one method to compare, such as bp or ga-bp."))
    if taken := set(listed) & set(BASELINES):
        raise ValueError(
            f"{taken.pop()!r} is a baseline, which is added for you. Leave it out of the methods."
        )
    if taken := set(listed) & set(PREDICTION_COLUMNS):
        raise ValueError(f"{taken.pop()!r} heads a column of the predictions. Give that method another name.")
    for method in listed.values():
        if isinstance(method, str) and method not in ("auto", *METHODS, *RIVALS):
            raise ValueError(
                f"Unknown method {method!r}. Choose from auto, {', '.join(METHODS)}; "
                f"or the rivals {', '.join(RIVALS)}."
            )
    listed = with_classic_settings(listed | {MULTI_START: MULTI_START}, options, network.solver)
    models, rivals = {}, {}
    for name, method in listed.items():
        if isinstance(method, Estimator):
            models[name], rivals[name] = own_rival(name, method, data), " ".join(repr(method).split())
        elif isinstance(method, str) and method in RIVALS:
            models[name] = named_rival(method, data, network.get_params().get("class_weight"))
            rivals[name] = RIVALS[method].description
        else:
            models[name] = clone(network).set_params(method=method, n_jobs=1)
    return Lineup(models, rivals)


def declared_task(methods: Methods) -> Task | None:
    """The task of the user's own estimators, if they agree on one."""
    tasks = {task_of(method) for method in _by_name(methods).values()} - {None}
    return tasks.pop() if len(tasks) == 1 else None


def with_classic_settings(
    methods: dict[str, Any], options: ClassicOptions, solver: str | None
) -> dict[str, Any]:
    """Replace each named method by its stages with the classic settings, if any were given."""
    settings = ClassicSettings(
        textbook=options.textbook,
        population=options.population,
        generations=options.generations,
        weight_limit=options.weight_limit,
        epochs=options.epochs,
        learning_rate=options.learning_rate,
        solver=solver,
    )
    if settings == ClassicSettings(solver=solver):
        return methods
    named = {
        name: own for name, own in methods.items() if isinstance(own, str) and own not in ("auto", *RIVALS)
    }
    if unused := [name for name in settings.unused_by(list(named.values())) if name != "solver"]:
        suited = "bp" if unused[0] in ("epochs", "learning_rate") else "pso-bp"
        raise ValueError(
            Message(
                "{flag} needs a method that uses it, such as {method}.",
                flag=flag_of(unused[0]),
                method=suited,
            )
        )
    return methods | {name: settings.stages(own) for name, own in named.items()}


def _by_name(methods: Methods) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return {str(name): method for name, method in methods.items()}
    named: dict[str, Any] = {}
    for method in [methods] if isinstance(methods, str) else methods:
        if not isinstance(method, (str, Estimator)):
            raise ValueError('Give a list of stages a name: methods={"mine": [Genetic(), Backprop()]}.')
        name = method if isinstance(method, str) else type(method).__name__
        if named.setdefault(name, method) != method:
            raise ValueError(f'There are two of {name}. Name them: methods={{"one": ..., "other": ...}}.')
    return named
