"""Training many networks side by side, each validated on its own rows."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np

from annealnet.control import Progress, advanced
from annealnet.data.folds import Fold
from annealnet.models.encoding.encoder import Encoder
from annealnet.models.training.designs import Design
from annealnet.models.training.held_out import HeldOut
from annealnet.models.training.outcomes import Outcome, Trained, join_outcomes, perform
from annealnet.models.training.training_set import TrainingSet
from annealnet.network.layout import Network, build_network
from annealnet.network.run import Run
from annealnet.network.sample import Sample, Workers


@dataclass
class Trainer:
    """Shares the threads, the time and the progress bar among all the networks of one fit."""

    rows: TrainingSet
    rng: np.random.Generator
    n_threads: int = 1
    effort: float = 1.0
    max_work: float = math.inf
    deadline: float = math.inf
    stop: threading.Event = field(default_factory=threading.Event)
    on_progress: Progress | None = None
    work: float = 0.0
    sizes_tried: dict[int, float] = field(default_factory=dict)  # validation losses by hidden units
    _done: float = 0.0
    _encoded: dict[str, tuple[Encoder, np.ndarray]] = field(default_factory=dict)

    def is_over(self) -> bool:
        return self.stop.is_set() or perf_counter() > self.deadline

    def encoded(self, scaling: str) -> tuple[Encoder, np.ndarray]:
        """Return the encoder and the table for a scaling. Only the latest is kept."""
        if scaling not in self._encoded:
            self._encoded.clear()
            self._encoded[scaling] = self.rows.encoded(scaling, self.rng)
        return self._encoded[scaling]

    def train(
        self,
        designs: Sequence[Design],
        folds: list[Fold],
        held: HeldOut,
        work_part: float,
        time_part: float | None = None,
    ) -> list[Trained]:
        """Train a network for each fold of each design, as `work_part` of the work that is left.

        It may take as much of the time that is left, or `time_part` of it.

        The designs must have one scaling. Networks that Ctrl-C came before are left out, and so are
        those of any design but the first once time is up.
        """
        encoder, table = self.encoded(designs[0].scaling)
        networks = [self._network(design, encoder, table) for design in designs]
        jobs = list(product(zip(designs, networks, strict=True), folds))
        rngs, fractions, waiting = self.rng.spawn(len(jobs)), [0.0] * len(jobs), set(range(len(jobs)))
        span = work_part * (1 - self._done)
        deadline = perf_counter() + (time_part or work_part) * (self.deadline - perf_counter())

        def report(number: int, fraction: float) -> None:
            fractions[number] = fraction
            if self.on_progress:
                self.on_progress(advanced(self._done + span * sum(fractions) / len(jobs), fraction))

        def train_one(number: int, workers: Workers) -> Outcome | None:
            ((design, network), fold), waves = jobs[number], math.ceil(len(waiting) / self.n_threads)
            waiting.remove(number)
            if self.stop.is_set() or (self.is_over() and design is not designs[0]):
                return None
            training = Sample(network, table, fold.train, workers)
            validation = Sample(network, table, fold.test, workers) if len(fold.test) else None
            limits = self.max_work, (deadline - perf_counter()) / waves, self.effort
            run = Run(training, validation, rngs[number], *limits, partial(report, number))
            if design.is_sampled:
                self._prepare_sampling(run, encoder, fold)
            return perform(run, design, fold)

        outcomes = self._side_by_side(train_one, len(jobs))
        self._done += span
        self.work += sum(outcome.history[-1].work for outcome in outcomes if outcome)
        trained = []
        for i, (design, network) in enumerate(zip(designs, networks, strict=True)):
            if own := [outcome for outcome in outcomes[i * len(folds) : (i + 1) * len(folds)] if outcome]:
                trained.append(join_outcomes(design, encoder, network, own, held))
        return trained

    def _network(self, design: Design, encoder: Encoder, table: np.ndarray) -> Network:
        training = table[: self.rows.n_rows]
        if design.quadratic:
            inputs = encoder.direct_inputs(training)
        elif design.is_sampled and design.hidden:
            inputs = encoder.compact_inputs(training)
        elif design.hidden:
            inputs = encoder.network_inputs(training, design.bins)
        else:
            inputs = encoder.linear_inputs(training)
        units = [*design.hidden, self.rows.n_outputs]
        return build_network(inputs, encoder.width, units, design.activation, self.rows.loss)

    def _prepare_sampling(self, run: Run, encoder: Encoder, fold: Fold) -> None:
        """Give a run its direct path, a start that favours the likely inputs, and the rows to end on."""
        rows, inputs = self.rows, run.network.inputs
        if len(run.network.sizes) > 2:
            run.direct_inputs = encoder.direct_inputs(run.training.table[: rows.n_rows])
        if rows.form and rows.form.relevance is not None and run.direct_inputs is not None:
            sources = np.array(encoder.sources)[inputs[:, 0].astype(int)]
            run.network.layers(run.weights)[0][:-1] *= rows.form.relevance[sources, None]
        if len(fold.train) < rows.n_rows:
            run.refit_rows = np.arange(rows.n_rows)

    def _side_by_side(
        self, train_one: Callable[[int, Workers], Outcome | None], count: int
    ) -> list[Outcome | None]:
        """One network spreads its rows over the threads; several take a thread each."""
        if self.n_threads == 1:
            return [train_one(number, Workers(self.stop)) for number in range(count)]
        with ThreadPoolExecutor(self.n_threads) as pool:
            if count == 1:
                return [train_one(0, Workers(self.stop, pool))]
            return list(pool.map(train_one, range(count), [Workers(self.stop)] * count))
