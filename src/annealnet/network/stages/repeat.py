"""Stages made of other stages."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

from annealnet.network.layout import random_weights
from annealnet.network.run import Run, Stage
from annealnet.network.stages.stored import StoredStage, describe, details
from annealnet.search.checks import check_count
from annealnet.translation import tr


@dataclass(frozen=True)
class Repeat(StoredStage):
    """Run `stages` again and again, from fresh weights each time if `restart` is set.

    Without `rounds`, it goes on until `max_work` is spent, or `usual_rounds` times if there is none.
    """

    stages: Sequence[Stage]
    rounds: int | None = None
    restart: bool = False
    usual_rounds: int = 4

    is_search: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", checked_stages(self.stages))
        check_count("usual_rounds", self.usual_rounds)
        if self.rounds is not None:
            check_count("rounds", self.rounds)

    def describe(self, budgeted: bool) -> str:
        steps = reduce(
            lambda first, second: tr("{first} followed by {second}", first=first, second=second),
            (describe(stage, budgeted) for stage in self.stages),
        )
        return steps if self._rounds(budgeted) == 1 else tr("rounds of {steps}", steps=steps)

    def details(self, budgeted: bool) -> list[str]:
        sentences = [sentence for stage in self.stages for sentence in details(stage, budgeted)]
        if (rounds := self._rounds(budgeted)) == 1:
            return sentences
        if rounds and self.restart:
            own = tr("There were {count} rounds, each from fresh weights.", count=rounds)
        elif rounds:
            own = tr("There were {count} rounds.", count=rounds)
        elif self.restart:
            own = tr("There were as many rounds as the budget allowed, each from fresh weights.")
        else:
            own = tr("There were as many rounds as the budget allowed.")
        return [*sentences, own]

    def _rounds(self, budgeted: bool) -> int | None:
        return self.rounds or (None if budgeted else self.usual_rounds)

    def train(self, run: Run) -> None:
        budget, cost = run.work_left, 0.0
        rounds = self._rounds(budgeted=budget < math.inf) or math.inf
        for done in itertools.count():
            # An open-ended run stops when what is left would pay for too little of a round to be of use.
            least = 1e-9 if self.rounds else max(cost / 4, 0.05 * min(budget, run.work))
            if done >= rounds or (done and not run.affords(least)):
                break
            if self.restart and run.history:
                run.weights = random_weights(run.network, run.rng)[0]
            spent, before = (done / rounds if rounds < math.inf else 1 - run.work_left / budget), run.work
            run.perform(self.stages, (spent, min(1.0, spent + max(1 / rounds, cost / budget))))
            cost = run.work - before


def checked_stages(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    if not stages or not all(isinstance(stage, Stage) and not isinstance(stage, type) for stage in stages):
        raise ValueError(f"Expected a list of stages, such as [Genetic(), Backprop()]; got {stages!r}.")
    return tuple(stages)
