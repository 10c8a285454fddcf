"""Cooling the weights to T = 1, where they follow their posterior, and keeping the networks visited."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_softmax

from annealnet.compiled.blas import one_blas_thread
from annealnet.network.draws import Draws, outputs_of, side_by_side
from annealnet.network.layout import CROSS_ENTROPY, SQUARED
from annealnet.network.run import Run
from annealnet.network.sample import Sample
from annealnet.network.sampling.chains import Chain, ClassChain, NumberChain
from annealnet.network.solvers.lbfgs import GRADIENT_COST
from annealnet.network.stages.stored import StoredStage
from annealnet.search.checks import check_count, check_positive
from annealnet.translation import Message, tr

USUAL_ROUNDS = 80
USUAL_LEAPS = 100
# Marks along a run, as shares of it. Between the last two, a chain settles on the rows of a refit.
COOLED, SETTLED, VALIDATED, RESETTLED = 0.12, 0.35, 0.58, 0.65


@dataclass(frozen=True, kw_only=True)
class Sampling(StoredStage):
    """Draw networks from the posterior, to be averaged (Neal 1996, Bayesian Learning for Neural Networks).

    With the energy E = −log(likelihood × prior), the Boltzmann distribution at T = 1 is the posterior.
    Each round moves the weights along a Hamiltonian trajectory, accepted by Metropolis's rule, and redraws
    the relevance of each input. For numbers it also redraws heavy-tailed noise, and a direct path of linear
    and quadratic terms. The network has one hidden layer or, for numbers, none.

    Attributes:
        rounds: The number of rounds; by default 80.
        leaps: The gradients along one trajectory.
        draws: The most networks to keep.
        initial: The first temperature. It falls to 1 over the first eighth of the run.
    """

    rounds: int | None = None
    leaps: int = USUAL_LEAPS
    draws: int = 26
    initial: float = 4.0

    is_search: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.rounds is not None:
            check_count("rounds", self.rounds)
        check_count("leaps", self.leaps)
        check_count("draws", self.draws)
        check_positive("initial", self.initial)

    def describe(self, budgeted: bool) -> str:
        return tr("Hamiltonian Monte Carlo")

    def details(self, budgeted: bool) -> list[str]:
        return [
            tr(
                "The sampler cooled from T = {initial:g} to 1, and then drew networks from the posterior, "
                "to be averaged.",
                initial=self.initial,
            ),
            tr(
                "Each trajectory had {leaps} leapfrog steps, and each input a learned relevance.",
                leaps=self.leaps,
            ),
        ]

    def train(self, run: Run) -> None:
        chains = self._chains(run)
        cost = len(chains) * GRADIENT_COST * (self.leaps + 1 if len(run.network.sizes) == 3 else 1)
        rounds = run.plan(self.rounds, USUAL_ROUNDS, cost, fill=True)
        phases = [(run.training, SETTLED, 1.0)]
        if run.refit_rows is not None:
            every = Sample(run.network, run.training.table, run.refit_rows, run.training.workers)
            phases = [(run.training, SETTLED, VALIDATED), (every, RESETTLED, 1.0)]
        run.draws, done, progress = [], 0, 0.0
        with one_blas_thread():
            for sample, settled, end in phases:
                for chain in chains:
                    chain.use_rows(sample)
                first, marks = done, np.linspace(end, settled, self.draws, endpoint=False).tolist()
                try:
                    while marks:
                        for chain in chains:
                            chain.step(float(self.initial) ** max(0.0, 1 - progress / COOLED))
                        done += 1
                        # Short of time, the run follows the clock, so that it still ends with draws.
                        progress = max(done / rounds, run.time_used)
                        run.report(progress)
                        if marks[-1] <= progress:
                            marks = [mark for mark in marks if mark > progress]
                            for chain in chains if marks else ():
                                chain.keep()
                finally:  # an interrupted run keeps what it has
                    _finish(run, chains, (done - first) * cost)
                if run.work_left <= 0:
                    break

    def _chains(self, run: Run) -> Sequence[Chain]:
        network, leaps = run.network, int(self.leaps)
        if len(network.sizes) > 3 or (network.loss != SQUARED and len(network.sizes) < 3):
            raise ValueError(
                Message(
                    "Sampling needs one hidden layer; this network has {count}.", count=len(network.sizes) - 2
                )
            )
        if network.loss != SQUARED:
            return [ClassChain(network._replace(loss=CROSS_ENTROPY), run.weights, leaps, run.rng)]
        return [NumberChain(run, target, leaps) for target in range(network.n_outputs)]


def _finish(run: Run, chains: Sequence[Chain], work: float) -> None:
    """Hand the run the draws of one phase, the last of which is the present state."""
    for chain in chains:
        chain.keep()
    draws = tuple(map(side_by_side, zip(*(chain.take_draws() for chain in chains), strict=True)))
    if draws[0].network.n_weights == run.network.n_weights:
        run.weights = draws[0].weights[-1]
    if run.draws:  # the validation rows have been learned from, so their first score stands
        checked = run.history[-1].validation_loss
    else:
        checked = _loss_of_mean(draws, run.validation) if run.validation else math.nan
    run.draws.append(draws)
    run.record_losses("sampling", _loss_of_mean(draws, run.training), checked, work)


def _loss_of_mean(draws: Draws, sample: Sample) -> float:
    outputs = outputs_of(tuple(path.mean() for path in draws), sample.table, sample.rows)[0].T
    rows = sample.table[sample.rows, sample.network.n_columns :]
    if sample.network.loss == SQUARED:
        losses = np.square(outputs - rows[:, :-1]).sum(axis=1) / 2
    else:
        losses = -log_softmax(outputs, axis=1)[np.arange(len(rows)), rows[:, 0].astype(int)]
    return float(losses @ rows[:, -1]) / len(rows)
