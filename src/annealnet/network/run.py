"""One network in training: its weights, its budget, its history and the best that it has been."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from annealnet.control import Advance
from annealnet.network.draws import Draws
from annealnet.network.layout import random_weights
from annealnet.network.sample import Sample
from annealnet.translation import Message


@runtime_checkable
class Stage(Protocol):
    """One step of a training method."""

    def train(self, run: "Run") -> None:
        """Start from `run.weights`, record progress, and leave the next stage's start in `run.weights`."""

    @property
    def is_search(self) -> bool:
        """A search that another stage follows only prepares its start: see `Run.perform`."""


class Record(NamedTuple):
    stage: str
    work: float
    seconds: float
    train_loss: float
    validation_loss: float


class Run:
    """Work is counted in passes: one forward pass over the training rows is 1, and a gradient is 3.

    `effort` multiplies each stage's default length.

    Attributes:
        best: The recorded weights with the lowest validation loss. Without validation rows, those
            with the lowest training loss among the ones that ended a stage.
        trail: Every recorded set of weights, if a list was put here beforehand.
        direct_inputs: Inputs for a direct path to the outputs, which `Sampling` adds if they are put here.
        refit_rows: If put here, `Sampling` goes on to these rows once it has been validated.
        draws: What `Sampling` drew: on the training rows, and then on `refit_rows`.
    """

    def __init__(
        self,
        training: Sample,
        validation: Sample | None,
        rng: np.random.Generator,
        max_work: float = math.inf,
        max_time: float = math.inf,
        effort: float = 1.0,
        on_progress: Callable[[float], None] | None = None,
    ) -> None:
        self.network, self.training, self.validation, self.rng = training.network, training, validation, rng
        self.weights = random_weights(self.network, rng)[0]
        self.best, self.best_loss = self.weights.copy(), math.inf
        self.history: list[Record] = []
        self._curve: list[tuple[float, float]] = []
        self.trail: list[np.ndarray] | None = None
        self.direct_inputs: np.ndarray | None = None
        self.refit_rows: np.ndarray | None = None
        self.draws: list[Draws] = []
        self.work, self._effort = 0.0, effort
        self._started = perf_counter()
        self._work_limit, self._time_span = max_work, (self._started, self._started + max_time)
        self._progress_span, self._on_progress = (0.0, 1.0), on_progress
        self._latest, self._preparing = self.best, False

    @property
    def work_left(self) -> float:
        return self._work_limit - self.work

    @property
    def time_used(self) -> float:
        """The share of the current stage's time that has gone."""
        start, end = self._time_span
        return (perf_counter() - start) / max(end - start, 1e-9)

    @property
    def time_left(self) -> float:
        return self._time_span[1] - perf_counter()

    def affords(self, work: float) -> bool:
        return work <= self.work_left and self.time_left > 0

    def plan(self, count: int | None, default: float, cost: float, *, fill: bool = False) -> int:
        """Decide how many steps of `cost` to take: `count` if given, else the default or all that fit."""
        affordable = self.work_left / cost + 1e-9
        usual = affordable if fill and affordable < math.inf else default * self._effort
        return max(1, int(min(count or usual, affordable)))

    def perform(self, stages: Sequence[Stage], progress: tuple[float, float] = (0.0, 1.0)) -> None:
        """Run the stages in turn, as the given part of the current stage's progress.

        A search that is not the last stage takes at most half of the budget that is left, and only its
        final weights can become `best`: among hundreds, one would look good on validation by luck.
        """
        steps = np.linspace(*progress, len(stages) + 1).tolist()
        for i, stage in enumerate(stages):
            with self._portion(stage.is_search and i < len(stages) - 1, steps[i], steps[i + 1]):
                stage.train(self)

    def record(self, stage: str, weights: np.ndarray, train_loss: float, work: float) -> None:
        """Note the weights that `work` more passes have led to."""
        self.record_many(stage, weights[None], [train_loss], [work])

    def record_many(
        self, stage: str, trail: np.ndarray, train_losses: Sequence[float], works: Sequence[float]
    ) -> None:
        if not math.isfinite(sum(train_losses)):
            raise ValueError(
                Message(
                    "Training diverged in the {stage} stage: the loss is no longer finite. "
                    "Lower the learning rate or the step size, or scale the inputs.",
                    stage=stage,
                )
            )
        if self.validation is None:
            checks = [math.nan] * len(trail)
        elif len(trail) == 1 and self.history and np.array_equal(trail[0], self._latest):
            checks = [self.history[-1].validation_loss]
        else:
            checks = self.validation.losses(trail).tolist()
        seconds, leader = perf_counter() - self._started, None
        for i, (loss, check, work) in enumerate(zip(train_losses, checks, works, strict=True)):
            self.work += work
            self.history.append(Record(stage, self.work, seconds, loss, check))
            self._curve.append((self.work, loss))
            if check < self.best_loss and not self._preparing:
                self.best_loss, leader = check, i
        if leader is not None:
            self.best = trail[leader].astype(np.float32)
        if self.trail is not None:
            self.trail.extend(trail.astype(np.float32))
        self._latest = trail[-1].astype(np.float32)

    def record_losses(self, stage: str, train_loss: float, validation_loss: float, work: float) -> None:
        """Note losses that a stage measured itself, with the weights that are in `weights`."""
        self.work += work
        seconds = perf_counter() - self._started
        self.history.append(Record(stage, self.work, seconds, train_loss, validation_loss))
        self._latest = self.weights

    def report(self, fraction: float) -> None:
        """Tell how far the current stage has come; raise `Halt` if training must stop."""
        self.training.workers.check()
        if self._on_progress:
            start, end = self._progress_span
            self._on_progress(Advance(start + min(1.0, fraction) * (end - start), self._curve))

    @contextmanager
    def _portion(self, preparing: bool, first: float, last: float) -> Iterator[None]:
        outer = self._work_limit, self._time_span, self._progress_span, self._preparing
        now, (start, end), share = perf_counter(), self._progress_span, 0.5 if preparing else 1.0
        self._work_limit = self.work + share * self.work_left
        self._time_span = now, now + share * self.time_left
        self._progress_span = start + first * (end - start), start + last * (end - start)
        self._preparing = preparing
        try:
            yield
        finally:
            self._work_limit, self._time_span, self._progress_span, self._preparing = outer
            for record in self.history[-1:]:
                loss = record.train_loss if self.validation is None else record.validation_loss
                if loss < self.best_loss:
                    self.best, self.best_loss = self._latest, loss
