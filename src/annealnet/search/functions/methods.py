"""The methods of `minimize`. Each checks its options before it evaluates anything."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from annealnet.search.checks import check_choice, check_count, check_share
from annealnet.search.cooling import Cauchy, Cooling, Geometric
from annealnet.search.differential import DifferentialSearch
from annealnet.search.functions.coordinates import anneal_coordinates
from annealnet.search.functions.descent import can_descend, descend
from annealnet.search.functions.evaluator import Evaluator
from annealnet.search.functions.portfolio import Portfolio
from annealnet.search.genetic import GeneticSearch
from annealnet.search.moves import DISTRIBUTIONS
from annealnet.search.population import PopulationSearch, latin_hypercube
from annealnet.search.schedule import SCHEDULE_SETTINGS, Schedule
from annealnet.search.sparrows import SparrowSearch
from annealnet.search.swarm import SwarmSearch
from annealnet.search.whales import WhaleSearch
from annealnet.search.wolves import WolfSearch

MethodName = str | Callable[..., PopulationSearch]

_POLISH = 0.1  # the share of the budget kept for it


class Method(NamedTuple):
    """A way to search, and the names of its options."""

    search: Callable[..., None]
    settings: Sequence[str] = ()

    def run(
        self, evaluator: Evaluator, rng: np.random.Generator, polish: bool, options: Mapping[str, Any]
    ) -> None:
        """Search until the method ends, or the evaluator raises `Finished`."""
        if evaluator.box.dimension:
            self.search(evaluator, rng, polish, **options)
        else:
            evaluator.merit(evaluator.box.low)


def method_of(name: MethodName) -> Method:
    """Return one of ours by name, or the method that drives a user's own population search."""
    if callable(name):
        return _population_method(name)
    check_choice("method", name, tuple(METHODS))
    return METHODS[name]


def _auto(evaluator: Evaluator, rng: np.random.Generator, polish: bool) -> None:
    _survey(evaluator, rng)
    Portfolio(evaluator, rng, polish).run()


def _anneal(
    span: float,
    evaluator: Evaluator,
    rng: np.random.Generator,
    polish: bool,
    *,
    step: str,
    leaps: float = 0.3,
    **settings: Any,
) -> None:
    """Cool by the factor `span`, from a temperature at which one variable can climb a typical hill."""
    check_choice("step", step, DISTRIBUTIONS)
    check_share("leaps", leaps, ends=True)
    schedule = Schedule(**{"closing": 0.05, **settings})
    hill_height, share = _survey(evaluator, rng), _search_share(evaluator, polish)
    if "initial" not in settings:
        initial = max(hill_height / evaluator.box.dimension, schedule.final or 0.0)
        final = initial / span if schedule.final is None else schedule.final
        schedule = dataclasses.replace(schedule, initial=initial, final=final)
    if steps := int(share * (evaluator.max_evals - evaluator.evaluations)):
        schedule = dataclasses.replace(
            schedule,
            max_steps=steps,
            max_time=max(1e-6, share * evaluator.seconds_left) if evaluator.seconds_left < math.inf else None,
            target=-math.inf if evaluator.constraints else evaluator.limits.target,
        )
        anneal_coordinates(evaluator, rng, schedule, step=step, leaps=leaps, may_compile=True)
    if polish:
        descend(evaluator, evaluator.best_unit, evaluator.left, rng)


def _evolve(
    kind: Callable[..., PopulationSearch],
    evaluator: Evaluator,
    rng: np.random.Generator,
    polish: bool,
    *,
    population: int | None = None,
    generations: int | None = None,
    **settings: Any,
) -> None:
    box, share = evaluator.box, _search_share(evaluator, polish)
    if population is None:
        population = evaluator.whole_batches(min(max(math.isqrt(evaluator.max_evals) // 2, 8), 100))
    check_count("population", population, least=2)
    # Not in the unit cube: some searches depend on where zero lies, and must behave as published.
    start = box.origin + box.width * latin_hypercube(int(population), box.dimension, rng)
    search = kind(start, box.origin, box.origin + box.width, generations=generations, seed=rng, **settings)
    if generations is not None and evaluator.limits.max_evals is None:  # only the user's budget may cut them
        evaluator.max_evals = max(evaluator.max_evals, math.ceil((generations + 2) * population / share))
    if box.start is not None:
        evaluator.merit(box.start)
        search.population[0] = box.to_coordinates(box.start)

    while generations is None or search.generation <= generations:
        search.tell(evaluator.merits_at(box.from_coordinates(search.ask())))
        if generations is not None:
            done = search.generation - 1
            evaluator.shortfall = f"Only {done:,} of {int(generations):,} generations ran. " * (
                done < generations
            )
        evaluator.end_iteration()
        spent = evaluator.effort if generations is None else evaluator.evaluations
        generations_left = (share * evaluator.budget - spent) / population
        if generations_left <= 0 and evaluator.best_merit < math.inf:
            break
        search.generations = generations or search.generation + max(0, math.ceil(generations_left))
    if polish:
        descend(evaluator, evaluator.best_unit, evaluator.left, rng)


def _search_share(evaluator: Evaluator, polish: bool) -> float:
    return 1 - _POLISH if polish and can_descend(evaluator) else 1.0


def _survey(evaluator: Evaluator, rng: np.random.Generator) -> float:
    """Evaluate x0 and some random points, until one is finite; return how much their merits differ."""
    box = evaluator.box
    guesses = np.empty((0, len(box.low))) if box.start is None else box.start[None]
    count = min(max(2 * box.dimension, 10), 100, evaluator.max_evals // 10 + 1)
    count = evaluator.whole_batches(count + len(guesses)) - len(guesses)
    scattered = box.to_points(latin_hypercube(count, box.dimension, rng))
    merits = evaluator.merits_at(np.concatenate([guesses, scattered])).tolist()
    while evaluator.best_merit == math.inf:
        merits = evaluator.merits(rng.random((evaluator.whole_batches(count), box.dimension))).tolist()
    finite = sorted(merit for merit in merits if merit < math.inf) or [0.0]
    return min(finite[len(finite) // 2] - finite[0] or finite[-1] - finite[0], 1e300)


def _annealing_method(step: str, cooling: Cooling, span: float) -> Method:
    # The limits belong to the whole search, and `_anneal` passes on a share of them.
    settings = [name for name in SCHEDULE_SETTINGS if name not in ("max_steps", "max_time", "target")]
    return Method(partial(_anneal, span, step=step, cooling=cooling), ["step", "leaps", *settings])


def _population_method(kind: Callable[..., PopulationSearch]) -> Method:
    own = [
        name for name in inspect.signature(kind).parameters if name not in ("start", "low", "high", "seed")
    ]
    return Method(partial(_evolve, kind), ["population", "generations", *own])


METHODS = {
    "auto": Method(_auto),
    "sa": _annealing_method("gaussian", Geometric(), span=1e4),
    "cauchy": _annealing_method("cauchy", Cauchy(rate=None), span=1e3),
    "ga": _population_method(GeneticSearch),
    "pso": _population_method(SwarmSearch),
    "de": _population_method(DifferentialSearch),
    "gwo": _population_method(WolfSearch),
    "woa": _population_method(WhaleSearch),
    "ssa": _population_method(SparrowSearch),
}
