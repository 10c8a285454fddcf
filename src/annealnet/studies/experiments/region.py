"""The part of a box where rules hold, and how any point is moved into it."""

from collections.abc import Sequence

import numpy as np

from annealnet.studies.experiments.rules import Rule
from annealnet.translation import Message
from annealnet.wording import joined, listed, quoted

_TOLERANCE = 1e-11  # of a rule, in its own typical changes over the box
_MARGIN = 1e-7  # by which "<" is kept
_TRIALS = 600
_PATIENCE, _ATTEMPTS = 8, 4


class Region:
    """Points have a column for each of `names`, and lie within `limits` on multiples of `steps`, 0 for any.

    Attributes:
        members: Some points of the region. There are none if it seems empty.
    """

    def __init__(
        self, rules: Sequence[Rule], names: Sequence[str], limits: np.ndarray, steps: np.ndarray
    ) -> None:
        self.rules, self.names, self.limits, self.steps = list(rules), list(names), limits, steps
        self.low, self.high = limits.T
        self.width = self.high - self.low
        self._is_equality = np.array([rule.sign == "=" for rule in rules])
        self._margins = np.array([_MARGIN * (rule.sign == "<") for rule in rules])
        self._trials = trials = self.low + self.width * np.random.default_rng(0).random((_TRIALS, len(names)))
        excess = np.nan_to_num(self._raw_excess(trials), nan=0, posinf=0, neginf=0)
        typical = np.median(np.abs(excess - np.median(excess, axis=0)), axis=0)
        self._scales = np.maximum(typical, 1e-3 * np.abs(limits).max() if not typical.any() else 1e-300)
        self._scales[self._scales <= 1e-300] = 1
        self._slopes = None
        slopes = self._jacobian(trials[:4], 0.25)
        if np.allclose(slopes, slopes[0], rtol=1e-7, atol=1e-9):  # linear rules have the same slopes all over
            self._slopes = slopes[0]
        settled = self._settled(trials)
        self.members = settled[self.holds(settled)]

    def holds(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((self._violations(self._excess(points)) <= _TOLERANCE).all(axis=1))

    def repaired(self, points: np.ndarray) -> np.ndarray:
        """Each point as it is if the rules hold there, and else a point nearby where they do."""
        points = self._settled(points)
        if len(lost := np.flatnonzero(~self.holds(points))):
            scale = np.where(self.width > 0, self.width, 1)
            mine, theirs = (points[lost] - self.low) / scale, (self.members - self.low) / scale
            points[lost] = self.members[(np.square(theirs).sum(axis=1) - 2 * mine @ theirs.T).argmin(axis=1)]
        return points

    def why_empty(self) -> str:
        """Name the fewest rules that cannot hold together, and the ranges that hem them in."""
        rules = self.rules
        for rule in self.rules:
            others = [other for other in rules if other is not rule]
            if others and not len(Region(others, self.names, self.limits, self.steps).members):
                rules = others
        texts, ranges = list(dict.fromkeys(quoted(rule.text) for rule in rules)), self._ranges(rules)
        if len(texts) > 1:
            cause = Message(
                "The rules {rules} contradict each other, where {ranges}.",
                rules=Message.composed(joined, texts),
                ranges=ranges,
            )
        else:
            cause = Message("No setting meets the rule {rule}, where {ranges}.", rule=texts[0], ranges=ranges)
        if not (found := [quoted(rule.text) for rule in rules if rule.is_inferred]):
            return cause
        return Message(
            "{cause} {rules} held in every row; --ignore-sums lifts that.",
            cause=cause,
            rules=Message.composed(joined, found),
        )

    def idle_rules(self) -> list[str]:
        """A note on each rule that holds everywhere. It may be in other units than its columns."""
        is_high = np.random.default_rng(0).random((_TRIALS, len(self.names))) < 0.5
        points = np.concatenate([self._trials, self.low + self.width * is_high])
        holds = self._violations(self._excess(points)).max(axis=0) <= _TOLERANCE
        binding = {rule.text for rule, always in zip(self.rules, holds, strict=True) if not always}
        return [
            Message(
                "The rule {rule!r} makes no difference, as {ranges}.", rule=text, ranges=self._ranges([rule])
            )
            for text, rule in {rule.text: rule for rule in self.rules if not rule.is_inferred}.items()
            if text not in binding
        ]

    def _ranges(self, rules: Sequence[Rule]) -> str:
        return listed(
            [
                _range(name, low, high, step)
                for name, (low, high), step in zip(self.names, self.limits, self.steps, strict=True)
                if any(name in rule.names for rule in rules)
            ]
        )

    def _settled(self, points: np.ndarray) -> np.ndarray:
        """Project, then round one input at a time, the coarsest first, while the others make up for it."""
        free = self.width > 0
        points = self._projected(points, free)
        for at in np.argsort(-self.steps, kind="stable")[: np.count_nonzero(self.steps * free)]:
            free[at], step, exact = False, self.steps[at], points[:, at].copy()
            rounded = points.copy()
            rounded[:, at] = on_grid(exact, step, *self.limits[at])
            rounded = self._projected(rounded, free)
            if len(lost := np.flatnonzero(~self.holds(rounded))):  # so round the other way
                other, nearest = points[lost], rounded[lost, at]
                other[:, at] = on_grid(
                    nearest + step * np.sign(exact[lost] - nearest), step, *self.limits[at]
                )
                rounded[lost] = self._projected(other, free)
            points = rounded
        return points

    def _projected(self, points: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Gauss-Newton steps of least length. A broken rule or a touched limit then binds for some steps."""
        points, rows = np.array(points, float), np.arange(len(points))
        for step in range(_PATIENCE * _ATTEMPTS if free.any() else 0):
            if step % _PATIENCE == 0:
                binding = np.tile(self._is_equality, (len(points), 1))
                movable = np.tile(free, (len(points), 1))
            excess = self._excess(points[rows])
            violations = self._violations(excess)
            astray = (violations > _TOLERANCE / 10).any(axis=1) & np.isfinite(excess).all(axis=1)
            if not astray.any():
                break
            rows, excess = rows[astray], excess[astray]
            binding[rows] |= violations[astray] > 0
            slopes = self._jacobian(points[rows], 1e-6) * binding[rows, :, None] * movable[rows, None, :]
            products = slopes @ slopes.transpose(0, 2, 1)
            damping = 1e-14 * products.trace(axis1=1, axis2=2)[:, None, None] + 1e-30
            pulls = np.linalg.solve(
                products + damping * np.eye(len(self.rules)), excess[:, :, None] * binding[rows, :, None]
            )
            moved = points[rows] - (slopes * pulls).sum(axis=1) * self.width
            points[rows] = moved.clip(self.low, self.high)
            movable[rows] &= moved == points[rows]
        return points

    def _jacobian(self, points: np.ndarray, share: float) -> np.ndarray:
        """Points by rules by inputs, for inputs that run from 0 to 1."""
        if self._slopes is not None:
            return self._slopes
        count, size = points.shape
        nudged = (points[:, None] + share * np.diag(self.width)).reshape(-1, size)
        with np.errstate(invalid="ignore"):
            changes = self._excess(nudged).reshape(count, size, -1) - self._excess(points)[:, None]
        return np.nan_to_num(changes.transpose(0, 2, 1) / share, nan=0, posinf=0, neginf=0).clip(
            -1e100, 1e100
        )

    def _violations(self, excess: np.ndarray) -> np.ndarray:
        return np.where(self._is_equality, np.abs(excess), excess)

    def _excess(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self._raw_excess(points) / self._scales + self._margins)

    def _raw_excess(self, points: np.ndarray) -> np.ndarray:
        columns = dict(zip(self.names, points.T, strict=True))
        return np.column_stack([np.broadcast_to(rule.excess(columns), len(points)) for rule in self.rules])


def on_grid(values: np.ndarray, step: float, low: float, high: float) -> np.ndarray:
    """The nearest multiples of `step`, a power of ten, that lie within the limits; or else the limits."""
    return np.round(values, -round(np.log10(step))).clip(low, high) + 0.0


def _range(name: str, low: float, high: float, step: float) -> str:
    if low == high:
        return Message("{name} is {value:g}", name=name, value=low)
    if step == 1:
        return Message("{name} is a whole number from {low:g} to {high:g}", name=name, low=low, high=high)
    return Message("{name} runs from {low:g} to {high:g}", name=name, low=low, high=high)
