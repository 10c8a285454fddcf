"""The inputs for which a trained model predicts the highest, the lowest or wanted outputs."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from annealnet import search
from annealnet.control import Progress, StopSignal
from annealnet.data.factors import Factors, find_factors
from annealnet.data.series.lags import lag_names
from annealnet.models.encoding.columns import NumberColumn
from annealnet.models.footprint import Footprint
from annealnet.models.model import Classifier, Model
from annealnet.models.targets import Numbers
from annealnet.search.dominance import survivors
from annealnet.studies.experiments.climbing import Merit, best_apart, climb
from annealnet.studies.experiments.goal import (
    PENALTY,
    TOLERANCE,
    Demands,
    Desirability,
    read_goals,
    read_limits,
)
from annealnet.studies.experiments.input_space import InputSpace, counts_among
from annealnet.studies.experiments.optimum import Findings, Optimum, describe
from annealnet.studies.experiments.peaks import distinct_peaks, find_peaks, run_search, scaled_down
from annealnet.studies.experiments.rules import Columns, with_sums
from annealnet.translation import Message
from annealnet.wording import listed

MOST_GOALS = 20
_ALTERNATIVES = 3
_RIVAL = 0.25  # an alternative is worse than the best by at most this share of the way to the median
_FRONT_EVALUATIONS, _FRONT_POINTS = 10_000, 100
_WORST_MISS = 0.5  # standard deviations from a wanted value, where its desirability is 0 at the latest
_PULL = 100.0  # towards a wanted value, against the pull towards real data


def optimize(
    model: Model,
    *,
    maximize: Any = None,
    minimize: Any = None,
    reach: Mapping[Any, float] | None = None,
    weights: Mapping[Any, float] | None = None,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    require: Sequence[str] | str | None = None,
    whole: Sequence[str] | str | None = None,
    continuous: Sequence[str] | str | None = None,
    keep_sums: bool = True,
    data: Any = None,
    seed: int | None = 0,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> Optimum:
    """Search a model's inputs, by default within their training ranges.

    With several goals, the result has their Pareto front, and its inputs are the compromise of the highest
    weighted desirability.

    Args:
        maximize, minimize: One or more targets or, for a classifier, classes whose probability is meant.
        reach: The wanted value of one or more outputs. Of many answers, one near real data is chosen.
        weights: How much each goal counts in the compromise; 1 by default.
        fix: Values at which to hold inputs.
        bounds: (low, high) for numeric inputs and for outputs, either of which may be None; or the
            allowed labels of a categorical input.
        require: Rules on inputs and outputs, such as "A + B <= 60" or "water / cement >= 0.4".
        whole, continuous: Inputs to treat so. By default counts stay whole, and factor levels do not.
        keep_sums: Keep any sum of inputs that was constant in training, as in a mixture.
        data: The training inputs, to measure the distance from. A model from `annealnet fit` has a summary.
        seed: Fixes the result.
        progress: Called with the share of the work that is done.
        stop: Setting this event, from any thread, has the effect of Ctrl-C.
    """
    model.check_fitted()
    inputs, outputs = list(model.schema_.names), model.output_names_
    noun = Message("class") if isinstance(model, Classifier) else Message("target")
    goals = read_goals(outputs, noun, maximize, minimize, reach, weights)
    if not 1 <= len(goals) <= MOST_GOALS:
        raise ValueError(
            Message("Give a goal, or up to {most}: maximize, minimize or reach.", most=MOST_GOALS)
        )
    values = None if data is None else model.read(data)
    factors = model.factors_ or (Factors() if values is None else find_factors(values, model.schema_))
    footprint = model.footprint_ if values is None else Footprint.of_rows(model.ensemble_.encoder, values)

    on_inputs, on_outputs = read_limits(bounds, require, inputs, outputs)
    rules = with_sums(on_inputs.rules, factors.sums if keep_sums else ())
    counts = counts_among(model.columns_, factors, whole, continuous)
    past = _past(model, {*(fix or ()), *on_inputs.bounds, *(name for rule in rules for name in rule.names)})
    space = InputSpace(model.columns_, {**past, **(fix or {})}, on_inputs.bounds, rules, counts)
    demands = Demands(goals, _scales(model), on_outputs)
    searcher = _Searcher(model, space, demands, np.random.default_rng(seed), progress, StopSignal(stop))
    findings = searcher.run(footprint)
    optimum = describe(model, space, demands, findings, footprint)
    if past:
        optimum.notes.append(
            Message(
                "The series' past cannot be set, so these were held at their medians: {names}.",
                names=listed(list(past), 12),
            )
        )
    searcher.report(1.0)
    return optimum


def _past(model: Model, given: set[str]) -> dict[str, float]:
    """The middle of each lag's range, but for those that the user has `given` a value, range or rule."""
    lags = set(lag_names(model.target_names_, model.lags_)) - given
    return {
        own.name: own.fill for own in model.columns_ if own.name in lags and isinstance(own, NumberColumn)
    }


