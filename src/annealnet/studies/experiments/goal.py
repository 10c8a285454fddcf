"""What is asked of the outputs: goals to pursue, limits to keep, and how goals are weighed together."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from annealnet.studies.experiments.input_space import as_names, check_names, finite_number, read_ends
from annealnet.studies.experiments.rules import Columns, Rule, parse_rules
from annealnet.translation import Message

TOLERANCE = 1e-3  # of a wanted or bounded output: in standard deviations of a target, or in probability
PENALTY = 100.0  # on each such unit by which a limit is missed
_AIMS = {"maximize": Message("to maximize"), "minimize": Message("to minimize"), "reach": Message("to reach")}


class Goal(NamedTuple):
    """To "maximize" or "minimize" an output, or to "reach" a value of it."""

    name: str
    verb: str
    value: float | None = None
    weight: float = 1.0

    def loss(self, outputs: np.ndarray) -> np.ndarray:
        """Lower is better."""
        if self.value is not None:
            return np.abs(outputs - self.value)
        return -outputs if self.verb == "maximize" else outputs


def read_goals(
    names: Sequence[str],
    noun: str,
    maximize: Any,
    minimize: Any,
    reach: Mapping[Any, float] | None,
    weights: Mapping[Any, float] | None,
) -> list[Goal]:
    """From the arguments of `optimize` and `suggest`. `noun` says what the outputs called `names` are."""
    goals = [Goal(name, "maximize") for name in as_names(maximize)]
    goals += [Goal(name, "minimize") for name in as_names(minimize)]
    goals += [Goal(str(name), "reach", finite_number(value, name)) for name, value in (reach or {}).items()]
    found: dict[str, Goal] = {}
    for goal in goals:
        check_names([goal.name], names, noun)
        if found.setdefault(goal.name, goal) != goal:
            raise ValueError(
                Message(
                    "{name!r} has two goals, {first} and {second}. Choose one.",
                    name=goal.name,
                    first=_AIMS[found[goal.name].verb],
                    second=_AIMS[goal.verb],
                )
            )
    for name, weight in (weights or {}).items():
        if str(name) not in found:
            raise ValueError(Message("{name!r} has a weight but no goal.", name=str(name)))
        if finite_number(weight, name) <= 0:
            raise ValueError(
                Message(
                    "The weight of {name!r} must be above 0; got {weight}.", name=str(name), weight=weight
                )
            )
        found[str(name)] = found[str(name)]._replace(weight=float(weight))
    return list(found.values())


class Limits(NamedTuple):
    bounds: dict[str, Any]
    rules: list[Rule]


def read_limits(
    bounds: Mapping[Any, Any] | None, require: Any, inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[Limits, Limits]:
    """Those on the inputs alone, which hold exactly; and those that name an output, which are sought."""
    on_inputs, on_outputs = Limits({}, []), Limits({}, [])
    for name, ends in (bounds or {}).items():
        (on_outputs if str(name) in outputs and name not in inputs else on_inputs).bounds[str(name)] = ends
    for rule in parse_rules(require, [*inputs, *outputs]):
        (on_inputs if set(rule.names) <= set(inputs) else on_outputs).rules.append(rule)
    return on_inputs, on_outputs


class Demands:
    """Goals and limits, as functions of columns that hold the outputs and any inputs that rules name.

    `scales` has a typical change in each output, in which losses and misses are measured.
    """

    def __init__(self, goals: Sequence[Goal], scales: Mapping[str, float], limits: Limits) -> None:
        self.goals, self.rules = list(goals), limits.rules
        self.scales = {name: scale or 1.0 for name, scale in scales.items()}
        self.ranges = {
            name: read_ends(name, ends, -math.inf, math.inf) for name, ends in limits.bounds.items()
        }
        for name, (low, high) in self.ranges.items():
            if low > high:
                raise ValueError(
                    Message(
                        "The low limit of {name!r}, {low:g}, is above its high one, {high:g}.",
                        name=name,
                        low=low,
                        high=high,
                    )
                )
        self.weights = np.array([goal.weight / sum(own.weight for own in goals) for goal in goals])

    def losses(self, columns: Columns) -> np.ndarray:
        """One row for each goal."""
        return np.stack([goal.loss(columns[goal.name]) / self.scales[goal.name] for goal in self.goals])

    def miss(self, columns: Columns) -> np.ndarray:
        """How far the outputs lie outside their bounds and rules."""
        total = np.zeros(columns[next(iter(self.scales))].shape)
        for name, (low, high) in self.ranges.items():
            total += np.abs(columns[name] - columns[name].clip(low, high)) / self.scales[name]
        for rule in self.rules:
            excess = rule.excess(columns)
            nudged = [
                {**columns, name: columns[name] + TOLERANCE * self.scales[name]}
                for name in rule.names
                if name in self.scales
            ]
            with np.errstate(all="ignore"):
                slope = sum(np.abs(rule.excess(own) - excess) for own in nudged) / TOLERANCE
                beyond = np.abs(excess) if rule.sign == "=" else np.maximum(excess, 0)
                total += np.nan_to_num(beyond / (slope + 1e-300), nan=1e6).clip(max=1e6)
        return total


class Desirability(NamedTuple):
    """D = Π dᵢ^wᵢ, where each goal's d falls in a straight line from 1 at its best loss to 0 at its worst.

    Derringer and Suich (1980), "Simultaneous optimization of several response variables".
    """

    best: np.ndarray
    worst: np.ndarray
    weights: np.ndarray  # they add up to 1

    def each(self, losses: np.ndarray) -> np.ndarray:
        """The d of each goal, last in the result. It is not yet held to the range from 0 to 1."""
        return 1 - (np.moveaxis(losses, 0, -1) - self.best) / np.maximum(self.worst - self.best, TOLERANCE)

    def overall(self, losses: np.ndarray) -> np.ndarray:
        """D. Where a goal is below its worst, it goes on below 0, which gives a search a slope."""
        each = self.each(losses)
        return np.asarray((each.clip(0) ** self.weights).prod(axis=-1) + each.clip(max=0).sum(axis=-1))
