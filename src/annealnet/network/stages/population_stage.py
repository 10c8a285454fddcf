"""Searching the weights with any population search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from annealnet.network.layout import ERROR_RATE, SQUARED, random_weights, usual_range
from annealnet.network.run import Run
from annealnet.network.solvers.descent import refine
from annealnet.search.checks import check_choice, check_count, check_positive
from annealnet.search.population import PopulationSearch
from annealnet.translation import Message, tr

MAX_GENES = 200_000_000
REFINING_BATCH = 32


@dataclass(frozen=True, kw_only=True)
class PopulationStage:
    """Scores a population of weight sets in each generation; the next stage starts from the best.

    Attributes:
        population: The number of networks.
        generations: Exactly this many, the first included. By default 100, or what `max_work` allows.
        sample: Networks are scored on at most this many training rows; None means all.
        fitness: "loss", or "error_rate" for the share of rows misclassified.
        target: Stop once the fitness is this low.
        patience: Stop after this many generations with no new best, unless `generations` is given.
        bound: Weights stay within this multiple of their usual size.
        weight_limit: In place of `bound`: weights start anywhere within ± this number, and stay there.
        bp_steps: Adam steps that each network takes, and keeps, before it is scored.
    """

    population: int = 50
    generations: int | None = None
    sample: int | None = 2048
    fitness: str = "loss"
    target: float | None = None
    patience: int | None = None
    bound: float = 4.0
    weight_limit: float | None = None
    bp_steps: int = 0

    name: ClassVar[str]
    is_search: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("population", self.population, least=2)
        for name in ("generations", "sample", "patience"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_choice("fitness", self.fitness, ("loss", "error_rate"))
        check_positive("bound", self.bound)
        if self.weight_limit is not None:
            check_positive("weight_limit", self.weight_limit)
        check_count("bp_steps", self.bp_steps, least=0)
        # Building the search checks its own settings.
        self._search(
            np.zeros((int(min(self.population, 10_000)), 1)), np.ones(1), 1, np.random.default_rng(0)
        )

    def train(self, run: Run) -> None:
        sample = run.training.draw(self.sample, run.rng)
        if self.fitness == "error_rate" and run.network.loss == SQUARED:
            raise ValueError("fitness='error_rate' needs classes; use 'loss' for regression.")
        scored = sample.with_loss(ERROR_RATE) if self.fitness == "error_rate" else sample
        batch = min(REFINING_BATCH, len(run.training))
        cost = self.population * (len(sample) + 3 * self.bp_steps * batch) / len(run.training)
        generations = run.plan(self.generations, 30 if self.bp_steps else 100, cost, fill=True)
        search = self._search(*self._start_and_limits(run), generations, run.rng)

        for generation in range(1, generations + 1):
            candidates = search.ask()
            if self.bp_steps:
                refine(run.training, candidates, int(self.bp_steps), batch, run.rng)
            search.tell(scored.losses(candidates))
            loss = search.best_score if scored is sample else sample.loss(search.best)
            run.record(self.name, search.best, loss, cost)
            run.report(generation / generations)
            if run.time_left <= 0 or self._is_done(search):
                break
        run.weights = search.best

    def _effort(self) -> Iterator[str]:
        """Sentences on the settings that every population has."""
        if count := self.generations:
            yield tr(
                "The search ran for {count:,} generation.",
                "The search ran for {count:,} generations.",
                count=count,
            )
        if self.weight_limit:
            yield tr("The search kept the weights within ±{limit:g}.", limit=self.weight_limit)
        if count := self.bp_steps:
            yield tr(
                "Each candidate took {count:,} Adam step before it was scored.",
                "Each candidate took {count:,} Adam steps before it was scored.",
                count=count,
            )

    def _start_and_limits(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        if self.population * run.network.n_weights > MAX_GENES:
            raise ValueError(
                Message(
                    "A population of {population:,} networks with {weights:,} weights each "
                    "is past the limit of {limit:,} weights in all. Make either smaller.",
                    population=self.population,
                    weights=run.network.n_weights,
                    limit=MAX_GENES,
                )
            )
        if self.weight_limit is None:
            limits = np.maximum(self.bound * usual_range(run.network), np.abs(run.weights))
            start = random_weights(run.network, run.rng, int(self.population))
        else:
            limits = np.full(run.network.n_weights, self.weight_limit, np.float32)
            start = limits * (2 * run.rng.random((int(self.population), len(limits)), np.float32) - 1)
        start[0] = run.weights.clip(-limits, limits)
        return start, limits

    def _is_done(self, search: PopulationSearch) -> bool:
        patience = self.patience if self.generations is None else None
        reached = self.target is not None and search.best_score <= self.target
        return reached or search.stalled >= (patience or math.inf)

    def _search(
        self, start: np.ndarray, limits: np.ndarray, generations: int, seed: np.random.Generator
    ) -> PopulationSearch:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class CustomSearch(PopulationStage):
    """Search the weights in your own way. It also has the settings of `PopulationStage`.

    Attributes:
        search: A subclass of `annealnet.search.PopulationSearch`, or a `functools.partial` of one.
    """

    search: Callable[..., PopulationSearch]

    name: ClassVar[str] = "custom search"

    def _search(
        self, start: np.ndarray, limits: np.ndarray, generations: int, seed: np.random.Generator
    ) -> PopulationSearch:
        return self.search(start, -limits, limits, generations=generations, seed=seed)