def _scales(model: Model) -> dict[str, float]:
    """About a standard deviation of each target; 1 for a probability."""
    if not isinstance(model.targets_, Numbers):
        return dict.fromkeys(model.output_names_, 1.0)
    if model.adjustments_:
        return {
            name: (own.high - own.low) / 4
            for name, own in zip(model.output_names_, model.adjustments_, strict=True)
        }
    low, high = model.targets_.unscale(np.tile([-1.0, 1.0], (model.targets_.n_outputs, 1))).T
    return dict(zip(model.output_names_, ((high - low) / 2).tolist(), strict=True))


class _Searcher:
    def __init__(
        self,
        model: Model,
        space: InputSpace,
        demands: Demands,
        rng: np.random.Generator,
        progress: Progress | None,
        stop: StopSignal,
    ) -> None:
        self.model, self.space, self.demands, self.rng, self.stop = model, space, demands, rng, stop
        self.report = progress or (lambda _: None)
        self.names = model.output_names_
        self.series_scales = np.array([[scale] for scale in demands.scales.values()])
        self.reaching = np.array([goal.verb == "reach" for goal in demands.goals])
        self.ruled = {
            name: space.names.index(name)
            for rule in demands.rules
            for name in rule.names
            if name in space.names
        }
        self.report(0.0)
        self.scattered = space.scattered(scaled_down(2000, space), rng)

    def run(self, footprint: Footprint | None) -> Findings:
        if len(self.reaching) == 1:
            return self._reach(footprint) if self.reaching[0] else self._best(self._push)
        if not self.reaching.all():
            return self._compromise()
        findings = self._reach(footprint)
        if not findings.met:
            return self._compromise()._replace(met=False)
        # The goals do not conflict, so the front is one point.
        return findings._replace(front=findings.peaks[:1], desirability=self._desirability(findings.peaks))

    def _reach(self, footprint: Footprint | None) -> Findings:
        if footprint is None:
            return self._best(self._shortfall)
        guide, encoder = footprint.thinned(200), self.model.ensemble_.encoder

        def near_data(points: np.ndarray) -> np.ndarray:
            return _PULL * self._shortfall(points) ** 2 + guide.distances(encoder, self.space.values(points))

        return self._best(self._shortfall, first=near_data)

    def _compromise(self) -> Findings:
        front = self._front()
        self.report(0.5)
        scale = self._desirability(front)

        def undesirability(points: np.ndarray) -> np.ndarray:
            columns = self._columns(points)
            return PENALTY * self.demands.miss(columns) - scale.overall(self.demands.losses(columns))

        findings = self._best(undesirability, guesses=front[np.argsort(undesirability(front))[:4]])
        front = np.concatenate([findings.peaks[:1], front])
        columns = self._columns(front)
        losses, misses = self.demands.losses(columns), self.demands.miss(columns)
        kept, beaten_by = survivors(losses.T, np.where(misses > TOLERANCE, misses, 0), len(front))
        front = front[np.union1d(kept[beaten_by == 0], [0])]
        can_reach = (losses.min(axis=1)[self.reaching] <= TOLERANCE).all()
        return findings._replace(met=bool(findings.met and can_reach), front=front, desirability=scale)

    def _front(self) -> np.ndarray:
        def objectives(points: np.ndarray) -> np.ndarray:
            columns = self._columns(points)
            return self.demands.losses(columns) + PENALTY * self.demands.miss(columns)

        ends = []
        for at, scores in enumerate(objectives(self.scattered)):

            def alone(points: np.ndarray, at: int = at) -> np.ndarray:
                return objectives(points)[at]

            starts = self.scattered[best_apart(self.space, self.scattered, scores, 6, 0.25)]
            points, merits = climb(alone, self.space, starts, 30, 16, self.rng)
            ends.append(points[merits.argmin()])
        front = search.pareto_front(
            lambda points: objectives(points.T),
            self.space.limits,
            x0=ends,
            max_evals=_FRONT_EVALUATIONS,
            population=_FRONT_POINTS,
            integrality=self.space.is_whole,
            repair=lambda points: self.space.allowed(points.T).T,
            vectorized=True,
            seed=self.rng,
        )
        if front.reason == "interrupted":
            raise KeyboardInterrupt
        return self.space.snapped(front.x)

    def _desirability(self, front: np.ndarray) -> Desirability:
        """A goal runs from its best to its worst over the space, or to its bound.

        The worst of a value to reach is its worst on the front, so that the compromise stays close to it.
        """
        on_front, all_over = (self.demands.losses(self._columns(own)) for own in (front, self.scattered))
        worst = np.where(
            self.reaching, on_front.max(axis=1), np.maximum(on_front.max(axis=1), all_over.max(axis=1))
        )
        for at, goal in enumerate(self.demands.goals):
            ends = np.array(self.demands.ranges.get(goal.name, (-np.inf, np.inf)))
            worst[at] = min(worst[at], goal.loss(ends).max() / self.demands.scales[goal.name])
        best = on_front.min(axis=1)
        worst = np.where(self.reaching, np.minimum(worst, best + _WORST_MISS), worst)
        return Desirability(best, np.maximum(worst, best + 10 * TOLERANCE), self.demands.weights)

    def _best(self, merit: Merit, first: Merit | None = None, guesses: np.ndarray | None = None) -> Findings:
        """Search by the `first` merit, if that is another, and refine by `merit`."""
        space, rng = self.space, self.rng
        peaks = find_peaks(first or merit, space, rng, guesses)
        self.report(0.8)
        # A limit that is not quite met here is sought further and further away.
        for share in (0.03, 0.1, 0.3, 1.0):
            refined = run_search(merit, space, space.around(peaks[0], share), "pso", 10_000, rng, peaks[0])
            peaks[0] = space.snapped(refined[None])[0]
            if met := bool(self._is_met(peaks[:1])[0]):
                break
        merits, usual = merit(peaks), merit(self.scattered)
        allowed = self.demands.miss(self._columns(self.scattered)) <= TOLERANCE
        span = (np.median(usual[allowed]) if allowed.any() else merits[0]) - merits[0]
        rivals = self._is_met(peaks) & (merits <= merits[0] + _RIVAL * span)
        rivals[0] = True
        peaks = distinct_peaks(merit, space, peaks[rivals], _ALTERNATIVES, max(0.02 * span, 1e-4))
        return Findings(np.concatenate([peaks[:1], space.snapped(peaks)[1:]]), met)

    def _push(self, points: np.ndarray) -> np.ndarray:
        """A class is pushed by its log-odds, which do not level off near certainty."""
        raw, goal = self._raw(points), self.demands.goals[0]
        height = raw[at := self.names.index(goal.name)]
        if isinstance(self.model, Classifier):
            height = height - np.logaddexp.reduce(np.delete(raw, at, axis=0))
        if not (self.demands.ranges or self.demands.rules):
            return goal.loss(height)
        return goal.loss(height) + PENALTY * self.demands.miss(self._columns(points, raw))

    def _shortfall(self, points: np.ndarray) -> np.ndarray:
        columns = self._columns(points)
        return np.asarray(self.demands.losses(columns).sum(axis=0) + self.demands.miss(columns))

    def _is_met(self, points: np.ndarray) -> np.ndarray:
        miss = self._shortfall(points) if self.reaching.all() else self.demands.miss(self._columns(points))
        return miss <= TOLERANCE

    def _columns(self, points: np.ndarray, raw: np.ndarray | None = None) -> Columns:
        raw, targets = self._raw(points) if raw is None else raw, self.model.targets_
        if self.model.adjustments_:
            outputs = raw * self.series_scales
        else:
            outputs = targets.unscale(raw) if isinstance(targets, Numbers) else softmax(raw, axis=0)
        return dict(zip(self.names, outputs, strict=True)) | {
            name: points[:, at] for name, at in self.ruled.items()
        }

    def _raw(self, points: np.ndarray) -> np.ndarray:
        self.stop.check()
        if self.model.adjustments_:  # the networks of a series give only what its adjustments leave
            predicted = self.model.predict(self.space.values(points)).reshape(len(points), -1).T
            return np.asarray(predicted / self.series_scales)
        return self.model.ensemble_.outputs(self.space.values(points), 1)
