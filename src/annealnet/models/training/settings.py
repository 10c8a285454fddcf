"""The estimators' options, checked."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from annealnet.models.encoding.columns import SCALINGS
from annealnet.models.training.designs import Design
from annealnet.network.layout import ACTIVATIONS
from annealnet.network.methods import stages_of, with_solver
from annealnet.network.run import Stage
from annealnet.network.stages import Sampling
from annealnet.network.stages.backprop import SOLVERS
from annealnet.search.checks import check_choice, check_count, check_positive, check_share
from annealnet.translation import Message

EFFORTS = {"quick": 0.4, "normal": 1.0, "thorough": 1.5}  # how each multiplies the stages' default lengths
MAX_NETWORKS = 1000


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the recipe. No `stages` means the method "auto"."""

    stages: tuple[Stage, ...] | None
    hidden: tuple[int, ...] | None
    search_hidden: bool
    activation: str | None
    scaling: str | None
    solver: str | None
    n_networks: int | None
    effort: str
    validation_fraction: float | None
    max_time: float
    max_work: float

    @property
    def is_sampled(self) -> bool:
        return self.stages is not None and isinstance(self.stages[-1], Sampling)

    @property
    def finds_form(self) -> bool:
        """The classic methods learn the table as it is, and so does any method that is given a scaling."""
        return self.scaling is None and (self.stages is None or self.is_sampled)

    def applied_to(self, design: Design) -> Design:
        """Override the recipe's choices by the user's."""
        return replace(
            design,
            hidden=design.hidden if self.hidden is None else self.hidden,
            activation=self.activation or design.activation,
            scaling=design.scaling if self.scaling in (None, "search") else str(self.scaling),
            stages=with_solver(design.stages, self.solver) if self.solver else design.stages,
        )


def read_settings(parameters: Mapping[str, Any]) -> Settings:
    given = SimpleNamespace(**parameters)
    for name, choices in {
        "activation": ACTIVATIONS,
        "solver": SOLVERS,
        "scaling": (*SCALINGS, "search"),
    }.items():
        if parameters[name] is not None:
            check_choice(name, parameters[name], choices)
    check_choice("effort", given.effort, tuple(EFFORTS))
    for name in ("max_time", "max_work"):
        if parameters[name] is not None:
            check_positive(name, parameters[name])
    if given.n_networks is not None:
        check_count("n_networks", given.n_networks)
        if given.n_networks > MAX_NETWORKS:
            raise ValueError(f"n_networks is limited to {MAX_NETWORKS:,}; got {given.n_networks:,}.")
    if given.validation_fraction not in (None, 0):
        check_share("validation_fraction", given.validation_fraction)
    search_hidden = isinstance(given.hidden, str) and given.hidden == "search"
    is_auto = isinstance(given.method, str) and given.method == "auto"
    if is_auto:  # its networks are made for Adam, so another solver means the classic network
        stages = None if given.solver in (None, "adam") else stages_of("bp")
    else:
        stages = stages_of(given.method)
    return Settings(
        stages=stages,
        hidden=None if search_hidden or given.hidden is None else _layer_sizes(given.hidden),
        search_hidden=search_hidden,
        activation=given.activation,
        scaling=given.scaling,
        solver=given.solver,
        n_networks=given.n_networks and int(given.n_networks),
        effort=given.effort,
        validation_fraction=given.validation_fraction,
        max_time=given.max_time or math.inf,
        max_work=given.max_work or math.inf,
    )


def _layer_sizes(hidden: int | Sequence[int]) -> tuple[int, ...]:
    sizes: Any = [hidden] if isinstance(hidden, (numbers.Number, str)) else hidden
    if not all(isinstance(size, numbers.Integral) and int(size) > 0 for size in sizes):
        raise ValueError(
            Message(
                "hidden must be layer sizes such as (12,) or (64, 32), or 'search'; got {hidden!r}.",
                hidden=hidden,
            )
        )
    return tuple(map(int, sizes))
